!by_row = !quant.uniform<i8<-8:7>:f32:0, {0.5:1, 2.0}>
func.func @main() {
  %c0 = arith.constant 0 : index
  %pad_i8 = arith.constant 0 : i8
  %pad_f32 = arith.constant 0.0 : f32
  %reals = arith.constant dense<[[1.3, -20.0], [9.0, 7.5]]> : tensor<2x2xf32>
  %quantized = quant.qcast %reals : tensor<2x2xf32> to tensor<2x2x!by_row>
  %stored = quant.scast %quantized : tensor<2x2x!by_row> to tensor<2x2xi8>
  %stored_lanes = vector.transfer_read %stored[%c0, %c0], %pad_i8 : tensor<2x2xi8>, vector<2x2xi8>
  vector.print %stored_lanes : vector<2x2xi8>
  %integers = arith.constant dense<[[3, -8], [4, 3]]> : tensor<2x2xi8>
  %given = quant.scast %integers : tensor<2x2xi8> to tensor<2x2x!by_row>
  %back = quant.dcast %given : tensor<2x2x!by_row> to tensor<2x2xf32>
  %back_lanes = vector.transfer_read %back[%c0, %c0], %pad_f32 : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %back_lanes : vector<2x2xf32>
  return
}
