// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a callee wrote a copy of a global that the host reads
// A copy of the callee would write a copy of the global, which the host never sees.
memref.global "private" @total : memref<index> = dense<0>
func.func @record(%n: index) {
  // expected-note@below {{@total is named here}}
  %total = memref.get_global @total : memref<index>
  memref.store %n, %total[] : memref<index>
  return
}
func.func @host(%n: index) {
  // expected-error@below {{'gpu.launch' op cannot be outlined: through @record -> @total it reaches a global that is written and also used outside its kernel module; pass it as an argument}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-note@below {{@record is called here}}
    func.call @record(%n) : (index) -> ()
    gpu.terminator
  }
  %seen = memref.get_global @total : memref<index>
  %value = memref.load %seen[] : memref<index>
  vector.print %value : index
  return
}
