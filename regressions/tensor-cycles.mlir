// FORMAT: 1
// FAULT: a walk over tensors that define each other did not end
// RUN: --one-shot-bufferize
// expected-error@below {{'tensor.expand_shape' op uses a tensor before it is defined, so no order of buffer accesses fits}}
%rows = tensor.expand_shape %flat [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>
%flat = tensor.collapse_shape %rows [[0, 1]] : tensor<2x2xi8> into tensor<4xi8>
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @dead_cycle(%x: i8, %t: tensor<i8>) -> tensor<i8> {
  return %t : tensor<i8>
^never:
  %u = tensor.insert %x into %u[] : tensor<i8>
  return %u : tensor<i8>
}

// OUTPUT:
// | module {
// |   func.func @dead_cycle(%arg0: i8, %arg1: memref<i8, strided<[], offset: ?>>) -> memref<i8, strided<[], offset: ?>> {
// |     return %arg1 : memref<i8, strided<[], offset: ?>>
// |   }
// | }
