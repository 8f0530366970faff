// FORMAT: 1
// FAULT: a buffer of one iteration is hoisted out of a parallel loop and shared
// RUN: --buffer-loop-hoisting
// MUST-SUCCEED:
func.func @steps(%out: memref<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  affine.parallel (%i) = (0) to (3) {
    %scratch = memref.alloc() : memref<i32>
    %number = arith.index_cast %i : index to i32
    memref.store %number, %scratch[] : memref<i32>
    %again = memref.load %scratch[] : memref<i32>
    memref.store %again, %out[%i] : memref<3xi32>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @steps(%arg0: memref<3xi32>) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     affine.parallel (%arg1) = (0) to (3) {
// |       %alloc = memref.alloc() : memref<i32>
// |       %0 = arith.index_cast %arg1 : index to i32
// |       memref.store %0, %alloc[] : memref<i32>
// |       %1 = memref.load %alloc[] : memref<i32>
// |       memref.store %1, %arg0[%arg1] : memref<3xi32>
// |     }
// |     return
// |   }
// | }
// -----
// RUN: --buffer-loop-hoisting
// MUST-SUCCEED:
func.func @steps(%out: memref<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.forall (%i) in (3) {
    %scratch = memref.alloc() : memref<i32>
    %number = arith.index_cast %i : index to i32
    memref.store %number, %scratch[] : memref<i32>
    %again = memref.load %scratch[] : memref<i32>
    memref.store %again, %out[%i] : memref<3xi32>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @steps(%arg0: memref<3xi32>) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     scf.forall (%arg1) in (3) {
// |       %alloc = memref.alloc() : memref<i32>
// |       %0 = arith.index_cast %arg1 : index to i32
// |       memref.store %0, %alloc[] : memref<i32>
// |       %1 = memref.load %alloc[] : memref<i32>
// |       memref.store %1, %arg0[%arg1] : memref<3xi32>
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return
// |   }
// | }
// -----
// RUN: --buffer-loop-hoisting
// MUST-SUCCEED:
func.func @steps(%out: memref<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %scratch = memref.alloc() : memref<i32>
    %number = arith.index_cast %i : index to i32
    memref.store %number, %scratch[] : memref<i32>
    %again = memref.load %scratch[] : memref<i32>
    memref.store %again, %out[%i] : memref<3xi32>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @steps(%arg0: memref<3xi32>) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     %alloc = memref.alloc() : memref<i32>
// |     scf.for %arg1 = %c0 to %c3 step %c1 {
// |       %0 = arith.index_cast %arg1 : index to i32
// |       memref.store %0, %alloc[] : memref<i32>
// |       %1 = memref.load %alloc[] : memref<i32>
// |       memref.store %1, %arg0[%arg1] : memref<3xi32>
// |     }
// |     return
// |   }
// | }
