func.func @main() {
  %c0 = arith.constant 0 : index
  %pad_i32 = arith.constant -1 : i32
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %b = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %square = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %row = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %product = linalg.matmul ins(%a, %b : tensor<2x3xi32>, tensor<3x2xi32>) outs(%square : tensor<2x2xi32>) -> tensor<2x2xi32>
  %product_lanes = vector.transfer_read %product[%c0, %c0], %pad_i32 : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %product_lanes : vector<2x2xi32>
  %flipped = linalg.transpose ins(%a : tensor<2x3xi32>) outs(%b : tensor<3x2xi32>) permutation = [1, 0]
  %flipped_lanes = vector.transfer_read %flipped[%c0, %c0], %pad_i32 : tensor<3x2xi32>, vector<3x2xi32>
  vector.print %flipped_lanes : vector<3x2xi32>
  %rest = linalg.reduce { arith.subi } ins(%a : tensor<2x3xi32>) outs(%row : tensor<3xi32>) dimensions = [0]
  %rest_lanes = vector.transfer_read %rest[%c0], %pad_i32 : tensor<3xi32>, vector<3xi32>
  vector.print %rest_lanes : vector<3xi32>
  %rows = linalg.broadcast ins(%row : tensor<3xi32>) outs(%b : tensor<3x2xi32>) dimensions = [1]
  %rows_lanes = vector.transfer_read %rows[%c0, %c0], %pad_i32 : tensor<3x2xi32>, vector<3x2xi32>
  vector.print %rows_lanes : vector<3x2xi32>
  %scaled = linalg.map ins(%a : tensor<2x3xi32>) outs(%a : tensor<2x3xi32>) (%in: i32, %out: i32) {
    %column = linalg.index 1 : index
    %factor = arith.index_cast %column : index to i32
    %element = arith.muli %in, %factor : i32
    linalg.yield %element : i32
  }
  %scaled_lanes = vector.transfer_read %scaled[%c0, %c0], %pad_i32 : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %scaled_lanes : vector<2x3xi32>
  %image = arith.constant dense<[[[1, 2, 3, 4, 5, 6]]]> : tensor<1x1x6xi32>
  %filter = arith.constant dense<[[[1, 2]]]> : tensor<1x1x2xi32>
  %windows = linalg.conv_1d_ncw_fcw {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
    ins(%image, %filter : tensor<1x1x6xi32>, tensor<1x1x2xi32>) outs(%filter : tensor<1x1x2xi32>) -> tensor<1x1x2xi32>
  %windows_lanes = vector.transfer_read %windows[%c0, %c0, %c0], %pad_i32 : tensor<1x1x2xi32>, vector<1x1x2xi32>
  vector.print %windows_lanes : vector<1x1x2xi32>
  return
}
