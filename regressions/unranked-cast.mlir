// FORMAT: 1
// FAULT: a cast between unranked tensors became a memref.cast, which has no such form
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @relabel(%any: tensor<*xi16>) -> index {
  %same = tensor.cast %any : tensor<*xi16> to tensor<*xi16>
  %rank = tensor.rank %same : tensor<*xi16>
  return %rank : index
}

// OUTPUT:
// | module {
// |   func.func @relabel(%arg0: memref<*xi16>) -> index {
// |     %rank = memref.rank %arg0 : memref<*xi16>
// |     return %rank : index
// |   }
// | }
