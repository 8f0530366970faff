// FORMAT: 1
// FAULT: attributes left by an earlier analysis were trusted
// RUN: '--one-shot-bufferize=test-analysis-only'
func.func @again(%t: tensor<i8>, %x: i8) -> tensor<i8> {
  %u = tensor.insert %x into %t[] {__inplace_operands_attr__ = "true"} : tensor<i8>
  return {__inplace_operands_attr__ = ["false", "false"]} %u : tensor<i8>
}

// OUTPUT:
// | module {
// |   func.func @again(%arg0: tensor<i8>, %arg1: i8) -> tensor<i8> {
// |     %inserted = tensor.insert %arg1 into %arg0[] {__inplace_operands_attr__ = ["none", "false"]} : tensor<i8>
// |     return {__inplace_operands_attr__ = ["true"]} %inserted : tensor<i8>
// |   }
// | }
