// FORMAT: 1
// FAULT: a write to the result of a call reached another result, or a constant
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func private @whole_and_tail(%x: i8) -> (tensor<3xi8>, tensor<2xi8>) {
  %whole = tensor.splat %x : tensor<3xi8>
  %tail = tensor.extract_slice %whole[1] [2] [1] : tensor<3xi8> to tensor<2xi8>
  return %whole, %tail : tensor<3xi8>, tensor<2xi8>
}
func.func @edit_whole(%x: i8, %y: i8) -> (tensor<3xi8>, tensor<2xi8>) {
  %c2 = arith.constant 2 : index
  %pair:2 = call @whole_and_tail(%x) : (i8) -> (tensor<3xi8>, tensor<2xi8>)
  %edited = tensor.insert %y into %pair#0[%c2] : tensor<3xi8>
  return %edited, %pair#1 : tensor<3xi8>, tensor<2xi8>
}

// OUTPUT:
// | module {
// |   func.func private @whole_and_tail(%arg0: i8) -> (memref<3xi8>, memref<2xi8, strided<[1], offset: 1>>) {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<3xi8>
// |     linalg.map outs(%alloc : memref<3xi8>) (%init: i8) {
// |       linalg.yield %arg0 : i8
// |     }
// |     %subview = memref.subview %alloc[1] [2] [1] : memref<3xi8> to memref<2xi8, strided<[1], offset: 1>>
// |     return %alloc, %subview : memref<3xi8>, memref<2xi8, strided<[1], offset: 1>>
// |   }
// |   func.func @edit_whole(%arg0: i8, %arg1: i8) -> (memref<3xi8>, memref<2xi8, strided<[1], offset: 1>>) {
// |     %c2 = arith.constant 2 : index
// |     %0:2 = call @whole_and_tail(%arg0) : (i8) -> (memref<3xi8>, memref<2xi8, strided<[1], offset: 1>>)
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<3xi8>
// |     memref.copy %0#0, %alloc : memref<3xi8> to memref<3xi8>
// |     memref.store %arg1, %alloc[%c2] : memref<3xi8>
// |     return %alloc, %0#1 : memref<3xi8>, memref<2xi8, strided<[1], offset: 1>>
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @table(%again: i1, %x: i8) -> tensor<2xi8> {
  %table = scf.if %again -> tensor<2xi8> {
    %no = arith.constant false
    %c0 = arith.constant 0 : index
    %inner = func.call @table(%no, %x) : (i1, i8) -> tensor<2xi8>
    %edited = tensor.insert %x into %inner[%c0] : tensor<2xi8>
    scf.yield %edited : tensor<2xi8>
  } else {
    %base = arith.constant dense<[4, 5]> : tensor<2xi8>
    scf.yield %base : tensor<2xi8>
  }
  return %table : tensor<2xi8>
}

// OUTPUT:
// | module {
// |   memref.global "private" constant @__constant_2xi8 : memref<2xi8> = dense<[4, 5]> {alignment = 64 : i64}
// |   func.func @table(%arg0: i1, %arg1: i8) -> memref<2xi8, strided<[?], offset: ?>> {
// |     %0 = scf.if %arg0 -> (memref<2xi8>) {
// |       %false = arith.constant false
// |       %c0 = arith.constant 0 : index
// |       %1 = func.call @table(%false, %arg1) : (i1, i8) -> memref<2xi8, strided<[?], offset: ?>>
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi8>
// |       memref.copy %1, %alloc : memref<2xi8, strided<[?], offset: ?>> to memref<2xi8>
// |       memref.store %arg1, %alloc[%c0] : memref<2xi8>
// |       scf.yield %alloc : memref<2xi8>
// |     } else {
// |       %1 = memref.get_global @__constant_2xi8 : memref<2xi8>
// |       scf.yield %1 : memref<2xi8>
// |     }
// |     %cast = memref.cast %0 : memref<2xi8> to memref<2xi8, strided<[?], offset: ?>>
// |     return %cast : memref<2xi8, strided<[?], offset: ?>>
// |   }
// | }
