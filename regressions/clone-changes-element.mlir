// FORMAT: 1
// FAULT: the interpreter read the bits of a cloned f64 as an i32, and divided by zero
// RUN: --one-shot-bufferize
func.func @f(%m: memref<f64>) -> i32 {
  %clone = bufferization.clone %m : memref<f64> to memref<i32>
  %x = memref.load %clone[] : memref<i32>
  %y = arith.floordivsi %x, %x : i32
  return %y : i32
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<f64>) -> i32 {
// |     %0 = bufferization.clone %arg0 : memref<f64> to memref<i32>
// |     %1 = memref.load %0[] : memref<i32>
// |     %2 = arith.floordivsi %1, %1 : i32
// |     return %2 : i32
// |   }
// | }
