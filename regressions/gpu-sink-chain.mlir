// RUN: --gpu-launch-sink-index-computations
// FORMAT: 1
// FAULT: none so far; this pins which ops sink
// The chain over %n sinks. %size would make the body need %buffer, so it stays.
func.func @host(%n: index, %buffer: memref<?xf32>) {
  %zero = arith.constant 0 : index
  %size = memref.dim %buffer, %zero : memref<?xf32>
  %is_empty = arith.cmpi eq, %n, %zero : index
  %pick = arith.select %is_empty, %size, %n : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.printf "%d %d %d", %pick, %n, %size : index, index, index
    gpu.terminator
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @host(%arg0: index, %arg1: memref<?xf32>) {
// |     %c0 = arith.constant 0 : index
// |     %dim = memref.dim %arg1, %c0 : memref<?xf32>
// |     %0 = arith.cmpi eq, %arg0, %c0 : index
// |     %1 = arith.select %0, %dim, %arg0 : index
// |     gpu.launch blocks(%arg2, %arg3, %arg4) in (%arg8 = %arg0, %arg9 = %arg0, %arg10 = %arg0) threads(%arg5, %arg6, %arg7) in (%arg11 = %arg0, %arg12 = %arg0, %arg13 = %arg0) {
// |       %c0_0 = arith.constant 0 : index
// |       %2 = arith.cmpi eq, %arg0, %c0_0 : index
// |       %3 = arith.select %2, %dim, %arg0 : index
// |       gpu.printf "%d %d %d", %3, %arg0, %dim : index, index, index
// |       gpu.terminator
// |     }
// |     return
// |   }
// | }
