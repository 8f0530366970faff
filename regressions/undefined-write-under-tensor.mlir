// FORMAT: 1
// FAULT: a write of undefined values to the memory behind a live tensor goes unnoticed, and passes for wrong code
// RUN: --one-shot-bufferize
// MUST-SUCCEED:
func.func @f(%memory: memref<i32>) -> i32 {
  %undefined = ub.poison : i32
  %tensor = bufferization.to_tensor %memory restrict writable : memref<i32> to tensor<i32>
  memref.store %undefined, %memory[] : memref<i32>
  %element = tensor.extract %tensor[] : tensor<i32>
  return %element : i32
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<i32>) -> i32 {
// |     %0 = ub.poison : i32
// |     memref.store %0, %arg0[] : memref<i32>
// |     %1 = memref.load %arg0[] : memref<i32>
// |     return %1 : i32
// |   }
// | }
