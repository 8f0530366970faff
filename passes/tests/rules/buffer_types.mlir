// An argument has a fully dynamic layout, and a new buffer the identity.
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// HAS: (%arg0: memref<2xi32, strided<[?], offset: ?>>, %arg1: i32) -> memref<2xi32> {
func.func @f(%t: !t, %x: i32) -> !t {
  %u = tensor.splat %x : !t
  return %u : !t
}

// -----
// function-boundary-type-conversion chooses another.
// RUN: --one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map
// HAS: (%arg0: memref<2xi32>)
func.func @f(%t: !t) {
  return
}

// -----
// So does bufferization.buffer_layout.
// HAS: (%arg0: memref<2xi32, #map>
func.func @f(%t: !t {bufferization.buffer_layout = affine_map<(i) -> (i + 4)>}) {
  return
}

// -----
// A cast from an unranked tensor gives a fully dynamic layout.
// HAS: memref.cast %arg0 : memref<*xi32> to memref<2xi32, strided<[?], offset: ?>>
func.func @f(%t: tensor<*xi32>, %i: index) -> i32 {
  %ranked = tensor.cast %t : tensor<*xi32> to !t
  %x = tensor.extract %ranked[%i] : !t
  return %x : i32
}

// -----
// A branch whose inputs have different layouts gives a fully dynamic one.
// HAS: scf.if %arg1 -> (memref<2xi32, strided<[?], offset: ?>>)
// CALL: 3 1 1 -> 3
// CALL: 3 0 1 -> 4
func.func @f(%x: i32, %c: i1, %i: index) -> i32 {
  %t = tensor.splat %x : !t
  %long = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %r = scf.if %c -> !t {
    scf.yield %t : !t
  } else {
    %slice = tensor.extract_slice %long[1] [2] [2] : tensor<4xi32> to !t
    scf.yield %slice : !t
  }
  %y = tensor.extract %r[%i] : !t
  return %y : i32
}

// -----
// A slice with gaps is copied, and not cast, to an identity layout.
// RUN: --one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map
// CALL: 2 1 -> 3
func.func private @element(%t: !t, %i: index) -> i32 {
  %x = tensor.extract %t[%i] : !t
  return %x : i32
}
func.func @f(%stride: index, %i: index) -> i32 {
  %long = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %slice = tensor.extract_slice %long[0] [2] [%stride] : tensor<4xi32> to !t
  %x = func.call @element(%slice, %i) : (!t, index) -> i32
  return %x : i32
}

// -----
// A view keeps the memory space of its source.
// HAS: to memref<1xi32, strided<[1], offset: 1>, 3>
func.func @f(%i: index) -> i32 {
  %t = bufferization.alloc_tensor() {memory_space = 3 : i64} : !t
  %slice = tensor.extract_slice %t[1] [1] [1] : !t to tensor<1xi32>
  %x = tensor.extract %slice[%i] : tensor<1xi32>
  return %x : i32
}

// -----
// must-infer-memory-space refuses a buffer whose memory space nothing states.
// RUN: --one-shot-bufferize=must-infer-memory-space
// REFUSED: UnknownMemorySpace
func.func @f() -> !t {
  %t = bufferization.alloc_tensor() : !t
  return %t : !t
}

// -----
// A tensor whose elements no memref can hold is refused.
// REFUSED: NoBufferType
func.func @f(%t: tensor<2x!quant.uniform<i8:f32, 0.5>>) {
  return
}

// -----
// A new unranked tensor that is no copy has no sizes, and is refused.
// REFUSED: UnrankedAllocation
func.func @f() -> index {
  %t = bufferization.alloc_tensor() : tensor<*xi32>
  %rank = tensor.rank %t : tensor<*xi32>
  return %rank : index
}

// -----
// Unless nothing uses it.
// LACKS: alloc
func.func @f() {
  %t = bufferization.alloc_tensor() : tensor<*xi32>
  return
}

// -----
// A function whose address is taken is refused, since its users would not follow a new signature.
// REFUSED: SymbolTypeIsFixed
func.func private @callee(%t: !t) {
  return
}
func.func @f() -> ((!t) -> ()) {
  %address = func.constant @callee : (!t) -> ()
  return %address : (!t) -> ()
}

// -----
// An unknown op on tensors is refused.
// REFUSED: NoBufferForm
func.func @f(%t: !t) -> !t {
  %u = "my.op"(%t) : (!t) -> !t
  return %u : !t
}

// -----
// With allow-unknown-ops it stays, between conversions.
// RUN: --one-shot-bufferize=bufferize-function-boundaries allow-unknown-ops
// HAS: bufferization.to_tensor
// HAS: "my.op"
// HAS: bufferization.to_buffer
func.func @f(%t: !t) -> !t {
  %u = "my.op"(%t) : (!t) -> !t
  return %u : !t
}

// -----
// Finalizing removes the conversions that a partial run leaves.
// RUN: --finalizing-bufferize
// HAS: return %arg0
// LACKS: bufferization.
func.func @f(%m: !m) -> !m {
  %t = bufferization.to_tensor %m : !m to !t
  %n = bufferization.to_buffer %t : !t to !m
  return %n : !m
}

// -----
// It refuses an op that still has a tensor.
// RUN: --finalizing-bufferize
// REFUSED: TensorsLeft
func.func @f(%x: i32, %i: index) -> i32 {
  %t = tensor.splat %x : !t
  %y = tensor.extract %t[%i] : !t
  return %y : i32
}
