// A condition that a branch has decided is a term in the input, and a number in the output.
func.func @f(%flag: i1, %other: i1) -> i1 {
  %r = scf.if %flag -> i1 {
    scf.yield %flag : i1
  } else {
    scf.yield %other : i1
  }
  return %r : i1
}

// -----
// PROVED
func.func @f(%flag: i1, %other: i1) -> i1 {
  %true = arith.constant true
  %r = arith.select %flag, %true, %other : i1
  return %r : i1
}

// -----
// DIFFERS changed-value
func.func @f(%flag: i1, %other: i1) -> i1 {
  %false = arith.constant false
  %r = scf.if %flag -> i1 {
    scf.yield %other : i1
  } else {
    scf.yield %false : i1
  }
  return %r : i1 // error
}
