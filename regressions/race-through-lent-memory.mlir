// FORMAT: 1
// FAULT: threads that write to the very memory behind a tensor pass for a race that the pass has made
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @f(%n: index, %memory: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %tensor = bufferization.to_tensor %memory : memref<1xi32> to tensor<1xi32>
  scf.forall (%i) in (%n) {
    %element = tensor.extract %tensor[%c0] : tensor<1xi32>
    %buffer = bufferization.to_buffer %tensor : tensor<1xi32> to memref<1xi32>
    memref.store %element, %buffer[%c0] : memref<1xi32>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: index, %arg1: memref<1xi32>) {
// |     %c0 = arith.constant 0 : index
// |     %0 = bufferization.to_tensor %arg1 : memref<1xi32> to tensor<1xi32>
// |     scf.forall (%arg2) in (%arg0) {
// |       %extracted = tensor.extract %0[%c0] : tensor<1xi32>
// |       memref.store %extracted, %arg1[%c0] : memref<1xi32>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return
// |   }
// | }
