func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = tensor.splat %zero : tensor<2xi32>
  affine.for %i = 0 to 2 {
    %one_hot = tensor.insert %one into %zeros[%i] : tensor<2xi32>
    %first = tensor.extract %one_hot[%c0] : tensor<2xi32>
    vector.print %first : i32
  }
  return
}
