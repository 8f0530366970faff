// FORMAT: 1
// FAULT: a clone is cast to a layout that its new buffer does not have
// RUN: --convert-bufferization-to-memref
// MUST-SUCCEED:
func.func @rows(%m: memref<2x?xi32, strided<[16, 1], offset: 3>>) -> memref<2x?xi32, strided<[16, 1], offset: 3>> {
  %copy = bufferization.clone %m : memref<2x?xi32, strided<[16, 1], offset: 3>> to memref<2x?xi32, strided<[16, 1], offset: 3>>
  return %copy : memref<2x?xi32, strided<[16, 1], offset: 3>>
}
func.func @unranked(%m: memref<*xi32, 1>) -> memref<*xi32, 1> {
  %copy = bufferization.clone %m : memref<*xi32, 1> to memref<*xi32, 1>
  return %copy : memref<*xi32, 1>
}

// OUTPUT:
// | module {
// |   func.func @rows(%arg0: memref<2x?xi32, strided<[16, 1], offset: 3>>) -> memref<2x?xi32, strided<[16, 1], offset: 3>> {
// |     %c1 = arith.constant 1 : index
// |     %dim = memref.dim %arg0, %c1 : memref<2x?xi32, strided<[16, 1], offset: 3>>
// |     %c1_0 = arith.constant 1 : index
// |     %c1_1 = arith.constant 1 : index
// |     %c1_2 = arith.constant 1 : index
// |     %0 = arith.maxsi %dim, %c1_0 : index
// |     %1 = arith.subi %0, %c1_0 : index
// |     %2 = arith.muli %1, %c1_2 : index
// |     %3 = arith.addi %c1_1, %2 : index
// |     %c2 = arith.constant 2 : index
// |     %c16 = arith.constant 16 : index
// |     %4 = arith.maxsi %c2, %c1_0 : index
// |     %5 = arith.subi %4, %c1_0 : index
// |     %6 = arith.muli %5, %c16 : index
// |     %7 = arith.addi %3, %6 : index
// |     %c3 = arith.constant 3 : index
// |     %8 = arith.addi %c3, %7 : index
// |     %alloc = memref.alloc(%8) : memref<?xi32>
// |     %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [3], sizes: [2, %dim], strides: [16, 1] : memref<?xi32> to memref<2x?xi32, strided<[16, 1], offset: 3>>
// |     memref.copy %arg0, %reinterpret_cast : memref<2x?xi32, strided<[16, 1], offset: 3>> to memref<2x?xi32, strided<[16, 1], offset: 3>>
// |     return %reinterpret_cast : memref<2x?xi32, strided<[16, 1], offset: 3>>
// |   }
// |   func.func @unranked(%arg0: memref<*xi32, 1>) -> memref<*xi32, 1> {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %rank = memref.rank %arg0 : memref<*xi32, 1>
// |     %alloca = memref.alloca(%rank) : memref<?xindex>
// |     %c1_0 = arith.constant 1 : index
// |     %0 = scf.for %arg1 = %c0 to %rank step %c1_0 iter_args(%arg2 = %c1) -> (index) {
// |       %dim = memref.dim %arg0, %arg1 : memref<*xi32, 1>
// |       memref.store %dim, %alloca[%arg1] : memref<?xindex>
// |       %1 = arith.muli %arg2, %dim : index
// |       scf.yield %1 : index
// |     }
// |     %alloc = memref.alloc(%0) : memref<?xi32, 1>
// |     %reshape = memref.reshape %alloc(%alloca) : (memref<?xi32, 1>, memref<?xindex>) -> memref<*xi32, 1>
// |     memref.copy %arg0, %reshape : memref<*xi32, 1> to memref<*xi32, 1>
// |     return %reshape : memref<*xi32, 1>
// |   }
// | }
