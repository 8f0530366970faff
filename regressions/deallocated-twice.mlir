// FORMAT: 1
// FAULT: the leak oracle read the flag of a first deallocation as that of a second
// RUN: --ownership-based-buffer-deallocation=private-function-dynamic-ownership --ownership-based-buffer-deallocation
func.func private @f(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}

// OUTPUT:
// | module {
// |   func.func private @f(%arg0: memref<i32>) -> (memref<i32>, i1) {
// |     %false = arith.constant false
// |     %0 = bufferization.clone %arg0 : memref<i32> to memref<i32>
// |     return %0, %false : memref<i32>, i1
// |   }
// | }
