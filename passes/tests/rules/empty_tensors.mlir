// A tensor is computed in the place that it is later inserted into, so bufferization allocates nothing for it.
// RUN: --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries
// LACKS: memref.alloc
func.func @f(%whole: tensor<8xi32>, %x: i32, %i: index) -> tensor<8xi32> {
  %empty = tensor.empty() : !t
  %part = linalg.fill ins(%x : i32) outs(%empty : !t) -> !t
  %r = tensor.insert_slice %part into %whole[%i] [2] [1] : !t into tensor<8xi32>
  return %r : tensor<8xi32>
}

// -----
// No slice is taken early for an insertion that may not run, since it could be out of bounds.
// RUN: --eliminate-empty-tensors
// CALL: 3 100 0 0 -> 3
// LACKS: tensor.extract_slice
func.func @f(%x: i32, %offset: index, %c: i1, %i: index) -> i32 {
  %whole = tensor.splat %x : tensor<8xi32>
  %empty = tensor.empty() : !t
  %part = linalg.fill ins(%x : i32) outs(%empty : !t) -> !t
  %r = scf.if %c -> tensor<8xi32> {
    %inserted = tensor.insert_slice %part into %whole[%offset] [2] [1] : !t into tensor<8xi32>
    scf.yield %inserted : tensor<8xi32>
  } else {
    scf.yield %whole : tensor<8xi32>
  }
  %y = tensor.extract %r[%i] : tensor<8xi32>
  return %y : i32
}

// -----
// A memref that is the destination does not change before a read of it.
// CALL: 3 7 0 -> 3 7
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %m = memref.alloca() : !m
  memref.store %x, %m[%i] : !m
  %empty = tensor.empty() : !t
  %t = linalg.fill ins(%y : i32) outs(%empty : !t) -> !t
  %old = memref.load %m[%i] : !m
  bufferization.materialize_in_destination %t in restrict writable %m : (!t, !m) -> ()
  %new = memref.load %m[%i] : !m
  return %old, %new : i32, i32
}

// -----
// An empty tensor becomes an alloc_tensor of the same sizes, and dead code goes.
// RUN: --empty-tensor-to-alloc-tensor
// HAS: bufferization.alloc_tensor(%arg0) : tensor<?xi32>
// LACKS: tensor.empty
// LACKS: tensor<2xi32>
func.func @f(%size: index) -> tensor<?xi32> {
  %unused = tensor.empty() : !t
  %t = tensor.empty(%size) : tensor<?xi32>
  return %t : tensor<?xi32>
}

// -----
// A tile is computed in its place though a collapse lies between, whatever the strides are.
// RUN: --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries
// CALL: 3 4 1 -> 4
// CALL: 3 4 3 -> 3
// LACKS: %alloc_
// LACKS: memref.copy
func.func private @place(%x: i32, %t: tensor<6xi32>) -> tensor<6xi32> {
  %e = tensor.empty() : tensor<2x2xi32>
  %u = linalg.fill ins(%x : i32) outs(%e : tensor<2x2xi32>) -> tensor<2x2xi32>
  %flat = tensor.collapse_shape %u [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %r = tensor.insert_slice %flat into %t[2] [4] [1] : tensor<4xi32> into tensor<6xi32>
  return %r : tensor<6xi32>
}
func.func @f(%x: i32, %y: i32, %i: index) -> i32 {
  %t = tensor.splat %y : tensor<6xi32>
  %u = call @place(%x, %t) : (i32, tensor<6xi32>) -> tensor<6xi32>
  %r = tensor.extract %u[%i] : tensor<6xi32>
  return %r : i32
}

// -----
// So is one behind an expansion that only adds dimensions of size one.
// RUN: --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries
// LACKS: memref.alloc
// LACKS: memref.copy
func.func @f(%x: i32, %t: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %e = tensor.empty() : !t
  %u = linalg.fill ins(%x : i32) outs(%e : !t) -> !t
  %column = tensor.expand_shape %u [[0, 1]] output_shape [2, 1] : !t into tensor<2x1xi32>
  %r = tensor.insert_slice %column into %t[0, 1] [2, 1] [1, 1] : tensor<2x1xi32> into tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----
// And one whose unread destination is a slice of what its loop started with.
// RUN: --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries
// LACKS: memref.alloc
// LACKS: memref.copy
func.func @f(%x: i32, %t: tensor<4xi32>) -> tensor<4xi32> {
  %r = affine.for %i = 0 to 4 step 2 iter_args(%s = %t) -> tensor<4xi32> {
    %tile = tensor.extract_slice %t[%i] [2] [1] : tensor<4xi32> to !t
    %u = linalg.fill ins(%x : i32) outs(%tile : !t) -> !t
    %next = tensor.insert_slice %u into %s[%i] [2] [1] : !t into tensor<4xi32>
    affine.yield %next : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}

// -----
// An expansion into whole rows is undone too.
// RUN: --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map
// LACKS: memref.alloc
// LACKS: memref.copy
func.func @f(%x: i32, %t: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %e = tensor.empty() : tensor<4xi32>
  %u = linalg.fill ins(%x : i32) outs(%e : tensor<4xi32>) -> tensor<4xi32>
  %rows = tensor.expand_shape %u [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %r = tensor.insert_slice %rows into %t[1, 0] [2, 2] [1, 1] : tensor<2x2xi32> into tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}

// -----
// If the rows may lie apart, that tile is still copied to its place, and no other is.
// RUN: --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries
// CALL: 3 4 0 -> 4
// CALL: 3 4 1 -> 3
// HAS: memref.copy %expand_shape
// LACKS: memref.copy %subview
func.func private @place(%x: i32, %y: i32, %t: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %e = tensor.empty() : tensor<4xi32>
  %u = linalg.fill ins(%x : i32) outs(%e : tensor<4xi32>) -> tensor<4xi32>
  %rows = tensor.expand_shape %u [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %r = tensor.insert_slice %rows into %t[1, 0] [2, 2] [1, 1] : tensor<2x2xi32> into tensor<3x2xi32>
  %g = tensor.empty() : !t
  %row = linalg.fill ins(%y : i32) outs(%g : !t) -> !t
  %s = tensor.insert_slice %row into %r[0, 0] [1, 2] [1, 1] : !t into tensor<3x2xi32>
  return %s : tensor<3x2xi32>
}
func.func @f(%x: i32, %y: i32, %i: index) -> i32 {
  %t = tensor.empty() : tensor<3x2xi32>
  %u = call @place(%x, %y, %t) : (i32, i32, tensor<3x2xi32>) -> tensor<3x2xi32>
  %r = tensor.extract %u[%i, %i] : tensor<3x2xi32>
  return %r : i32
}
