// FORMAT: 1
// FAULT: a poison memref that is returned is copied
// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
func.func @nothing() -> (memref<?xf32>, memref<*xf32>) {
  %ranked = ub.poison : memref<?xf32>
  %unranked = ub.poison : memref<*xf32>
  return %ranked, %unranked : memref<?xf32>, memref<*xf32>
}
