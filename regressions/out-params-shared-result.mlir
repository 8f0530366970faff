// FORMAT: 1
// FAULT: a result that is the argument becomes a copy, and a write through it is lost
// RUN: --buffer-results-to-out-params
// MUST-SUCCEED:
func.func private @identity(%m: memref<3xi32>) -> memref<3xi32> {
  return %m : memref<3xi32>
}
func.func @user(%m: memref<3xi32>, %n: i32) {
  %same = func.call @identity(%m) : (memref<3xi32>) -> memref<3xi32>
  linalg.fill ins(%n : i32) outs(%same : memref<3xi32>)
  return
}

// OUTPUT:
// | module {
// |   func.func private @identity(%arg0: memref<3xi32>) -> memref<3xi32> {
// |     return %arg0 : memref<3xi32>
// |   }
// |   func.func @user(%arg0: memref<3xi32>, %arg1: i32) {
// |     %0 = call @identity(%arg0) : (memref<3xi32>) -> memref<3xi32>
// |     linalg.fill ins(%arg1 : i32) outs(%0 : memref<3xi32>)
// |     return
// |   }
// | }
