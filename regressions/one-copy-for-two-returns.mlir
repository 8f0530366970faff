// FORMAT: 1
// FAULT: two returns of a listed buffer shared one copy, which dominated only the first
// RUN: --allow-unregistered-dialect --ownership-based-buffer-deallocation
module {
  func.func @f(%arg0: i1) -> memref<i32> {
    cf.br ^bb1
  ^bb1:
    %alloc = memref.alloc() : memref<i32>
    "other.op"(%alloc) ({
    }, {
    }) : (memref<i32>) -> ()
    cf.cond_br %arg0, ^bb2, ^bb3
  ^bb2:
    return %alloc : memref<i32>
  ^bb3:
    return %alloc : memref<i32>
  }
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: i1) -> memref<i32> {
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
// |     cf.br ^bb1
// |   ^bb1:
// |     %alloc_4 = memref.alloc() : memref<i32>
// |     %base_buffer, %offset = memref.extract_strided_metadata %alloc_4 : memref<i32> -> memref<i32>, index
// |     %c0_5 = arith.constant 0 : index
// |     %0 = memref.load %alloc_0[%c0_5] : memref<2xindex>
// |     %c1_6 = arith.constant 1 : index
// |     %1 = memref.load %alloc_0[%c1_6] : memref<2xindex>
// |     %c0_7 = arith.constant 0 : index
// |     %c1_8 = arith.constant 1 : index
// |     %2 = memref.load %alloc[%0] : memref<64xmemref<?xmemref<i32>>>
// |     memref.store %base_buffer, %2[%1] : memref<?xmemref<i32>>
// |     %3 = arith.addi %1, %c1_8 : index
// |     memref.store %3, %alloc_0[%c1_8] : memref<2xindex>
// |     "other.op"(%alloc_4) ({
// |     }, {
// |     }) : (memref<i32>) -> ()
// |     cf.cond_br %arg0, ^bb2, ^bb3
// |   ^bb2:
// |     %4 = bufferization.clone %alloc_4 : memref<i32> to memref<i32>
// |     %c0_9 = arith.constant 0 : index
// |     %5 = memref.load %alloc_0[%c0_9] : memref<2xindex>
// |     %c1_10 = arith.constant 1 : index
// |     %6 = memref.load %alloc_0[%c1_10] : memref<2xindex>
// |     %c0_11 = arith.constant 0 : index
// |     %c1_12 = arith.constant 1 : index
// |     %7 = arith.addi %5, %c1_12 : index
// |     %c0_13 = arith.constant 0 : index
// |     %c1_14 = arith.constant 1 : index
// |     scf.for %arg1 = %c0_13 to %7 step %c1_14 {
// |       %12 = memref.load %alloc[%arg1] : memref<64xmemref<?xmemref<i32>>>
// |       %dim = memref.dim %12, %c0_11 : memref<?xmemref<i32>>
// |       %13 = arith.cmpi eq, %arg1, %5 : index
// |       %14 = arith.select %13, %6, %dim : index
// |       %c0_21 = arith.constant 0 : index
// |       %c1_22 = arith.constant 1 : index
// |       scf.for %arg2 = %c0_21 to %14 step %c1_22 {
// |         %15 = memref.load %12[%arg2] : memref<?xmemref<i32>>
// |         memref.dealloc %15 : memref<i32>
// |       }
// |       memref.dealloc %12 : memref<?xmemref<i32>>
// |     }
// |     memref.dealloc %alloc : memref<64xmemref<?xmemref<i32>>>
// |     memref.dealloc %alloc_0 : memref<2xindex>
// |     return %4 : memref<i32>
// |   ^bb3:
// |     %8 = bufferization.clone %alloc_4 : memref<i32> to memref<i32>
// |     %c0_15 = arith.constant 0 : index
// |     %9 = memref.load %alloc_0[%c0_15] : memref<2xindex>
// |     %c1_16 = arith.constant 1 : index
// |     %10 = memref.load %alloc_0[%c1_16] : memref<2xindex>
// |     %c0_17 = arith.constant 0 : index
// |     %c1_18 = arith.constant 1 : index
// |     %11 = arith.addi %9, %c1_18 : index
// |     %c0_19 = arith.constant 0 : index
// |     %c1_20 = arith.constant 1 : index
// |     scf.for %arg1 = %c0_19 to %11 step %c1_20 {
// |       %12 = memref.load %alloc[%arg1] : memref<64xmemref<?xmemref<i32>>>
// |       %dim = memref.dim %12, %c0_17 : memref<?xmemref<i32>>
// |       %13 = arith.cmpi eq, %arg1, %9 : index
// |       %14 = arith.select %13, %10, %dim : index
// |       %c0_21 = arith.constant 0 : index
// |       %c1_22 = arith.constant 1 : index
// |       scf.for %arg2 = %c0_21 to %14 step %c1_22 {
// |         %15 = memref.load %12[%arg2] : memref<?xmemref<i32>>
// |         memref.dealloc %15 : memref<i32>
// |       }
// |       memref.dealloc %12 : memref<?xmemref<i32>>
// |     }
// |     memref.dealloc %alloc : memref<64xmemref<?xmemref<i32>>>
// |     memref.dealloc %alloc_0 : memref<2xindex>
// |     return %8 : memref<i32>
// |   }
// | }
