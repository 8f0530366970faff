// A write reuses its operand's buffer if nothing needs the old contents.
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// LACKS: memref.alloc
func.func @f(%t: !t, %x: i32, %i: index) -> !t {
  %u = tensor.insert %x into %t[%i] : !t
  return %u : !t
}

// -----
// Old contents that are read later survive the write, and print-conflicts says why they are copied.
// RUN: --one-shot-bufferize=print-conflicts
// CALL: 3 7 0 -> 3 7
// REMARK: read later
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %x : !t
  %u = tensor.insert %y into %t[%i] : !t
  %old = tensor.extract %t[%i] : !t
  %new = tensor.extract %u[%i] : !t
  return %old, %new : i32, i32
}

// -----
// So do contents that a later iteration reads.
// CALL: 3 7 0 1 2 -> 3
func.func @f(%x: i32, %y: i32, %c0: index, %c1: index, %c2: index) -> i32 {
  %t = tensor.from_elements %x, %x : !t
  %last = scf.for %n = %c0 to %c2 step %c1 iter_args(%unused = %x) -> i32 {
    %u = tensor.insert %y into %t[%n] : !t
    %first = tensor.extract %u[%c0] : !t
    scf.yield %first : i32
  }
  return %last : i32
}

// -----
// The bodies of affine.for and tensor.generate repeat too.
// CALL: 3 7 0 1 -> 3 3
func.func @f(%x: i32, %y: i32, %c0: index, %c1: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %x : !t
  %last = affine.for %n = 0 to 2 iter_args(%unused = %x) -> i32 {
    %u = tensor.insert %y into %t[%n] : !t
    %first = tensor.extract %u[%c0] : !t
    affine.yield %first : i32
  }
  %other = tensor.from_elements %x, %x : !t
  %firsts = tensor.generate {
  ^bb0(%n: index):
    %u = tensor.insert %y into %other[%n] : !t
    %first = tensor.extract %u[%c0] : !t
    tensor.yield %first : i32
  } : !t
  %generated = tensor.extract %firsts[%c1] : !t
  return %last, %generated : i32, i32
}

// -----
// An op does not overwrite what it still has to read.
// CALL: 3 7 0 1 -> 7 3
func.func @f(%x: i32, %y: i32, %c0: index, %c1: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %x, %y, %y : tensor<2x2xi32>
  %u = linalg.transpose ins(%t : tensor<2x2xi32>) outs(%t : tensor<2x2xi32>) permutation = [1, 0]
  %upper = tensor.extract %u[%c0, %c1] : tensor<2x2xi32>
  %lower = tensor.extract %u[%c1, %c0] : tensor<2x2xi32>
  return %upper, %lower : i32, i32
}

// -----
// A constant is never written, even by a caller that gets it as a result.
// CALL: 7 0 -> 7 1
func.func private @constant() -> !t {
  %t = arith.constant dense<[1, 2]> : !t
  return %t : !t
}
func.func @f(%x: i32, %i: index) -> (i32, i32) {
  %t = func.call @constant() : () -> !t
  %u = tensor.insert %x into %t[%i] : !t
  %new = tensor.extract %u[%i] : !t
  %again = func.call @constant() : () -> !t
  %old = tensor.extract %again[%i] : !t
  return %new, %old : i32, i32
}

// -----
// An argument that is marked not writable is copied.
// HAS: memref.copy %arg0
// HAS: memref.store
func.func @f(%t: !t {bufferization.writable = false}, %x: i32, %i: index) -> !t {
  %u = tensor.insert %x into %t[%i] : !t
  return %u : !t
}

// -----
// So is any argument without bufferize-function-boundaries.
// RUN: --one-shot-bufferize
// HAS: (%arg0: tensor<2xi32>
// HAS: memref.copy
// HAS: memref.store
func.func @f(%t: !t, %x: i32, %i: index) -> !t {
  %u = tensor.insert %x into %t[%i] : !t
  return %u : !t
}

// -----
// The memory behind a to_tensor is written only if it is writable.
// CALL: 3 7 0 -> 3 7
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %m = memref.alloca() : !m
  linalg.fill ins(%x : i32) outs(%m : !m)
  %t = bufferization.to_tensor %m restrict : !m to !t
  %u = tensor.insert %y into %t[%i] : !t
  %new = tensor.extract %u[%i] : !t
  %old = memref.load %m[%i] : !m
  return %old, %new : i32, i32
}

// -----
// One op does not write to one buffer twice.
// CALL: 3 7 0 -> 3 7
#same = affine_map<(i) -> (i)>
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.empty() : !t
  %u, %v = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]} outs(%t, %t : !t, !t) {
  ^bb0(%a: i32, %b: i32):
    linalg.yield %x, %y : i32, i32
  } -> (!t, !t)
  %first = tensor.extract %u[%i] : !t
  %second = tensor.extract %v[%i] : !t
  return %first, %second : i32, i32
}

// -----
// Each parallel iteration that writes to an outer tensor has a buffer of its own.
// HAS: scf.forall
// HAS: memref.alloc
// HAS: linalg.fill
func.func @f(%t: !t, %x: i32, %m: !m) {
  scf.forall (%i) in (2) {
    %u = linalg.fill ins(%x : i32) outs(%t : !t) -> !t
    %y = tensor.extract %u[%i] : !t
    memref.store %y, %m[%i] : !m
  }
  return
}

// -----
// A read in the other arm of a branch is no conflict.
// LACKS: memref.alloc
func.func @f(%t: !t, %x: i32, %i: index, %c: i1) -> i32 {
  %r = scf.if %c -> i32 {
    %u = tensor.insert %x into %t[%i] : !t
    %new = tensor.extract %u[%i] : !t
    scf.yield %new : i32
  } else {
    %old = tensor.extract %t[%i] : !t
    scf.yield %old : i32
  }
  return %r : i32
}

