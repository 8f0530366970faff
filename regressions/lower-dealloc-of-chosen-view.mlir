// FORMAT: 1
// FAULT: lowering refused a dealloc that retains a choice among views with a byte shift
// RUN: --bufferization-lower-deallocations
// MUST-SUCCEED:
func.func @f(%other: memref<i32>, %c: i1, %x: i32) -> i32 {
  %true = arith.constant true
  %c4 = arith.constant 4 : index
  %bytes = memref.alloc() : memref<8xi8>
  %view = memref.view %bytes[%c4][] : memref<8xi8> to memref<i32>
  cf.cond_br %c, ^join(%other : memref<i32>), ^join(%view : memref<i32>)
^join(%chosen: memref<i32>):
  %owns = bufferization.dealloc (%bytes : memref<8xi8>) if (%true) retain (%chosen : memref<i32>)
  memref.store %x, %chosen[] : memref<i32>
  %read = memref.load %chosen[] : memref<i32>
  return %read : i32
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<i32>, %arg1: i1, %arg2: i32) -> i32 {
// |     %true = arith.constant true
// |     %c4 = arith.constant 4 : index
// |     %alloc = memref.alloc() : memref<8xi8>
// |     %view = memref.view %alloc[%c4][] : memref<8xi8> to memref<i32>
// |     %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<i32> -> index
// |     %intptr_0 = memref.extract_aligned_pointer_as_index %alloc : memref<8xi8> -> index
// |     cf.cond_br %arg1, ^bb1(%arg0, %intptr : memref<i32>, index), ^bb1(%view, %intptr_0 : memref<i32>, index)
// |   ^bb1(%0: memref<i32>, %1: index):
// |     %intptr_1 = memref.extract_aligned_pointer_as_index %alloc : memref<8xi8> -> index
// |     %2 = arith.cmpi ne, %intptr_1, %1 : index
// |     scf.if %2 {
// |       memref.dealloc %alloc : memref<8xi8>
// |     }
// |     memref.store %arg2, %0[] : memref<i32>
// |     %3 = memref.load %0[] : memref<i32>
// |     return %3 : i32
// |   }
// | }
