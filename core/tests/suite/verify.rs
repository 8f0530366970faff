//! The verifier's general rules, and those of `scf`, `affine` and `gpu`.

use shakedown_core::{OpKind, verify};

use crate::support::{accept, refuse, upstream_generic};

const GRID: &str =
    "blocks(%a, %b, %d) in (%e = %n, %g = %n, %h = %n) threads(%i, %j, %k) in (%o = %n, %p = %n, %q = %n)";

/// Function bodies that break one rule each, with part of the error.
const BAD_BODIES: &[(&str, &str)] = &[
    ("affine.for %i = 0 to 4 { affine.apply affine_map<()[s] -> (s)>()[%i] }", "symbol #0"),
    (
        "scf.for %i = %n to %n step %n { %x = affine.apply affine_map<(d)[s] -> (d + s)>(%n)[%i]
      affine.apply affine_map<()[s] -> (s)>()[%x]\naffine.load %m[%x] : memref<?xi8> }",
        "dimension #0",
    ),
    (r#""arith.addi"(%n) : (index) -> index"#, "lacks its operand 'rhs'"),
    (r#""arith.addi"(%n, %c) : (index, i1) -> index"#, "to have one type"),
    (r#""arith.addf"(%n, %n) : (index, index) -> index"#, "operand #0 ('lhs') must be"),
    (r#""arith.constant"() : () -> index"#, "needs the attribute 'value'"),
    (
        r#""memref.alloc"(%n) <{operandSegmentSizes = array<i32: 2, 0>}> : (index) -> memref<?xi8>"#,
        "adds up to 2",
    ),
    ("%t = ub.poison : tensor<2xi8>\narith.extsi %t : tensor<2xi8> to tensor<3xi32>", "shape"),
    ("%x = arith.addi %x, %n : index", "does not dominate"),
    (
        "cf.cond_br %c, ^a, ^b\n^a: %x = arith.addi %n, %n : index\ncf.br ^b\n^b: arith.addi %x, %n : index",
        "does not dominate",
    ),
    ("cf.br ^a(%n : index)\n^a(%x: i1):", "passes index as value #0"),
    ("arith.addi %n, %n : index\n^a:", "not a terminator"),
    ("return", "must be the last op"),
    ("\"user.op\"() ({ ^a: cf.br ^a }) : () -> ()", "entry block"),
    ("builtin.module { \"arith.addi\"(%n, %n) : (index, index) -> index }", "cannot see into"),
    ("func.func private @g()", "directly inside a module"),
    ("arith.addi %n, %n {bufferization.manual_deallocation} : index", "neither allocates nor frees"),
    ("%r = scf.if %c -> index { scf.yield %n : index }", "needs an else"),
    ("%r = scf.for %i = %n to %n step %n iter_args(%x = %n) -> index { scf.yield %c : i1 }", "passes i1"),
    ("scf.while : () -> () { scf.condition(%c) %n : index } do { scf.yield }", "passes 1 values"),
    ("scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default { }", "twice"),
    ("%z = arith.constant 0 : index\nscf.parallel (%i) = (%n) to (%n) step (%z) { }", "positive steps"),
    ("scf.forall (%i) in (2) { } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}", "maps 2"),
    ("scf.for %i = %n to %n step %n { affine.load %m[%i] : memref<?xi8> }", "dimension #0"),
    ("affine.for %i = 0 to 4 { affine.load %m[symbol(%i)] : memref<?xi8> }", "symbol #0"),
    ("affine.for %i = 0 to 4 { %x = arith.divsi %n, %n : index\naffine.for %j = 0 to %x { } }", "symbol #0"),
    (
        "%r = affine.parallel (%i) = (0) to (2) reduce (\"addf\") -> i1 { affine.yield %c : i1 }",
        "cannot reduce",
    ),
    ("gpu.wait async", "needs a name"),
    ("gpu.launch GRID { \"user.end\"() : () -> () }", "use 'gpu.terminator'"),
    (
        "gpu.launch GRID private(%w: memref<1xi8, #gpu.address_space<workgroup>>) { gpu.terminator }",
        "another address space",
    ),
    ("gpu.launch_func @a::@b blocks in (%n, %n, %n) threads in (%n, %n, %n)", "gpu.container_module"),
];

const BAD_MODULES: &[(&str, &str)] = &[
    ("func.func private @f()\nfunc.func private @f()", "again"),
    ("func.func @f()", "cannot be public"),
    ("func.func private @f(i1 {plain})", "dialect prefix"),
    ("func.func private @f(tensor<i1> {bufferization.writable = true})", "has no body"),
    ("func.func private @f(tensor<i1> {bufferization.access = \"often\"})", "must be \"none\""),
    ("func.func private @f() attributes {gpu.known_grid_size = array<i32: 1>}", "three sizes"),
    (
        "module attributes {gpu.container_module} { gpu.module @a { gpu.func @b(%x: i1) kernel { gpu.return } }
         func.func @f(%n: index) { gpu.launch_func @a::@b blocks in (%n, %n, %n) threads in (%n, %n, %n)\nreturn } }",
        "the kernel takes 1",
    ),
];

/// Odd, but legal.
const GOOD_BODIES: &[&str] = &[
    "scf.for %i = %n to %n step %n { affine.apply affine_map<(d)[s] -> (d + s)>(%i)[%i] }",
    "affine.for %i = 0 to 4 { %x = \"index.add\"(%n, %n) : (index, index) -> index\naffine.load %m[%x] : memref<?xi8> }",
    "return\n^dead: %x = arith.addi %y, %n : index\n%y = arith.addi %x, %n : index",
    "\"user.graph\"() ({ %x = arith.addi %x, %n : index }) : () -> ()",
    "\"user.jump\"()[^a] : () -> ()\n^a:",
    "affine.for %i = 0 to 4 { %x = arith.addi %n, %n : index\naffine.for %j = 0 to %x { } }",
    "affine.for %i = 0 to 4 { %z = arith.constant 0 : index\n%a = memref.alloc(%n) : memref<?xi8>
     %x = memref.dim %a, %z : memref<?xi8>\naffine.for %j = 0 to %x { } }",
    "gpu.launch GRID { affine.load %m[symbol(%i)] : memref<?xi8>\ngpu.terminator }",
];

fn function(body: &str) -> String {
    format!(
        "func.func @f(%n: index, %c: i1, %m: memref<?xi8>) {{\n{}\nreturn\n}}",
        body.replace("GRID", GRID)
    )
}

fn bad_programs() -> impl Iterator<Item = (String, &'static str)> {
    let modules = BAD_MODULES.iter().map(|&(text, cause)| (text.to_owned(), cause));
    BAD_BODIES.iter().map(|&(body, cause)| (function(body), cause)).chain(modules)
}

#[test]
fn each_broken_rule_is_named() {
    bad_programs().for_each(|(text, cause)| refuse(&text, cause));
}

#[test]
fn odd_programs_verify() {
    GOOD_BODIES.iter().for_each(|body| _ = accept(&function(body)));
}

#[test]
fn upstream_agrees() {
    let good = GOOD_BODIES.iter().map(|body| (function(body), true));
    for (text, is_valid) in bad_programs().map(|(text, _)| (text, false)).chain(good) {
        let Some(verdict) = upstream_generic(&text) else { return };
        assert_eq!(verdict.is_ok(), is_valid, "{text}\n{verdict:?}");
    }
}

#[test]
fn a_use_of_a_removed_value_is_caught() {
    let mut ir = accept(&function("%x = arith.muli %n, %n : index\narith.addi %x, %n : index"));
    let mut without_argument = ir.clone();
    ir.erase(ir.find_all(ir.root(), OpKind::ArithMuli)[0]);
    assert!(verify(&ir).unwrap_err().message.contains("has been removed"));

    let function = ir.find_all(ir.root(), OpKind::FuncFunc)[0];
    without_argument.retain_arguments(ir.body(function).unwrap(), |_| false);
    without_argument.set_signature(function, Vec::new(), Vec::new());
    assert!(verify(&without_argument).unwrap_err().message.contains("has been removed"));
}
