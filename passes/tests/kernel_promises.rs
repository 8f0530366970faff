//! Which of `llvm.align` and `llvm.noalias` a kernel gets for an argument that it captures.

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{OpKind, verify};
use shakedown_passes::Pipeline;

const WRITE: &str = "memref.store %x, %a[%i] : !m";
const KEEP: &str = r#""user.keep"(%a) : (!m) -> ()"#;
const VIEW: &str = "%v = memref.cast %a : !m to memref<?xi8>";

fn launch(body: &str) -> String {
    format!(
        "gpu.launch blocks(%b, %d, %e) in (%f = %i, %g = %i, %h = %i) threads(%j, %k, %l) in (%o = %i, %p = %i, %q = %i) {{
           {body}\n gpu.terminator }}\n"
    )
}

/// `expected` has, for each kernel, the promises of its arguments in order.
#[track_caller]
fn check_program(text: &str, expected: &[&str]) {
    let mut ir = parse(text, Default::default(), &ParseOptions { allow_unregistered: true }).unwrap();
    verify(&ir).unwrap();
    Pipeline::from_flags(&["--gpu-kernel-outlining"]).unwrap().0.run(&mut ir, true).unwrap();
    let promises = |kernel| {
        let ir = &ir;
        let names = |position| {
            let is_kept =
                move |name: &&str| ir.argument_attr(kernel, position, &format!("llvm.{name}")).is_some();
            ["align", "noalias", "inreg"].into_iter().filter(is_kept)
        };
        (0..ir.signature(kernel).inputs.len()).flat_map(names).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        Vec::from_iter(ir.find_all(ir.root(), OpKind::GpuFunc).into_iter().map(promises)),
        expected,
        "{ir}"
    );
}

#[track_caller]
fn check(body: &str, expected: &[&str]) {
    let arguments = "%x: i8 {llvm.inreg}, %a: !m {llvm.align = 16 : i64, llvm.noalias}, %i: index";
    check_program(&format!("!m = memref<4xi8>\nfunc.func @f({arguments}) {{ {body}\n return }}"), expected);
}

#[test]
fn an_argument_keeps_its_promises() {
    check(&format!("{WRITE} {} {} {KEEP}", launch(WRITE), launch(WRITE)), &["align noalias"; 2]);
    let function = format!(
        r#""llvm.func"() <{{sym_name = "f", function_type = !llvm.func<void (ptr)>,
                           arg_attrs = [{{llvm.align = 16 : i64, llvm.noalias}}]}}> ({{
           ^entry(%a: !llvm.ptr):  %i = arith.constant 1 : index  {} "llvm.return"() : () -> () }}) : () -> ()"#,
        launch(r#""user.consume"(%a) : (!llvm.ptr) -> ()"#)
    );
    check_program(&function, &["align noalias"]);
}

#[test]
fn a_view_is_unaliased_only_if_it_is_the_one_way_to_the_memory() {
    let write_view = "memref.store %x, %v[%i] : memref<?xi8>";
    check(&format!("{VIEW} {}", launch(write_view)), &["noalias"]);
    check(&format!("{VIEW} {}", launch(&format!("{WRITE} {write_view}"))), &["align"]);
    check(&launch(&format!("{VIEW} {WRITE} {write_view}")), &["align noalias"]);
}

#[test]
fn an_argument_that_may_have_escaped_may_have_aliases() {
    check(&format!("{KEEP} {}", launch(WRITE)), &["align"]);
    check(&(launch(KEEP) + &launch(WRITE)), &["align noalias", "align"]);
    check(&format!("scf.for %n = %i to %i step %i {{ {} {KEEP} }}", launch(WRITE)), &["align"]);
    check(&format!("cf.br ^again ^again: {} {KEEP} cf.br ^again ^never:", launch(WRITE)), &["align"]);
}

#[test]
fn threads_that_exchange_data_alias_each_other() {
    let read = "%y = memref.load %a[%j] : !m";
    check(&launch(&format!("{WRITE} gpu.barrier {read}")), &["align"]);
    check(&launch(&format!("gpu.barrier {read}")), &["align noalias"]);
}
