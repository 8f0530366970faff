// FORMAT: 1
// FAULT: a to_buffer of a tensor that stays was freed, or read a shared output whole
// RUN: --one-shot-bufferize
func.func @release(%t: tensor<i1>) {
  bufferization.dealloc_tensor %t : tensor<i1>
  return
}

// OUTPUT:
// | module {
// |   func.func @release(%arg0: tensor<i1>) {
// |     bufferization.dealloc_tensor %arg0 : tensor<i1>
// |     return
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=dialect-filter=tensor,bufferization
func.func @each_own(%t: tensor<3xi16>) -> tensor<3xi16> {
  %all = scf.forall (%i) in (3) shared_outs(%shared = %t) -> tensor<3xi16> {
    %own = tensor.extract_slice %shared[%i] [1] [1] : tensor<3xi16> to tensor<i16>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %own into %shared[%i] [1] [1] : tensor<i16> into tensor<3xi16>
    }
  }
  return %all : tensor<3xi16>
}

// OUTPUT:
// | module {
// |   func.func @each_own(%arg0: tensor<3xi16>) -> tensor<3xi16> {
// |     %0 = scf.forall (%arg1) in (3) shared_outs(%arg2 = %arg0) -> (tensor<3xi16>) {
// |       %extracted_slice = tensor.extract_slice %arg2[%arg1] [1] [1] : tensor<3xi16> to tensor<i16>
// |       scf.forall.in_parallel {
// |         tensor.parallel_insert_slice %extracted_slice into %arg2[%arg1] [1] [1] : tensor<i16> into tensor<3xi16>
// |       }
// |     }
// |     return %0 : tensor<3xi16>
// |   }
// | }
