// FORMAT: 1
// FAULT: materializing in an empty tensor was refused because its result meets the source in a block argument
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @maybe_copy(%keep: i1, %t: tensor<i32>) -> tensor<i32> {
  cf.cond_br %keep, ^end(%t : tensor<i32>), ^copy
^copy:
  %new = ub.poison : tensor<i32>
  %copied = bufferization.materialize_in_destination %t in %new : (tensor<i32>, tensor<i32>) -> tensor<i32>
  cf.br ^end(%copied : tensor<i32>)
^end(%either: tensor<i32>):
  return %either : tensor<i32>
}

// OUTPUT:
// | module {
// |   func.func @maybe_copy(%arg0: i1, %arg1: memref<i32, strided<[], offset: ?>>) -> memref<i32, strided<[], offset: ?>> {
// |     cf.cond_br %arg0, ^bb2(%arg1 : memref<i32, strided<[], offset: ?>>), ^bb1
// |   ^bb1:
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |     memref.copy %arg1, %alloc : memref<i32, strided<[], offset: ?>> to memref<i32>
// |     %cast = memref.cast %alloc : memref<i32> to memref<i32, strided<[], offset: ?>>
// |     cf.br ^bb2(%cast : memref<i32, strided<[], offset: ?>>)
// |   ^bb2(%0: memref<i32, strided<[], offset: ?>>):
// |     return %0 : memref<i32, strided<[], offset: ?>>
// |   }
// | }
