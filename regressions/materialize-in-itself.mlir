// FORMAT: 1
// FAULT: materializing a tensor in itself was taken for a write, and refused
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @twice(%t: tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>) {
  %same = bufferization.materialize_in_destination %t in %t : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return %same, %t : tensor<2xi8>, tensor<2xi8>
}

// OUTPUT:
// | module {
// |   func.func @twice(%arg0: memref<2xi8, strided<[?], offset: ?>>) -> (memref<2xi8, strided<[?], offset: ?>>, memref<2xi8, strided<[?], offset: ?>>) {
// |     return %arg0, %arg0 : memref<2xi8, strided<[?], offset: ?>>, memref<2xi8, strided<[?], offset: ?>>
// |   }
// | }
