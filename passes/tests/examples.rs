//! The plainest case of what each pass does, of each option that changes it, and of what it refuses.
//!
//! The fuzzers hold the passes to keeping meaning, which a pass that did nothing would do too.

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Code, Result, verify};
use shakedown_passes::Pipeline;

const WRITE: &str = "%t = tensor.empty() : T  %u = tensor.insert %x into %t[%i] : T";
const LOCAL: &str = "%m = memref.alloc() : M  memref.store %x, %m[%i] : M";
const TAKE_ADDRESS: &str =
    "%p = memref.extract_aligned_pointer_as_index %m : M -> index  vector.print %p : index";

/// Runs `pass` on a private function with `body`, in which `T` and `M` stand for a tensor and its memref type.
fn run(pass: &str, results: &str, body: &str) -> Result<String> {
    let text = format!("func.func private @f(%x: i8, %i: index, %c: i1, %a: M) -> ({results}) {{ {body} }}");
    let text = text.replace('T', "tensor<4xi8>").replace('M', "memref<4xi8>");
    let mut ir = parse(&text, Default::default(), &ParseOptions { allow_unregistered: true }).unwrap();
    verify(&ir).unwrap();
    Pipeline::from_flags(&[format!("--{pass}")]).unwrap().0.run(&mut ir, true).map(|()| ir.to_string())
}

/// The output has each of `parts`, in that order, and nowhere one that starts with `!`.
#[track_caller]
fn check(pass: &str, results: &str, body: &str, parts: &[&str]) {
    let output = run(pass, results, body).unwrap();
    let mut rest = output.as_str();
    for part in parts {
        match part.strip_prefix('!') {
            Some(absent) => assert!(!output.contains(absent), "has {absent}:\n{output}"),
            None => rest = rest.split_once(part).unwrap_or_else(|| panic!("lacks {part}:\n{output}")).1,
        }
    }
}

