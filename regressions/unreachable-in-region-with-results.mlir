// FORMAT: 1
// FAULT: the verifier took ub.unreachable for a yield of no values
// RUN: --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @f(%is_broken: i1, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %t = scf.execute_region -> tensor<2xf32> {
    %filled = tensor.splat %x : tensor<2xf32>
    cf.cond_br %is_broken, ^never, ^done
  ^never:
    ub.unreachable
  ^done:
    scf.yield %filled : tensor<2xf32>
  }
  %first = tensor.extract %t[%c0] : tensor<2xf32>
  return %first : f32
}
