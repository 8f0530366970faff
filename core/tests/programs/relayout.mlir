func.func @main() {
  %c0 = arith.constant 0 : index
  %pad_i32 = arith.constant -1 : i32
  %plain = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : tensor<3x4xi32>
  %empty = tensor.empty() : tensor<2x2x2x2xi32>
  %packed = linalg.pack %plain padding_value(%pad_i32 : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
    inner_tiles = [2, 2] into %empty : tensor<3x4xi32> -> tensor<2x2x2x2xi32>
  %packed_lanes = vector.transfer_read %packed[%c0, %c0, %c0, %c0], %pad_i32 : tensor<2x2x2x2xi32>, vector<2x2x2x2xi32>
  vector.print %packed_lanes : vector<2x2x2x2xi32>
  %other = linalg.unpack %packed inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %plain : tensor<2x2x2x2xi32> -> tensor<3x4xi32>
  %other_lanes = vector.transfer_read %other[%c0, %c0], %pad_i32 : tensor<3x4xi32>, vector<3x4xi32>
  vector.print %other_lanes : vector<3x4xi32>
  return
}
