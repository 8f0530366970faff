func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad_i32 = arith.constant -1 : i32
  %base = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %mask = vector.create_mask %c1, %c2 : vector<2x3xi1>
  %beyond = vector.transfer_read %base[%c1, %c1], %pad_i32 : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %beyond : vector<2x3xi32>
  %turned = vector.transfer_read %base[%c0, %c0], %pad_i32, %mask {permutation_map = affine_map<(i, j) -> (j, i)>}
    : tensor<2x3xi32>, vector<3x2xi32>
  vector.print %turned : vector<3x2xi32>
  %spread = vector.transfer_read %base[%c0, %c2], %pad_i32 {permutation_map = affine_map<(i, j) -> (i, 0)>, in_bounds = [false, true]}
    : tensor<2x3xi32>, vector<3x2xi32>
  vector.print %spread : vector<3x2xi32>
  %written = vector.mask %mask { vector.transfer_write %beyond, %base[%c1, %c2] : vector<2x3xi32>, tensor<2x3xi32> }
    : vector<2x3xi1> -> tensor<2x3xi32>
  %written_lanes = vector.transfer_read %written[%c0, %c0], %pad_i32 : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %written_lanes : vector<2x3xi32>
  %steps = arith.constant dense<[4, 0, 9]> : vector<3xi32>
  %two = vector.constant_mask [2] : vector<3xi1>
  %gathered = vector.gather %base[%c0, %c1] [%steps], %two, %steps
    : tensor<2x3xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %gathered : vector<3xi32>
  %memory = memref.alloca() : memref<2x3xi32>
  vector.store %gathered, %memory[%c0, %c0] : memref<2x3xi32>, vector<3xi32>
  %loaded = vector.load %memory[%c0, %c1] : memref<2x3xi32>, vector<2xi32>
  vector.print %loaded : vector<2xi32>
  return
}
