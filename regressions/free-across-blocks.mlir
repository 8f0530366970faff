// FORMAT: 1
// FAULT: values that live across blocks, several returns, one successor twice, branch loops and dead blocks
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func private @use(memref<4xi32>)
func.func @two_returns(%c: i1) -> memref<4xi32> {
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  cf.cond_br %c, ^left, ^right
^left:
  return %a : memref<4xi32>
^right:
  return %b : memref<4xi32>
}
func.func @same_successor(%k: i32, %given: memref<4xi32>) {
  %a = memref.alloc() : memref<4xi32>
  cf.switch %k : i32, [default: ^end(%a : memref<4xi32>), 1: ^end(%given : memref<4xi32>)]
^end(%x: memref<4xi32>):
  call @use(%x) : (memref<4xi32>) -> ()
  return
}

// OUTPUT:
// | module {
// |   func.func private @use(memref<4xi32>)
// |   func.func @two_returns(%arg0: i1) -> memref<4xi32> {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %alloc_0 = memref.alloc() : memref<4xi32>
// |     cf.cond_br %arg0, ^bb1, ^bb3
// |   ^bb1:
// |     memref.dealloc %alloc_0 : memref<4xi32>
// |     return %alloc : memref<4xi32>
// |   ^bb2:
// |     return %alloc_0 : memref<4xi32>
// |   ^bb3:
// |     memref.dealloc %alloc : memref<4xi32>
// |     cf.br ^bb2
// |   }
// |   func.func @same_successor(%arg0: i32, %arg1: memref<4xi32>) {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %true = arith.constant true
// |     cf.switch %arg0 : i32, [
// |       default: ^bb1(%alloc, %true : memref<4xi32>, i1),
// |       1: ^bb2
// |     ]
// |   ^bb1(%0: memref<4xi32>, %1: i1):
// |     call @use(%0) : (memref<4xi32>) -> ()
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0 : memref<4xi32> -> memref<i32>, index, index, index
// |     scf.if %1 {
// |       memref.dealloc %base_buffer : memref<i32>
// |     }
// |     return
// |   ^bb2:
// |     memref.dealloc %alloc : memref<4xi32>
// |     %false = arith.constant false
// |     cf.br ^bb1(%arg1, %false : memref<4xi32>, i1)
// |   }
// | }
// -----
// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
func.func private @use(memref<4xi32>)
func.func @branch_loop(%n: index) -> index {
  %one = arith.constant 1 : index
  %first = memref.alloc() : memref<4xi32>
  %sum = scf.for %j = %one to %n step %one iter_args(%s = %n) -> index {
    scf.yield %j : index
  }
  cf.br ^head(%one, %first : index, memref<4xi32>)
^head(%i: index, %old: memref<4xi32>):
  call @use(%old) : (memref<4xi32>) -> ()
  %new = memref.alloc() : memref<4xi32>
  %next = arith.addi %i, %one : index
  %again = arith.cmpi slt, %next, %n : index
  cf.cond_br %again, ^head(%next, %new : index, memref<4xi32>), ^done
^dead:
  %never = memref.alloc() : memref<4xi32>
  cf.br ^head(%one, %never : index, memref<4xi32>)
^done:
  return %sum : index
}

// OUTPUT:
// | module {
// |   func.func private @use(memref<4xi32>)
// |   func.func @branch_loop(%arg0: index) -> index {
// |     %c1 = arith.constant 1 : index
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %0 = scf.for %arg1 = %c1 to %arg0 step %c1 iter_args(%arg2 = %arg0) -> (index) {
// |       scf.yield %arg1 : index
// |     }
// |     cf.br ^bb1(%c1, %alloc : index, memref<4xi32>)
// |   ^bb1(%1: index, %2: memref<4xi32>):
// |     call @use(%2) : (memref<4xi32>) -> ()
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %2 : memref<4xi32> -> memref<i32>, index, index, index
// |     %true = arith.constant true
// |     bufferization.dealloc (%base_buffer : memref<i32>) if (%true)
// |     %alloc_0 = memref.alloc() : memref<4xi32>
// |     %3 = arith.addi %1, %c1 : index
// |     %4 = arith.cmpi slt, %3, %arg0 : index
// |     cf.cond_br %4, ^bb1(%3, %alloc_0 : index, memref<4xi32>), ^bb3
// |   ^bb2:
// |     return %0 : index
// |   ^bb3:
// |     %true_1 = arith.constant true
// |     bufferization.dealloc (%alloc_0 : memref<4xi32>) if (%true_1)
// |     cf.br ^bb2
// |   }
// | }
