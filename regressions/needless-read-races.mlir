// FORMAT: 1
// FAULT: contents that nothing needs were read while other iterations wrote to their buffer
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @unused_flat_view(%t: tensor<2x2xi8>, %row: tensor<2xi8>) -> tensor<2x2xi8> {
  %all = scf.forall (%i) in (2) shared_outs(%shared = %t) -> tensor<2x2xi8> {
    %unused = tensor.collapse_shape %t [[0, 1]] : tensor<2x2xi8> into tensor<4xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %shared[%i, 0] [1, 2] [1, 1] : tensor<2xi8> into tensor<2x2xi8>
    }
  }
  return %all : tensor<2x2xi8>
}

// OUTPUT:
// | module {
// |   func.func @unused_flat_view(%arg0: memref<2x2xi8, strided<[?, ?], offset: ?>>, %arg1: memref<2xi8, strided<[?], offset: ?>>) -> memref<2x2xi8, strided<[?, ?], offset: ?>> {
// |     scf.forall (%arg2) in (2) {
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x2xi8>
// |       %subview = memref.subview %arg0[%arg2, 0] [1, 2] [1, 1] : memref<2x2xi8, strided<[?, ?], offset: ?>> to memref<2xi8, strided<[?], offset: ?>>
// |       memref.copy %arg1, %subview : memref<2xi8, strided<[?], offset: ?>> to memref<2xi8, strided<[?], offset: ?>>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return %arg0 : memref<2x2xi8, strided<[?, ?], offset: ?>>
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @undefined_element(%one: tensor<1xi8>) -> tensor<2xi8> {
  %c0 = arith.constant 0 : index
  %empty = tensor.empty() : tensor<2xi8>
  %all = scf.forall (%i) in (2) shared_outs(%shared = %empty) -> tensor<2xi8> {
    %any = tensor.extract %empty[%c0] : tensor<2xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %shared[%i] [1] [1] : tensor<1xi8> into tensor<2xi8>
    }
  }
  return %all : tensor<2xi8>
}

// OUTPUT:
// | module {
// |   func.func @undefined_element(%arg0: memref<1xi8, strided<[?], offset: ?>>) -> memref<2xi8> {
// |     %c0 = arith.constant 0 : index
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi8>
// |     %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<2xi8>
// |     scf.forall (%arg1) in (2) {
// |       %0 = memref.load %alloc[%c0] : memref<2xi8>
// |       %subview = memref.subview %alloc_0[%arg1] [1] [1] : memref<2xi8> to memref<1xi8, strided<[1], offset: ?>>
// |       memref.copy %arg0, %subview : memref<1xi8, strided<[?], offset: ?>> to memref<1xi8, strided<[1], offset: ?>>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return %alloc_0 : memref<2xi8>
// |   }
// | }
