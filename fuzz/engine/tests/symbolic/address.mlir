// The low bits of an address.
func.func @f() -> index {
  %c64 = arith.constant 64 : index
  %a = memref.alloc() {alignment = 64} : memref<8xf32>
  %address = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %rest = arith.remui %address, %c64 : index
  return %rest : index
}

// -----
// UNDECIDED: they need not be zero any more.
func.func @f() -> index {
  %c64 = arith.constant 64 : index
  %a = memref.alloca() : memref<8xf32>
  %address = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %rest = arith.remui %address, %c64 : index
  return %rest : index
}
