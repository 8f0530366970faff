// An elementwise op writes to the input that it is the last to use.
// RUN: --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline
// CALL: 3 4 1 -> 32
// LACKS: %alloc_
func.func @f(%x: i32, %y: i32, %i: index) -> i32 {
  %t = tensor.from_elements %x, %y : !t
  %e = tensor.empty() : !t
  %u = linalg.mul ins(%t, %t : !t, !t) outs(%e : !t) -> !t
  %g = tensor.empty() : !t
  %v = linalg.add ins(%u, %u : !t, !t) outs(%g : !t) -> !t
  %r = tensor.extract %v[%i] : !t
  return %r : i32
}

// -----
// Also if the two differ in dimensions of size one.
// CALL: 3 4 0 1 -> 4
// HAS: memref.reinterpret_cast
// LACKS: %alloc_
func.func @f(%x: i32, %y: i32, %c0: index, %i: index) -> i32 {
  %t = tensor.from_elements %x, %y : !t
  %e = tensor.empty() : tensor<1x2xi32>
  %u = linalg.broadcast ins(%t : !t) outs(%e : tensor<1x2xi32>) dimensions = [0]
  %r = tensor.extract %u[%c0, %i] : tensor<1x2xi32>
  return %r : i32
}

// -----
// And if their sizes are dynamic.
// CALL: 3 5 4 -> 9
// LACKS: %alloc_
func.func @f(%x: i32, %n: index, %i: index) -> i32 {
  %t = tensor.splat %x[%n] : tensor<?xi32>
  %e = tensor.empty(%n) : tensor<?xi32>
  %u = linalg.mul ins(%t, %t : tensor<?xi32>, tensor<?xi32>) outs(%e : tensor<?xi32>) -> tensor<?xi32>
  %r = tensor.extract %u[%i] : tensor<?xi32>
  return %r : i32
}

// -----
// But not if the input is read later, or in another order.
// CALL: 3 4 0 1 -> 9 3 16
func.func @f(%x: i32, %y: i32, %c0: index, %c1: index) -> (i32, i32, i32) {
  %t = tensor.from_elements %x, %y, %x, %x : tensor<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %u = linalg.mul ins(%t, %t : tensor<2x2xi32>, tensor<2x2xi32>) outs(%e : tensor<2x2xi32>) -> tensor<2x2xi32>
  %old = tensor.extract %t[%c0, %c0] : tensor<2x2xi32>
  %g = tensor.empty() : tensor<2x2xi32>
  %v = linalg.transpose ins(%u : tensor<2x2xi32>) outs(%g : tensor<2x2xi32>) permutation = [1, 0]
  %a = tensor.extract %v[%c0, %c1] : tensor<2x2xi32>
  %b = tensor.extract %v[%c1, %c0] : tensor<2x2xi32>
  return %a, %old, %b : i32, i32, i32
}

// -----
// Nor if the op also reads it through a call's result, or from its body.
// CALL: 3 4 1 -> 7 7
func.func private @same(%t: !t) -> !t {
  return %t : !t
}
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %t = tensor.from_elements %x, %y : !t
  %e = tensor.empty() : !t
  %u = linalg.map ins(%t : !t) outs(%e : !t) (%in: i32, %out: i32) {
    %first = tensor.extract %t[%c0] : !t
    %sum = arith.addi %in, %first : i32
    linalg.yield %sum : i32
  }
  %a = tensor.extract %u[%i] : !t
  %s = tensor.from_elements %x, %y : !t
  %alias = call @same(%s) : (!t) -> !t
  %g = tensor.empty() : !t
  %v = linalg.generic {
    indexing_maps = [affine_map<(d) -> (d)>, affine_map<(d) -> (1 - d)>, affine_map<(d) -> (d)>],
    iterator_types = ["parallel"]
  } ins(%s, %alias : !t, !t) outs(%g : !t) {
  ^bb0(%p: i32, %q: i32, %out: i32):
    %sum = arith.addi %p, %q : i32
    linalg.yield %sum : i32
  } -> !t
  %b = tensor.extract %v[%i] : !t
  return %a, %b : i32, i32
}

