// FORMAT: 1
// FAULT: an index_cast of a tensor was refused, though it has a form on buffers
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @as_indices(%t: tensor<3xi16>) -> tensor<3xindex> {
  %indices = arith.index_cast %t : tensor<3xi16> to tensor<3xindex>
  return %indices : tensor<3xindex>
}

// OUTPUT:
// | module {
// |   func.func @as_indices(%arg0: memref<3xi16, strided<[?], offset: ?>>) -> memref<3xindex, strided<[?], offset: ?>> {
// |     %0 = arith.index_cast %arg0 : memref<3xi16, strided<[?], offset: ?>> to memref<3xindex, strided<[?], offset: ?>>
// |     return %0 : memref<3xindex, strided<[?], offset: ?>>
// |   }
// | }
