// FORMAT: 1
// FAULT: shape.assuming was refused, and so was linalg.fill_rng_2d.
// RUN: --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @f(%t: tensor<2x2xf32>, %least: f64, %most: f64, %seed: i32) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %w = shape.const_witness true
  %r = shape.assuming %w -> (tensor<2x2xf32>) {
    %u = linalg.fill_rng_2d ins(%least, %most, %seed : f64, f64, i32) outs(%t : tensor<2x2xf32>) -> tensor<2x2xf32>
    shape.assuming_yield %u : tensor<2x2xf32>
  }
  %old = tensor.extract %t[%c0, %c0] : tensor<2x2xf32>
  %new = tensor.extract %r[%c0, %c0] : tensor<2x2xf32>
  return %old, %new : f32, f32
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<2x2xf32, strided<[?, ?], offset: ?>>, %arg1: f64, %arg2: f64, %arg3: i32) -> (f32, f32) {
// |     %c0 = arith.constant 0 : index
// |     %0 = shape.const_witness true
// |     %1 = shape.assuming %0 -> (memref<2x2xf32>) {
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x2xf32>
// |       linalg.fill_rng_2d ins(%arg1, %arg2, %arg3 : f64, f64, i32) outs(%alloc : memref<2x2xf32>)
// |       shape.assuming_yield %alloc : memref<2x2xf32>
// |     }
// |     %2 = memref.load %arg0[%c0, %c0] : memref<2x2xf32, strided<[?, ?], offset: ?>>
// |     %3 = memref.load %1[%c0, %c0] : memref<2x2xf32>
// |     %base_buffer, %offset, %sizes, %4, %strides, %5 = memref.extract_strided_metadata %1 : memref<2x2xf32> -> memref<f32>, index, index, index, index, index
// |     memref.dealloc %base_buffer : memref<f32>
// |     return %2, %3 : f32, f32
// |   }
// | }
