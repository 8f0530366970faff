// FORMAT: 1
// FAULT: a buffer was freed while memory that a callee had stored it in was still in use
// RUN: --buffer-deallocation-pipeline
func.func private @keep(%box: memref<memref<i8>>, %item: memref<i8>) {
  memref.store %item, %box[] : memref<memref<i8>>
  return
}
func.func private @forward(%box: memref<memref<i8>>, %item: memref<i8>) {
  call @keep(%box, %item) : (memref<memref<i8>>, memref<i8>) -> ()
  return
}
func.func @f(%x: i8) -> i8 {
  %box = memref.alloca() : memref<memref<i8>>
  scf.execute_region {
    %item = memref.alloc() : memref<i8>
    memref.store %x, %item[] : memref<i8>
    func.call @forward(%box, %item) : (memref<memref<i8>>, memref<i8>) -> ()
    scf.yield
  }
  %kept = memref.load %box[] : memref<memref<i8>>
  %y = memref.load %kept[] : memref<i8>
  return %y : i8
}

// OUTPUT:
// | module {
// |   func.func private @keep(%arg0: memref<memref<i8>>, %arg1: memref<i8>) {
// |     memref.store %arg1, %arg0[] : memref<memref<i8>>
// |     return
// |   }
// |   func.func private @forward(%arg0: memref<memref<i8>>, %arg1: memref<i8>) {
// |     call @keep(%arg0, %arg1) : (memref<memref<i8>>, memref<i8>) -> ()
// |     return
// |   }
// |   func.func @f(%arg0: i8) -> i8 {
// |     %alloc = memref.alloc() : memref<64xmemref<?xmemref<i8>>>
// |     %alloc_0 = memref.alloc() : memref<2xindex>
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %alloc_1 = memref.alloc(%c1) : memref<?xmemref<i8>>
// |     memref.store %alloc_1, %alloc[%c0] : memref<64xmemref<?xmemref<i8>>>
// |     %c0_2 = arith.constant 0 : index
// |     %c1_3 = arith.constant 1 : index
// |     memref.store %c0, %alloc_0[%c0_2] : memref<2xindex>
// |     memref.store %c0_2, %alloc_0[%c1_3] : memref<2xindex>
// |     %alloca = memref.alloca() : memref<memref<i8>>
// |     scf.execute_region {
// |       %alloc_10 = memref.alloc() : memref<i8>
// |       %base_buffer, %offset = memref.extract_strided_metadata %alloc_10 : memref<i8> -> memref<i8>, index
// |       %c0_11 = arith.constant 0 : index
// |       %5 = memref.load %alloc_0[%c0_11] : memref<2xindex>
// |       %c1_12 = arith.constant 1 : index
// |       %6 = memref.load %alloc_0[%c1_12] : memref<2xindex>
// |       %c1_13 = arith.constant 1 : index
// |       %7 = memref.load %alloc[%5] : memref<64xmemref<?xmemref<i8>>>
// |       memref.store %base_buffer, %7[%6] : memref<?xmemref<i8>>
// |       %8 = arith.addi %6, %c1_13 : index
// |       memref.store %8, %alloc_0[%c1_13] : memref<2xindex>
// |       memref.store %arg0, %alloc_10[] : memref<i8>
// |       func.call @forward(%alloca, %alloc_10) : (memref<memref<i8>>, memref<i8>) -> ()
// |       scf.yield
// |     }
// |     %0 = memref.load %alloca[] : memref<memref<i8>>
// |     %1 = memref.load %0[] : memref<i8>
// |     %c0_4 = arith.constant 0 : index
// |     %2 = memref.load %alloc_0[%c0_4] : memref<2xindex>
// |     %c1_5 = arith.constant 1 : index
// |     %3 = memref.load %alloc_0[%c1_5] : memref<2xindex>
// |     %c0_6 = arith.constant 0 : index
// |     %c1_7 = arith.constant 1 : index
// |     %4 = arith.addi %2, %c1_7 : index
// |     %c0_8 = arith.constant 0 : index
// |     %c1_9 = arith.constant 1 : index
// |     scf.for %arg1 = %c0_8 to %4 step %c1_9 {
// |       %5 = memref.load %alloc[%arg1] : memref<64xmemref<?xmemref<i8>>>
// |       %dim = memref.dim %5, %c0_6 : memref<?xmemref<i8>>
// |       %6 = arith.cmpi eq, %arg1, %2 : index
// |       %7 = arith.select %6, %3, %dim : index
// |       %c0_10 = arith.constant 0 : index
// |       %c1_11 = arith.constant 1 : index
// |       scf.for %arg2 = %c0_10 to %7 step %c1_11 {
// |         %8 = memref.load %5[%arg2] : memref<?xmemref<i8>>
// |         memref.dealloc %8 : memref<i8>
// |       }
// |       memref.dealloc %5 : memref<?xmemref<i8>>
// |     }
// |     memref.dealloc %alloc : memref<64xmemref<?xmemref<i8>>>
// |     memref.dealloc %alloc_0 : memref<2xindex>
// |     return %1 : i8
// |   }
// | }
// -----

// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func private @keep(%box: memref<memref<i8>>, %item: memref<i8>) {
  memref.store %item, %box[] : memref<memref<i8>>
  return
}
func.func @f(%x: i8) -> i8 {
  %box = memref.alloc() : memref<memref<i8>>
  %item = memref.alloc() : memref<i8>
  memref.store %x, %item[] : memref<i8>
  call @keep(%box, %item) : (memref<memref<i8>>, memref<i8>) -> ()
  cf.br ^later
^later:
  %kept = memref.load %box[] : memref<memref<i8>>
  %y = memref.load %kept[] : memref<i8>
  return %y : i8
}

// OUTPUT:
// | module {
// |   func.func private @keep(%arg0: memref<memref<i8>>, %arg1: memref<i8>) {
// |     memref.store %arg1, %arg0[] : memref<memref<i8>>
// |     return
// |   }
// |   func.func @f(%arg0: i8) -> i8 {
// |     %alloc = memref.alloc() : memref<memref<i8>>
// |     %alloc_0 = memref.alloc() : memref<i8>
// |     memref.store %arg0, %alloc_0[] : memref<i8>
// |     call @keep(%alloc, %alloc_0) : (memref<memref<i8>>, memref<i8>) -> ()
// |     cf.br ^bb1
// |   ^bb1:
// |     %0 = memref.load %alloc[] : memref<memref<i8>>
// |     %1 = memref.load %0[] : memref<i8>
// |     memref.dealloc %alloc : memref<memref<i8>>
// |     memref.dealloc %alloc_0 : memref<i8>
// |     return %1 : i8
// |   }
// | }
