// FORMAT: 1
// FAULT: copy-before-write sent a parallel insertion to a private copy
// RUN: '--one-shot-bufferize=bufferize-function-boundaries copy-before-write'
func.func @numbered(%out: tensor<3xindex>) -> tensor<3xindex> {
  %all = scf.forall (%i) in (3) shared_outs(%shared = %out) -> tensor<3xindex> {
    %one = tensor.splat %i : tensor<1xindex>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %shared[%i] [1] [1] : tensor<1xindex> into tensor<3xindex>
    }
  }
  return %all : tensor<3xindex>
}

// OUTPUT:
// | module {
// |   func.func @numbered(%arg0: memref<3xindex, strided<[?], offset: ?>>) -> memref<3xindex> {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<3xindex>
// |     memref.copy %arg0, %alloc : memref<3xindex, strided<[?], offset: ?>> to memref<3xindex>
// |     scf.forall (%arg1) in (3) {
// |       %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<1xindex>
// |       linalg.map outs(%alloc_0 : memref<1xindex>) (%init: index) {
// |         linalg.yield %arg1 : index
// |       }
// |       %subview = memref.subview %alloc[%arg1] [1] [1] : memref<3xindex> to memref<1xindex, strided<[1], offset: ?>>
// |       memref.copy %alloc_0, %subview : memref<1xindex> to memref<1xindex, strided<[1], offset: ?>>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return %alloc : memref<3xindex>
// |   }
// | }
