// FORMAT: 1
// FAULT: a second deallocation frees every buffer again
// RUN: --buffer-deallocation-pipeline
func.func private @use(memref<4xi32>)
func.func @done_before() {
  %a = memref.alloc() : memref<4xi32>
  call @use(%a) : (memref<4xi32>) -> ()
  // expected-error@below {{'memref.dealloc' op frees a buffer, which is this pass's job; remove it, or mark it and its allocation 'bufferization.manual_deallocation'}}
  memref.dealloc %a : memref<4xi32>
  return
}
