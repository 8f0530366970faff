// Weights that are left out of the file.
!t = tensor<4096x4096xf32>
func.func @f(%x: !t) -> !t {
  %w = arith.constant dense_resource<__elided__> : !t
  %a = linalg.exp ins(%x : !t) outs(%w : !t) -> !t
  %b = linalg.add ins(%a, %w : !t, !t) outs(%w : !t) -> !t
  return %b : !t
}

// -----
// PROVED after buffer-deallocation-pipeline
!m = memref<4096x4096xf32>
memref.global constant @w : !m = dense_resource<__elided__>
func.func @f(%x: !m) -> !m {
  %w = memref.get_global @w : !m
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.add ins(%a, %w : !m, !m) outs(%b : !m)
  memref.dealloc %a : !m
  return %b : !m
}

// -----
// DIFFERS use-after-free
!m = memref<4096x4096xf32>
memref.global constant @w : !m = dense_resource<__elided__>
func.func @f(%x: !m) -> !m {
  %w = memref.get_global @w : !m
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  memref.dealloc %a : !m // note
  linalg.add ins(%a, %w : !m, !m) outs(%b : !m) // error
  return %b : !m
}

// -----
// DIFFERS double-free
!m = memref<4096x4096xf32>
memref.global constant @w : !m = dense_resource<__elided__>
func.func @f(%x: !m) -> !m {
  %w = memref.get_global @w : !m
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.add ins(%a, %w : !m, !m) outs(%b : !m)
  memref.dealloc %a : !m // note
  memref.dealloc %a : !m // error
  return %b : !m
}

// -----
// DIFFERS leak after buffer-deallocation-pipeline
!m = memref<4096x4096xf32>
memref.global constant @w : !m = dense_resource<__elided__>
func.func @f(%x: !m) -> !m {
  %w = memref.get_global @w : !m
  %a = memref.alloc() : !m // error
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.add ins(%a, %w : !m, !m) outs(%b : !m)
  return %b : !m
}

// -----
// DIFFERS read-only-write
!m = memref<4096x4096xf32>
memref.global constant @w : !m = dense_resource<__elided__>
func.func @f(%x: !m) -> !m {
  %w = memref.get_global @w : !m
  linalg.exp ins(%x : !m) outs(%x : !m)
  linalg.add ins(%x, %w : !m, !m) outs(%w : !m) // error
  return %w : !m
}

// -----
// DIFFERS unowned-result after buffer-deallocation-pipeline
!m = memref<4096x4096xf32>
memref.global constant @w : !m = dense_resource<__elided__>
func.func @f(%x: !m) -> !m {
  %w = memref.get_global @w : !m
  linalg.exp ins(%x : !m) outs(%x : !m)
  linalg.add ins(%x, %w : !m, !m) outs(%x : !m)
  return %x : !m // error
}
