// FORMAT: 1
// FAULT: a buffer is freed before a use through a call, a container or another block
// RUN: --optimize-allocation-liveness
// MUST-SUCCEED:
func.func private @identity(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}
func.func @uses(%n: i32) -> i32 {
  %called = memref.alloc() : memref<i32>
  %boxed = memref.alloc() : memref<i32>
  %box = memref.alloca() : memref<memref<i32>>
  memref.store %n, %called[] : memref<i32>
  memref.store %n, %boxed[] : memref<i32>
  memref.store %boxed, %box[] : memref<memref<i32>>
  %same = func.call @identity(%called) : (memref<i32>) -> memref<i32>
  %a = memref.load %same[] : memref<i32>
  %unboxed = memref.load %box[] : memref<memref<i32>>
  %b = memref.load %unboxed[] : memref<i32>
  %sum = arith.addi %a, %b : i32
  memref.dealloc %called : memref<i32>
  memref.dealloc %boxed : memref<i32>
  return %sum : i32
}

// OUTPUT:
// | module {
// |   func.func private @identity(%arg0: memref<i32>) -> memref<i32> {
// |     return %arg0 : memref<i32>
// |   }
// |   func.func @uses(%arg0: i32) -> i32 {
// |     %alloc = memref.alloc() : memref<i32>
// |     %alloc_0 = memref.alloc() : memref<i32>
// |     %alloca = memref.alloca() : memref<memref<i32>>
// |     memref.store %arg0, %alloc[] : memref<i32>
// |     memref.store %arg0, %alloc_0[] : memref<i32>
// |     memref.store %alloc_0, %alloca[] : memref<memref<i32>>
// |     %0 = call @identity(%alloc) : (memref<i32>) -> memref<i32>
// |     %1 = memref.load %0[] : memref<i32>
// |     memref.dealloc %alloc : memref<i32>
// |     %2 = memref.load %alloca[] : memref<memref<i32>>
// |     %3 = memref.load %2[] : memref<i32>
// |     %4 = arith.addi %1, %3 : i32
// |     memref.dealloc %alloc_0 : memref<i32>
// |     return %4 : i32
// |   }
// | }
// -----
// RUN: --optimize-allocation-liveness
// MUST-SUCCEED:
func.func @passed_on(%flag: i1, %given: memref<i32>) -> i32 {
  %own = memref.alloc() : memref<i32>
  %false = arith.constant false
  %chosen = arith.select %false, %own, %given : memref<i32>
  memref.dealloc %own : memref<i32>
  cf.br ^later
^later:
  %value = memref.load %chosen[] : memref<i32>
  return %value : i32
}

// OUTPUT:
// | module {
// |   func.func @passed_on(%arg0: i1, %arg1: memref<i32>) -> i32 {
// |     %alloc = memref.alloc() : memref<i32>
// |     %false = arith.constant false
// |     %0 = arith.select %false, %alloc, %arg1 : memref<i32>
// |     memref.dealloc %alloc : memref<i32>
// |     cf.br ^bb1
// |   ^bb1:
// |     %1 = memref.load %0[] : memref<i32>
// |     return %1 : i32
// |   }
// | }
