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
