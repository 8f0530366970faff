// FORMAT: 1
// FAULT: a memref was made of an element type that no memref holds
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// expected-error@below {{'func.func' op needs a buffer for 'tensor<5x!quant.uniform<u8:f32, 1.250000e-01:7>>': invalid memref element type '!quant.uniform<u8:f32, 1.250000e-01:7>'}}
func.func private @weights() -> tensor<5x!quant.uniform<u8:f32, 0.125:7>>
// -----
// RUN: --finalizing-bufferize
func.func @levels() {
  // expected-error@below {{'tensor.empty' op needs a buffer for 'tensor<3x!quant.uniform<i8:f32, 5.000000e-01>>': invalid memref element type '!quant.uniform<i8:f32, 5.000000e-01>'}}
  %q = tensor.empty() : tensor<3x!quant.uniform<i8:f32, 0.5>>
  return
}
// -----
// RUN: --one-shot-bufferize
// expected-error@below {{'func.func' op needs a buffer for 'tensor<?x!llvm.array<2 x i8>>': invalid memref element type '!llvm.array<2 x i8>'}}
func.func @count(%t: tensor<?x!llvm.array<2 x i8>>) -> index {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?x!llvm.array<2 x i8>>
  return %n : index
}
