// FORMAT: 1
// FAULT: an attribute or option gave a buffer type that does not exist
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// expected-error@below {{'func.func' op needs a buffer for 'tensor<2x3xi8>': a layout of rank 1 does not fit a memref of rank 2}}
func.func @flat(%t: tensor<2x3xi8> {bufferization.buffer_layout = affine_map<(i) -> (i + 1)>}) {
  return
}
// -----
// RUN: '--one-shot-bufferize=bufferize-function-boundaries use-encoding-for-memory-space'
// expected-error@below {{'func.func' op needs a buffer for 'tensor<2xi8, [7]>': [7] is not a memory space}}
func.func private @listed(tensor<2xi8, [7]>)
// -----
// RUN: --one-shot-bufferize
func.func @either(%c: i1) -> tensor<2xi8> {
  %near = bufferization.alloc_tensor() : tensor<2xi8>
  %far = bufferization.alloc_tensor() {memory_space = 2} : tensor<2xi8>
  // expected-error@below {{'arith.select' op joins buffers in different memory spaces: 'memref<2xi8>' and 'memref<2xi8, 2>'}}
  %t = arith.select %c, %near, %far : tensor<2xi8>
  return %t : tensor<2xi8>
}
