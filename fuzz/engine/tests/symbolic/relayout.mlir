// A pack is a pad, a reshape and a transpose.
func.func @f(%x: tensor<1000x1024xf32>) -> tensor<32x32x32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<32x32x32x32xf32>
  %packed = linalg.pack %x padding_value(%zero : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [32, 32]
      into %empty : tensor<1000x1024xf32> -> tensor<32x32x32x32xf32>
  return %packed : tensor<32x32x32x32xf32>
}

// -----
// PROVED
func.func @f(%x: memref<1000x1024xf32>) -> memref<32x32x32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = memref.alloc() : memref<1024x1024xf32>
  linalg.fill ins(%zero : f32) outs(%padded : memref<1024x1024xf32>)
  %part = memref.subview %padded[0, 0] [1000, 1024] [1, 1] : memref<1024x1024xf32> to memref<1000x1024xf32, strided<[1024, 1]>>
  memref.copy %x, %part : memref<1000x1024xf32> to memref<1000x1024xf32, strided<[1024, 1]>>
  %split = memref.expand_shape %padded [[0, 1], [2, 3]] output_shape [32, 32, 32, 32] : memref<1024x1024xf32> into memref<32x32x32x32xf32>
  %packed = memref.alloc() : memref<32x32x32x32xf32>
  linalg.transpose ins(%split : memref<32x32x32x32xf32>) outs(%packed : memref<32x32x32x32xf32>) permutation = [2, 0, 1, 3]
  return %packed : memref<32x32x32x32xf32>
}

// -----
// DIFFERS changed-value
func.func @f(%x: memref<1000x1024xf32>) -> memref<32x32x32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = memref.alloc() : memref<1024x1024xf32>
  linalg.fill ins(%zero : f32) outs(%padded : memref<1024x1024xf32>)
  %part = memref.subview %padded[0, 0] [1000, 1024] [1, 1] : memref<1024x1024xf32> to memref<1000x1024xf32, strided<[1024, 1]>>
  memref.copy %x, %part : memref<1000x1024xf32> to memref<1000x1024xf32, strided<[1024, 1]>>
  %split = memref.expand_shape %padded [[0, 1], [2, 3]] output_shape [32, 32, 32, 32] : memref<1024x1024xf32> into memref<32x32x32x32xf32>
  %packed = memref.alloc() : memref<32x32x32x32xf32>
  linalg.transpose ins(%split : memref<32x32x32x32xf32>) outs(%packed : memref<32x32x32x32xf32>) permutation = [0, 2, 1, 3]
  return %packed : memref<32x32x32x32xf32> // error
}
