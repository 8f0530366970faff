// FORMAT: 1
// FAULT: an insertion read a shared output after an earlier insertion of the same iteration had overwritten it
// RUN: --one-shot-bufferize
// MUST-SUCCEED:
func.func @f(%a: tensor<1xi16>, %b: tensor<1xi16>) -> (tensor<1xi16>, tensor<1xi16>) {
  %r:2 = scf.forall (%i) in (1) shared_outs(%x = %a, %y = %b) -> (tensor<1xi16>, tensor<1xi16>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %y into %x[%i] [1] [1] : tensor<1xi16> into tensor<1xi16>
      tensor.parallel_insert_slice %x into %y[%i] [1] [1] : tensor<1xi16> into tensor<1xi16>
    }
  }
  return %r#0, %r#1 : tensor<1xi16>, tensor<1xi16>
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: tensor<1xi16>, %arg1: tensor<1xi16>) -> (tensor<1xi16>, tensor<1xi16>) {
// |     %0 = bufferization.to_buffer %arg1 : tensor<1xi16> to memref<1xi16, strided<[?], offset: ?>>
// |     %1 = bufferization.to_buffer %arg0 : tensor<1xi16> to memref<1xi16, strided<[?], offset: ?>>
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<1xi16>
// |     memref.copy %1, %alloc : memref<1xi16, strided<[?], offset: ?>> to memref<1xi16>
// |     %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<1xi16>
// |     memref.copy %0, %alloc_0 : memref<1xi16, strided<[?], offset: ?>> to memref<1xi16>
// |     scf.forall (%arg2) in (1) {
// |       %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<1xi16>
// |       memref.copy %alloc, %alloc_1 : memref<1xi16> to memref<1xi16>
// |       %subview = memref.subview %alloc[%arg2] [1] [1] : memref<1xi16> to memref<1xi16, strided<[1], offset: ?>>
// |       memref.copy %alloc_0, %subview : memref<1xi16> to memref<1xi16, strided<[1], offset: ?>>
// |       %subview_2 = memref.subview %alloc_0[%arg2] [1] [1] : memref<1xi16> to memref<1xi16, strided<[1], offset: ?>>
// |       memref.copy %alloc_1, %subview_2 : memref<1xi16> to memref<1xi16, strided<[1], offset: ?>>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     %2 = bufferization.to_tensor %alloc_0 : memref<1xi16> to tensor<1xi16>
// |     %3 = bufferization.to_tensor %alloc : memref<1xi16> to tensor<1xi16>
// |     return %3, %2 : tensor<1xi16>, tensor<1xi16>
// |   }
// | }
