// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a call bound to a function of another type
// A declaration cannot be renamed, and the module has its name with another type.
gpu.module @device {
  // expected-note@below {{the other symbol is here}}
  func.func private @callee()
}
// expected-error@below {{'func.func' op is needed by a kernel whose module has another @callee}}
func.func private @callee(index)
func.func @host(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) module(@device) {
    func.call @callee(%n) : (index) -> ()
    gpu.terminator
  }
  return
}