// -----
// An argument is written only by an op that has it as its destination.
// HAS: outs(%alloc
func.func @f(%t: !t) -> !t {
  %e = tensor.empty() : !t
  %u = linalg.mul ins(%t, %t : !t, !t) outs(%e : !t) -> !t
  return %u : !t
}

// -----
// A new buffer takes the memory of one whose last use is over, also in another shape.
// CALL: 3 4 1 -> 4 3
// LACKS: %alloc_
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %y, %x, %x : tensor<4xi32>
  %a = tensor.extract %t[%i] : tensor<4xi32>
  %u = tensor.from_elements %a, %a, %a, %x : tensor<2x2xi32>
  %b = tensor.extract %u[%i, %i] : tensor<2x2xi32>
  return %a, %b : i32, i32
}

// -----
// But not if keeping it until then would raise the peak.
// CALL: 3 4 1 -> 4
// HAS: memref.dealloc %alloc :
// HAS: memref<64xi32>
// HAS: memref.alloc() {alignment = 64 : i64} : memref<2xi32>
func.func @f(%x: i32, %y: i32, %i: index) -> i32 {
  %t = tensor.from_elements %x, %y : !t
  %a = tensor.extract %t[%i] : !t
  %large = tensor.splat %a : tensor<64xi32>
  %b = tensor.extract %large[%i] : tensor<64xi32>
  %u = tensor.from_elements %x, %b : !t
  %c = tensor.extract %u[%i] : !t
  return %c : i32
}

// -----
// Memory that the program has as a memref is not lent to another tensor.
// CALL: 3 4 1 -> 4 3
// HAS: %alloc_
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %y : !t
  %m = bufferization.to_buffer %t : !t to !m
  %a = memref.load %m[%i] : !m
  %u = tensor.from_elements %a, %x : !t
  %b = tensor.extract %u[%i] : !t
  return %a, %b : i32, i32
}

// -----
// alloc_tensor gets memory of its own.
// RUN: --empty-tensor-to-alloc-tensor --one-shot-bufferize=bufferize-function-boundaries
// HAS: outs(%alloc_
func.func @f(%x: i32) -> !t {
  %t = tensor.from_elements %x, %x : !t
  %e = tensor.empty() : !t
  %u = linalg.mul ins(%t, %t : !t, !t) outs(%e : !t) -> !t
  return %u : !t
}

// -----
// So does everything under copy-before-write.
// RUN: --one-shot-bufferize=copy-before-write
// HAS: %alloc_
func.func @f(%x: i32, %i: index) -> i32 {
  %t = tensor.from_elements %x, %x : !t
  %a = tensor.extract %t[%i] : !t
  %u = tensor.from_elements %a, %x : !t
  %b = tensor.extract %u[%i] : !t
  return %b : i32
}

// -----
// Ops that start from one tensor.empty are not tied to one buffer, which would be kept between them.
// HAS: memref.dealloc %alloc :
// HAS: memref<64xi32>
func.func @f(%x: i32, %i: index) -> i32 {
  %e = tensor.empty() : !t
  %t = linalg.fill ins(%x : i32) outs(%e : !t) -> !t
  %a = tensor.extract %t[%i] : !t
  %large = tensor.splat %a : tensor<64xi32>
  %b = tensor.extract %large[%i] : tensor<64xi32>
  %u = linalg.fill ins(%b : i32) outs(%e : !t) -> !t
  %c = tensor.extract %u[%i] : !t
  return %c : i32
}

// -----
// A fill is repeated where it would be copied, and waits for its first use.
// RUN: --one-shot-bufferize=print-conflicts
// CALL: 3 4 0 1 -> 3 3
// REMARK: fills a new buffer
// LACKS: memref.copy
// LACKS: %alloc_
func.func @f(%x: i32, %y: i32, %c0: index, %c1: index) -> (i32, i32) {
  %e = tensor.empty() : !t
  %t = linalg.fill ins(%x : i32) outs(%e : !t) -> !t
  %u = tensor.insert %y into %t[%c0] : !t
  %a = tensor.extract %u[%c1] : !t
  %v = tensor.insert %y into %t[%c1] : !t
  %b = tensor.extract %v[%c0] : !t
  return %a, %b : i32, i32
}

