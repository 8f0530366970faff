// FORMAT: 1
// FAULT: the oracle blamed a leak of the input on the pass that dropped its tensor result
// RUN: --drop-equivalent-buffer-results
module {
  func.func private @f(%arg0: tensor<f32>) -> tensor<f32> {
    %alloc = memref.alloc() : memref<1x1xf32>
    %0 = bufferization.to_tensor %alloc : memref<1x1xf32> to tensor<1x1xf32>
    return %arg0 : tensor<f32>
  }
}

// OUTPUT:
// | module {
// |   func.func private @f(%arg0: tensor<f32>) {
// |     %alloc = memref.alloc() : memref<1x1xf32>
// |     %0 = bufferization.to_tensor %alloc : memref<1x1xf32> to tensor<1x1xf32>
// |     return
// |   }
// | }
