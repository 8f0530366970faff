// FORMAT: 1
// FAULT: an index_cast of a tensor was refused, though it has a form on buffers
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @as_indices(%t: tensor<3xi16>) -> tensor<3xindex> {
  %indices = arith.index_cast %t : tensor<3xi16> to tensor<3xindex>
  return %indices : tensor<3xindex>
}
