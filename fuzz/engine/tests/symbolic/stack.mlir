// A buffer for each iteration.
func.func @f() {
  affine.for %i = 0 to 4096 {
    %a = memref.alloc() : memref<4096xf32>
    memref.dealloc %a : memref<4096xf32>
  }
  return
}

// -----
// PROVED
func.func @f() {
  affine.for %i = 0 to 4096 {
    memref.alloca_scope {
      %a = memref.alloca() : memref<4096xf32>
    }
  }
  return
}

// -----
// UNDECIDED: the stack grows.
func.func @f() {
  affine.for %i = 0 to 4096 {
    %a = memref.alloca() : memref<4096xf32>
  }
  return
}
