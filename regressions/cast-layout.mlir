// FORMAT: 1
// FAULT: the result of a tensor.cast got a layout that its source does not have
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @odd_elements(%t: tensor<9xi8> {bufferization.buffer_layout = affine_map<(i) -> (i)>}) -> (tensor<?xi8>, tensor<4xi8>) {
  %odd = tensor.extract_slice %t[1] [4] [2] : tensor<9xi8> to tensor<4xi8>
  %dynamic = tensor.cast %odd : tensor<4xi8> to tensor<?xi8>
  %unranked = tensor.cast %odd : tensor<4xi8> to tensor<*xi8>
  %ranked = tensor.cast %unranked : tensor<*xi8> to tensor<4xi8>
  return %dynamic, %ranked : tensor<?xi8>, tensor<4xi8>
}

// OUTPUT:
// | #map = affine_map<(d0) -> (d0)>
// | module {
// |   func.func @odd_elements(%arg0: memref<9xi8> {bufferization.buffer_layout = #map}) -> (memref<?xi8, strided<[2], offset: 1>>, memref<4xi8, strided<[?], offset: ?>>) {
// |     %subview = memref.subview %arg0[1] [4] [2] : memref<9xi8> to memref<4xi8, strided<[2], offset: 1>>
// |     %cast = memref.cast %subview : memref<4xi8, strided<[2], offset: 1>> to memref<?xi8, strided<[2], offset: 1>>
// |     %cast_0 = memref.cast %subview : memref<4xi8, strided<[2], offset: 1>> to memref<*xi8>
// |     %cast_1 = memref.cast %cast_0 : memref<*xi8> to memref<4xi8, strided<[?], offset: ?>>
// |     return %cast, %cast_1 : memref<?xi8, strided<[2], offset: 1>>, memref<4xi8, strided<[?], offset: ?>>
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @in_loop(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %far = bufferization.alloc_tensor() {memory_space = 3} : tensor<2xf32>
  %start = tensor.insert %x into %far[%c0] : tensor<2xf32>
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%t = %start) -> tensor<2xf32> {
    %loose = tensor.cast %t : tensor<2xf32> to tensor<?xf32>
    %set = tensor.insert %x into %loose[%c1] : tensor<?xf32>
    %tight = tensor.cast %set : tensor<?xf32> to tensor<2xf32>
    scf.yield %tight : tensor<2xf32>
  }
  %y = tensor.extract %end[%c0] : tensor<2xf32>
  return %y : f32
}

// OUTPUT:
// | module {
// |   func.func @in_loop(%arg0: index, %arg1: f32) -> f32 {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xf32, 3>
// |     memref.store %arg1, %alloc[%c0] : memref<2xf32, 3>
// |     %0 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %alloc) -> (memref<2xf32, 3>) {
// |       %cast = memref.cast %arg3 : memref<2xf32, 3> to memref<?xf32, 3>
// |       memref.store %arg1, %cast[%c1] : memref<?xf32, 3>
// |       %cast_0 = memref.cast %cast : memref<?xf32, 3> to memref<2xf32, 3>
// |       scf.yield %cast_0 : memref<2xf32, 3>
// |     }
// |     %1 = memref.load %0[%c0] : memref<2xf32, 3>
// |     return %1 : f32
// |   }
// | }
