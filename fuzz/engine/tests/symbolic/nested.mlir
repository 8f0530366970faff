// A store through a memref that another one holds.
func.func @f(%table: memref<memref<4xf32>>, %new: f32) {
  %c0 = arith.constant 0 : index
  %inner = memref.load %table[] : memref<memref<4xf32>>
  memref.store %new, %inner[%c0] : memref<4xf32>
  return
}

// -----
// UNDECIDED: the store is lost, which only a run can show.
func.func @f(%table: memref<memref<4xf32>>, %new: f32) {
  return
}
