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

// OUTPUT:
// | module {
// |   memref.global "private" constant @__constant_xi8 : memref<i8> = dense<1> {alignment = 64 : i64}
// |   func.func @three_ends(%arg0: i8) -> i8 {
// |     %0 = memref.get_global @__constant_xi8 : memref<i8>
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i8>
// |     memref.store %arg0, %alloc[] : memref<i8>
// |     %1 = memref.load %alloc[] : memref<i8>
// |     memref.dealloc %alloc : memref<i8>
// |     return %1 : i8
// |   }
// | }
