// FORMAT: 1
// FAULT: undefined contents were copied onto a part of the buffer that they lie in
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @shifted() -> tensor<3xi8> {
  %empty = tensor.empty() : tensor<3xi8>
  %head = tensor.extract_slice %empty[0] [2] [1] : tensor<3xi8> to tensor<2xi8>
  %moved = tensor.insert_slice %head into %empty[1] [2] [1] : tensor<2xi8> into tensor<3xi8>
  return %moved : tensor<3xi8>
}

// OUTPUT:
// | module {
// |   func.func @shifted() -> memref<3xi8> {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<3xi8>
// |     return %alloc : memref<3xi8>
// |   }
// | }
