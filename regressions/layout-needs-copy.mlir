// FORMAT: 1
// FAULT: a buffer was cast to, or viewed in, a layout that it may not have
// RUN: '--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map'
func.func private @use(tensor<?x?xi8> {bufferization.access = "read"})
func.func @left_columns(%t: tensor<?x?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %t, %c0 : tensor<?x?xi8>
  %left = tensor.extract_slice %t[0, 0] [%rows, %c1] [1, 1] : tensor<?x?xi8> to tensor<?x?xi8>
  call @use(%left) : (tensor<?x?xi8>) -> ()
  return
}

// OUTPUT:
// | module {
// |   func.func private @use(memref<?x?xi8> {bufferization.access = "read"})
// |   func.func @left_columns(%arg0: memref<?x?xi8>) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %dim = memref.dim %arg0, %c0 : memref<?x?xi8>
// |     %subview = memref.subview %arg0[0, 0] [%dim, %c1] [1, 1] : memref<?x?xi8> to memref<?x?xi8, strided<[?, 1]>>
// |     %c0_0 = arith.constant 0 : index
// |     %dim_1 = memref.dim %subview, %c0_0 : memref<?x?xi8, strided<[?, 1]>>
// |     %c1_2 = arith.constant 1 : index
// |     %dim_3 = memref.dim %subview, %c1_2 : memref<?x?xi8, strided<[?, 1]>>
// |     %alloc = memref.alloc(%dim_1, %dim_3) {alignment = 64 : i64} : memref<?x?xi8>
// |     memref.copy %subview, %alloc : memref<?x?xi8, strided<[?, 1]>> to memref<?x?xi8>
// |     call @use(%alloc) : (memref<?x?xi8>) -> ()
// |     return
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @reversed_pairs(%t: tensor<4xi8> {bufferization.buffer_layout = affine_map<(i) -> (i floordiv 2 + i mod 2 * 2)>}) -> tensor<2xi8> {
  %half = tensor.extract_slice %t[1] [2] [1] : tensor<4xi8> to tensor<2xi8>
  return %half : tensor<2xi8>
}

// OUTPUT:
// | #map = affine_map<(d0) -> (d0 floordiv 2 + (d0 mod 2) * 2)>
// | module {
// |   func.func @reversed_pairs(%arg0: memref<4xi8, #map> {bufferization.buffer_layout = #map}) -> memref<2xi8, strided<[1], offset: 1>> {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<4xi8>
// |     memref.copy %arg0, %alloc : memref<4xi8, #map> to memref<4xi8>
// |     %subview = memref.subview %alloc[1] [2] [1] : memref<4xi8> to memref<2xi8, strided<[1], offset: 1>>
// |     return %subview : memref<2xi8, strided<[1], offset: 1>>
// |   }
// | }
// -----
// RUN: '--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops'
func.func @column_then_fresh(%n: index, %x: i8) -> tensor<2xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %grid = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %column = tensor.extract_slice %grid[0, 1] [2, 1] [1, 1] : tensor<2x2xi8> to tensor<2xi8>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %column) -> tensor<2xi8> {
    %fresh = tensor.splat %x : tensor<2xi8>
    scf.yield %fresh : tensor<2xi8>
  }
  return %last : tensor<2xi8>
}

// OUTPUT:
// | module {
// |   memref.global "private" constant @__constant_2x2xi8 : memref<2x2xi8> = dense<[[1, 2], [3, 4]]> {alignment = 64 : i64}
// |   func.func @column_then_fresh(%arg0: index, %arg1: i8) -> memref<2xi8, strided<[?], offset: ?>> {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %0 = memref.get_global @__constant_2x2xi8 : memref<2x2xi8>
// |     %subview = memref.subview %0[0, 1] [2, 1] [1, 1] : memref<2x2xi8> to memref<2xi8, strided<[2], offset: 1>>
// |     %cast = memref.cast %subview : memref<2xi8, strided<[2], offset: 1>> to memref<2xi8, strided<[?], offset: ?>>
// |     %1 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %cast) -> (memref<2xi8, strided<[?], offset: ?>>) {
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi8>
// |       linalg.map outs(%alloc : memref<2xi8>) (%init: i8) {
// |         linalg.yield %arg1 : i8
// |       }
// |       %cast_0 = memref.cast %alloc : memref<2xi8> to memref<2xi8, strided<[?], offset: ?>>
// |       scf.yield %cast_0 : memref<2xi8, strided<[?], offset: ?>>
// |     }
// |     return %1 : memref<2xi8, strided<[?], offset: ?>>
// |   }
// | }
