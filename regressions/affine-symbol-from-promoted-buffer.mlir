// FORMAT: 1
// FAULT: the size of a promoted buffer is left as an affine symbol, which it no longer is
// RUN: --promote-buffers-to-stack
func.func @f(%any: memref<*xf32>, %out: memref<8x8xindex>) {
  %c0 = arith.constant 0 : index
  %rank = memref.rank %any : memref<*xf32>
  affine.for %i = 0 to 2 {
    %fixed = memref.alloc() : memref<3xindex>
    %cast = memref.cast %fixed : memref<3xindex> to memref<?xindex>
    %row = memref.dim %cast, %c0 : memref<?xindex>
    %open = memref.alloc(%rank) : memref<?xindex>
    %column = memref.dim %open, %c0 : memref<?xindex>
    affine.store %i, %out[symbol(%row), symbol(%column)] : memref<8x8xindex>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<*xf32>, %arg1: memref<8x8xindex>) {
// |     %c0 = arith.constant 0 : index
// |     %rank = memref.rank %arg0 : memref<*xf32>
// |     %alloca = memref.alloca() : memref<3xindex>
// |     %alloca_0 = memref.alloca(%rank) : memref<?xindex>
// |     affine.for %arg2 = 0 to 2 {
// |       %cast = memref.cast %alloca : memref<3xindex> to memref<?xindex>
// |       %c3 = arith.constant 3 : index
// |       affine.store %arg2, %arg1[symbol(%c3), symbol(%rank)] : memref<8x8xindex>
// |     }
// |     return
// |   }
// | }
