// FORMAT: 1
// FAULT: a write in place was seen through, or made by, a buffer from to_buffer
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @peek_later(%x: i8, %y: i8) -> (i8, tensor<i8>) {
  %t = tensor.from_elements %x : tensor<i8>
  %m = bufferization.to_buffer %t read_only : tensor<i8> to memref<i8>
  %u = tensor.insert %y into %t[] : tensor<i8>
  %old = memref.load %m[] : memref<i8>
  return %old, %u : i8, tensor<i8>
}

// OUTPUT:
// | module {
// |   func.func @peek_later(%arg0: i8, %arg1: i8) -> (i8, memref<i8>) {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i8>
// |     memref.store %arg0, %alloc[] : memref<i8>
// |     %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<i8>
// |     memref.copy %alloc, %alloc_0 : memref<i8> to memref<i8>
// |     memref.store %arg1, %alloc[] : memref<i8>
// |     %0 = memref.load %alloc_0[] : memref<i8>
// |     return %0, %alloc : i8, memref<i8>
// |   }
// | }
// -----
// RUN: --one-shot-bufferize
func.func @poke(%t: tensor<i8>, %x: i8) -> i8 {
  %m = bufferization.to_buffer %t : tensor<i8> to memref<i8>
  memref.store %x, %m[] : memref<i8>
  %old = tensor.extract %t[] : tensor<i8>
  return %old : i8
}

// OUTPUT:
// | module {
// |   func.func @poke(%arg0: tensor<i8>, %arg1: i8) -> i8 {
// |     %0 = bufferization.to_buffer %arg0 : tensor<i8> to memref<i8, strided<[], offset: ?>>
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i8>
// |     memref.copy %0, %alloc : memref<i8, strided<[], offset: ?>> to memref<i8>
// |     memref.store %arg1, %alloc[] : memref<i8>
// |     %1 = memref.load %0[] : memref<i8, strided<[], offset: ?>>
// |     return %1 : i8
// |   }
// | }
