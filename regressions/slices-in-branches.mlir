// FORMAT: 1
// FAULT: equal slices that were updated in two branches were each copied
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @set_middle(%t: tensor<4xi8>, %c: i1, %x: i8, %y: i8) -> tensor<4xi8> {
  %middle = scf.if %c -> tensor<2xi8> {
    %slice = tensor.extract_slice %t[1] [2] [1] : tensor<4xi8> to tensor<2xi8>
    %filled = linalg.fill ins(%x : i8) outs(%slice : tensor<2xi8>) -> tensor<2xi8>
    scf.yield %filled : tensor<2xi8>
  } else {
    %c0 = arith.constant 0 : index
    %slice = tensor.extract_slice %t[1] [2] [1] : tensor<4xi8> to tensor<2xi8>
    %edited = tensor.insert %y into %slice[%c0] : tensor<2xi8>
    scf.yield %edited : tensor<2xi8>
  }
  %whole = tensor.insert_slice %middle into %t[1] [2] [1] : tensor<2xi8> into tensor<4xi8>
  return %whole : tensor<4xi8>
}

// OUTPUT:
// | module {
// |   func.func @set_middle(%arg0: memref<4xi8, strided<[?], offset: ?>>, %arg1: i1, %arg2: i8, %arg3: i8) -> memref<4xi8, strided<[?], offset: ?>> {
// |     %0 = scf.if %arg1 -> (memref<2xi8, strided<[?], offset: ?>>) {
// |       %subview = memref.subview %arg0[1] [2] [1] : memref<4xi8, strided<[?], offset: ?>> to memref<2xi8, strided<[?], offset: ?>>
// |       linalg.fill ins(%arg2 : i8) outs(%subview : memref<2xi8, strided<[?], offset: ?>>)
// |       scf.yield %subview : memref<2xi8, strided<[?], offset: ?>>
// |     } else {
// |       %c0 = arith.constant 0 : index
// |       %subview = memref.subview %arg0[1] [2] [1] : memref<4xi8, strided<[?], offset: ?>> to memref<2xi8, strided<[?], offset: ?>>
// |       memref.store %arg3, %subview[%c0] : memref<2xi8, strided<[?], offset: ?>>
// |       scf.yield %subview : memref<2xi8, strided<[?], offset: ?>>
// |     }
// |     return %arg0 : memref<4xi8, strided<[?], offset: ?>>
// |   }
// | }
