// FORMAT: 1
// FAULT: a tensor's output_shape was kept for a memref, which must state each size that its type has
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// MUST-SUCCEED:
func.func @given_as_operand(%flat: tensor<?xi32>, %two: index, %rest: index) -> tensor<2x?xi32> {
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [%two, %rest] : tensor<?xi32> into tensor<2x?xi32>
  return %rows : tensor<2x?xi32>
}
func.func @contradicted(%flat: tensor<3xi32>) -> tensor<1x3xi32> {
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<3xi32> into tensor<1x3xi32>
  return %rows : tensor<1x3xi32>
}

// OUTPUT:
// | module {
// |   func.func @given_as_operand(%arg0: memref<?xi32, strided<[?], offset: ?>>, %arg1: index, %arg2: index) -> memref<2x?xi32, strided<[?, ?], offset: ?>> {
// |     %expand_shape = memref.expand_shape %arg0 [[0, 1]] output_shape [2, %arg2] : memref<?xi32, strided<[?], offset: ?>> into memref<2x?xi32, strided<[?, ?], offset: ?>>
// |     return %expand_shape : memref<2x?xi32, strided<[?, ?], offset: ?>>
// |   }
// |   func.func @contradicted(%arg0: memref<3xi32, strided<[?], offset: ?>>) -> memref<1x3xi32, strided<[?, ?], offset: ?>> {
// |     %expand_shape = memref.expand_shape %arg0 [[0, 1]] output_shape [1, 3] : memref<3xi32, strided<[?], offset: ?>> into memref<1x3xi32, strided<[?, ?], offset: ?>>
// |     return %expand_shape : memref<1x3xi32, strided<[?, ?], offset: ?>>
// |   }
// | }
