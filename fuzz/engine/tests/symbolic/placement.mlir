// A pad of a concat of a reshape.
func.func @f(%x: tensor<512x512xf32>, %y: tensor<262144xf32>) -> tensor<1026x512xf32> {
  %zero = arith.constant 0.0 : f32
  %a = linalg.exp ins(%x : tensor<512x512xf32>) outs(%x : tensor<512x512xf32>) -> tensor<512x512xf32>
  %flat = linalg.exp ins(%y : tensor<262144xf32>) outs(%y : tensor<262144xf32>) -> tensor<262144xf32>
  %b = tensor.expand_shape %flat [[0, 1]] output_shape [512, 512] : tensor<262144xf32> into tensor<512x512xf32>
  %both = tensor.concat dim(0) %a, %b : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<1024x512xf32>
  %all = tensor.pad %both low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1024x512xf32> to tensor<1026x512xf32>
  return %all : tensor<1026x512xf32>
}

// -----
// PROVED: each source is computed in its place, and only the margins are filled.
!first = memref<512x512xf32, strided<[512, 1], offset: 512>>
!second = memref<512x512xf32, strided<[512, 1], offset: 262656>>
!flat = memref<262144xf32, strided<[1], offset: 262656>>
func.func @f(%x: memref<512x512xf32>, %y: memref<262144xf32>) -> memref<1026x512xf32> {
  %zero = arith.constant 0.0 : f32
  %all = memref.alloc() : memref<1026x512xf32>
  %top = memref.subview %all[0, 0] [1, 512] [1, 1] : memref<1026x512xf32> to memref<512xf32, strided<[1]>>
  %end = memref.subview %all[1025, 0] [1, 512] [1, 1] : memref<1026x512xf32> to memref<512xf32, strided<[1], offset: 524800>>
  %a = memref.subview %all[1, 0] [512, 512] [1, 1] : memref<1026x512xf32> to !first
  %b = memref.subview %all[513, 0] [512, 512] [1, 1] : memref<1026x512xf32> to !second
  %flat = memref.collapse_shape %b [[0, 1]] : !second into !flat
  linalg.exp ins(%y : memref<262144xf32>) outs(%flat : !flat)
  linalg.exp ins(%x : memref<512x512xf32>) outs(%a : !first)
  linalg.fill ins(%zero : f32) outs(%top : memref<512xf32, strided<[1]>>)
  linalg.fill ins(%zero : f32) outs(%end : memref<512xf32, strided<[1], offset: 524800>>)
  return %all : memref<1026x512xf32>
}

// -----
// DIFFERS undefined-value: a margin is left out.
!first = memref<512x512xf32, strided<[512, 1], offset: 512>>
!second = memref<512x512xf32, strided<[512, 1], offset: 262656>>
!flat = memref<262144xf32, strided<[1], offset: 262656>>
func.func @f(%x: memref<512x512xf32>, %y: memref<262144xf32>) -> memref<1026x512xf32> {
  %zero = arith.constant 0.0 : f32
  %all = memref.alloc() : memref<1026x512xf32>
  %top = memref.subview %all[0, 0] [1, 512] [1, 1] : memref<1026x512xf32> to memref<512xf32, strided<[1]>>
  %end = memref.subview %all[1025, 0] [1, 512] [1, 1] : memref<1026x512xf32> to memref<512xf32, strided<[1], offset: 524800>>
  %a = memref.subview %all[1, 0] [512, 512] [1, 1] : memref<1026x512xf32> to !first
  %b = memref.subview %all[513, 0] [512, 512] [1, 1] : memref<1026x512xf32> to !second
  %flat = memref.collapse_shape %b [[0, 1]] : !second into !flat
  linalg.exp ins(%y : memref<262144xf32>) outs(%flat : !flat)
  linalg.exp ins(%x : memref<512x512xf32>) outs(%a : !first)
  linalg.fill ins(%zero : f32) outs(%top : memref<512xf32, strided<[1]>>)
  return %all : memref<1026x512xf32> // error
}

// -----
// DIFFERS changed-value: the fill comes too late.
!first = memref<512x512xf32, strided<[512, 1], offset: 512>>
!second = memref<512x512xf32, strided<[512, 1], offset: 262656>>
!flat = memref<262144xf32, strided<[1], offset: 262656>>
func.func @f(%x: memref<512x512xf32>, %y: memref<262144xf32>) -> memref<1026x512xf32> {
  %zero = arith.constant 0.0 : f32
  %all = memref.alloc() : memref<1026x512xf32>
  %top = memref.subview %all[0, 0] [1, 512] [1, 1] : memref<1026x512xf32> to memref<512xf32, strided<[1]>>
  %end = memref.subview %all[1025, 0] [1, 512] [1, 1] : memref<1026x512xf32> to memref<512xf32, strided<[1], offset: 524800>>
  %a = memref.subview %all[1, 0] [512, 512] [1, 1] : memref<1026x512xf32> to !first
  %b = memref.subview %all[513, 0] [512, 512] [1, 1] : memref<1026x512xf32> to !second
  %flat = memref.collapse_shape %b [[0, 1]] : !second into !flat
  linalg.exp ins(%y : memref<262144xf32>) outs(%flat : !flat)
  linalg.exp ins(%x : memref<512x512xf32>) outs(%a : !first)
  linalg.fill ins(%zero : f32) outs(%all : memref<1026x512xf32>) // note
  return %all : memref<1026x512xf32> // error
}
