// FORMAT: 1
// FAULT: a buffer was allocated, or written in place, in a layout that cannot hold every tensor
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func private @backwards(tensor<2xi32> {bufferization.buffer_layout = strided<[-1], offset: ?>})
func.func @pass(%t: tensor<2xi32>) {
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
