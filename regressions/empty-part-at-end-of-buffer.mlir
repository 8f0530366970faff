// FORMAT: 1
// FAULT: an empty source of a concat or pad got a subview with a static offset beyond its buffer
// RUN: --one-shot-bufferize
module {
  %cst = arith.constant dense<0> : tensor<0xi32>
  %concat = tensor.concat dim(0) %cst : (tensor<0xi32>) -> tensor<0xi32>
}

// OUTPUT:
// | module {
// |   memref.global "private" constant @__constant_0xi32 : memref<0xi32> = dense<0> {alignment = 64 : i64}
// |   %0 = memref.get_global @__constant_0xi32 : memref<0xi32>
// |   %alloc = memref.alloc() {alignment = 64 : i64} : memref<0xi32>
// |   %c0 = arith.constant 0 : index
// |   %subview = memref.subview %alloc[%c0] [0] [1] : memref<0xi32> to memref<0xi32, strided<[1], offset: ?>>
// |   memref.copy %0, %subview : memref<0xi32> to memref<0xi32, strided<[1], offset: ?>>
// | }
// -----

// RUN: --one-shot-bufferize=bufferize-function-boundaries
// MUST-SUCCEED:
func.func @nothing_follows(%all: tensor<3xi32>, %none: tensor<?xi32>) -> tensor<3xi32> {
  %joined = tensor.concat dim(0) %all, %none : (tensor<3xi32>, tensor<?xi32>) -> tensor<3xi32>
  return %joined : tensor<3xi32>
}
func.func @only_padding(%none: tensor<0xi32>, %zero: i32) -> tensor<2xi32> {
  %padded = tensor.pad %none low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<0xi32> to tensor<2xi32>
  return %padded : tensor<2xi32>
}

// OUTPUT:
// | module {
// |   func.func @nothing_follows(%arg0: memref<3xi32, strided<[?], offset: ?>>, %arg1: memref<?xi32, strided<[?], offset: ?>>) -> memref<3xi32> {
// |     %c0 = arith.constant 0 : index
// |     %dim = memref.dim %arg1, %c0 : memref<?xi32, strided<[?], offset: ?>>
// |     %c3 = arith.constant 3 : index
// |     %0 = arith.addi %c3, %dim : index
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<3xi32>
// |     %subview = memref.subview %alloc[0] [3] [1] : memref<3xi32> to memref<3xi32, strided<[1]>>
// |     memref.copy %arg0, %subview : memref<3xi32, strided<[?], offset: ?>> to memref<3xi32, strided<[1]>>
// |     %c3_0 = arith.constant 3 : index
// |     %subview_1 = memref.subview %alloc[%c3_0] [%dim] [1] : memref<3xi32> to memref<?xi32, strided<[1], offset: ?>>
// |     memref.copy %arg1, %subview_1 : memref<?xi32, strided<[?], offset: ?>> to memref<?xi32, strided<[1], offset: ?>>
// |     return %alloc : memref<3xi32>
// |   }
// |   func.func @only_padding(%arg0: memref<0xi32, strided<[?], offset: ?>>, %arg1: i32) -> memref<2xi32> {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |     linalg.map outs(%alloc : memref<2xi32>) (%init: i32) {
// |       %0 = linalg.index 0 : index
// |       linalg.yield %arg1 : i32
// |     }
// |     %c2 = arith.constant 2 : index
// |     %subview = memref.subview %alloc[%c2] [0] [1] : memref<2xi32> to memref<0xi32, strided<[1], offset: ?>>
// |     memref.copy %arg0, %subview : memref<0xi32, strided<[?], offset: ?>> to memref<0xi32, strided<[1], offset: ?>>
// |     return %alloc : memref<2xi32>
// |   }
// | }
