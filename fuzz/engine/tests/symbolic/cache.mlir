// Scalar updates at places that the data picks, and then a read of what was there before.
!t = tensor<4096x4096xf32>
func.func @f(%cache: !t, %at: tensor<4096xindex>, %new: f32) -> (!t, !t) {
  %updated = affine.for %i = 0 to 4096 iter_args(%so_far = %cache) -> !t {
    %row = tensor.extract %at[%i] : tensor<4096xindex>
    %next = tensor.insert %new into %so_far[%row, %i] : !t
    affine.yield %next : !t
  }
  %old = linalg.exp ins(%cache : !t) outs(%cache : !t) -> !t
  return %updated, %old : !t, !t
}

// -----
// PROVED
!m = memref<4096x4096xf32>
func.func @f(%cache: !m, %at: memref<4096xindex>, %new: f32) -> (!m, !m) {
  %old = memref.alloc() : !m
  %copy = memref.alloc() : !m
  memref.copy %cache, %copy : !m to !m
  affine.for %i = 0 to 4096 {
    %row = memref.load %at[%i] : memref<4096xindex>
    memref.store %new, %copy[%row, %i] : !m
  }
  linalg.exp ins(%cache : !m) outs(%old : !m)
  return %copy, %old : !m, !m
}

// -----
// DIFFERS changed-value
!m = memref<4096x4096xf32>
func.func @f(%cache: !m, %at: memref<4096xindex>, %new: f32) -> (!m, !m) {
  %old = memref.alloc() : !m
  affine.for %i = 0 to 4096 {
    %row = memref.load %at[%i] : memref<4096xindex>
    memref.store %new, %cache[%row, %i] : !m // note
  }
  linalg.exp ins(%cache : !m) outs(%old : !m) // error
  return %cache, %old : !m, !m
}
