// A function frees its own buffers, and never an argument.
// RUN: --buffer-deallocation-pipeline
// CALL: 3 0 -> 3
// LACKS: memref.dealloc %arg
func.func private @read(%m: !m, %i: index) -> i32 {
  %x = memref.load %m[%i] : !m
  return %x : i32
}
func.func @f(%x: i32, %i: index) -> i32 {
  %m = memref.alloc() : !m
  memref.store %x, %m[%i] : !m
  %y = func.call @read(%m, %i) : (!m, index) -> i32
  return %y : i32
}

// -----
// A function that would return memory that it does not own returns a copy, which its caller frees.
// CALL: 3 0 -> 3
// HAS: bufferization.clone %arg0
func.func @same(%m: !m) -> !m {
  return %m : !m
}
func.func @f(%x: i32, %i: index) -> i32 {
  %m = memref.alloca() : !m
  memref.store %x, %m[%i] : !m
  %n = func.call @same(%m) : (!m) -> !m
  %y = memref.load %n[%i] : !m
  return %y : i32
}

// -----
// With dynamic ownership a private function makes no such copy, and says whether its caller must free the result.
// RUN: --buffer-deallocation-pipeline=private-function-dynamic-ownership
// CALL: 3 0 1 -> 3
// CALL: 3 0 0 -> 3
// HAS: -> (memref<2xi32>, i1)
// LACKS: bufferization.clone
func.func private @same_or_new(%m: !m, %c: i1) -> !m {
  %new = memref.alloc() : !m
  memref.copy %m, %new : !m to !m
  %r = arith.select %c, %m, %new : !m
  return %r : !m
}
func.func @f(%x: i32, %i: index, %c: i1) -> i32 {
  %m = memref.alloca() : !m
  memref.store %x, %m[%i] : !m
  %n = func.call @same_or_new(%m, %c) : (!m, i1) -> !m
  %y = memref.load %n[%i] : !m
  return %y : i32
}

// -----
// Results may alias each other, and the caller frees their buffer once.
// CALL: 3 0 -> 3
func.func @twice(%x: i32, %i: index) -> (!m, !m) {
  %m = memref.alloc() : !m
  memref.store %x, %m[%i] : !m
  return %m, %m : !m, !m
}
func.func @f(%x: i32, %i: index) -> i32 {
  %a, %b = func.call @twice(%x, %i) : (i32, index) -> (!m, !m)
  %y = memref.load %b[%i] : !m
  return %y : i32
}

// -----
// An allocation that is marked manual is left alone, and so is gpu.alloc.
// LACKS: memref.dealloc
// LACKS: gpu.dealloc
func.func @f() {
  %m = memref.alloc() {bufferization.manual_deallocation} : !m
  %n = gpu.alloc () : !m
  memref.copy %m, %n : !m to !m
  return
}

// -----
// A loop takes over the buffers that it carries, with no flag and no comparison.
// CALL: 3 0 1 0 -> 3
// CALL: 3 0 1 4 -> 3
// LACKS: scf.if
// LACKS: extract_aligned_pointer
func.func @f(%x: i32, %c0: index, %c1: index, %count: index) -> i32 {
  %first = memref.alloc() : !m
  memref.store %x, %first[%c0] : !m
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%old = %first) -> !m {
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    scf.yield %new : !m
  }
  %y = memref.load %last[%c0] : !m
  return %y : i32
}

// -----
// A value that owns its buffer on one path only is freed on that path.
// CALL: 3 0 1 -> 3
// CALL: 3 0 0 -> 3
func.func @f(%x: i32, %i: index, %c: i1) -> i32 {
  %stack = memref.alloca() : !m
  %m = scf.if %c -> !m {
    %heap = memref.alloc() : !m
    scf.yield %heap : !m
  } else {
    scf.yield %stack : !m
  }
  memref.store %x, %m[%i] : !m
  %y = memref.load %m[%i] : !m
  return %y : i32
}

