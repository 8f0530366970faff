// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a kernel was left with a launch in it
// A launch stands in the body of another.
func.func @host(%n: index) {
  // expected-error@below {{'gpu.launch' op cannot be outlined: its body holds another launch}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-note@below {{the other launch is here}}
    gpu.launch blocks(%inner_bx, %inner_by, %inner_bz) in (%inner_gx = %n, %inner_gy = %n, %inner_gz = %n)
               threads(%inner_tx, %inner_ty, %inner_tz) in (%inner_sx = %n, %inner_sy = %n, %inner_sz = %n) {
      gpu.terminator
    }
    gpu.terminator
  }
  return
}
