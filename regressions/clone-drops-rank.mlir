// FORMAT: 1
// FAULT: a clone of rank 0 with an unranked result was lowered to a memref.dim
// RUN: --convert-bufferization-to-memref
// MUST-SUCCEED:
func.func @f(%scalar: memref<i32>, %rows: memref<?x2xi32>) -> (memref<*xi32>, memref<*xi32>) {
  %a = bufferization.clone %scalar : memref<i32> to memref<*xi32>
  %b = bufferization.clone %rows : memref<?x2xi32> to memref<*xi32>
  return %a, %b : memref<*xi32>, memref<*xi32>
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<i32>, %arg1: memref<?x2xi32>) -> (memref<*xi32>, memref<*xi32>) {
// |     %alloc = memref.alloc() : memref<i32>
// |     %cast = memref.cast %alloc : memref<i32> to memref<*xi32>
// |     memref.copy %arg0, %cast : memref<i32> to memref<*xi32>
// |     %c0 = arith.constant 0 : index
// |     %dim = memref.dim %arg1, %c0 : memref<?x2xi32>
// |     %alloc_0 = memref.alloc(%dim) : memref<?x2xi32>
// |     %cast_1 = memref.cast %alloc_0 : memref<?x2xi32> to memref<*xi32>
// |     memref.copy %arg1, %cast_1 : memref<?x2xi32> to memref<*xi32>
// |     return %cast, %cast_1 : memref<*xi32>, memref<*xi32>
// |   }
// | }
