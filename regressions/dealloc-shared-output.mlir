// FORMAT: 1
// FAULT: deallocation put a copy in place of the shared output of a parallel insertion
// RUN: --ownership-based-buffer-deallocation
func.func @beside_buffers(%x: tensor<i32>, %c: i1) {
  %outer = memref.alloc() : memref<1xi32>
  %t = bufferization.to_tensor %outer : memref<1xi32> to tensor<1xi32>
  %all = scf.forall (%i) in (1) shared_outs(%shared = %t) -> tensor<1xi32> {
    %inner = memref.alloc() : memref<1xi32>
    %either = arith.select %c, %inner, %outer : memref<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %shared[%i] [1] [1] : tensor<i32> into tensor<1xi32>
    }
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @beside_buffers(%arg0: tensor<i32>, %arg1: i1) {
// |     %alloc = memref.alloc() : memref<1xi32>
// |     %0 = bufferization.to_tensor %alloc : memref<1xi32> to tensor<1xi32>
// |     %1 = scf.forall (%arg2) in (1) shared_outs(%arg3 = %0) -> (tensor<1xi32>) {
// |       %alloc_0 = memref.alloc() : memref<1xi32>
// |       %2 = arith.select %arg1, %alloc_0, %alloc : memref<1xi32>
// |       %true_1 = arith.constant true
// |       bufferization.dealloc (%alloc_0 : memref<1xi32>) if (%true_1)
// |       scf.forall.in_parallel {
// |         tensor.parallel_insert_slice %arg0 into %arg3[%arg2] [1] [1] : tensor<i32> into tensor<1xi32>
// |       }
// |     }
// |     %true = arith.constant true
// |     bufferization.dealloc (%alloc : memref<1xi32>) if (%true)
// |     return
// |   }
// | }
