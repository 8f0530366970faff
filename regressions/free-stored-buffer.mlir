// FORMAT: 1
// FAULT: a buffer is freed while a memref of memrefs still holds it
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @box() -> i32 {
  %k = arith.constant 3 : i32
  %box = memref.alloca() : memref<memref<i32>>
  %a = memref.alloc() : memref<i32>
  memref.store %k, %a[] : memref<i32>
  memref.store %a, %box[] : memref<memref<i32>>
  cf.br ^n
^n:
  %m = memref.load %box[] : memref<memref<i32>>
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}

// OUTPUT:
// | module {
// |   func.func @box() -> i32 {
// |     %c3_i32 = arith.constant 3 : i32
// |     %alloca = memref.alloca() : memref<memref<i32>>
// |     %alloc = memref.alloc() : memref<i32>
// |     memref.store %c3_i32, %alloc[] : memref<i32>
// |     memref.store %alloc, %alloca[] : memref<memref<i32>>
// |     cf.br ^bb1
// |   ^bb1:
// |     %0 = memref.load %alloca[] : memref<memref<i32>>
// |     %1 = memref.load %0[] : memref<i32>
// |     memref.dealloc %alloc : memref<i32>
// |     return %1 : i32
// |   }
// | }
// -----
// RUN: --buffer-deallocation-pipeline
func.func @box() -> i32 {
  %k = arith.constant 3 : i32
  %box = memref.alloca() : memref<memref<i32>>
  scf.execute_region {
  %a = memref.alloc() : memref<i32>
  memref.store %k, %a[] : memref<i32>
  // expected-error@below {{'memref.store' op puts a buffer in memory that may outlast it; mark its allocation 'bufferization.manual_deallocation'}}
  memref.store %a, %box[] : memref<memref<i32>>
  scf.yield
  }
  %m = memref.load %box[] : memref<memref<i32>>
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}
// -----
// RUN: --buffer-deallocation-pipeline
func.func @box() -> memref<memref<i32>> {
  %k = arith.constant 3 : i32
  %box = memref.alloc() : memref<memref<i32>>
  %a = memref.alloc() : memref<i32>
  memref.store %k, %a[] : memref<i32>
  // expected-error@below {{'memref.store' op puts a buffer in memory that may outlast it; mark its allocation 'bufferization.manual_deallocation'}}
  memref.store %a, %box[] : memref<memref<i32>>
  return %box : memref<memref<i32>>
}
// -----
// RUN: --buffer-deallocation-pipeline
func.func @box(%box: memref<memref<i32>>) {
  %k = arith.constant 3 : i32
  %a = memref.alloc() : memref<i32>
  memref.store %k, %a[] : memref<i32>
  // expected-error@below {{'memref.store' op puts a buffer in memory that may outlast it; mark its allocation 'bufferization.manual_deallocation'}}
  memref.store %a, %box[] : memref<memref<i32>>
  return
}
