// FORMAT: 1
// FAULT: a dropped result is replaced by an illegal cast, or by itself
// RUN: --drop-equivalent-buffer-results
// MUST-SUCCEED:
func.func private @recast(%m: memref<3xi32>) -> memref<5xi32> {
  %loose = memref.cast %m : memref<3xi32> to memref<?xi32>
  %other = memref.cast %loose : memref<?xi32> to memref<5xi32>
  return %other : memref<5xi32>
}
func.func private @identity(%m: memref<3xi32>) -> memref<3xi32> {
  return %m : memref<3xi32>
}
func.func @dead_calls(%m: memref<3xi32>) {
  return
^dead:
  %other = func.call @recast(%m) : (memref<3xi32>) -> memref<5xi32>
  %own = func.call @identity(%own) : (memref<3xi32>) -> memref<3xi32>
  return
}

// OUTPUT:
// | module {
// |   func.func private @recast(%arg0: memref<3xi32>) -> memref<5xi32> {
// |     %cast = memref.cast %arg0 : memref<3xi32> to memref<?xi32>
// |     %cast_0 = memref.cast %cast : memref<?xi32> to memref<5xi32>
// |     return %cast_0 : memref<5xi32>
// |   }
// |   func.func private @identity(%arg0: memref<3xi32>) {
// |     return
// |   }
// |   func.func @dead_calls(%arg0: memref<3xi32>) {
// |     return
// |   ^bb1:
// |     %0 = call @recast(%arg0) : (memref<3xi32>) -> memref<5xi32>
// |     call @identity(%1) : (memref<3xi32>) -> ()
// |     %1 = ub.poison : memref<3xi32>
// |     return
// |   }
// | }