// -----
// So is a constant with one value.
// CALL: 3 4 -> 12
// LACKS: memref.copy
// LACKS: memref.get_global
func.func @f(%x: i32, %y: i32) -> i32 {
  %t = tensor.from_elements %x, %y : !t
  %five = arith.constant dense<5> : tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%t : !t) outs(%five : tensor<i32>) dimensions = [0]
  %r = tensor.extract %sum[] : tensor<i32>
  return %r : i32
}

// -----
// But no linalg op comes into a function that has none.
// LACKS: linalg
func.func @f(%x: i32, %i: index) -> !t {
  %t = arith.constant dense<5> : !t
  %u = tensor.insert %x into %t[%i] : !t
  return %u : !t
}

// -----
// The source of a pad is computed inside it.
// CALL: 3 4 0 -> 7
// CALL: 3 4 2 -> 16
// LACKS: memref.copy
// LACKS: %alloc_
func.func @f(%x: i32, %y: i32, %i: index) -> i32 {
  %t = tensor.from_elements %x, %y : !t
  %e = tensor.empty() : !t
  %u = linalg.mul ins(%t, %t : !t, !t) outs(%e : !t) -> !t
  %seven = arith.constant 7 : i32
  %p = tensor.pad %u low[1] high[1] {
  ^bb0(%at: index):
    tensor.yield %seven : i32
  } : !t to tensor<4xi32>
  %r = tensor.extract %p[%i] : tensor<4xi32>
  return %r : i32
}

// -----
// Also if the source is read later, and overwritten once the pad is done with.
// CALL: 3 4 0 -> 3 9
// CALL: 3 4 1 -> 3 16
// LACKS: memref.copy
// LACKS: %alloc_
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %y : !t
  %p = tensor.pad %t low[1] high[1] {
  ^bb0(%at: index):
    tensor.yield %x : i32
  } : !t to tensor<4xi32>
  %a = tensor.extract %p[%i] : tensor<4xi32>
  %e = tensor.empty() : !t
  %u = linalg.mul ins(%t, %t : !t, !t) outs(%e : !t) -> !t
  %b = tensor.extract %u[%i] : !t
  return %a, %b : i32, i32
}

// -----
// Not if the source is overwritten while the pad is in use.
// CALL: 3 4 1 -> 3 16
// HAS: memref.copy
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %y : !t
  %p = tensor.pad %t low[1] high[1] {
  ^bb0(%at: index):
    tensor.yield %x : i32
  } : !t to tensor<4xi32>
  %u = linalg.mul ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %a = tensor.extract %p[%i] : tensor<4xi32>
  %b = tensor.extract %u[%i] : !t
  return %a, %b : i32, i32
}

// -----
// Nor if the padding is known only after it, or the result is written while the source is in use.
// CALL: 3 4 0 -> 3 3 3
// CALL: 3 4 1 -> 3 3 4
// HAS: memref.copy
// HAS: memref.copy
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32, i32) {
  %t = tensor.from_elements %x, %y : !t
  %late = tensor.extract %t[%i] : !t
  %p = tensor.pad %t low[1] high[1] {
  ^bb0(%at: index):
    tensor.yield %late : i32
  } : !t to tensor<4xi32>
  %a = tensor.extract %p[%i] : tensor<4xi32>
  %u = tensor.from_elements %x, %y : !t
  %q = tensor.concat dim(0) %u, %u : (!t, !t) -> tensor<4xi32>
  %w = tensor.insert %x into %q[%i] : tensor<4xi32>
  %b = tensor.extract %w[%i] : tensor<4xi32>
  %c = tensor.extract %u[%i] : !t
  return %a, %b, %c : i32, i32, i32
}

