//! Output in the LLVM dialect is judged: upstream's lowerings agree with their input, and broken ones do not.

use shakedown_engine::oracle::meaning::{Comparison, Effort, compare};
use shakedown_engine::oracle::read_program;

use crate::native::upstream;

const PROGRAM: &str = r#"
memref.global @total : memref<2xi32> = dense<[3, 4]>
func.func private @outside(memref<?xi32, strided<[?], offset: ?>>, index) -> (i32, memref<2xi32>)
func.func @f(%view: memref<?xi32, strided<[?], offset: ?>>, %grid: vector<2x2xi8>, %z: complex<f32>)
    -> (memref<*xi32>, vector<2x2xi8>, complex<f32>) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %view, %c0 : memref<?xi32, strided<[?], offset: ?>>
  %copy = memref.alloc(%size) {alignment = 64} : memref<?xi32>
  memref.copy %view, %copy : memref<?xi32, strided<[?], offset: ?>> to memref<?xi32>
  %given:2 = call @outside(%view, %size) : (memref<?xi32, strided<[?], offset: ?>>, index) -> (i32, memref<2xi32>)
  %element = memref.load %given#1[%c0] : memref<2xi32>
  %total = memref.get_global @total : memref<2xi32>
  %old = memref.atomic_rmw addi %element, %total[%c0] : (i32, memref<2xi32>) -> i32
  %c1 = arith.constant 1 : index
  %sum = scf.parallel (%i) = (%c0) to (%size) step (%c1) init (%old) -> i32 {
    %term = memref.load %copy[%i] : memref<?xi32>
    scf.reduce(%term : i32) {
    ^bb0(%left: i32, %right: i32):
      %both = arith.addi %left, %right : i32
      scf.reduce.return %both : i32
    }
  }
  %mixed = arith.xori %sum, %given#0 : i32
  memref.store %mixed, %view[%c0] : memref<?xi32, strided<[?], offset: ?>>
  %square = arith.muli %grid, %grid : vector<2x2xi8>
  vector.print %square : vector<2x2xi8>
  %root = complex.sqrt %z : complex<f32>
  %quotient = complex.div %root, %z : complex<f32>
  %unranked = memref.cast %copy : memref<?xi32> to memref<*xi32>
  return %unranked, %square, %quotient : memref<*xi32>, vector<2x2xi8>, complex<f32>
}"#;

const WHOLE: [&str; 3] = ["--convert-complex-to-standard", "--test-lower-to-llvm", "--convert-to-llvm"];

fn lower(flags: &[&str]) -> String {
    upstream::opt(&[flags, &["--mlir-print-op-generic"]].concat(), &[PROGRAM.into()]).remove(0).unwrap()
}

fn judge(output: &str) -> Comparison {
    let [before, after] = [PROGRAM, output].map(|text| read_program(text, true).unwrap());
    compare(&before, &after, &["convert-to-llvm"], Effort::Quick)
}

#[test]
fn whole_and_partial_lowerings_agree_with_their_input() {
    let partial = ["func", "arith"].map(|dialect| format!("--convert-{dialect}-to-llvm"));
    let others = [
        "--finalize-memref-to-llvm",
        "--convert-vector-to-scf",
        "--convert-complex-to-libm",
        "--convert-scf-to-openmp",
    ];
    let alone = partial.iter().map(String::as_str).chain(others).map(|flag| vec![flag]);
    for flags in alone.chain([WHOLE.to_vec()]).filter(|_| upstream::is_installed()) {
        let comparison = judge(&lower(&flags));
        let agrees = comparison.difference.is_none() && comparison.skipped.is_empty() && comparison.runs > 0;
        assert!(agrees, "{flags:?}: {comparison:?}");
    }
}

#[test]
fn malloc_aligns_and_a_global_may_hold_descriptors() {
    const MEMORY: &str = "
    memref.global @shelf : memref<memref<1xi8>>
    func.func @f(%kept: memref<1xi8>) -> index {
      %shelf = memref.get_global @shelf : memref<memref<1xi8>>
      memref.store %kept, %shelf[] : memref<memref<1xi8>>
      %word = memref.alloc() : memref<i32>
      %address = memref.extract_aligned_pointer_as_index %word : memref<i32> -> index
      %c4 = arith.constant 4 : index
      %rest = arith.remui %address, %c4 : index
      return %rest : index
    }";
    if upstream::is_installed() {
        let flags = ["--finalize-memref-to-llvm", "--mlir-print-op-generic"];
        let output = upstream::opt(&flags, &[MEMORY.into()]).remove(0).unwrap();
        let [before, after] = [MEMORY, &output].map(|text| read_program(text, true).unwrap());
        let comparison = compare(&before, &after, &["finalize-memref-to-llvm"], Effort::Quick);
        assert!(comparison.difference.is_none() && comparison.runs > 0, "{comparison:?}");
    }
}

