// The loop puts each row back where it was, so until it is unrolled only the output shows that the sum is a number.
func.func @f() -> f32 {
  %c0 = arith.constant 0 : index
  %table = arith.constant dense<[[2.0, 3.0], [5.0, 6.0], [8.0, 9.0]]> : tensor<3x2xf32>
  %same = scf.forall (%i) in (3) shared_outs(%all = %table) -> tensor<3x2xf32> {
    %row = tensor.extract_slice %all[%i, 0] [1, 2] [1, 1] : tensor<3x2xf32> to tensor<1x2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %all[%i, 0] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<3x2xf32>
    }
  }
  %first = tensor.extract %same[%c0, %c0] : tensor<3x2xf32>
  %one = arith.constant 1.0 : f32
  %sum = arith.addf %one, %first : f32
  return %sum : f32
}

// -----
// PROVED
memref.global "private" constant @table : memref<3x2xf32> = dense<[[2.0, 3.0], [5.0, 6.0], [8.0, 9.0]]>
func.func @f() -> f32 {
  %c0 = arith.constant 0 : index
  %table = memref.get_global @table : memref<3x2xf32>
  %first = memref.load %table[%c0, %c0] : memref<3x2xf32>
  %one = arith.constant 1.0 : f32
  %sum = arith.addf %one, %first : f32
  return %sum : f32
}
