func.func @main() {
  %c0 = arith.constant 0 : index
  %pad_f32 = arith.constant 0.0 : f32
  %scores = arith.constant dense<[[1.0, 500.0], [2.0, 500.0]]> : tensor<2x2xf32>
  %shares = linalg.softmax dimension(0) ins(%scores : tensor<2x2xf32>) outs(%scores : tensor<2x2xf32>) -> tensor<2x2xf32>
  %shares_lanes = vector.transfer_read %shares[%c0, %c0], %pad_f32 : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %shares_lanes : vector<2x2xf32>
  return
}
