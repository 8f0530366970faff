// FORMAT: 1
// FAULT: the oracle looked for a dropped result in an argument that a later pass may overwrite
// RUN: --drop-equivalent-buffer-results --one-shot-bufferize=bufferize-function-boundaries
func.func private @unchanged(%t: tensor<i8>, %x: i8) -> tensor<i8> {
  %unused = tensor.insert %x into %t[] : tensor<i8>
  return %t : tensor<i8>
}

// OUTPUT:
// | module {
// |   func.func private @unchanged(%arg0: memref<i8, strided<[], offset: ?>>, %arg1: i8) {
// |     memref.store %arg1, %arg0[] : memref<i8, strided<[], offset: ?>>
// |     return
// |   }
// | }
