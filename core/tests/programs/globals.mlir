ml_program.global private mutable @state(dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>
func.func @main() {
  %c0 = arith.constant 0 : index
  %pad_i32 = arith.constant -1 : i32
  %old = ml_program.global_load @state : tensor<2xi32>
  %doubled = arith.addi %old, %old : tensor<2xi32>
  ml_program.global_store @state = %doubled : tensor<2xi32>
  %new = ml_program.global_load @state : tensor<2xi32>
  %new_lanes = vector.transfer_read %new[%c0], %pad_i32 : tensor<2xi32>, vector<2xi32>
  vector.print %new_lanes : vector<2xi32>
  return
}
