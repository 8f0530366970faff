// FORMAT: 1
// FAULT: a poison memref that is returned is copied
// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
func.func @nothing() -> (memref<?xf32>, memref<*xf32>) {
  %ranked = ub.poison : memref<?xf32>
  %unranked = ub.poison : memref<*xf32>
  return %ranked, %unranked : memref<?xf32>, memref<*xf32>
}

// OUTPUT:
// | module {
// |   func.func @nothing() -> (memref<?xf32>, memref<*xf32>) {
// |     %c0 = arith.constant 0 : index
// |     %alloc = memref.alloc(%c0) : memref<?xf32>
// |     %alloc_0 = memref.alloc() : memref<f32>
// |     %cast = memref.cast %alloc_0 : memref<f32> to memref<*xf32>
// |     return %alloc, %cast : memref<?xf32>, memref<*xf32>
// |   }
// | }