// -----
// The sources of a concat are computed inside it, also through reshapes, branches, loops and other concats.
// CALL: 3 4 1 1 -> 4
// CALL: 3 4 1 4 -> 3
// CALL: 3 4 0 4 -> 4
// CALL: 3 4 0 6 -> 4
// CALL: 3 4 0 7 -> 3
// LACKS: memref.copy
// LACKS: %alloc_
func.func @f(%x: i32, %y: i32, %c: i1, %i: index) -> i32 {
  %square = tensor.from_elements %x, %y, %x, %x : tensor<2x2xi32>
  %flat = tensor.collapse_shape %square [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %chosen = scf.if %c -> !t {
    %t = tensor.from_elements %x, %y : !t
    scf.yield %t : !t
  } else {
    %t = tensor.from_elements %y, %x : !t
    scf.yield %t : !t
  }
  %six = tensor.concat dim(0) %flat, %chosen : (tensor<4xi32>, !t) -> tensor<6xi32>
  %start = tensor.splat %x : !t
  %looped = affine.for %n = 0 to 1 iter_args(%s = %start) -> !t {
    %next = tensor.insert %y into %s[%n] : !t
    affine.yield %next : !t
  }
  %eight = tensor.concat dim(0) %six, %looped : (tensor<6xi32>, !t) -> tensor<8xi32>
  %r = tensor.extract %eight[%i] : tensor<8xi32>
  return %r : i32
}

// -----
// A source stays where it is if the larger buffer would then be there at the peak.
// CALL: 3 4 0 -> 3
// HAS: memref.copy
func.func @f(%x: i32, %y: i32, %i: index) -> i32 {
  %t = tensor.from_elements %x, %y : !t
  %large = tensor.splat %x : tensor<64xi32>
  %a = tensor.extract %large[%i] : tensor<64xi32>
  %u = tensor.insert %a into %t[%i] : !t
  %p = tensor.pad %u low[0] high[58] {
  ^bb0(%at: index):
    tensor.yield %y : i32
  } : !t to tensor<60xi32>
  %r = tensor.extract %p[%i] : tensor<60xi32>
  return %r : i32
}

// -----
// A destination that is not read gives way to an update of the same tensor.
// CALL: 3 4 0 1 -> 4 3
// LACKS: memref.copy
func.func @f(%x: i32, %y: i32, %c0: index, %c1: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %y : !t
  %u = tensor.insert %y into %t[%c0] : !t
  %v = linalg.fill ins(%x : i32) outs(%t : !t) -> !t
  %a = tensor.extract %u[%c1] : !t
  %b = tensor.extract %v[%c1] : !t
  return %a, %b : i32, i32
}

// -----
// A loop copies a next state of the same static shape into its argument, and leaves its start alone if that is read later.
// CALL: 3 0 -> 3 3
// CALL: 3 2 -> 81 3
func.func @f(%x: i32, %n: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = tensor.from_elements %x, %x : !t
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%s = %start) -> !t {
    %e = tensor.empty() : !t
    %next = linalg.mul ins(%s, %s : !t, !t) outs(%e : !t) -> !t
    scf.yield %next : !t
  }
  %a = tensor.extract %last[%c0] : !t
  %b = tensor.extract %start[%c0] : !t
  return %a, %b : i32, i32
}

// -----
// States that change places are set aside first.
// CALL: 3 4 1 -> 4 3
// CALL: 3 4 2 -> 3 4
func.func @f(%x: i32, %y: i32, %n: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = tensor.from_elements %x, %x : !t
  %t = tensor.from_elements %y, %y : !t
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %s, %q = %t) -> (!t, !t) {
    scf.yield %q, %p : !t, !t
  }
  %a = tensor.extract %last#0[%c0] : !t
  %b = tensor.extract %last#1[%c0] : !t
  return %a, %b : i32, i32
}

// -----
// Memory that the program has as a memref counts only until its last use, and so makes no room to keep another buffer.
// HAS: memref.dealloc %alloc :
// HAS: memref<64xi32>
func.func @f(%x: i32, %i: index) -> i32 {
  %t = tensor.from_elements %x, %x : !t
  %a = tensor.extract %t[%i] : !t
  %large = tensor.splat %a : tensor<64xi32>
  %m = bufferization.to_buffer %large : tensor<64xi32> to memref<64xi32>
  %b = memref.load %m[%i] : memref<64xi32>
  %u = tensor.from_elements %x, %b : !t
  %c = tensor.extract %u[%i] : !t
  return %c : i32
}
