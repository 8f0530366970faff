// Each iteration accumulates from the same zeros.
func.func @f(%x: tensor<64x64xf32>, %out: tensor<8x64x64xf32>) -> tensor<8x64x64xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<64x64xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x64xf32>) -> tensor<64x64xf32>
  %r = affine.for %i = 0 to 8 iter_args(%all = %out) -> tensor<8x64x64xf32> {
    %y = linalg.matmul ins(%x, %x : tensor<64x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
    %next = tensor.insert_slice %y into %all[%i, 0, 0] [1, 64, 64] [1, 1, 1] : tensor<64x64xf32> into tensor<8x64x64xf32>
    affine.yield %next : tensor<8x64x64xf32>
  }
  return %r : tensor<8x64x64xf32>
}

// -----
// DIFFERS changed-value
func.func @f(%x: memref<64x64xf32>, %out: memref<8x64x64xf32>) -> memref<8x64x64xf32> {
  %zero = arith.constant 0.0 : f32
  %sum = memref.alloc() : memref<64x64xf32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<64x64xf32>)
  affine.for %i = 0 to 8 {
    linalg.matmul ins(%x, %x : memref<64x64xf32>, memref<64x64xf32>) outs(%sum : memref<64x64xf32>) // error
    %row = memref.subview %out[%i, 0, 0] [1, 64, 64] [1, 1, 1] : memref<8x64x64xf32> to memref<64x64xf32, strided<[64, 1], offset: ?>>
    memref.copy %sum, %row : memref<64x64xf32> to memref<64x64xf32, strided<[64, 1], offset: ?>>
  }
  return %out : memref<8x64x64xf32>
}
