// FORMAT: 1
// FAULT: materializing in an empty tensor was refused because its result meets the source in a block argument
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @maybe_copy(%keep: i1, %t: tensor<i32>) -> tensor<i32> {
  cf.cond_br %keep, ^end(%t : tensor<i32>), ^copy
^copy:
  %new = ub.poison : tensor<i32>
  %copied = bufferization.materialize_in_destination %t in %new : (tensor<i32>, tensor<i32>) -> tensor<i32>
  cf.br ^end(%copied : tensor<i32>)
^end(%either: tensor<i32>):
  return %either : tensor<i32>
}
