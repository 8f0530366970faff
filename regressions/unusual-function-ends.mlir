// FORMAT: 1
// FAULT: a function was taken to end in exactly one func.return
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @forever(%t: tensor<i8>) -> tensor<i8> {
  cf.br ^again(%t : tensor<i8>)
^again(%u: tensor<i8>):
  %no = arith.constant false
  cf.assert %no, "never ends"
  cf.br ^again(%u : tensor<i8>)
}
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @lowered_exit(%t: tensor<i8>) {
  "llvm.unreachable"() : () -> ()
}
