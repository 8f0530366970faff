// FORMAT: 1
// FAULT: layouts with no strides, unranked buffers, one-op regions and loops that never run
// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
#tiled = affine_map<(i) -> (i floordiv 2, i mod 2)>
func.func private @tiled() -> memref<4xi32, #tiled>
func.func private @unranked() -> memref<*xi32, 3>
func.func @odd(%n: index, %v: vector<4xi32>, %mask: vector<4xi1>) {
  %a = call @tiled() : () -> memref<4xi32, #tiled>
  %b = call @unranked() : () -> memref<*xi32, 3>
  %c = memref.alloc() : memref<4xi32>
  vector.mask %mask { vector.transfer_write %v, %c[%n] : vector<4xi32>, memref<4xi32> } : vector<4xi1>
  affine.for %i = 3 to 3 {
    %d = memref.alloc() : memref<4xi32>
  }
  return
}

// OUTPUT:
// | #map = affine_map<(d0) -> (d0 floordiv 2, d0 mod 2)>
// | module {
// |   func.func private @tiled() -> memref<4xi32, #map>
// |   func.func private @unranked() -> memref<*xi32, 3>
// |   func.func @odd(%arg0: index, %arg1: vector<4xi32>, %arg2: vector<4xi1>) {
// |     %0 = call @tiled() : () -> memref<4xi32, #map>
// |     %true = arith.constant true
// |     bufferization.dealloc (%0 : memref<4xi32, #map>) if (%true)
// |     %1 = call @unranked() : () -> memref<*xi32, 3>
// |     %reinterpret_cast = memref.reinterpret_cast %1 to offset: [0], sizes: [], strides: [] : memref<*xi32, 3> to memref<i32, 3>
// |     %true_0 = arith.constant true
// |     bufferization.dealloc (%reinterpret_cast : memref<i32, 3>) if (%true_0)
// |     %alloc = memref.alloc() : memref<4xi32>
// |     vector.mask %arg2 { vector.transfer_write %arg1, %alloc[%arg0] : vector<4xi32>, memref<4xi32> } : vector<4xi1>
// |     %true_1 = arith.constant true
// |     bufferization.dealloc (%alloc : memref<4xi32>) if (%true_1)
// |     affine.for %arg3 = 3 to 3 {
// |       %alloc_2 = memref.alloc() : memref<4xi32>
// |       %true_3 = arith.constant true
// |       bufferization.dealloc (%alloc_2 : memref<4xi32>) if (%true_3)
// |     }
// |     return
// |   }
// | }
