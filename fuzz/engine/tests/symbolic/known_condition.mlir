// The loop changes nothing, so the element is 0, which shows only once it is unrolled.
func.func @f(%x: f32, %y: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %zeros = tensor.splat %zero : tensor<4x1xf32>
  %same = scf.forall (%i) in (4) shared_outs(%all = %zeros) -> tensor<4x1xf32> {
    %row = tensor.extract_slice %all[%i, 0] [1, 1] [1, 1] : tensor<4x1xf32> to tensor<f32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %all[%i, 0] [1, 1] [1, 1] : tensor<f32> into tensor<4x1xf32>
    }
  }
  %first = tensor.extract %same[%c0, %c0] : tensor<4x1xf32>
  %is_one = arith.cmpf oeq, %first, %one : f32
  cf.cond_br %is_one, ^never, ^always
^never:
  return %x : f32
^always:
  return %y : f32
}

// -----
// PROVED: it differs only on a path that the input cannot take.
func.func @f(%x: f32, %y: f32) -> f32 {
  return %y : f32
}
