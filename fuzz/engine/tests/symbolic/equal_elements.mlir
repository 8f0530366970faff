// Equal elements are a splat as a tensor, and single stores in memory.
func.func @f(%m: tensor<2x2xf32>, %v: tensor<2xf32>, %sums: tensor<2xf32>, %x: f32, %y: f32) -> tensor<2xf32> {
  %pair = tensor.from_elements %x, %x : tensor<2xf32>
  %first = linalg.matvec ins(%m, %pair : tensor<2x2xf32>, tensor<2xf32>) outs(%sums : tensor<2xf32>) -> tensor<2xf32>
  %second = linalg.matvec ins(%m, %v : tensor<2x2xf32>, tensor<2xf32>) outs(%first : tensor<2xf32>) -> tensor<2xf32>
  return %second : tensor<2xf32>
}

// -----
// PROVED
func.func @f(%m: memref<2x2xf32>, %v: memref<2xf32>, %sums: memref<2xf32>, %x: f32, %y: f32) -> memref<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pair = memref.alloc() : memref<2xf32>
  memref.store %x, %pair[%c0] : memref<2xf32>
  memref.store %x, %pair[%c1] : memref<2xf32>
  linalg.matvec ins(%m, %pair : memref<2x2xf32>, memref<2xf32>) outs(%sums : memref<2xf32>)
  linalg.matvec ins(%m, %v : memref<2x2xf32>, memref<2xf32>) outs(%sums : memref<2xf32>)
  return %sums : memref<2xf32>
}

// -----
// DIFFERS changed-value: one element is another.
func.func @f(%m: memref<2x2xf32>, %v: memref<2xf32>, %sums: memref<2xf32>, %x: f32, %y: f32) -> memref<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pair = memref.alloc() : memref<2xf32>
  memref.store %x, %pair[%c0] : memref<2xf32>
  memref.store %y, %pair[%c1] : memref<2xf32>
  linalg.matvec ins(%m, %pair : memref<2x2xf32>, memref<2xf32>) outs(%sums : memref<2xf32>) // error
  linalg.matvec ins(%m, %v : memref<2x2xf32>, memref<2xf32>) outs(%sums : memref<2xf32>)
  return %sums : memref<2xf32>
}
