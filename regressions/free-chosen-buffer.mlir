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
// -----
// RUN: --ownership-based-buffer-deallocation
func.func @shifted(%c: i1, %shift: index) -> memref<4xi32> {
  %a = memref.alloc() : memref<64xi8>
  %b = memref.alloc() : memref<4xi32>
  %view = memref.view %a[%shift][] : memref<64xi8> to memref<4xi32>
  %pick = arith.select %c, %view, %b : memref<4xi32>
  return %pick : memref<4xi32>
}
