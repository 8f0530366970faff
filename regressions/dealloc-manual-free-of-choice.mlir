// FORMAT: 1
// FAULT: a buffer that a select passed to a manual free was freed again
// RUN: --buffer-deallocation-pipeline
func.func @either(%given: memref<i8>, %c: i1) {
  %own = memref.alloc() : memref<i8>
  %chosen = arith.select %c, %given, %own : memref<i8>
  // expected-error@below {{'memref.dealloc' op frees a buffer, which is this pass's job; remove it, or mark it and its allocation 'bufferization.manual_deallocation'}}
  memref.dealloc %chosen {bufferization.manual_deallocation} : memref<i8>
  return
}