// -----
// A slice is updated inside the tensor that it goes back into.
// LACKS: memref.alloc
// LACKS: memref.copy
func.func @f(%t: tensor<8xi32>, %x: i32, %i: index) -> tensor<8xi32> {
  %slice = tensor.extract_slice %t[%i] [2] [1] : tensor<8xi32> to !t
  %filled = linalg.fill ins(%x : i32) outs(%slice : !t) -> !t
  %u = tensor.insert_slice %filled into %t[%i] [2] [1] : !t into tensor<8xi32>
  return %u : tensor<8xi32>
}

// -----
// An op that reads and writes element by element, in one order, works in place.
// LACKS: memref.alloc
func.func @f(%t: !t) -> !t {
  %u = linalg.add ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  return %u : !t
}

// -----
// A new buffer gets no copy of contents that are wholly overwritten.
// HAS: memref.alloc
// LACKS: memref.copy
func.func @f(%t: !t, %x: i32) -> (!t, !t) {
  %u = linalg.fill ins(%x : i32) outs(%t : !t) -> !t
  return %t, %u : !t, !t
}

// -----
// A call writes what its callee writes.
// CALL: 3 7 0 -> 3 7
func.func private @set(%t: !t, %x: i32, %i: index) -> !t {
  %u = tensor.insert %x into %t[%i] : !t
  return %u : !t
}
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %x : !t
  %u = func.call @set(%t, %y, %i) : (!t, i32, index) -> !t
  %old = tensor.extract %t[%i] : !t
  %new = tensor.extract %u[%i] : !t
  return %old, %new : i32, i32
}

// -----
// A declared function may write any tensor.
// HAS: memref.copy %arg0
// HAS: call @use
func.func private @use(!t)
func.func @f(%t: !t) -> !t {
  func.call @use(%t) : (!t) -> ()
  return %t : !t
}

// -----
// It does not if bufferization.access says so.
// LACKS: memref.alloc
func.func private @use(!t {bufferization.access = "read"})
func.func @f(%t: !t) -> !t {
  func.call @use(%t) : (!t) -> ()
  return %t : !t
}

// -----
// A tensor that was loaded from a global keeps its contents when the global is stored to.
// CALL: 7 0 -> 1 7
ml_program.global private mutable @g(dense<1> : !t) : !t
func.func @f(%x: i32, %i: index) -> (i32, i32) {
  %before = ml_program.global_load @g : !t
  %t = tensor.splat %x : !t
  ml_program.global_store @g = %t : !t
  %after = ml_program.global_load @g : !t
  %old = tensor.extract %before[%i] : !t
  %new = tensor.extract %after[%i] : !t
  return %old, %new : i32, i32
}

// -----
// That holds for a store by a callee too, however many unknown ops, which may also store, stand around it.
// CALL: 7 0 1 -> 1
ml_program.global private mutable @g(dense<1> : !t) : !t
func.func private @set(%x: i32) {
  %t = tensor.splat %x : !t
  ml_program.global_store @g = %t : !t
  return
}
func.func @f(%x: i32, %c0: index, %c1: index) -> i32 {
  %seen = memref.alloca() : memref<i32>
  "emitc.for"(%c0, %c1, %c1) ({
    "emitc.for"(%c0, %c1, %c1) ({
      "emitc.for"(%c0, %c1, %c1) ({
        %before = ml_program.global_load @g : !t
        func.call @set(%x) : (i32) -> ()
        %old = tensor.extract %before[%c0] : !t
        memref.store %old, %seen[] : memref<i32>
      }) : (index, index, index) -> ()
    }) : (index, index, index) -> ()
  }) : (index, index, index) -> ()
  %y = memref.load %seen[] : memref<i32>
  return %y : i32
}

// -----
// A loop that updates its own argument needs no other buffer.
// LACKS: memref.alloc
func.func @f(%t: !t, %x: i32, %c0: index, %c1: index, %c2: index) -> !t {
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%old = %t) -> !t {
    %new = tensor.insert %x into %old[%i] : !t
    scf.yield %new : !t
  }
  return %r : !t
}

// -----
// With allow-return-allocs-from-loops, a loop may swap its tensors.
// RUN: --one-shot-bufferize=allow-return-allocs-from-loops
// CALL: 3 7 0 1 3 -> 7 3
func.func @f(%x: i32, %y: i32, %c0: index, %c1: index, %count: index) -> (i32, i32) {
  %t = tensor.splat %x : !t
  %u = tensor.splat %y : !t
  %a, %b = scf.for %i = %c0 to %count step %c1 iter_args(%left = %t, %right = %u) -> (!t, !t) {
    scf.yield %right, %left : !t, !t
  }
  %first = tensor.extract %a[%c0] : !t
  %second = tensor.extract %b[%c0] : !t
  return %first, %second : i32, i32
}

// -----
// Branches carry tensors, and a write behind one does not reach a tensor that is read later.
// CALL: 3 7 0 1 -> 3 7
// CALL: 3 7 0 0 -> 3 7
// LACKS: tensor<
func.func @f(%x: i32, %y: i32, %i: index, %c: i1) -> (i32, i32) {
  %t = tensor.from_elements %x, %x : !t
  %other = tensor.from_elements %y, %y : !t
  cf.cond_br %c, ^join(%t : !t), ^join(%other : !t)
^join(%chosen: !t):
  %u = tensor.insert %y into %chosen[%i] : !t
  %old = tensor.extract %t[%i] : !t
  %new = tensor.extract %u[%i] : !t
  return %old, %new : i32, i32
}
