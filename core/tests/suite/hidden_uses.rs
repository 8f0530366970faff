//! Memory that is used where no SSA value shows it: through addresses and descriptors, and by tasks that run later.

use shakedown_core::interpret::{Cause, Trap};

use crate::interpret::{check, check_trap};

const BUFFER: &str =
    "%m = memref.alloc() : memref<2xi32>  linalg.fill ins(%seven : i32) outs(%m : memref<2xi32>)
    %nine = arith.constant 9 : i32";
const POINTER: &str = r#"%a = memref.extract_aligned_pointer_as_index %m : memref<2xi32> -> index
    %i = arith.index_cast %a : index to i64  %p = "llvm.inttoptr"(%i) : (i64) -> !llvm.ptr"#;
const FREE: &str = "memref.dealloc %m : memref<2xi32>";
const OVERWRITE: &str = "memref.store %nine, %m[%c1] : memref<2xi32>";

fn print(buffer: &str) -> String {
    format!("%shown = memref.load {buffer}[%c1] : memref<2xi32>  vector.print %shown : i32")
}

fn pointer_to(element: i32, ty: &str) -> String {
    format!(
        r#"{BUFFER} {POINTER} %q = "llvm.getelementptr"(%p) <{{elem_type = {ty}, rawConstantIndices = array<i32: {element}>}}>
           : (!llvm.ptr) -> !llvm.ptr"#
    )
}

#[test]
fn a_pointer_reaches_its_buffer_and_nothing_else() {
    let store = r#""llvm.store"(%nine, %q) : (i32, !llvm.ptr) -> ()"#;
    check("", &format!("{} {store} {}", pointer_to(1, "i32"), print("%m")), Ok("9"));
    check("", &format!("{} {store} {}", pointer_to(1, "i16"), print("%m")), Ok("0"));
    let load = r#"%v = "llvm.load"(%q) : (!llvm.ptr) -> i32  vector.print %v : i32"#;
    check("", &format!("{} {load}", pointer_to(3, "i8")), Ok("1792"));
    check_trap(&format!("{} {load}", pointer_to(2, "i32")), Trap::OutOfBounds);
    check_trap(&format!("{} {load}", pointer_to(-1, "i8")), Trap::OutOfBounds);
    check_trap(&format!("{} {FREE} {load}", pointer_to(0, "i32")), Trap::UseAfterFree);
}

#[test]
fn a_buffer_is_aligned_as_promised_and_no_better() {
    let remainder = |attributes: &str| {
        format!(
            "%m = memref.alloc() {attributes} : memref<2xi32>  {POINTER}  %k = arith.constant 64 : index
             %r = arith.remui %a, %k : index  vector.print %r : index"
        )
    };
    check("", &remainder("{alignment = 64}"), Ok("0"));
    check("", &remainder("{alignment = 32}"), Ok("32"));
    check("", &remainder(""), Ok("4"));
}

#[test]
fn a_descriptor_is_its_memref() {
    let cast = r#"%d = builtin.unrealized_conversion_cast %m : memref<2xi32> to !d
        %back = builtin.unrealized_conversion_cast %d : !d to memref<2xi32>
        %size = "llvm.extractvalue"(%d) <{position = array<i64: 3, 0>}> : (!d) -> i64  vector.print %size : i64"#;
    let alias = "!d = !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>";
    check(alias, &format!("{BUFFER} {cast} {OVERWRITE} {}", print("%back")), Ok("2 9"));
}

#[test]
fn the_c_library_writes_and_calls_back() {
    let declarations = "func.func private @memset(index, i32, index) -> index
        func.func private @pthread_once(index, () -> ()) -> i32
        func.func private @hello() { vector.print str \"hello \"  return }";
    let calls = "%zero = arith.constant 0 : i32  %c8 = arith.constant 8 : index
        %r = func.call @memset(%a, %zero, %c8) : (index, i32, index) -> index
        %f = func.constant @hello : () -> ()
        %x = func.call @pthread_once(%a, %f) : (index, () -> ()) -> i32
        %y = func.call @pthread_once(%a, %f) : (index, () -> ()) -> i32";
    check(declarations, &format!("{BUFFER} {POINTER} {calls} {}", print("%m")), Ok("hello 0"));
}

#[test]
fn asynchronous_work_runs_as_late_as_its_wait_allows() {
    let starts_and_waits = [
        ("%t = gpu.memcpy async %to, %m : memref<2xi32>, memref<2xi32>  %u = gpu.wait async [%t]", "gpu.wait [%u]"),
        (
            "%t, %v = async.execute -> !async.value<i32> {
               %e = memref.load %m[%c1] : memref<2xi32>  async.yield %e : i32 }
             %u = async.execute [%t] (%v as %e: !async.value<i32>) {
               memref.store %e, %to[%c1] : memref<2xi32>  async.yield }",
            "async.await %u : !async.token",
        ),
        (
            "%tag = memref.alloca() : memref<1xi32>
             memref.dma_start %m[%c0], %to[%c0], %c2, %tag[%c0] : memref<2xi32>, memref<2xi32>, memref<1xi32>",
            "memref.dma_wait %tag[%c0], %c2 : memref<1xi32>",
        ),
    ];
    for (start, wait) in starts_and_waits {
        let (start, shown) = (format!("{BUFFER} %to = memref.alloc() : memref<2xi32> {start}"), print("%to"));
        check("", &format!("{start} {wait} {OVERWRITE} {shown}"), Ok("7"));
        check("", &format!("{start} {OVERWRITE} {wait} {shown}"), Ok("9"));
        check("", &format!("{start} {shown} {wait}"), Ok("?"));
        check_trap(&format!("{start} {FREE} {wait}"), Trap::UseAfterFree);
        check_trap(&format!("{start} {FREE}"), Trap::UseAfterFree);
    }
}

#[test]
fn a_task_keeps_the_values_of_its_own_iteration() {
    let chain = "%first = async.execute { async.yield }
        %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %first) -> !async.token {
          %u = async.execute [%t] { vector.print %i : index  async.yield }
          scf.yield %u : !async.token
        }
        vector.print %seven : i32  async.await %last : !async.token";
    check("", chain, Ok("7 0 1 2"));
}

#[test]
fn regions_without_a_record_repeat() {
    let team =
        r#""omp.parallel"() ({ vector.print %seven : i32  "omp.terminator"() : () -> () }) : () -> ()"#;
    check("", team, Ok("7 7"));
    let counted = r#""emitc.for"(%c1, %c3, %c1) ({ ^body(%i: index): vector.print %i : index  "emitc.yield"() : () -> () })
        : (index, index, index) -> ()"#;
    check("", counted, Ok("1 2"));
}

#[test]
fn memory_goes_back_to_the_allocator_that_it_came_from() {
    for (allocate, free, outcome) in [
        ("gpu.alloc", "gpu.dealloc", Ok("")),
        ("gpu.alloc", "memref.dealloc", Err(Cause::Trap(Trap::InvalidFree))),
        ("memref.alloc", "gpu.dealloc", Err(Cause::Trap(Trap::InvalidFree))),
    ] {
        check("", &format!("%m = {allocate}() : memref<2xi32>  {free} %m : memref<2xi32>"), outcome);
    }
}
