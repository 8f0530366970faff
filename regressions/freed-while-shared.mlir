// FORMAT: 1
// FAULT: dealloc_tensor freed a constant, or a buffer that lives on in another tensor
// RUN: --one-shot-bufferize
func.func @three_ends(%x: i8) -> i8 {
  %constant = arith.constant dense<1> : tensor<i8>
  bufferization.dealloc_tensor %constant : tensor<i8>
  %empty = bufferization.alloc_tensor() : tensor<i8>
  %filled = tensor.insert %x into %empty[] : tensor<i8>
  bufferization.dealloc_tensor %empty : tensor<i8>
  %y = tensor.extract %filled[] : tensor<i8>
  bufferization.dealloc_tensor %filled : tensor<i8>
  return %y : i8
}
