// FORMAT: 1
// FAULT: a value that is one of several buffers outlives their scope
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @one_of_two(%c: i1) -> memref<4xi32> {
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  %pick = arith.select %c, %a, %b : memref<4xi32>
  return %pick : memref<4xi32>
}
func.func @maybe_given(%c: i1, %given: memref<4xi32>) -> (memref<4xi32>, memref<4xi32>) {
  %a = memref.alloc() : memref<4xi32>
  %pick = arith.select %c, %a, %given : memref<4xi32>
  return %pick, %a : memref<4xi32>, memref<4xi32>
}

// OUTPUT:
// | module {
// |   func.func @one_of_two(%arg0: i1) -> memref<4xi32> {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %alloc_0 = memref.alloc() : memref<4xi32>
// |     %0 = arith.select %arg0, %alloc, %alloc_0 : memref<4xi32>
// |     %intptr = memref.extract_aligned_pointer_as_index %alloc : memref<4xi32> -> index
// |     %intptr_1 = memref.extract_aligned_pointer_as_index %0 : memref<4xi32> -> index
// |     %1 = arith.cmpi ne, %intptr, %intptr_1 : index
// |     scf.if %1 {
// |       memref.dealloc %alloc : memref<4xi32>
// |     }
// |     %intptr_2 = memref.extract_aligned_pointer_as_index %alloc_0 : memref<4xi32> -> index
// |     %intptr_3 = memref.extract_aligned_pointer_as_index %0 : memref<4xi32> -> index
// |     %2 = arith.cmpi ne, %intptr_2, %intptr_3 : index
// |     scf.if %2 {
// |       memref.dealloc %alloc_0 : memref<4xi32>
// |     }
// |     return %0 : memref<4xi32>
// |   }
// |   func.func @maybe_given(%arg0: i1, %arg1: memref<4xi32>) -> (memref<4xi32>, memref<4xi32>) {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %0 = arith.select %arg0, %alloc, %arg1 : memref<4xi32>
// |     %intptr = memref.extract_aligned_pointer_as_index %alloc : memref<4xi32> -> index
// |     %intptr_0 = memref.extract_aligned_pointer_as_index %0 : memref<4xi32> -> index
// |     %1 = arith.cmpi ne, %intptr, %intptr_0 : index
// |     %intptr_1 = memref.extract_aligned_pointer_as_index %alloc : memref<4xi32> -> index
// |     %2 = arith.cmpi ne, %intptr, %intptr_1 : index
// |     %3 = arith.andi %1, %2 : i1
// |     scf.if %3 {
// |       memref.dealloc %alloc : memref<4xi32>
// |     }
// |     %true = arith.constant true
// |     %4 = arith.xori %1, %true : i1
// |     %5 = scf.if %4 -> (memref<4xi32>) {
// |       scf.yield %0 : memref<4xi32>
// |     } else {
// |       %6 = bufferization.clone %0 : memref<4xi32> to memref<4xi32>
// |       scf.yield %6 : memref<4xi32>
// |     }
// |     return %5, %alloc : memref<4xi32>, memref<4xi32>
// |   }
// | }
// -----
// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
func.func @nested_scopes() -> memref<4xi32> {
  %outer = memref.alloca_scope -> (memref<4xi32>) {
    %inner = scf.execute_region -> memref<4xi32> {
      %a = memref.alloc() : memref<4xi32>
      scf.yield %a : memref<4xi32>
    }
    memref.alloca_scope.return %inner : memref<4xi32>
  }
  return %outer : memref<4xi32>
}

// OUTPUT:
// | module {
// |   func.func @nested_scopes() -> memref<4xi32> {
// |     %0 = memref.alloca_scope -> (memref<4xi32>) {
// |       %1 = scf.execute_region -> memref<4xi32> {
// |         %alloc = memref.alloc() : memref<4xi32>
// |         scf.yield %alloc : memref<4xi32>
// |       }
// |       memref.alloca_scope.return %1 : memref<4xi32>
// |     }
// |     return %0 : memref<4xi32>
// |   }
// | }
// -----
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @shifted(%c: i1) -> memref<4xi32> {
  %shift = arith.constant 16 : index
  %a = memref.alloc() : memref<64xi8>
  %b = memref.alloc() : memref<4xi32>
  %view = memref.view %a[%shift][] : memref<64xi8> to memref<4xi32>
  %r = affine.for %i = 0 to 2 iter_args(%x = %b) -> memref<4xi32> {
    %pick = arith.select %c, %view, %x : memref<4xi32>
    affine.yield %pick : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// OUTPUT:
// | module {
// |   func.func @shifted(%arg0: i1) -> memref<4xi32> {
// |     %c16 = arith.constant 16 : index
// |     %alloc = memref.alloc() : memref<64xi8>
// |     %alloc_0 = memref.alloc() : memref<4xi32>
// |     %view = memref.view %alloc[%c16][] : memref<64xi8> to memref<4xi32>
// |     %true = arith.constant true
// |     %intptr = memref.extract_aligned_pointer_as_index %alloc_0 : memref<4xi32> -> index
// |     %0:3 = affine.for %arg1 = 0 to 2 iter_args(%arg2 = %alloc_0, %arg3 = %true, %arg4 = %intptr) -> (memref<4xi32>, i1, index) {
// |       %intptr_3 = memref.extract_aligned_pointer_as_index %alloc : memref<64xi8> -> index
// |       %4 = arith.select %arg0, %intptr_3, %arg4 : index
// |       %5 = arith.select %arg0, %view, %arg2 : memref<4xi32>
// |       %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg2 : memref<4xi32> -> memref<i32>, index, index, index
// |       %6 = arith.cmpi eq, %arg4, %4 : index
// |       %7 = arith.andi %6, %arg3 : i1
// |       %8 = arith.cmpi eq, %4, %arg4 : index
// |       %true_4 = arith.constant true
// |       %9 = arith.xori %8, %true_4 : i1
// |       %10 = arith.andi %9, %arg3 : i1
// |       scf.if %10 {
// |         memref.dealloc %base_buffer : memref<i32>
// |       }
// |       affine.yield %5, %7, %4 : memref<4xi32>, i1, index
// |     }
// |     %intptr_1 = memref.extract_aligned_pointer_as_index %alloc : memref<64xi8> -> index
// |     %1 = arith.cmpi eq, %intptr_1, %0#2 : index
// |     %2 = arith.cmpi eq, %0#2, %intptr_1 : index
// |     %true_2 = arith.constant true
// |     %3 = arith.xori %2, %true_2 : i1
// |     scf.if %3 {
// |       memref.dealloc %alloc : memref<64xi8>
// |     }
// |     return %0#0 : memref<4xi32>
// |   }
// | }
