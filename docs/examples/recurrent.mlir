// One step of a recurrent layer. It keeps its state in a global, and returns how much that has changed.
!state = tensor<512x4096xf32>
!weights = tensor<4096x4096xf32>

ml_program.global private mutable @state(dense<0.0> : !state) : !state

func.func @step(%x: !state, %w: !weights, %u: !weights) -> !state {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !state
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !state) -> !state
  %old = ml_program.global_load @state : !state
  %input = linalg.matmul ins(%x, %w : !state, !weights) outs(%zeros : !state) -> !state
  %sum = linalg.matmul ins(%old, %u : !state, !weights) outs(%input : !state) -> !state
  %new = linalg.tanh ins(%sum : !state) outs(%empty : !state) -> !state
  ml_program.global_store @state = %new : !state
  %change = linalg.sub ins(%new, %old : !state, !state) outs(%empty : !state) -> !state
  return %change : !state
}
