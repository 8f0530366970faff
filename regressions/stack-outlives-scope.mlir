// FORMAT: 1
// FAULT: a buffer goes on the stack although it is freed or used after its scope
// RUN: --promote-buffers-to-stack
// MUST-SUCCEED:
func.func private @release(%m: memref<i32>) {
  memref.dealloc %m : memref<i32>
  return
}
func.func @scopes(%flag: i1, %n: i32, %box: memref<memref<i32>>) -> i32 {
  %yielded = memref.alloca_scope -> (memref<i32>) {
    %inner = memref.alloc() : memref<i32>
    memref.store %n, %inner[] : memref<i32>
    memref.alloca_scope.return %inner : memref<i32>
  }
  %viewed = memref.alloc() : memref<2xi32>
  %view = memref.cast %viewed : memref<2xi32> to memref<?xi32>
  memref.dealloc %view : memref<?xi32>
  %handed_over = memref.alloc() : memref<i32>
  func.call @release(%handed_over) : (memref<i32>) -> ()
  %stored = memref.alloc() : memref<i32>
  memref.store %stored, %box[] : memref<memref<i32>>
  %value = memref.load %yielded[] : memref<i32>
  return %value : i32
}

// OUTPUT:
// | module {
// |   func.func private @release(%arg0: memref<i32>) {
// |     memref.dealloc %arg0 : memref<i32>
// |     return
// |   }
// |   func.func @scopes(%arg0: i1, %arg1: i32, %arg2: memref<memref<i32>>) -> i32 {
// |     %0 = memref.alloca_scope -> (memref<i32>) {
// |       %alloc_2 = memref.alloc() : memref<i32>
// |       memref.store %arg1, %alloc_2[] : memref<i32>
// |       memref.alloca_scope.return %alloc_2 : memref<i32>
// |     }
// |     %alloc = memref.alloc() : memref<2xi32>
// |     %cast = memref.cast %alloc : memref<2xi32> to memref<?xi32>
// |     memref.dealloc %cast : memref<?xi32>
// |     %alloc_0 = memref.alloc() : memref<i32>
// |     call @release(%alloc_0) : (memref<i32>) -> ()
// |     %alloc_1 = memref.alloc() : memref<i32>
// |     memref.store %alloc_1, %arg2[] : memref<memref<i32>>
// |     %1 = memref.load %0[] : memref<i32>
// |     return %1 : i32
// |   }
// | }
