// FORMAT: 1
// FAULT: the slice that replaces a tensor.empty depends on itself
// RUN: --eliminate-empty-tensors
// MUST-SUCCEED:
func.func @into_itself(%n: i32) -> (tensor<2xi32>, tensor<2xi32>) {
  %empty = tensor.empty() : tensor<2xi32>
  %same = tensor.insert_slice %empty into %empty[0] [2] [1] : tensor<2xi32> into tensor<2xi32>
  %filled = linalg.fill ins(%n : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %again = tensor.insert_slice %filled into %filled[0] [2] [1] : tensor<2xi32> into tensor<2xi32>
  return %same, %again : tensor<2xi32>, tensor<2xi32>
}

// OUTPUT:
// | module {
// |   func.func @into_itself(%arg0: i32) -> (tensor<2xi32>, tensor<2xi32>) {
// |     %0 = tensor.empty() : tensor<2xi32>
// |     %extracted_slice = tensor.extract_slice %0[0] [2] [1] : tensor<2xi32> to tensor<2xi32>
// |     %inserted_slice = tensor.insert_slice %extracted_slice into %0[0] [2] [1] : tensor<2xi32> into tensor<2xi32>
// |     %1 = linalg.fill ins(%arg0 : i32) outs(%0 : tensor<2xi32>) -> tensor<2xi32>
// |     %inserted_slice_0 = tensor.insert_slice %1 into %1[0] [2] [1] : tensor<2xi32> into tensor<2xi32>
// |     return %inserted_slice, %inserted_slice_0 : tensor<2xi32>, tensor<2xi32>
// |   }
// | }
// -----
// RUN: --eliminate-empty-tensors --empty-tensor-to-alloc-tensor
// MUST-SUCCEED:
func.func @later_destination(%a: i32, %b: i32) -> tensor<5xi32> {
  %empty = tensor.empty() : tensor<2xi32>
  %left = linalg.fill ins(%a : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %right = linalg.fill ins(%b : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %whole = tensor.empty() : tensor<5xi32>
  %half = tensor.insert_slice %left into %whole[0] [2] [1] : tensor<2xi32> into tensor<5xi32>
  %both = tensor.insert_slice %right into %half[3] [2] [1] : tensor<2xi32> into tensor<5xi32>
  return %both : tensor<5xi32>
}

// OUTPUT:
// | module {
// |   func.func @later_destination(%arg0: i32, %arg1: i32) -> tensor<5xi32> {
// |     %0 = bufferization.alloc_tensor() : tensor<5xi32>
// |     %extracted_slice = tensor.extract_slice %0[0] [2] [1] : tensor<5xi32> to tensor<2xi32>
// |     %1 = linalg.fill ins(%arg0 : i32) outs(%extracted_slice : tensor<2xi32>) -> tensor<2xi32>
// |     %inserted_slice = tensor.insert_slice %1 into %0[0] [2] [1] : tensor<2xi32> into tensor<5xi32>
// |     %extracted_slice_0 = tensor.extract_slice %inserted_slice[3] [2] [1] : tensor<5xi32> to tensor<2xi32>
// |     %2 = linalg.fill ins(%arg1 : i32) outs(%extracted_slice_0 : tensor<2xi32>) -> tensor<2xi32>
// |     %inserted_slice_1 = tensor.insert_slice %2 into %inserted_slice[3] [2] [1] : tensor<2xi32> into tensor<5xi32>
// |     return %inserted_slice_1 : tensor<5xi32>
// |   }
// | }
