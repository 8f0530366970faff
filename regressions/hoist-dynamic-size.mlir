// FORMAT: 1
// FAULT: an alloca was hoisted to where its size may be negative, and a heap allocation there was reported
// RUN: --buffer-loop-hoisting
func.func @f(%x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant -1 : index
  scf.for %i = %c0 to %count step %c1 {
    %heap = memref.alloc(%count) : memref<?xi32>
    %stack = memref.alloca(%count) : memref<?xi32>
    memref.store %x, %heap[%i] : memref<?xi32>
    memref.store %x, %stack[%i] : memref<?xi32>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: i32) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c-1 = arith.constant -1 : index
// |     %alloc = memref.alloc(%c-1) : memref<?xi32>
// |     scf.for %arg1 = %c0 to %c-1 step %c1 {
// |       %alloca = memref.alloca(%c-1) : memref<?xi32>
// |       memref.store %arg0, %alloc[%arg1] : memref<?xi32>
// |       memref.store %arg0, %alloca[%arg1] : memref<?xi32>
// |     }
// |     return
// |   }
// | }
