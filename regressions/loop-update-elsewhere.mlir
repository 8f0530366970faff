// FORMAT: 1
// FAULT: a loop was refused because an update of its argument needed a copy
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @trailing(%t: tensor<2xindex>) -> tensor<2xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %t) -> tensor<2xindex> {
    %new = tensor.insert %i into %old[%c0] : tensor<2xindex>
    %before = tensor.extract %old[%c0] : tensor<2xindex>
    %both = tensor.insert %before into %new[%c1] : tensor<2xindex>
    scf.yield %both : tensor<2xindex>
  }
  return %last : tensor<2xindex>
}

// OUTPUT:
// | module {
// |   func.func @trailing(%arg0: memref<2xindex, strided<[?], offset: ?>>) -> memref<2xindex, strided<[?], offset: ?>> {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     %0 = scf.for %arg1 = %c0 to %c3 step %c1 iter_args(%arg2 = %arg0) -> (memref<2xindex, strided<[?], offset: ?>>) {
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xindex>
// |       memref.copy %arg2, %alloc : memref<2xindex, strided<[?], offset: ?>> to memref<2xindex>
// |       memref.store %arg1, %alloc[%c0] : memref<2xindex>
// |       %1 = memref.load %arg2[%c0] : memref<2xindex, strided<[?], offset: ?>>
// |       memref.store %1, %alloc[%c1] : memref<2xindex>
// |       memref.copy %alloc, %arg2 : memref<2xindex> to memref<2xindex, strided<[?], offset: ?>>
// |       scf.yield %arg2 : memref<2xindex, strided<[?], offset: ?>>
// |     }
// |     return %0 : memref<2xindex, strided<[?], offset: ?>>
// |   }
// | }
