// FORMAT: 1
// FAULT: a buffer was allocated and filled for a result that nothing uses
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @unchanged(%t: tensor<2xi8>, %x: i8) -> tensor<2xi8> {
  %unused = linalg.fill ins(%x : i8) outs(%t : tensor<2xi8>) -> tensor<2xi8>
  return %t : tensor<2xi8>
}

// OUTPUT:
// | module {
// |   func.func @unchanged(%arg0: memref<2xi8, strided<[?], offset: ?>>, %arg1: i8) -> memref<2xi8, strided<[?], offset: ?>> {
// |     return %arg0 : memref<2xi8, strided<[?], offset: ?>>
// |   }
// | }