// -----
// Of two buffers that go out of scope, the one that is chosen lives on.
// CALL: 3 7 0 1 -> 3
// CALL: 3 7 0 0 -> 7
func.func @f(%x: i32, %y: i32, %i: index, %c: i1) -> i32 {
  %m = scf.execute_region -> !m {
    %a = memref.alloc() : !m
    %b = memref.alloc() : !m
    memref.store %x, %a[%i] : !m
    memref.store %y, %b[%i] : !m
    %chosen = arith.select %c, %a, %b : !m
    scf.yield %chosen : !m
  }
  %z = memref.load %m[%i] : !m
  return %z : i32
}

// -----
// Loops that are made of branches are supported.
// CALL: 3 0 1 3 -> 3
func.func @f(%x: i32, %c0: index, %c1: index, %count: index) -> i32 {
  %first = memref.alloc() : !m
  memref.store %x, %first[%c0] : !m
  cf.br ^loop(%c0, %first : index, !m)
^loop(%i: index, %old: !m):
  %new = memref.alloc() : !m
  memref.copy %old, %new : !m to !m
  %next = arith.addi %i, %c1 : index
  %goes_on = arith.cmpi ult, %next, %count : index
  cf.cond_br %goes_on, ^loop(%next, %new : index, !m), ^end
^end:
  %y = memref.load %new[%c0] : !m
  return %y : i32
}

// -----
// The pipeline expands a reallocation, and frees both buffers.
// CALL: 3 1 -> 3
// LACKS: memref.realloc
func.func @f(%x: i32, %i: index) -> i32 {
  %m = memref.alloc() : !m
  memref.store %x, %m[%i] : !m
  %long = memref.realloc %m : !m to memref<8xi32>
  %y = memref.load %long[%i] : memref<8xi32>
  return %y : i32
}

// -----
// The result of an unknown op may borrow from its operand.
// HAS: memref.load
// HAS: memref.dealloc
func.func @f(%i: index) -> i32 {
  %m = memref.alloc() : !m
  %view = "my.view"(%m) : (!m) -> !m
  %x = memref.load %view[%i] : !m
  return %x : i32
}

// -----
// A buffer whose address is returned without it is never freed, and a remark says so.
// REMARK: address
// LACKS: memref.dealloc
func.func @f() -> index {
  %m = memref.alloc() : !m
  %address = memref.extract_aligned_pointer_as_index %m : !m -> index
  return %address : index
}

// -----
// A buffer that a callee may free by hand is refused.
// REFUSED: CalleeMayFree
func.func private @release(%m: !m) {
  memref.dealloc %m {bufferization.manual_deallocation} : !m
  return
}
func.func @f() {
  %m = memref.alloc() : !m
  func.call @release(%m) : (!m) -> ()
  return
}

// -----
// So is a buffer that is stored where it may outlast its function.
// REFUSED: BufferEscapes
func.func @f(%shelf: memref<!m>) {
  %m = memref.alloc() : !m
  memref.store %m, %shelf[] : memref<!m>
  return
}

// -----
// So is an unknown branch in a function that allocates.
// REFUSED: UnknownBranch
func.func @f(%x: i32, %i: index) {
  %m = memref.alloc() : !m
  memref.store %x, %m[%i] : !m
  "my.branch"(%m)[^next] : (!m) -> ()
^next:
  return
}

// -----
// A buffer is freed after the last use of anything that may show it, be it an allocation or a call's result.
// RUN: --buffer-deallocation-pipeline
// CALL: 3 1 0 -> 6
// HAS: call @make
// HAS: memref.load
// HAS: memref.dealloc
// HAS: memref.dealloc
// HAS: arith.addi
func.func private @make(%x: i32, %i: index) -> !m {
  %m = memref.alloc() : !m
  memref.store %x, %m[%i] : !m
  return %m : !m
}
func.func @f(%x: i32, %c: i1, %i: index) -> i32 {
  %m = memref.alloc() : !m
  memref.store %x, %m[%i] : !m
  %n = call @make(%x, %i) : (i32, index) -> !m
  %either = arith.select %c, %m, %n : !m
  %a = memref.load %either[%i] : !m
  %r = arith.addi %a, %a : i32
  return %r : i32
}
