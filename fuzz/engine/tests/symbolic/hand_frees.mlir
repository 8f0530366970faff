// A free by hand of a buffer that is not marked so.
func.func @f() {
  %a = memref.alloc() : memref<4096x4096xf32>
  memref.dealloc %a {bufferization.manual_deallocation} : memref<4096x4096xf32>
  return
}

// -----
// UNDECIDED after buffer-deallocation-pipeline: the pass may stop such a program.
func.func @f() {
  %false = arith.constant false
  cf.assert %false, "freed twice"
  return
}