#[test]
fn bufferization_works_in_place_and_heeds_its_options() {
    let body = format!("{WRITE} %v = tensor.insert %x into %u[%i] : T  return %v : T");
    let check = |options: &str, parts| check(&format!("one-shot-bufferize={options}"), "T", &body, parts);
    check("", &["alignment = 64", "memref.store", "memref.store", "!memref.copy"]);
    check("copy-before-write", &["memref.store", "memref.copy", "memref.store"]);
    check("dialect-filter=scf", &["tensor.insert", "!memref.alloc"]);
    check("buffer-alignment=8", &["alignment = 8"]);
    check("test-analysis-only", &[r#"__inplace_operands_attr__ = ["none", "true""#, "!memref.alloc"]);
    check("bufferize-function-boundaries", &["-> memref<4xi8> {"]);
    check(
        "bufferize-function-boundaries function-boundary-type-conversion=fully-dynamic-layout-map",
        &["-> memref<4xi8, strided<[?], offset: ?>> {"],
    );
}

#[test]
fn an_empty_tensor_gives_way_to_its_destination() {
    let body = format!(
        "%d = tensor.splat %x : T {WRITE} %v = tensor.insert_slice %u into %d[0] [4] [1] : T into T return %v : T"
    );
    let output = run("eliminate-empty-tensors", "T", &body).unwrap();
    let empty = output.lines().find(|line| line.contains("tensor.empty"));
    let name = empty.and_then(|line| line.split_whitespace().next());
    assert!(name.is_none_or(|name| !output.contains(&format!("into {name}["))), "{output}");
}

#[test]
fn allocations_move_out_of_arms_and_loops() {
    let yielded =
        format!("%r = scf.if %c -> M {{ {LOCAL} scf.yield %m : M }} else {{ scf.yield %a : M }} return");
    check("buffer-hoisting", "", &yielded, &["memref.alloc", "scf.if"]);
    check("buffer-hoisting", "", &format!("scf.if %c {{ {LOCAL} }} return"), &["scf.if", "memref.alloc"]);
    let looped = format!("scf.for %j = %i to %i step %i {{ {LOCAL} }} return");
    check("buffer-loop-hoisting", "", &looped, &["memref.alloc", "scf.for"]);
}

#[test]
fn only_small_buffers_that_nothing_keeps_go_on_the_stack() {
    let (local, kept) = (format!("{LOCAL} return"), format!("{LOCAL} {TAKE_ADDRESS} return"));
    check("promote-buffers-to-stack", "", &local, &["memref.alloca"]);
    check("promote-buffers-to-stack=max-alloc-size-in-bytes=3", "", &local, &["!memref.alloca"]);
    check("promote-buffers-to-stack", "", &kept, &["!memref.alloca"]);
}

#[test]
fn a_free_follows_the_last_use_of_a_buffer_that_nothing_keeps() {
    let end = "vector.print %x : i8  memref.dealloc %m : M  return";
    check("optimize-allocation-liveness", "", &format!("{LOCAL} {end}"), &["memref.dealloc", "vector.print"]);
    let kept = format!("{LOCAL} {TAKE_ADDRESS} {end}");
    check("optimize-allocation-liveness", "", &kept, &["vector.print %arg0", "memref.dealloc"]);
}

#[test]
fn deallocation_leaves_no_needless_work() {
    let two =
        format!("{LOCAL} %n = memref.alloc() : M  bufferization.dealloc (%m, %n : M, M) if (%c, %c) return");
    check("buffer-deallocation-simplification", "", &two, &["dealloc (%alloc :", "!%alloc, %alloc_0"]);
    check("buffer-deallocation-pipeline", "", "%m = memref.alloc() : M  return", &["!memref.alloc"]);
    let shrunk = "%r = memref.realloc %a : M to memref<2xi8>  return";
    check("expand-realloc", "", shrunk, &["!memref.alloc", "!memref.realloc"]);
}

#[test]
fn signatures_change_as_the_options_ask() {
    let body = format!("{LOCAL} return %m : M");
    check("drop-equivalent-buffer-results", "M", "return %a : M", &["!->"]);
    check("buffer-results-to-out-params", "M", &body, &["memref.alloc", "memref.copy", "!->"]);
    check("buffer-results-to-out-params=hoist-static-allocs", "M", &body, &["!memref.alloc", "!->"]);
    check("ownership-based-buffer-deallocation", "M", &body, &["-> memref<4xi8> {"]);
    let with_flags = "ownership-based-buffer-deallocation=private-function-dynamic-ownership";
    check(with_flags, "M", &body, &["-> (memref<4xi8>, i1)"]);
}

#[test]
fn a_kernel_takes_its_constants_and_block_size_along() {
    let body = "%n = arith.constant 7 : index
        gpu.launch blocks(%b, %d, %e) in (%f = %i, %g = %i, %h = %i) threads(%j, %k, %l) in (%o = %n, %p = %n, %q = %n) {
            memref.store %x, %a[%n] : M  gpu.terminator
        } return";
    check("gpu-launch-sink-index-computations", "", body, &["gpu.launch", "arith.constant 7"]);
    check("gpu-kernel-outlining", "", body, &["gpu.launch_func", "known_block_size = array<i32: 7, 7, 7>"]);
}

#[test]
fn what_cannot_be_done_safely_is_refused_with_its_code() {
    let shared = "%t = bufferization.to_tensor %a : M to T  %y = tensor.rank %t : T  return";
    let renewed =
        "%u = tensor.splat %x[%i] : D  %r = scf.for %j = %i to %i step %i iter_args(%old = %u) -> D {
            %y = tensor.extract %old[%j] : D  %new = tensor.splat %y[%j] : D  scf.yield %new : D
        } %z = tensor.extract %r[%i] : D  vector.print %z : i8  return"
            .replace('D', "tensor<?xi8>");
    let still_read = "%s = tensor.splat %x : T  %d = tensor.splat %x : T
        %r = bufferization.materialize_in_destination %s in %d : (T, T) -> T
        %y = tensor.extract %d[%i] : T  %z = tensor.extract %r[%i] : T  return";
    let ownership = "ownership-based-buffer-deallocation";
    for (pass, body, code) in [
        ("one-shot-bufferize", shared, Code::MissingRestrict),
        ("one-shot-bufferize", &renewed, Code::LoopReturnsAllocation),
        ("one-shot-bufferize", still_read, Code::DestinationInUse),
        (ownership, "memref.dealloc %a : M  return", Code::ExistingFree),
        (ownership, "%r = memref.realloc %a : M to M  return", Code::UnexpandedRealloc),
    ] {
        assert_eq!(run(pass, "", body).map_err(|error| error.code), Err(Some(code)));
    }
}
