// FORMAT: 1
// FAULT: a buffer was allocated, or written in place, in a layout that cannot hold every tensor
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func private @backwards(tensor<2xi32> {bufferization.buffer_layout = strided<[-1], offset: ?>})
func.func @pass(%t: tensor<2xi32>) {
  // expected-error@below {{'func.call' op needs a copy of type 'memref<2xi32, strided<[-1], offset: ?>>', and a buffer with that layout cannot be allocated}}
  call @backwards(%t) : (tensor<2xi32>) -> ()
  return
}
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @edit_broadcast(%t: tensor<2xi32> {bufferization.buffer_layout = strided<[0]>}, %x: i32) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %u = tensor.insert %x into %t[%c0] : tensor<2xi32>
  return %u : tensor<2xi32>
}

// OUTPUT:
// | module {
// |   func.func @edit_broadcast(%arg0: memref<2xi32, strided<[0]>> {bufferization.buffer_layout = strided<[0]>}, %arg1: i32) -> memref<2xi32> {
// |     %c0 = arith.constant 0 : index
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |     memref.copy %arg0, %alloc : memref<2xi32, strided<[0]>> to memref<2xi32>
// |     memref.store %arg1, %alloc[%c0] : memref<2xi32>
// |     return %alloc : memref<2xi32>
// |   }
// | }
