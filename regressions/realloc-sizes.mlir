// FORMAT: 1
// FAULT: a reallocation loses the contents, or frees a buffer that it keeps
// RUN: --expand-realloc
// MUST-SUCCEED:
func.func @resize(%n: index, %v: i32) -> memref<?xi32> {
  %zero = arith.constant 0 : index
  %a = memref.alloc() : memref<2xi32>
  memref.store %v, %a[%zero] : memref<2xi32>
  %b = memref.realloc %a : memref<2xi32> to memref<4xi32>
  %c = memref.realloc %b(%n) {alignment = 16} : memref<4xi32> to memref<?xi32>
  return %c : memref<?xi32>
}

// OUTPUT:
// | module {
// |   func.func @resize(%arg0: index, %arg1: i32) -> memref<?xi32> {
// |     %c0 = arith.constant 0 : index
// |     %alloc = memref.alloc() : memref<2xi32>
// |     memref.store %arg1, %alloc[%c0] : memref<2xi32>
// |     %c2 = arith.constant 2 : index
// |     %c4 = arith.constant 4 : index
// |     %alloc_0 = memref.alloc() : memref<4xi32>
// |     %subview = memref.subview %alloc_0[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
// |     memref.copy %alloc, %subview : memref<2xi32> to memref<2xi32, strided<[1]>>
// |     memref.dealloc %alloc : memref<2xi32>
// |     %c4_1 = arith.constant 4 : index
// |     %0 = arith.cmpi ult, %c4_1, %arg0 : index
// |     %1 = scf.if %0 -> (memref<?xi32>) {
// |       %alloc_2 = memref.alloc(%arg0) {alignment = 16 : i64} : memref<?xi32>
// |       %subview_3 = memref.subview %alloc_2[0] [4] [1] : memref<?xi32> to memref<4xi32, strided<[1]>>
// |       memref.copy %alloc_0, %subview_3 : memref<4xi32> to memref<4xi32, strided<[1]>>
// |       memref.dealloc %alloc_0 : memref<4xi32>
// |       scf.yield %alloc_2 : memref<?xi32>
// |     } else {
// |       %reinterpret_cast = memref.reinterpret_cast %alloc_0 to offset: [0], sizes: [%arg0], strides: [1] : memref<4xi32> to memref<?xi32>
// |       scf.yield %reinterpret_cast : memref<?xi32>
// |     }
// |     return %1 : memref<?xi32>
// |   }
// | }
