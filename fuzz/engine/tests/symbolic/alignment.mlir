// An alignment that the program relies on.
func.func @f() {
  %a = memref.alloc() {alignment = 64} : memref<8xf32>
  %b = memref.assume_alignment %a, 64 : memref<8xf32>
  return
}

// -----
// PROVED
func.func @f() {
  %a = memref.alloca() {alignment = 64} : memref<8xf32>
  %b = memref.assume_alignment %a, 64 : memref<8xf32>
  return
}

// -----
// UNDECIDED
func.func @f() {
  %a = memref.alloca() : memref<8xf32>
  %b = memref.assume_alignment %a, 64 : memref<8xf32>
  return
}
