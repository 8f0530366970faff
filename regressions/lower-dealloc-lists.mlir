// FORMAT: 1
// FAULT: lowering needs a helper that a nested module cannot reach, or leaks a buffer listed first as not owned
// RUN: --bufferization-lower-deallocations
// MUST-SUCCEED:
module {
  module @deep {
    func.func @listed_twice(%c: i1, %kept: memref<4xi32>) -> i1 {
      %yes = arith.constant true
      %a = memref.alloc() : memref<4xi32>
      %owns = bufferization.dealloc (%a, %a : memref<4xi32>, memref<4xi32>) if (%c, %yes) retain (%kept : memref<4xi32>)
      return %owns : i1
    }
  }
}

// OUTPUT:
// | module {
// |   module @deep {
// |     func.func @listed_twice(%arg0: i1, %arg1: memref<4xi32>) -> i1 {
// |       %true = arith.constant true
// |       %alloc = memref.alloc() : memref<4xi32>
// |       %intptr = memref.extract_aligned_pointer_as_index %arg1 : memref<4xi32> -> index
// |       %intptr_0 = memref.extract_aligned_pointer_as_index %alloc : memref<4xi32> -> index
// |       %intptr_1 = memref.extract_aligned_pointer_as_index %alloc : memref<4xi32> -> index
// |       %0 = arith.cmpi eq, %intptr_0, %intptr : index
// |       %1 = arith.andi %0, %arg0 : i1
// |       %2 = arith.cmpi eq, %intptr_1, %intptr : index
// |       %3 = arith.ori %1, %2 : i1
// |       %4 = arith.cmpi eq, %intptr, %intptr_0 : index
// |       %true_2 = arith.constant true
// |       %5 = arith.xori %4, %true_2 : i1
// |       %6 = arith.andi %5, %arg0 : i1
// |       scf.if %6 {
// |         memref.dealloc %alloc : memref<4xi32>
// |       }
// |       %7 = arith.cmpi eq, %intptr, %intptr_1 : index
// |       %8 = arith.cmpi eq, %intptr_0, %intptr_1 : index
// |       %9 = arith.andi %8, %arg0 : i1
// |       %10 = arith.ori %7, %9 : i1
// |       %true_3 = arith.constant true
// |       %11 = arith.xori %10, %true_3 : i1
// |       scf.if %11 {
// |         memref.dealloc %alloc : memref<4xi32>
// |       }
// |       return %3 : i1
// |     }
// |   }
// | }
