// A fault on one path of two.
!t = tensor<4096x4096xf32>
func.func @f(%x: !t, %flag: i1) -> !t {
  %y = scf.if %flag -> !t {
    %new = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
    scf.yield %new : !t
  } else {
    scf.yield %x : !t
  }
  %sum = linalg.add ins(%x, %y : !t, !t) outs(%y : !t) -> !t
  return %sum : !t
}

// -----
// PROVED
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %flag: i1) -> !m {
  %new = memref.alloc() : !m
  %y = scf.if %flag -> !m {
    linalg.exp ins(%x : !m) outs(%new : !m)
    scf.yield %new : !m
  } else {
    scf.yield %x : !m
  }
  linalg.add ins(%x, %y : !m, !m) outs(%new : !m)
  return %new : !m
}

// -----
// DIFFERS changed-value
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %flag: i1) -> !m {
  %new = memref.alloc() : !m
  %y = scf.if %flag -> !m {
    linalg.exp ins(%x : !m) outs(%x : !m) // note
    scf.yield %x : !m
  } else {
    scf.yield %x : !m
  }
  linalg.add ins(%x, %y : !m, !m) outs(%new : !m) // error
  return %new : !m
}
