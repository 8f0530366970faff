// FORMAT: 1
// FAULT: the oracles judged a run that breaks the promise of `restrict`
// RUN: --one-shot-bufferize
func.func @f(%m: memref<f32>, %x: f32) -> (f32, f32) {
  %first = bufferization.to_tensor %m restrict writable : memref<f32> to tensor<f32>
  %second = bufferization.to_tensor %m restrict writable : memref<f32> to tensor<f32>
  %written = tensor.insert %x into %second[] : tensor<f32>
  %old = tensor.extract %first[] : tensor<f32>
  %new = tensor.extract %written[] : tensor<f32>
  return %old, %new : f32, f32
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<f32>, %arg1: f32) -> (f32, f32) {
// |     memref.store %arg1, %arg0[] : memref<f32>
// |     %0 = memref.load %arg0[] : memref<f32>
// |     %1 = memref.load %arg0[] : memref<f32>
// |     return %0, %1 : f32, f32
// |   }
// | }