#[test]
fn a_broken_lowering_is_reported() {
    if !upstream::is_installed() {
        return;
    }
    let output = lower(&WHOLE);
    for (right, wrong, detail) in [
        ("llvm.xor", "llvm.and", "what argument 0 holds at the end differs"),
        ("dense<[3, 4]>", "dense<[3, 5]>", "what @total holds at the end differs"),
        ("llvm.sext", "llvm.zext", "differs"),
        ("llvm.fdiv", "llvm.fmul", "result 2 differs"),
        ("llvm.sub", "llvm.add", "outside a buffer"),
    ] {
        let found = judge(&output.replace(right, wrong)).difference.map(|it| it.detail).unwrap_or_default();
        assert!(found.contains(detail), "{wrong}: {found}");
    }
}

#[test]
fn a_formula_that_loses_its_digits_is_not_blamed() {
    let programs =
        [("pow", "0.0", "1.0e-30", "-1.0", "1.0e-8"), ("atan2", "1.0e30", "-50.0", "1.0", "1.0e30")];
    for (name, a, b, c, d) in programs.into_iter().filter(|_| upstream::is_installed()) {
        let program = format!(
            "func.func @main() -> complex<f32> {{
               %z = complex.constant [{a} : f32, {b} : f32] : complex<f32>
               %w = complex.constant [{c} : f32, {d} : f32] : complex<f32>
               %r = complex.{name} %z, %w : complex<f32>
               return %r : complex<f32> }}"
        );
        let output = upstream::opt(&WHOLE[..1], std::slice::from_ref(&program)).remove(0).unwrap();
        let [before, after] = [&program, &output].map(|text| read_program(text, true).unwrap());
        let comparison = compare(&before, &after, &["convert-complex-to-standard"], Effort::Quick);
        assert_eq!((comparison.difference, comparison.runs), (None, 1), "{name}");
    }
}

#[test]
fn another_calling_convention_is_not_judged() {
    if upstream::is_installed() {
        let comparison = judge(&lower(&["--convert-func-to-llvm=index-bitwidth=32"]));
        assert!(comparison.difference.is_none() && comparison.skipped[0].contains("calling convention"));
    }
}

#[test]
fn numbers_that_come_back_as_memrefs_are_not_judged() {
    const NUMBERS: &str = "func.func @f(%x: i8) -> (i8, i8) { return %x, %x : i8, i8 }";
    const BOXES: &str = "func.func @f(%x: i8) -> (memref<i8>, memref<i8>) {
      %box = memref.alloc() : memref<i8>
      memref.store %x, %box[] : memref<i8>
      return %box, %box : memref<i8>, memref<i8> }";
    if upstream::is_installed() {
        let flags = ["--convert-to-llvm", "--mlir-print-op-generic"];
        let output = upstream::opt(&flags, &[BOXES.into()]).remove(0).unwrap();
        let [before, after] = [NUMBERS, &output].map(|text| read_program(text, true).unwrap());
        let comparison = compare(&before, &after, &["to-backend"], Effort::Quick);
        assert!(comparison.difference.is_none() && comparison.skipped[0].contains("calling convention"));
    }
}

#[test]
fn a_function_that_moves_into_a_foreign_module_is_not_gone() {
    let with_function_named = |name: &str| {
        let output = format!(
            r#""vm.module"() <{{sym_name = "m"}}> ({{ "vm.func"() <{{sym_name = "{name}"}}> : () -> () }}) : () -> ()"#
        );
        let [before, after] =
            ["func.func @f() { return }", &output].map(|text| read_program(text, true).unwrap());
        compare(&before, &after, &["to-vm"], Effort::Quick)
    };
    let (moved, lost) = (with_function_named("f"), with_function_named("g"));
    assert_eq!((moved.difference, moved.skipped), (None, vec!["@f: cannot run a 'vm.func'".into()]));
    assert_eq!(lost.difference.unwrap().detail, "the public function @f is gone");
}
