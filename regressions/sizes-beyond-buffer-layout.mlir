// FORMAT: 1
// FAULT: dynamic sizes that break the program's own buffer_layout pass for wrong code
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// MUST-SUCCEED:
func.func private @two_columns(tensor<?x?xi32> {bufferization.buffer_layout = affine_map<(i, j) -> (i * 2 + j)>})
func.func @any_size(%t: tensor<?x?xi32>) {
  call @two_columns(%t) : (tensor<?x?xi32>) -> ()
  return
}

// OUTPUT:
// | #map = affine_map<(d0, d1) -> (d0 * 2 + d1)>
// | module {
// |   func.func private @two_columns(memref<?x?xi32, #map> {bufferization.buffer_layout = #map})
// |   func.func @any_size(%arg0: memref<?x?xi32, strided<[?, ?], offset: ?>>) {
// |     %c0 = arith.constant 0 : index
// |     %dim = memref.dim %arg0, %c0 : memref<?x?xi32, strided<[?, ?], offset: ?>>
// |     %c1 = arith.constant 1 : index
// |     %dim_0 = memref.dim %arg0, %c1 : memref<?x?xi32, strided<[?, ?], offset: ?>>
// |     %alloc = memref.alloc(%dim, %dim_0) {alignment = 64 : i64} : memref<?x?xi32, #map>
// |     memref.copy %arg0, %alloc : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<?x?xi32, #map>
// |     call @two_columns(%alloc) : (memref<?x?xi32, #map>) -> ()
// |     return
// |   }
// | }
