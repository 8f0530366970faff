memref.global "private" @square : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %pad_i32 = arith.constant -1 : i32
  %memory = memref.get_global @square : memref<2x2xi32>
  linalg.transpose ins(%memory : memref<2x2xi32>) outs(%memory : memref<2x2xi32>) permutation = [1, 0]
  %lanes = vector.transfer_read %memory[%c0, %c0], %pad_i32 : memref<2x2xi32>, vector<2x2xi32>
  vector.print %lanes : vector<2x2xi32>
  return
}
