//! Each duty is kept by the real pass, and seen to be breached by one that idles or that ignores its options.

use shakedown_core::{Ir, OpKind};
use shakedown_passes::Pass;

use super::{Subject, check_duties, has_grounds};
use crate::oracle::read_program;

const BUFFERIZE: &str = "one-shot-bufferize";
const OWNERSHIP: &str = "ownership-based-buffer-deallocation";
const WRITE: &str = "%t = tensor.empty() : T  %u = tensor.insert %x into %t[%i] : T";
const LOCAL: &str = "%m = memref.alloc() : M  memref.store %x, %m[%i] : M";

/// A private function with `body`, in which `T` and `M` stand for a tensor and its memref type.
fn function(results: &str, body: &str) -> Ir {
    let text = format!("func.func private @f(%x: i8, %i: index, %c: i1, %a: M) -> ({results}) {{ {body} }}");
    read_program(&text.replace('T', "tensor<4xi8>").replace('M', "memref<4xi8>"), true).unwrap()
}

fn run(ir: &Ir, name: &str, options: &str) -> Ir {
    let mut output = ir.clone();
    Pass::parse(name, options).unwrap().run(&mut output).unwrap();
    output
}

fn breach(input: &Ir, output: &Ir, name: &str, options: &str) -> Option<String> {
    let pass = Pass::parse(name, options).unwrap();
    check_duties(&Subject::new(input, &pass), output).err().map(|finding| finding.signature)
}

#[track_caller]
fn check(input: &Ir, wrong: &Ir, (name, options): (&str, &str), expected: &str) {
    assert_eq!(breach(input, &run(input, name, options), name, options), None);
    let found = breach(input, wrong, name, options);
    assert!(found.as_ref().is_some_and(|found| found.contains(expected)), "{found:?}");
}

#[test]
fn a_pass_that_idles_is_seen() {
    let yielded =
        format!("%r = scf.if %c -> M {{ {LOCAL} scf.yield %m : M }} else {{ scf.yield %a : M }} return");
    let looped = format!("scf.for %j = %i to %i step %i {{ {LOCAL} }} return");
    let late = format!("{LOCAL} vector.print %x : i8  memref.dealloc %m : M  return");
    let compared =
        format!("{LOCAL} %n = memref.alloc() : M  bufferization.dealloc (%m, %n : M, M) if (%c, %c) return");
    let inserted = format!(
        "%d = tensor.splat %x : T {WRITE} %v = tensor.insert_slice %u into %d[0] [4] [1] : T into T return"
    );
    let returned = format!("{LOCAL} return %m : M");
    for (pass, results, body, expected) in [
        ("buffer-hoisting", "", yielded.as_str(), "stays in the arm"),
        ("buffer-loop-hoisting", "", &looped, "stays in its loop"),
        ("promote-buffers-to-stack", "", &late.replace("memref.dealloc %m : M", ""), "stays on the heap"),
        ("optimize-allocation-liveness", "", &late, "does not follow the last use"),
        ("buffer-deallocation-simplification", "", &compared, "still compares"),
        ("buffer-deallocation-pipeline", "", "%m = memref.alloc() : M  return", "that nothing uses"),
        ("eliminate-empty-tensors", "", &inserted, "keeps the empty tensor"),
        ("drop-equivalent-buffer-results", "M", "return %a : M", "still returns its argument"),
        ("buffer-results-to-out-params", "M", &returned, "still returns a buffer"),
    ] {
        let input = function(results, body);
        check(&input, &input, (pass, ""), expected);
    }
}

#[test]
fn a_pass_that_mistakes_its_options_is_seen() {
    let write = function("T", &format!("{WRITE} return %u : T"));
    let local = function("M", &format!("{LOCAL} return %m : M"));
    let small = function("", &format!("{LOCAL} return"));
    let layouts = "bufferize-function-boundaries function-boundary-type-conversion=fully-dynamic-layout-map";
    for (input, pass, given, taken, expected) in [
        (&write, BUFFERIZE, "", "copy-before-write", "nothing needs the old contents"),
        (&write, BUFFERIZE, "copy-before-write", "", "works in place"),
        (&write, BUFFERIZE, "dialect-filter=scf", "", "converted or left"),
        (&write, BUFFERIZE, "buffer-alignment=8", "", "another alignment"),
        (&write, BUFFERIZE, layouts, "bufferize-function-boundaries", "other layouts"),
        (&local, OWNERSHIP, "private-function-dynamic-ownership", "", "ownership flags"),
        (&local, "buffer-results-to-out-params", "hoist-static-allocs", "", "hoisted or kept"),
        (&small, "promote-buffers-to-stack", "max-alloc-size-in-bytes=3", "", "may be large"),
    ] {
        check(input, &run(input, pass, taken), (pass, given), expected);
    }
}

#[test]
fn a_captured_buffer_must_stay() {
    let input =
        function("", &format!("{LOCAL} %p = memref.extract_aligned_pointer_as_index %m : M -> index return"));
    let mut promoted = input.clone();
    promoted.set_kind(input.find_all(input.root(), OpKind::MemRefAlloc)[0], OpKind::MemRefAlloca);
    check(&input, &promoted, ("promote-buffers-to-stack", ""), "where no value shows it");
}

#[test]
fn what_must_be_refused_is_not_accepted() {
    for (pass, body, expected) in [
        (
            OWNERSHIP,
            "memref.dealloc %a : M  return",
            "a 'memref.dealloc' that is not marked manual is accepted",
        ),
        (
            BUFFERIZE,
            "%t = bufferization.to_tensor %a : M to T  %y = tensor.rank %t : T  return",
            "a 'bufferization.to_tensor' with no `restrict` is accepted",
        ),
    ] {
        let input = function("", body);
        assert_eq!(breach(&input, &input, pass, "").as_deref(), Some(expected));
    }
}

#[test]
fn a_refusal_needs_its_grounds() {
    let is_grounded = |conversion: &str, message: &str| {
        let input =
            function("T", &format!("%t = bufferization.to_tensor %a {conversion} : M to T  return %t : T"));
        let error = input.error(input.find_all(input.root(), OpKind::BufferizationToTensor)[0], message);
        has_grounds(&Subject::new(&input, &Pass::parse(BUFFERIZE, "").unwrap()), &error)
    };
    assert!(is_grounded("", "needs `restrict`"));
    assert!(!is_grounded("restrict", "needs `restrict`"));
    assert!(!is_grounded("", "has no buffer for operand #0"));
}
