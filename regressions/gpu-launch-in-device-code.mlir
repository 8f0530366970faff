// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: the new launch named a kernel that it could not see
// A launch stands in a function of a kernel module.
gpu.module @device {
  func.func @helper(%n: index) {
    // expected-error@below {{'gpu.launch' op cannot be outlined: it is in a 'gpu.module', which is device code}}
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
               threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
      gpu.terminator
    }
    return
  }
}
