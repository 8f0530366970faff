// FORMAT: 1
// FAULT: the symbolic checker blamed a pass for the overflowing size of a tensor in the input
// RUN: --one-shot-bufferize=allow-return-allocs-from-loops
module {
  func.func @main(%arg0: tensor<*xi16>, %arg1: index, %arg2: tensor<2x9223372036854775807xi16>) {
    %c2 = arith.constant 2 : index
    %0 = scf.for %arg3 = %arg1 to %c2 step %arg1 iter_args(%arg4 = %arg0) -> (tensor<*xi16>) {
      %cast = tensor.cast %arg2 : tensor<2x9223372036854775807xi16> to tensor<*xi16>
      scf.yield %cast : tensor<*xi16>
    }
    return
  }
}

// OUTPUT:
// | module {
// |   func.func @main(%arg0: tensor<*xi16>, %arg1: index, %arg2: tensor<2x9223372036854775807xi16>) {
// |     %0 = bufferization.to_buffer %arg0 : tensor<*xi16> to memref<*xi16>
// |     %1 = bufferization.to_buffer %arg2 : tensor<2x9223372036854775807xi16> to memref<2x9223372036854775807xi16, strided<[?, ?], offset: ?>>
// |     %c2 = arith.constant 2 : index
// |     %2 = scf.for %arg3 = %arg1 to %c2 step %arg1 iter_args(%arg4 = %0) -> (memref<*xi16>) {
// |       %cast = memref.cast %1 : memref<2x9223372036854775807xi16, strided<[?, ?], offset: ?>> to memref<*xi16>
// |       %rank = memref.rank %cast : memref<*xi16>
// |       %c0 = arith.constant 0 : index
// |       %c1 = arith.constant 1 : index
// |       %alloc = memref.alloc(%rank) {alignment = 64 : i64} : memref<?xindex>
// |       %3 = scf.for %arg5 = %c0 to %rank step %c1 iter_args(%arg6 = %c1) -> (index) {
// |         %dim = memref.dim %cast, %arg5 : memref<*xi16>
// |         memref.store %dim, %alloc[%arg5] : memref<?xindex>
// |         %4 = arith.muli %arg6, %dim : index
// |         scf.yield %4 : index
// |       }
// |       %alloc_0 = memref.alloc(%3) {alignment = 64 : i64} : memref<?xi16>
// |       %reshape = memref.reshape %alloc_0(%alloc) : (memref<?xi16>, memref<?xindex>) -> memref<*xi16>
// |       scf.yield %reshape : memref<*xi16>
// |     }
// |     return
// |   }
// | }
