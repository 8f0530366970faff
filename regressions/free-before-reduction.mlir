// FORMAT: 1
// FAULT: the refusal of a local buffer that a reduction's region yields passes for groundless
// RUN: --ownership-based-buffer-deallocation
func.func @f(%n: index, %which: i1, %start: i32) {
  %sum = scf.parallel (%i) = (%n) to (%n) step (%n) init (%start) -> i32 {
    // expected-note@below {{the buffer is seen through this value}}
    %local = memref.alloc() : memref<f32>
    scf.reduce(%start : i32) {
    ^bb0(%left: i32, %right: i32):
      %seen = scf.if %which -> (memref<f32>) {
        // expected-error@below {{'scf.yield' op uses a buffer beyond the end of its scope, where it could not be freed}}
        scf.yield %local : memref<f32>
      } else {
        scf.yield %local : memref<f32>
      }
      scf.reduce.return %left : i32
    }
  }
  return
}
