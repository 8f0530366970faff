// FORMAT: 1
// FAULT: a task's copy of a shared output was taken while other iterations wrote to that
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// MUST-SUCCEED:
func.func @f(%start: tensor<2xi32>, %new: tensor<1xi32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.forall (%i) in (2) shared_outs(%all = %start) -> tensor<2xi32> {
    "emitc.for"(%c0, %c1, %c1) ({
    ^bb0(%round: index):
      %old = tensor.extract %all[%i] : tensor<2xi32>
      vector.print %old : i32
      "emitc.yield"() : () -> ()
    }) : (index, index, index) -> ()
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %all[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  return %end : tensor<2xi32>
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<2xi32, strided<[?], offset: ?>>, %arg1: memref<1xi32, strided<[?], offset: ?>>) -> memref<2xi32, strided<[?], offset: ?>> {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |     memref.copy %arg0, %alloc : memref<2xi32, strided<[?], offset: ?>> to memref<2xi32>
// |     scf.forall (%arg2) in (2) {
// |       "emitc.for"(%c0, %c1, %c1) ({
// |       ^bb0(%arg3: index):
// |         %0 = memref.load %alloc[%arg2] : memref<2xi32>
// |         vector.print %0 : i32
// |         "emitc.yield"() : () -> ()
// |       }) : (index, index, index) -> ()
// |       %subview = memref.subview %arg0[%arg2] [1] [1] : memref<2xi32, strided<[?], offset: ?>> to memref<1xi32, strided<[?], offset: ?>>
// |       memref.copy %arg1, %subview : memref<1xi32, strided<[?], offset: ?>> to memref<1xi32, strided<[?], offset: ?>>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return %arg0 : memref<2xi32, strided<[?], offset: ?>>
// |   }
// | }
