// FORMAT: 1
// FAULT: hoisting fails in a dead block, or leaves a loop made of branches
// RUN: --buffer-hoisting --buffer-loop-hoisting
// MUST-SUCCEED:
func.func @chain(%flag: i1, %first: memref<index>) -> memref<index> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  cf.cond_br %flag, ^loop(%c0, %first : index, memref<index>), ^exit(%first : memref<index>)
^loop(%i: index, %previous: memref<index>):
  %next = memref.alloc() : memref<index>
  memref.store %i, %next[] : memref<index>
  %old = memref.load %previous[] : memref<index>
  vector.print %old : index
  %j = arith.addi %i, %c1 : index
  %more = arith.cmpi slt, %j, %c3 : index
  cf.cond_br %more, ^loop(%j, %next : index, memref<index>), ^exit(%next : memref<index>)
^dead:
  %unused = memref.alloc() : memref<index>
  cf.br ^exit(%unused : memref<index>)
^exit(%last: memref<index>):
  return %last : memref<index>
}

// OUTPUT:
// | module {
// |   func.func @chain(%arg0: i1, %arg1: memref<index>) -> memref<index> {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c3 = arith.constant 3 : index
// |     cf.cond_br %arg0, ^bb1(%c0, %arg1 : index, memref<index>), ^bb3(%arg1 : memref<index>)
// |   ^bb1(%0: index, %1: memref<index>):
// |     %alloc = memref.alloc() : memref<index>
// |     memref.store %0, %alloc[] : memref<index>
// |     %2 = memref.load %1[] : memref<index>
// |     vector.print %2 : index
// |     %3 = arith.addi %0, %c1 : index
// |     %4 = arith.cmpi slt, %3, %c3 : index
// |     cf.cond_br %4, ^bb1(%3, %alloc : index, memref<index>), ^bb3(%alloc : memref<index>)
// |   ^bb2:
// |     %alloc_0 = memref.alloc() : memref<index>
// |     cf.br ^bb3(%alloc_0 : memref<index>)
// |   ^bb3(%5: memref<index>):
// |     return %5 : memref<index>
// |   }
// | }
// -----
// RUN: --buffer-hoisting
// MUST-SUCCEED:
func.func @choose(%flag: i1, %given: memref<3xi32>) -> memref<3xi32> {
  cf.cond_br %flag, ^fresh, ^exit(%given : memref<3xi32>)
^fresh:
  %new = memref.alloc() : memref<3xi32>
  cf.br ^exit(%new : memref<3xi32>)
^exit(%chosen: memref<3xi32>):
  return %chosen : memref<3xi32>
}

// OUTPUT:
// | module {
// |   func.func @choose(%arg0: i1, %arg1: memref<3xi32>) -> memref<3xi32> {
// |     %alloc = memref.alloc() : memref<3xi32>
// |     cf.cond_br %arg0, ^bb1, ^bb2(%arg1 : memref<3xi32>)
// |   ^bb1:
// |     cf.br ^bb2(%alloc : memref<3xi32>)
// |   ^bb2(%0: memref<3xi32>):
// |     return %0 : memref<3xi32>
// |   }
// | }
