// FORMAT: 1
// FAULT: The verifier refused these reshapes, which torch-mlir emits. Their memref forms need static sizes.
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// MUST-SUCCEED:
func.func private @there_and_back(%t: tensor<?x1xf32>, %n: index) -> tensor<?x?xf32> {
  %s = tensor.collapse_shape %t [] : tensor<?x1xf32> into tensor<f32>
  %u = tensor.expand_shape %s [] output_shape [%n, %n] : tensor<f32> into tensor<?x?xf32>
  return %u : tensor<?x?xf32>
}
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pair = arith.constant dense<[[3.0], [5.0]]> : tensor<2x1xf32>
  %t = tensor.extract_slice %pair[1, 0] [%c1, 1] [1, 1] : tensor<2x1xf32> to tensor<?x1xf32>
  %u = call @there_and_back(%t, %c1) : (tensor<?x1xf32>, index) -> tensor<?x?xf32>
  %x = tensor.extract %u[%c0, %c0] : tensor<?x?xf32>
  return %x : f32
}

// OUTPUT:
// | module {
// |   memref.global "private" constant @__constant_2x1xf32 : memref<2x1xf32> = dense<[[3.000000e+00], [5.000000e+00]]> {alignment = 64 : i64}
// |   func.func private @there_and_back(%arg0: memref<?x1xf32, strided<[?, ?], offset: ?>>, %arg1: index) -> memref<?x?xf32, strided<[1, 1], offset: ?>> {
// |     %cast = memref.cast %arg0 : memref<?x1xf32, strided<[?, ?], offset: ?>> to memref<1x1xf32, strided<[?, ?], offset: ?>>
// |     %collapse_shape = memref.collapse_shape %cast [] : memref<1x1xf32, strided<[?, ?], offset: ?>> into memref<f32, strided<[], offset: ?>>
// |     %expand_shape = memref.expand_shape %collapse_shape [] output_shape [1, 1] : memref<f32, strided<[], offset: ?>> into memref<1x1xf32, strided<[1, 1], offset: ?>>
// |     %cast_0 = memref.cast %expand_shape : memref<1x1xf32, strided<[1, 1], offset: ?>> to memref<?x?xf32, strided<[1, 1], offset: ?>>
// |     return %cast_0 : memref<?x?xf32, strided<[1, 1], offset: ?>>
// |   }
// |   func.func @main() -> f32 {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %0 = memref.get_global @__constant_2x1xf32 : memref<2x1xf32>
// |     %subview = memref.subview %0[1, 0] [%c1, 1] [1, 1] : memref<2x1xf32> to memref<?x1xf32, strided<[1, 1], offset: 1>>
// |     %cast = memref.cast %subview : memref<?x1xf32, strided<[1, 1], offset: 1>> to memref<?x1xf32, strided<[?, ?], offset: ?>>
// |     %1 = call @there_and_back(%cast, %c1) : (memref<?x1xf32, strided<[?, ?], offset: ?>>, index) -> memref<?x?xf32, strided<[1, 1], offset: ?>>
// |     %2 = memref.load %1[%c0, %c0] : memref<?x?xf32, strided<[1, 1], offset: ?>>
// |     return %2 : f32
// |   }
// | }
