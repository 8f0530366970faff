// A value that is computed from a decided condition.
func.func @f(%flag: i1, %other: i32) -> i32 {
  %r = scf.if %flag -> i32 {
    %wide = arith.extui %flag : i1 to i32
    scf.yield %wide : i32
  } else {
    scf.yield %other : i32
  }
  return %r : i32
}

// -----
// UNDECIDED: the number is right.
func.func @f(%flag: i1, %other: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.if %flag -> i32 {
    scf.yield %one : i32
  } else {
    scf.yield %other : i32
  }
  return %r : i32
}
