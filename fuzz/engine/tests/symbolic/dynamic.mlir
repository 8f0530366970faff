// The sizes of the arguments are open, and must agree.
!t = tensor<?x768xf32>
func.func @f(%x: !t, %y: !t) -> !t {
  %sum = linalg.add ins(%x, %y : !t, !t) outs(%x : !t) -> !t
  %product = linalg.mul ins(%sum, %x : !t, !t) outs(%sum : !t) -> !t
  return %product : !t
}

// -----
// PROVED
!m = memref<?x768xf32>
func.func @f(%x: !m, %y: !m) -> !m {
  %c0 = arith.constant 0 : index
  %size = memref.dim %y, %c0 : !m
  %sum = memref.alloc(%size) : !m
  linalg.add ins(%x, %y : !m, !m) outs(%sum : !m)
  linalg.mul ins(%sum, %x : !m, !m) outs(%sum : !m)
  return %sum : !m
}

// -----
// DIFFERS changed-value
!m = memref<?x768xf32>
func.func @f(%x: !m, %y: !m) -> !m {
  %c0 = arith.constant 0 : index
  %size = memref.dim %x, %c0 : !m
  %sum = memref.alloc(%size) : !m
  linalg.add ins(%x, %y : !m, !m) outs(%x : !m) // note
  memref.copy %x, %sum : !m to !m
  linalg.mul ins(%sum, %x : !m, !m) outs(%sum : !m) // error
  return %sum : !m
}
