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
// RUN: --ownership-based-buffer-deallocation
func.func @shifted(%c: i1, %shift: index) -> memref<4xi32> {
  %a = memref.alloc() : memref<64xi8>
  %b = memref.alloc() : memref<4xi32>
  %view = memref.view %a[%shift][] : memref<64xi8> to memref<4xi32>
  // expected-note@below {{this may be a 'memref.view', which has an address of its own}}
  %pick = arith.select %c, %view, %b : memref<4xi32>
  // expected-error@below {{'func.return' op passes on one of several buffers, and their addresses cannot tell which}}
  return %pick : memref<4xi32>
}
