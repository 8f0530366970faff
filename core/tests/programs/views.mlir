memref.global "private" @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %grid = memref.get_global @grid : memref<3x4xi32>
  %column = memref.subview %grid[1, %c2] [2, 1] [1, 1] : memref<3x4xi32> to memref<2xi32, strided<[4], offset: ?>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %column : memref<2xi32, strided<[4], offset: ?>> -> memref<i32>, index, index, index
  vector.print %offset : index
  vector.print %stride : index
  %diagonal = memref.reinterpret_cast %base to offset: [1], sizes: [3], strides: [5] : memref<i32> to memref<3xi32, strided<[5], offset: 1>>
  %corner = memref.load %diagonal[%c2] : memref<3xi32, strided<[5], offset: 1>>
  vector.print %corner : i32
  %old = memref.atomic_rmw maxs %corner, %column[%c0] : (i32, memref<2xi32, strided<[4], offset: ?>>) -> i32
  vector.print %old : i32

  %flipped = memref.transpose %grid (i, j) -> (j, i) : memref<3x4xi32> to memref<4x3xi32, strided<[1, 4]>>
  %split = memref.expand_shape %flipped [[0, 1], [2]] output_shape [2, 2, 3] : memref<4x3xi32, strided<[1, 4]>> into memref<2x2x3xi32, strided<[2, 1, 4]>>
  %copy = memref.alloc() : memref<2x2x3xi32>
  memref.copy %split, %copy : memref<2x2x3xi32, strided<[2, 1, 4]>> to memref<2x2x3xi32>
  %flat = memref.collapse_shape %copy [[0, 1, 2]] : memref<2x2x3xi32> into memref<12xi32>
  %clone = bufferization.clone %flat : memref<12xi32> to memref<12xi32>
  %longer = memref.realloc %clone : memref<12xi32> to memref<20xi32>
  %lanes = vector.load %longer[%c0] : memref<20xi32>, vector<12xi32>
  vector.print %lanes : vector<12xi32>
  memref.alloca_scope {
    %unranked = memref.cast %copy : memref<2x2x3xi32> to memref<*xi32>
    %rank = memref.rank %unranked : memref<*xi32>
    vector.print %rank : index
  }
  memref.dealloc %longer : memref<20xi32>
  memref.dealloc %copy : memref<2x2x3xi32>
  return
}
