// RUN: --gpu-launch-sink-index-computations --gpu-kernel-outlining
// The kernel needs a function, and through it a global.
memref.global "private" constant @weights : memref<2xi64> = dense<[3, 5]>
func.func private @weight(%i: index) -> i64 {
  %weights = memref.get_global @weights : memref<2xi64>
  %weight = memref.load %weights[%i] : memref<2xi64>
  return %weight : i64
}
func.func @scale(%data: memref<2xi64>, %factor: i64) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %weight = func.call @weight(%x) : (index) -> i64
    %scaled = arith.muli %weight, %factor overflow<nsw> : i64
    memref.store %scaled, %data[%x] : memref<2xi64>
    gpu.terminator
  }
  return
}
