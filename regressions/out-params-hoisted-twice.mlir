// FORMAT: 1
// FAULT: one allocation is hoisted for two results, or two live allocations for one
// RUN: --buffer-results-to-out-params=hoist-static-allocs
// MUST-SUCCEED:
func.func private @twice(%n: i32) -> (memref<3xi32>, memref<3xi32>) {
  %buffer = memref.alloc() {alignment = 32} : memref<3xi32>
  linalg.fill ins(%n : i32) outs(%buffer : memref<3xi32>)
  return %buffer, %buffer : memref<3xi32>, memref<3xi32>
}
func.func private @swapped(%flag: i1, %a: i32, %b: i32) -> (memref<3xi32>, memref<3xi32>) {
  %left = memref.alloc() : memref<3xi32>
  %right = memref.alloc() : memref<3xi32>
  linalg.fill ins(%a : i32) outs(%left : memref<3xi32>)
  linalg.fill ins(%b : i32) outs(%right : memref<3xi32>)
  cf.cond_br %flag, ^straight, ^crossed
^straight:
  return %left, %right : memref<3xi32>, memref<3xi32>
^crossed:
  return %right, %left : memref<3xi32>, memref<3xi32>
}
func.func @user(%flag: i1, %a: i32, %b: i32) -> (memref<3xi32>, memref<3xi32>, memref<3xi32>) {
  %same:2 = func.call @twice(%a) : (i32) -> (memref<3xi32>, memref<3xi32>)
  %pair:2 = func.call @swapped(%flag, %a, %b) : (i1, i32, i32) -> (memref<3xi32>, memref<3xi32>)
  return %same#1, %pair#0, %pair#1 : memref<3xi32>, memref<3xi32>, memref<3xi32>
}

// OUTPUT:
// | module {
// |   func.func private @twice(%arg0: i32, %arg1: memref<3xi32>, %arg2: memref<3xi32>) {
// |     linalg.fill ins(%arg0 : i32) outs(%arg1 : memref<3xi32>)
// |     memref.copy %arg1, %arg2 : memref<3xi32> to memref<3xi32>
// |     return
// |   }
// |   func.func private @swapped(%arg0: i1, %arg1: i32, %arg2: i32, %arg3: memref<3xi32>, %arg4: memref<3xi32>) {
// |     %alloc = memref.alloc() : memref<3xi32>
// |     %alloc_0 = memref.alloc() : memref<3xi32>
// |     linalg.fill ins(%arg1 : i32) outs(%alloc : memref<3xi32>)
// |     linalg.fill ins(%arg2 : i32) outs(%alloc_0 : memref<3xi32>)
// |     cf.cond_br %arg0, ^bb1, ^bb2
// |   ^bb1:
// |     memref.copy %alloc, %arg3 : memref<3xi32> to memref<3xi32>
// |     memref.copy %alloc_0, %arg4 : memref<3xi32> to memref<3xi32>
// |     return
// |   ^bb2:
// |     memref.copy %alloc_0, %arg3 : memref<3xi32> to memref<3xi32>
// |     memref.copy %alloc, %arg4 : memref<3xi32> to memref<3xi32>
// |     return
// |   }
// |   func.func @user(%arg0: i1, %arg1: i32, %arg2: i32) -> (memref<3xi32>, memref<3xi32>, memref<3xi32>) {
// |     %alloc = memref.alloc() {alignment = 32 : i64} : memref<3xi32>
// |     %alloc_0 = memref.alloc() {alignment = 32 : i64} : memref<3xi32>
// |     call @twice(%arg1, %alloc, %alloc_0) : (i32, memref<3xi32>, memref<3xi32>) -> ()
// |     %alloc_1 = memref.alloc() : memref<3xi32>
// |     %alloc_2 = memref.alloc() : memref<3xi32>
// |     call @swapped(%arg0, %arg1, %arg2, %alloc_1, %alloc_2) : (i1, i32, i32, memref<3xi32>, memref<3xi32>) -> ()
// |     return %alloc_0, %alloc_1, %alloc_2 : memref<3xi32>, memref<3xi32>, memref<3xi32>
// |   }
// | }
