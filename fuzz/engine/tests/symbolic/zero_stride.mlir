// A slice that repeats one element is written.
func.func @f(%t: tensor<4xf32>, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %slice = tensor.extract_slice %t[0] [3] [%c0] : tensor<4xf32> to tensor<3xf32>
  %new = tensor.insert %x into %slice[%c1] : tensor<3xf32>
  %first = tensor.extract %new[%c0] : tensor<3xf32>
  return %first : f32
}

// -----
// UNDECIDED: in place, the store changes all three.
func.func @f(%t: memref<4xf32>, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %slice = memref.subview %t[0] [3] [%c0] : memref<4xf32> to memref<3xf32, strided<[?]>>
  memref.store %x, %slice[%c1] : memref<3xf32, strided<[?]>>
  %first = memref.load %slice[%c0] : memref<3xf32, strided<[?]>>
  return %first : f32
}
