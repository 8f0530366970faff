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
  memref.store %a, %box[] : memref<memref<i32>>
  scf.yield
  }
  %m = memref.load %box[] : memref<memref<i32>>
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}

// OUTPUT:
// | module {
// |   func.func @box() -> i32 {
// |     %alloc = memref.alloc() : memref<64xmemref<?xmemref<i32>>>
// |     %alloc_0 = memref.alloc() : memref<2xindex>
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %alloc_1 = memref.alloc(%c1) : memref<?xmemref<i32>>
// |     memref.store %alloc_1, %alloc[%c0] : memref<64xmemref<?xmemref<i32>>>
// |     %c0_2 = arith.constant 0 : index
// |     %c1_3 = arith.constant 1 : index
// |     memref.store %c0, %alloc_0[%c0_2] : memref<2xindex>
// |     memref.store %c0_2, %alloc_0[%c1_3] : memref<2xindex>
// |     %c3_i32 = arith.constant 3 : i32
// |     %alloca = memref.alloca() : memref<memref<i32>>
// |     scf.execute_region {
// |       %alloc_10 = memref.alloc() : memref<i32>
// |       %base_buffer, %offset = memref.extract_strided_metadata %alloc_10 : memref<i32> -> memref<i32>, index
// |       %c0_11 = arith.constant 0 : index
// |       %5 = memref.load %alloc_0[%c0_11] : memref<2xindex>
// |       %c1_12 = arith.constant 1 : index
// |       %6 = memref.load %alloc_0[%c1_12] : memref<2xindex>
// |       %c1_13 = arith.constant 1 : index
// |       %7 = memref.load %alloc[%5] : memref<64xmemref<?xmemref<i32>>>
// |       memref.store %base_buffer, %7[%6] : memref<?xmemref<i32>>
// |       %8 = arith.addi %6, %c1_13 : index
// |       memref.store %8, %alloc_0[%c1_13] : memref<2xindex>
// |       memref.store %c3_i32, %alloc_10[] : memref<i32>
// |       memref.store %alloc_10, %alloca[] : memref<memref<i32>>
// |       scf.yield
// |     }
// |     %0 = memref.load %alloca[] : memref<memref<i32>>
// |     %1 = memref.load %0[] : memref<i32>
// |     %c0_4 = arith.constant 0 : index
// |     %2 = memref.load %alloc_0[%c0_4] : memref<2xindex>
// |     %c1_5 = arith.constant 1 : index
// |     %3 = memref.load %alloc_0[%c1_5] : memref<2xindex>
// |     %c0_6 = arith.constant 0 : index
// |     %c1_7 = arith.constant 1 : index
// |     %4 = arith.addi %2, %c1_7 : index
// |     %c0_8 = arith.constant 0 : index
// |     %c1_9 = arith.constant 1 : index
// |     scf.for %arg0 = %c0_8 to %4 step %c1_9 {
// |       %5 = memref.load %alloc[%arg0] : memref<64xmemref<?xmemref<i32>>>
// |       %dim = memref.dim %5, %c0_6 : memref<?xmemref<i32>>
// |       %6 = arith.cmpi eq, %arg0, %2 : index
// |       %7 = arith.select %6, %3, %dim : index
// |       %c0_10 = arith.constant 0 : index
// |       %c1_11 = arith.constant 1 : index
// |       scf.for %arg1 = %c0_10 to %7 step %c1_11 {
// |         %8 = memref.load %5[%arg1] : memref<?xmemref<i32>>
// |         memref.dealloc %8 : memref<i32>
// |       }
// |       memref.dealloc %5 : memref<?xmemref<i32>>
// |     }
// |     memref.dealloc %alloc : memref<64xmemref<?xmemref<i32>>>
// |     memref.dealloc %alloc_0 : memref<2xindex>
// |     return %1 : i32
// |   }
// | }
// -----
// RUN: --buffer-deallocation-pipeline
func.func @box() -> memref<memref<i32>> {
  %k = arith.constant 3 : i32
  %box = memref.alloc() : memref<memref<i32>>
  // expected-note@below {{the buffer comes from here}}
  %a = memref.alloc() : memref<i32>
  memref.store %k, %a[] : memref<i32>
  memref.store %a, %box[] : memref<memref<i32>>
  // expected-error@below {{'func.return' op puts a buffer in memory that may outlast it; mark its allocation 'bufferization.manual_deallocation'}}
  return %box : memref<memref<i32>>
}
// -----
// RUN: --buffer-deallocation-pipeline
func.func @box(%box: memref<memref<i32>>) {
  %k = arith.constant 3 : i32
  // expected-note@below {{the buffer comes from here}}
  %a = memref.alloc() : memref<i32>
  memref.store %k, %a[] : memref<i32>
  // expected-error@below {{'memref.store' op puts a buffer in memory that may outlast it; mark its allocation 'bufferization.manual_deallocation'}}
  memref.store %a, %box[] : memref<memref<i32>>
  return
}
