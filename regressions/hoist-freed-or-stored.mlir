// FORMAT: 1
// FAULT: a buffer is hoisted out of a loop that frees it or keeps it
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
    memref.dealloc %scratch : memref<i32>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @steps(%arg0: memref<3xi32>) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     scf.for %arg1 = %c0 to %c3 step %c1 {
// |       %alloc = memref.alloc() : memref<i32>
// |       %0 = arith.index_cast %arg1 : index to i32
// |       memref.store %0, %alloc[] : memref<i32>
// |       %1 = memref.load %alloc[] : memref<i32>
// |       memref.store %1, %arg0[%arg1] : memref<3xi32>
// |       memref.dealloc %alloc : memref<i32>
// |     }
// |     return
// |   }
// | }
// -----
// RUN: --buffer-loop-hoisting
// MUST-SUCCEED:
func.func private @release(%m: memref<i32>) {
  memref.dealloc %m : memref<i32>
  return
}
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
    func.call @release(%scratch) : (memref<i32>) -> ()
  }
  return
}

// OUTPUT:
// | module {
// |   func.func private @release(%arg0: memref<i32>) {
// |     memref.dealloc %arg0 : memref<i32>
// |     return
// |   }
// |   func.func @steps(%arg0: memref<3xi32>) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     scf.for %arg1 = %c0 to %c3 step %c1 {
// |       %alloc = memref.alloc() : memref<i32>
// |       %0 = arith.index_cast %arg1 : index to i32
// |       memref.store %0, %alloc[] : memref<i32>
// |       %1 = memref.load %alloc[] : memref<i32>
// |       memref.store %1, %arg0[%arg1] : memref<3xi32>
// |       func.call @release(%alloc) : (memref<i32>) -> ()
// |     }
// |     return
// |   }
// | }
// -----
// RUN: --buffer-loop-hoisting
// MUST-SUCCEED:
func.func @steps(%out: memref<3xi32>, %boxes: memref<3xmemref<i32>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %scratch = memref.alloc() : memref<i32>
    %number = arith.index_cast %i : index to i32
    memref.store %number, %scratch[] : memref<i32>
    %again = memref.load %scratch[] : memref<i32>
    memref.store %again, %out[%i] : memref<3xi32>
    memref.store %scratch, %boxes[%i] : memref<3xmemref<i32>>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @steps(%arg0: memref<3xi32>, %arg1: memref<3xmemref<i32>>) {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     scf.for %arg2 = %c0 to %c3 step %c1 {
// |       %alloc = memref.alloc() : memref<i32>
// |       %0 = arith.index_cast %arg2 : index to i32
// |       memref.store %0, %alloc[] : memref<i32>
// |       %1 = memref.load %alloc[] : memref<i32>
// |       memref.store %1, %arg0[%arg2] : memref<3xi32>
// |       memref.store %alloc, %arg1[%arg2] : memref<3xmemref<i32>>
// |     }
// |     return
// |   }
// | }
