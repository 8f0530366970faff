// FORMAT: 1
// FAULT: Packs and unpacks were refused. Tiles that fit need no buffer of their own, unless they are dynamic.
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// MUST-SUCCEED:
func.func @fitting(%x: tensor<4x6xi32>, %y: tensor<3x4x2xi32>) -> tensor<4x6xi32> {
  %p = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %y : tensor<4x6xi32> -> tensor<3x4x2xi32>
  %u = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %x : tensor<3x4x2xi32> -> tensor<4x6xi32>
  return %u : tensor<4x6xi32>
}
func.func @onto_its_source(%x: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %p = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [] inner_tiles = [] into %x : tensor<3x3xi32> -> tensor<3x3xi32>
  return %p : tensor<3x3xi32>
}
func.func @dynamic(%x: tensor<?xi32>, %pad: i32) -> (tensor<?x?xi32>, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %tile = arith.constant 4 : index
  %size = tensor.dim %x, %c0 : tensor<?xi32>
  %count = arith.ceildivui %size, %tile : index
  %e = tensor.empty(%count, %tile) : tensor<?x?xi32>
  %p = linalg.pack %x padding_value(%pad : i32) inner_dims_pos = [0] inner_tiles = [%tile] into %e : tensor<?xi32> -> tensor<?x?xi32>
  %u = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [%tile] into %x : tensor<?x?xi32> -> tensor<?xi32>
  return %p, %u : tensor<?x?xi32>, tensor<?xi32>
}

// OUTPUT:
// | module {
// |   func.func @fitting(%arg0: memref<4x6xi32, strided<[?, ?], offset: ?>>, %arg1: memref<3x4x2xi32, strided<[?, ?, ?], offset: ?>>) -> memref<4x6xi32, strided<[?, ?], offset: ?>> {
// |     %expand_shape = memref.expand_shape %arg0 [[0], [1, 2]] output_shape [4, 3, 2] : memref<4x6xi32, strided<[?, ?], offset: ?>> into memref<4x3x2xi32, strided<[?, ?, ?], offset: ?>>
// |     linalg.transpose ins(%expand_shape : memref<4x3x2xi32, strided<[?, ?, ?], offset: ?>>) outs(%arg1 : memref<3x4x2xi32, strided<[?, ?, ?], offset: ?>>) permutation = [1, 0, 2]
// |     %expand_shape_0 = memref.expand_shape %arg0 [[0], [1, 2]] output_shape [4, 3, 2] : memref<4x6xi32, strided<[?, ?], offset: ?>> into memref<4x3x2xi32, strided<[?, ?, ?], offset: ?>>
// |     linalg.transpose ins(%arg1 : memref<3x4x2xi32, strided<[?, ?, ?], offset: ?>>) outs(%expand_shape_0 : memref<4x3x2xi32, strided<[?, ?, ?], offset: ?>>) permutation = [1, 0, 2]
// |     return %arg0 : memref<4x6xi32, strided<[?, ?], offset: ?>>
// |   }
// |   func.func @onto_its_source(%arg0: memref<3x3xi32, strided<[?, ?], offset: ?>>) -> memref<3x3xi32> {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<3x3xi32>
// |     linalg.transpose ins(%arg0 : memref<3x3xi32, strided<[?, ?], offset: ?>>) outs(%alloc : memref<3x3xi32>) permutation = [1, 0]
// |     return %alloc : memref<3x3xi32>
// |   }
// |   func.func @dynamic(%arg0: memref<?xi32, strided<[?], offset: ?>>, %arg1: i32) -> (memref<?x?xi32>, memref<?xi32, strided<[?], offset: ?>>) {
// |     %c0 = arith.constant 0 : index
// |     %c4 = arith.constant 4 : index
// |     %dim = memref.dim %arg0, %c0 : memref<?xi32, strided<[?], offset: ?>>
// |     %0 = arith.ceildivui %dim, %c4 : index
// |     %alloc = memref.alloc(%0, %c4) {alignment = 64 : i64} : memref<?x?xi32>
// |     linalg.map outs(%alloc : memref<?x?xi32>) (%init: i32) {
// |       linalg.yield %arg1 : i32
// |     }
// |     %collapse_shape = memref.collapse_shape %alloc [[0, 1]] : memref<?x?xi32> into memref<?xi32>
// |     %c0_0 = arith.constant 0 : index
// |     %dim_1 = memref.dim %arg0, %c0_0 : memref<?xi32, strided<[?], offset: ?>>
// |     %subview = memref.subview %collapse_shape[0] [%dim_1] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>
// |     memref.copy %arg0, %subview : memref<?xi32, strided<[?], offset: ?>> to memref<?xi32, strided<[1]>>
// |     linalg.transpose ins(%alloc : memref<?x?xi32>) outs(%alloc : memref<?x?xi32>) permutation = [0, 1]
// |     %alloc_2 = memref.alloc(%0, %c4) {alignment = 64 : i64} : memref<?x?xi32>
// |     %collapse_shape_3 = memref.collapse_shape %alloc_2 [[0, 1]] : memref<?x?xi32> into memref<?xi32>
// |     %c0_4 = arith.constant 0 : index
// |     %dim_5 = memref.dim %arg0, %c0_4 : memref<?xi32, strided<[?], offset: ?>>
// |     %subview_6 = memref.subview %collapse_shape_3[0] [%dim_5] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>
// |     linalg.transpose ins(%alloc : memref<?x?xi32>) outs(%alloc_2 : memref<?x?xi32>) permutation = [0, 1]
// |     memref.copy %subview_6, %arg0 : memref<?xi32, strided<[1]>> to memref<?xi32, strided<[?], offset: ?>>
// |     return %alloc, %arg0 : memref<?x?xi32>, memref<?xi32, strided<[?], offset: ?>>
// |   }
// | }
