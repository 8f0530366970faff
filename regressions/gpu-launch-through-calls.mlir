// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a function that launches was copied into a kernel module
// A launch reaches another through two calls, one of them recursive.
func.func @inner(%n: index) {
  // expected-note@below {{the other launch is here}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  return
}
func.func @middle(%n: index) {
  func.call @middle(%n) : (index) -> ()
  // expected-note@below {{@inner is called here}}
  func.call @inner(%n) : (index) -> ()
  return
}
func.func @outer(%n: index) {
  // expected-error@below {{'gpu.launch' op cannot be outlined: through @middle -> @inner it reaches another launch}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-note@below {{@middle is called here}}
    func.call @middle(%n) : (index) -> ()
    gpu.terminator
  }
  return
}
