// FORMAT: 1
// FAULT: a branch that now loads from a buffer is left as an affine symbol
// RUN: --one-shot-bufferize
func.func @f(%n: index, %out: memref<8xindex>) {
  %table = arith.constant dense<3> : tensor<index>
  affine.for %i = 0 to 2 {
    %place = affine.if affine_set<()[s0] : (s0 == 0)>()[%n] -> index {
      affine.yield %n : index
    } else {
      %entry = tensor.extract %table[] : tensor<index>
      affine.yield %entry : index
    }
    // expected-error@below {{'affine.store' op depends on a loop or branch with tensors, whose result is no affine symbol once those are buffers; run --lower-affine first}}
    affine.store %i, %out[symbol(%place)] : memref<8xindex>
  }
  return
}
