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

// OUTPUT:
// | module {
// |   func.func @forever(%arg0: memref<i8, strided<[], offset: ?>>) -> memref<i8, strided<[], offset: ?>> {
// |     cf.br ^bb1(%arg0 : memref<i8, strided<[], offset: ?>>)
// |   ^bb1(%0: memref<i8, strided<[], offset: ?>>):
// |     %false = arith.constant false
// |     cf.assert %false, "never ends"
// |     cf.br ^bb1(%0 : memref<i8, strided<[], offset: ?>>)
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @lowered_exit(%t: tensor<i8>) {
  "llvm.unreachable"() : () -> ()
}

// OUTPUT:
// | module {
// |   func.func @lowered_exit(%arg0: memref<i8, strided<[], offset: ?>>) {
// |     "llvm.unreachable"() : () -> ()
// |   }
// | }
