// FORMAT: 1
// FAULT: a function loses a result although its signature is public or its address is taken
// RUN: --drop-equivalent-buffer-results
// MUST-SUCCEED:
func.func @exported(%m: memref<3xi32>) -> memref<3xi32> {
  return %m : memref<3xi32>
}
func.func private @pointed_at(%m: memref<3xi32>) -> memref<3xi32> {
  return %m : memref<3xi32>
}
func.func private @only_called(%m: memref<3xi32>, %n: i32) -> (memref<?xi32>, i32) {
  %loose = memref.cast %m : memref<3xi32> to memref<?xi32>
  %twice = arith.addi %n, %n : i32
  return %loose, %twice : memref<?xi32>, i32
}
func.func @user(%m: memref<3xi32>, %n: i32) -> (memref<?xi32>, i32) {
  %pointer = func.constant @pointed_at : (memref<3xi32>) -> memref<3xi32>
  %same = func.call_indirect %pointer(%m) : (memref<3xi32>) -> memref<3xi32>
  %pair:2 = func.call @only_called(%same, %n) : (memref<3xi32>, i32) -> (memref<?xi32>, i32)
  return %pair#0, %pair#1 : memref<?xi32>, i32
}

// OUTPUT:
// | module {
// |   func.func @exported(%arg0: memref<3xi32>) -> memref<3xi32> {
// |     return %arg0 : memref<3xi32>
// |   }
// |   func.func private @pointed_at(%arg0: memref<3xi32>) -> memref<3xi32> {
// |     return %arg0 : memref<3xi32>
// |   }
// |   func.func private @only_called(%arg0: memref<3xi32>, %arg1: i32) -> i32 {
// |     %cast = memref.cast %arg0 : memref<3xi32> to memref<?xi32>
// |     %0 = arith.addi %arg1, %arg1 : i32
// |     return %0 : i32
// |   }
// |   func.func @user(%arg0: memref<3xi32>, %arg1: i32) -> (memref<?xi32>, i32) {
// |     %f = constant @pointed_at : (memref<3xi32>) -> memref<3xi32>
// |     %0 = call_indirect %f(%arg0) : (memref<3xi32>) -> memref<3xi32>
// |     %1 = call @only_called(%0, %arg1) : (memref<3xi32>, i32) -> i32
// |     %cast = memref.cast %0 : memref<3xi32> to memref<?xi32>
// |     return %cast, %1 : memref<?xi32>, i32
// |   }
// | }
