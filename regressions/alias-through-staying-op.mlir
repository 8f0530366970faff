// FORMAT: 1
// FAULT: a write reached the result of an op that a filter leaves on tensors
// RUN: '--one-shot-bufferize=dialect-filter=tensor,bufferization'
func.func @pick(%c: i1, %x: i8, %y: i8) -> (i8, i8) {
  %a = tensor.from_elements %x : tensor<i8>
  %b = tensor.from_elements %y : tensor<i8>
  %picked = arith.select %c, %a, %b : tensor<i8>
  %edited = tensor.insert %y into %a[] : tensor<i8>
  %old = tensor.extract %picked[] : tensor<i8>
  %new = tensor.extract %edited[] : tensor<i8>
  return %old, %new : i8, i8
}

// OUTPUT:
// | module {
// |   func.func @pick(%arg0: i1, %arg1: i8, %arg2: i8) -> (i8, i8) {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i8>
// |     memref.store %arg1, %alloc[] : memref<i8>
// |     %0 = bufferization.to_tensor %alloc : memref<i8> to tensor<i8>
// |     %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<i8>
// |     memref.store %arg2, %alloc_0[] : memref<i8>
// |     %1 = bufferization.to_tensor %alloc_0 : memref<i8> to tensor<i8>
// |     %2 = arith.select %arg0, %0, %1 : tensor<i8>
// |     %3 = bufferization.to_buffer %2 : tensor<i8> to memref<i8, strided<[], offset: ?>>
// |     %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<i8>
// |     memref.copy %alloc, %alloc_1 : memref<i8> to memref<i8>
// |     memref.store %arg2, %alloc_1[] : memref<i8>
// |     %4 = memref.load %3[] : memref<i8, strided<[], offset: ?>>
// |     %5 = memref.load %alloc_1[] : memref<i8>
// |     return %4, %5 : i8, i8
// |   }
// | }
