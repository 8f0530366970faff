// FORMAT: 1
// FAULT: a write to an outer tensor was done in place in a region that runs many times
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @in_pad(%t: tensor<i32>, %row: tensor<1xi32>) -> tensor<4xi32> {
  %padded = tensor.pad %row low[2] high[1] {
  ^bb0(%i: index):
    %old = tensor.extract %t[] : tensor<i32>
    %new = arith.muli %old, %old : i32
    %u = tensor.insert %new into %t[] : tensor<i32>
    %v = tensor.extract %u[] : tensor<i32>
    tensor.yield %v : i32
  } : tensor<1xi32> to tensor<4xi32>
  return %padded : tensor<4xi32>
}

// OUTPUT:
// | module {
// |   func.func @in_pad(%arg0: memref<i32, strided<[], offset: ?>>, %arg1: memref<1xi32, strided<[?], offset: ?>>) -> memref<4xi32> {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<4xi32>
// |     linalg.map outs(%alloc : memref<4xi32>) (%init: i32) {
// |       %0 = linalg.index 0 : index
// |       %true = arith.constant true
// |       %c2 = arith.constant 2 : index
// |       %1 = arith.cmpi sge, %0, %c2 : index
// |       %2 = arith.andi %true, %1 : i1
// |       %c3 = arith.constant 3 : index
// |       %3 = arith.cmpi slt, %0, %c3 : index
// |       %4 = arith.andi %2, %3 : i1
// |       %5 = scf.if %4 -> (i32) {
// |         scf.yield %init : i32
// |       } else {
// |         %6 = memref.load %arg0[] : memref<i32, strided<[], offset: ?>>
// |         %7 = arith.muli %6, %6 : i32
// |         %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |         memref.copy %arg0, %alloc_0 : memref<i32, strided<[], offset: ?>> to memref<i32>
// |         memref.store %7, %alloc_0[] : memref<i32>
// |         %8 = memref.load %alloc_0[] : memref<i32>
// |         scf.yield %8 : i32
// |       }
// |       linalg.yield %5 : i32
// |     }
// |     %subview = memref.subview %alloc[2] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: 2>>
// |     memref.copy %arg1, %subview : memref<1xi32, strided<[?], offset: ?>> to memref<1xi32, strided<[1], offset: 2>>
// |     return %alloc : memref<4xi32>
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @in_affine_loop(%t: tensor<i32>) {
  affine.for %i = 0 to 2 {
    %old = tensor.extract %t[] : tensor<i32>
    %new = arith.muli %old, %old : i32
    %u = tensor.insert %new into %t[] : tensor<i32>
    %v = tensor.extract %u[] : tensor<i32>
    vector.print %v : i32
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @in_affine_loop(%arg0: memref<i32, strided<[], offset: ?>>) {
// |     affine.for %arg1 = 0 to 2 {
// |       %0 = memref.load %arg0[] : memref<i32, strided<[], offset: ?>>
// |       %1 = arith.muli %0, %0 : i32
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |       memref.copy %arg0, %alloc : memref<i32, strided<[], offset: ?>> to memref<i32>
// |       memref.store %1, %alloc[] : memref<i32>
// |       %2 = memref.load %alloc[] : memref<i32>
// |       vector.print %2 : i32
// |     }
// |     return
// |   }
// | }
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @in_linalg_body(%t: tensor<i32>, %out: tensor<3xi32>) -> tensor<3xi32> {
  %all = linalg.map outs(%out : tensor<3xi32>) (%unused: i32) {
    %old = tensor.extract %t[] : tensor<i32>
    %new = arith.muli %old, %old : i32
    %u = tensor.insert %new into %t[] : tensor<i32>
    %v = tensor.extract %u[] : tensor<i32>
    linalg.yield %v : i32
  }
  return %all : tensor<3xi32>
}

// OUTPUT:
// | module {
// |   func.func @in_linalg_body(%arg0: memref<i32, strided<[], offset: ?>>, %arg1: memref<3xi32, strided<[?], offset: ?>>) -> memref<3xi32, strided<[?], offset: ?>> {
// |     linalg.map outs(%arg1 : memref<3xi32, strided<[?], offset: ?>>) (%init: i32) {
// |       %0 = memref.load %arg0[] : memref<i32, strided<[], offset: ?>>
// |       %1 = arith.muli %0, %0 : i32
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |       memref.copy %arg0, %alloc : memref<i32, strided<[], offset: ?>> to memref<i32>
// |       memref.store %1, %alloc[] : memref<i32>
// |       %2 = memref.load %alloc[] : memref<i32>
// |       linalg.yield %2 : i32
// |     }
// |     return %arg1 : memref<3xi32, strided<[?], offset: ?>>
// |   }
// | }
