// FORMAT: 1
// FAULT: the destination is sliced or written earlier than is safe
// RUN: --eliminate-empty-tensors
// MUST-SUCCEED:
func.func @guarded(%t: tensor<5xi32>, %n: i32, %at: index) -> (tensor<2xi32>, tensor<5xi32>) {
  %c3 = arith.constant 3 : index
  %far = arith.addi %at, %c3 : index
  %fits = arith.cmpi ule, %far, %c3 : index
  %empty = tensor.empty() : tensor<2xi32>
  %filled = linalg.fill ins(%n : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %result = scf.if %fits -> tensor<5xi32> {
    %inserted = tensor.insert_slice %filled into %t[%far] [2] [1] : tensor<2xi32> into tensor<5xi32>
    scf.yield %inserted : tensor<5xi32>
  } else {
    scf.yield %t : tensor<5xi32>
  }
  return %filled, %result : tensor<2xi32>, tensor<5xi32>
}

// OUTPUT:
// | module {
// |   func.func @guarded(%arg0: tensor<5xi32>, %arg1: i32, %arg2: index) -> (tensor<2xi32>, tensor<5xi32>) {
// |     %c3 = arith.constant 3 : index
// |     %0 = arith.addi %arg2, %c3 : index
// |     %1 = arith.cmpi ule, %0, %c3 : index
// |     %2 = tensor.empty() : tensor<2xi32>
// |     %3 = linalg.fill ins(%arg1 : i32) outs(%2 : tensor<2xi32>) -> tensor<2xi32>
// |     %4 = scf.if %1 -> (tensor<5xi32>) {
// |       %inserted_slice = tensor.insert_slice %3 into %arg0[%0] [2] [1] : tensor<2xi32> into tensor<5xi32>
// |       scf.yield %inserted_slice : tensor<5xi32>
// |     } else {
// |       scf.yield %arg0 : tensor<5xi32>
// |     }
// |     return %3, %4 : tensor<2xi32>, tensor<5xi32>
// |   }
// | }
// -----
// RUN: --eliminate-empty-tensors --one-shot-bufferize
// MUST-SUCCEED:
func.func @read_between(%m: memref<2xi32>, %quiet: memref<2xi32>, %n: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %empty = tensor.empty() : tensor<2xi32>
  %filled = linalg.fill ins(%n : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %old = memref.load %m[%c0] : memref<2xi32>
  bufferization.materialize_in_destination %filled in restrict writable %m : (tensor<2xi32>, memref<2xi32>) -> ()
  %direct = linalg.fill ins(%old : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  bufferization.materialize_in_destination %direct in restrict writable %quiet : (tensor<2xi32>, memref<2xi32>) -> ()
  return %old : i32
}

// OUTPUT:
// | module {
// |   func.func @read_between(%arg0: memref<2xi32>, %arg1: memref<2xi32>, %arg2: i32) -> i32 {
// |     %c0 = arith.constant 0 : index
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |     linalg.fill ins(%arg2 : i32) outs(%alloc : memref<2xi32>)
// |     %0 = memref.load %arg0[%c0] : memref<2xi32>
// |     memref.copy %alloc, %arg0 : memref<2xi32> to memref<2xi32>
// |     linalg.fill ins(%0 : i32) outs(%arg1 : memref<2xi32>)
// |     return %0 : i32
// |   }
// | }
