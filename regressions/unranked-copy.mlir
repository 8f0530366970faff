// FORMAT: 1
// FAULT: an unranked tensor that needs a copy was refused
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func private @scramble(tensor<*xf32>)
func.func @keep(%t: tensor<*xf32>) -> tensor<*xf32> {
  call @scramble(%t) : (tensor<*xf32>) -> ()
  return %t : tensor<*xf32>
}

// OUTPUT:
// | module {
// |   func.func private @scramble(memref<*xf32>)
// |   func.func @keep(%arg0: memref<*xf32>) -> memref<*xf32> {
// |     %rank = memref.rank %arg0 : memref<*xf32>
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %alloc = memref.alloc(%rank) {alignment = 64 : i64} : memref<?xindex>
// |     %0 = scf.for %arg1 = %c0 to %rank step %c1 iter_args(%arg2 = %c1) -> (index) {
// |       %dim = memref.dim %arg0, %arg1 : memref<*xf32>
// |       memref.store %dim, %alloc[%arg1] : memref<?xindex>
// |       %1 = arith.muli %arg2, %dim : index
// |       scf.yield %1 : index
// |     }
// |     %alloc_0 = memref.alloc(%0) {alignment = 64 : i64} : memref<?xf32>
// |     %reshape = memref.reshape %alloc_0(%alloc) : (memref<?xf32>, memref<?xindex>) -> memref<*xf32>
// |     memref.copy %arg0, %reshape : memref<*xf32> to memref<*xf32>
// |     call @scramble(%reshape) : (memref<*xf32>) -> ()
// |     return %arg0 : memref<*xf32>
// |   }
// | }
