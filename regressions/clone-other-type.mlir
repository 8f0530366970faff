// FORMAT: 1
// FAULT: a clone to another element type becomes a copy that does not verify
// RUN: --convert-bufferization-to-memref
func.func @retype(%m: memref<4xi32>) -> memref<4xf32> {
  // expected-error@below {{'bufferization.clone' op changes the sizes or the element type, which no copy can do}}
  %copy = bufferization.clone %m : memref<4xi32> to memref<4xf32>
  return %copy : memref<4xf32>
}
