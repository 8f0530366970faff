// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a kernel could launch through a function value
// The body gets a function that launches as a value.
func.func @inner(%n: index) {
  // expected-note@below {{the other launch is here}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  return
}
func.func @outer(%n: index) {
  // expected-note@below {{@inner is named here}}
  %f = func.constant @inner : (index) -> ()
  // expected-error@below {{'gpu.launch' op cannot be outlined: through @inner it reaches another launch}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    func.call_indirect %f(%n) : (index) -> ()
    gpu.terminator
  }
  return
}
