func.func @main() {
  %c0 = arith.constant 0 : index
  %least = arith.constant -1000.0 : f64
  %most = arith.constant 3000.0 : f64
  %seed = arith.constant 42 : i32
  %empty = tensor.empty() : tensor<2x3xi32>
  %witness = shape.const_witness true
  %numbers = shape.assuming %witness -> (tensor<2x3xi32>) {
    %filled = linalg.fill_rng_2d ins(%least, %most, %seed : f64, f64, i32) outs(%empty : tensor<2x3xi32>) -> tensor<2x3xi32>
    shape.assuming_yield %filled : tensor<2x3xi32>
  }
  %lanes = vector.transfer_read %numbers[%c0, %c0], %seed : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %lanes : vector<2x3xi32>
  return
}
