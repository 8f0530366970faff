// FORMAT: 1
// FAULT: aliasing is judged through casts and branches that have changed meanwhile
// RUN: --buffer-deallocation-simplification
// MUST-SUCCEED:
func.func @parts(%c: i1, %given: memref<4xi32>) -> (memref<?xi32>, i1, i1) {
  %yes = arith.constant true
  %no = arith.constant false
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  %cast = memref.cast %a : memref<4xi32> to memref<?xi32>
  %same = scf.if %c -> memref<?xi32> {
    scf.yield %cast : memref<?xi32>
  } else {
    scf.yield %cast : memref<?xi32>
  }
  %owns:2 = bufferization.dealloc (%a, %b, %given : memref<4xi32>, memref<4xi32>, memref<4xi32>) if (%yes, %yes, %no) retain (%same, %given : memref<?xi32>, memref<4xi32>)
  return %same, %owns#0, %owns#1 : memref<?xi32>, i1, i1
}

// OUTPUT:
// | module {
// |   func.func @parts(%arg0: i1, %arg1: memref<4xi32>) -> (memref<?xi32>, i1, i1) {
// |     %true = arith.constant true
// |     %false = arith.constant false
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %alloc_0 = memref.alloc() : memref<4xi32>
// |     %cast = memref.cast %alloc : memref<4xi32> to memref<?xi32>
// |     %0 = scf.if %arg0 -> (memref<?xi32>) {
// |       scf.yield %cast : memref<?xi32>
// |     } else {
// |       scf.yield %cast : memref<?xi32>
// |     }
// |     %true_1 = arith.constant true
// |     bufferization.dealloc (%alloc_0 : memref<4xi32>) if (%true_1)
// |     %true_2 = arith.constant true
// |     %false_3 = arith.constant false
// |     return %0, %true_2, %false_3 : memref<?xi32>, i1, i1
// |   }
// | }
