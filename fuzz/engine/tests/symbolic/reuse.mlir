// Two products that start from one fill.
!t = tensor<4096x4096xf32>
func.func @f(%x: !t, %w: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %fill = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%fill : !t) -> !t
  %b = linalg.exp ins(%a : !t) outs(%empty : !t) -> !t
  %dead = linalg.exp ins(%b : !t) outs(%empty : !t) -> !t
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%fill : !t) -> !t
  %d = linalg.add ins(%b, %c : !t, !t) outs(%empty : !t) -> !t
  return %d : !t
}

// -----
// PROVED: the fill is repeated, elementwise ops run in place, a dead argument is reused, and dead code is gone.
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%a : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m)
  linalg.exp ins(%a : !m) outs(%a : !m)
  linalg.fill ins(%zero : f32) outs(%x : !m)
  linalg.matmul ins(%a, %w : !m, !m) outs(%x : !m)
  linalg.add ins(%a, %x : !m, !m) outs(%a : !m)
  return %a : !m
}

// -----
// DIFFERS changed-value: the copy of the fill is missing.
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%a : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m) // note
  linalg.exp ins(%a : !m) outs(%b : !m)
  linalg.matmul ins(%b, %w : !m, !m) outs(%a : !m) // error
  linalg.add ins(%b, %a : !m, !m) outs(%a : !m)
  return %a : !m
}

// -----
// DIFFERS undefined-value
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !m // note
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m) // error
  linalg.exp ins(%a : !m) outs(%a : !m)
  linalg.fill ins(%zero : f32) outs(%x : !m)
  linalg.matmul ins(%a, %w : !m, !m) outs(%x : !m)
  linalg.add ins(%a, %x : !m, !m) outs(%a : !m)
  return %a : !m
}

// -----
// DIFFERS changed-value: a product cannot run in place.
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%a : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m)
  linalg.exp ins(%a : !m) outs(%a : !m)
  linalg.fill ins(%zero : f32) outs(%w : !m)
  linalg.matmul ins(%a, %w : !m, !m) outs(%w : !m) // error
  linalg.add ins(%a, %w : !m, !m) outs(%a : !m)
  return %a : !m
}

// -----
// DIFFERS changed-value: the wrong buffer is returned.
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%a : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m)
  linalg.exp ins(%a : !m) outs(%a : !m) // note
  linalg.fill ins(%zero : f32) outs(%x : !m)
  linalg.matmul ins(%a, %w : !m, !m) outs(%x : !m)
  linalg.add ins(%a, %x : !m, !m) outs(%x : !m)
  return %a : !m // error
}

// -----
// UNDECIDED: another computation is not shown to give another value.
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%a : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m)
  linalg.exp ins(%a : !m) outs(%a : !m)
  linalg.fill ins(%zero : f32) outs(%x : !m)
  linalg.matmul ins(%a, %w : !m, !m) outs(%x : !m)
  linalg.max ins(%a, %x : !m, !m) outs(%a : !m)
  return %a : !m
}

// -----
// PROVED: all buffers lie in one arena.
!m = memref<4096x4096xf32>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %low = arith.constant 0 : index
  %high = arith.constant 67108864 : index
  %arena = memref.alloc() : memref<134217728xi8>
  %a = memref.view %arena[%low][] : memref<134217728xi8> to !m
  %b = memref.view %arena[%high][] : memref<134217728xi8> to !m
  linalg.fill ins(%zero : f32) outs(%a : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%a : !m)
  linalg.exp ins(%a : !m) outs(%b : !m)
  linalg.fill ins(%zero : f32) outs(%a : !m)
  linalg.matmul ins(%b, %w : !m, !m) outs(%a : !m)
  linalg.add ins(%b, %a : !m, !m) outs(%a : !m)
  return %a : !m
}
