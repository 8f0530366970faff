// FORMAT: 1
// FAULT: memory that is lent twice against `restrict` passes for a race that the pass has made
// RUN: --one-shot-bufferize
func.func @f(%memory: memref<4xi32>, %element: tensor<i32>) {
  %c0 = arith.constant 0 : index
  %first = bufferization.to_tensor %memory restrict writable : memref<4xi32> to tensor<4xi32>
  %all = scf.forall (%i) in (4) shared_outs(%out = %first) -> (tensor<4xi32>) {
    %second = bufferization.to_tensor %memory restrict : memref<4xi32> to tensor<4xi32>
    %read = tensor.extract %second[%c0] : tensor<4xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %element into %out[%i] [1] [1] : tensor<i32> into tensor<4xi32>
    }
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<4xi32>, %arg1: tensor<i32>) {
// |     %0 = bufferization.to_buffer %arg1 : tensor<i32> to memref<i32, strided<[], offset: ?>>
// |     %c0 = arith.constant 0 : index
// |     scf.forall (%arg2) in (4) {
// |       %1 = memref.load %arg0[%c0] : memref<4xi32>
// |       %subview = memref.subview %arg0[%arg2] [1] [1] : memref<4xi32> to memref<i32, strided<[], offset: ?>>
// |       memref.copy %0, %subview : memref<i32, strided<[], offset: ?>> to memref<i32, strided<[], offset: ?>>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return
// |   }
// | }
