// The index is -1 wherever it is used, which the checker does not work out.
func.func @f(%flag: i1, %x: f32, %t: tensor<8xf32>) -> tensor<8xf32> {
  %r = scf.if %flag -> tensor<8xf32> {
    %i = arith.index_cast %flag : i1 to index
    %u = tensor.insert %x into %t[%i] : tensor<8xf32>
    scf.yield %u : tensor<8xf32>
  } else {
    scf.yield %t : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// -----
// UNDECIDED after canonicalize: the input leaves its tensor too.
func.func @f(%flag: i1, %x: f32, %t: tensor<8xf32>) -> tensor<8xf32> {
  %i = arith.constant -1 : index
  %r = scf.if %flag -> tensor<8xf32> {
    %u = tensor.insert %x into %t[%i] : tensor<8xf32>
    scf.yield %u : tensor<8xf32>
  } else {
    scf.yield %t : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}
