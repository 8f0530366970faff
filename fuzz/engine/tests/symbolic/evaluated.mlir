// Each element is 2, which the checker does not work out, and so is a constant of the program.
func.func @f() -> (tensor<2xf32>, f32) {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %parts = tensor.from_elements %one, %one, %two : tensor<3xf32>
  %sums = tensor.generate {
  ^bb0(%i: index):
    %part = tensor.extract %parts[%i] : tensor<3xf32>
    %sum = arith.addf %part, %part : f32
    tensor.yield %sum : f32
  } : tensor<2xf32>
  return %sums, %two : tensor<2xf32>, f32
}

// -----
// UNDECIDED: the number is the right one, though it has another origin.
func.func @f() -> (memref<2xf32>, f32) {
  %two = arith.constant 2.0 : f32
  %sums = memref.alloc() : memref<2xf32>
  linalg.fill ins(%two : f32) outs(%sums : memref<2xf32>)
  return %sums, %two : memref<2xf32>, f32
}
