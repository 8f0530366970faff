// FORMAT: 1
// FAULT: a buffer was freed though a view of it with a byte shift was retained
// RUN: --bufferization-lower-deallocations
// MUST-SUCCEED:
func.func @f(%x: i8) -> i8 {
  %yes = arith.constant true
  %c4 = arith.constant 4 : index
  %bytes = memref.alloc() : memref<8xi8>
  %view = memref.view %bytes[%c4][] : memref<8xi8> to memref<i8>
  %owns = bufferization.dealloc (%bytes : memref<8xi8>) if (%yes) retain (%view : memref<i8>)
  memref.store %x, %view[] : memref<i8>
  %y = memref.load %view[] : memref<i8>
  return %y : i8
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: i8) -> i8 {
// |     %true = arith.constant true
// |     %c4 = arith.constant 4 : index
// |     %alloc = memref.alloc() : memref<8xi8>
// |     %view = memref.view %alloc[%c4][] : memref<8xi8> to memref<i8>
// |     %intptr = memref.extract_aligned_pointer_as_index %alloc : memref<8xi8> -> index
// |     %intptr_0 = memref.extract_aligned_pointer_as_index %alloc : memref<8xi8> -> index
// |     %0 = arith.cmpi ne, %intptr, %intptr_0 : index
// |     scf.if %0 {
// |       memref.dealloc %alloc : memref<8xi8>
// |     }
// |     memref.store %arg0, %view[] : memref<i8>
// |     %1 = memref.load %view[] : memref<i8>
// |     return %1 : i8
// |   }
// | }
// -----

// RUN: --bufferization-lower-deallocations
func.func @f(%c: i1, %other: memref<i8>) -> i1 {
  %c4 = arith.constant 4 : index
  %bytes = memref.alloc() : memref<8xi8>
  %view = memref.view %bytes[%c4][] : memref<8xi8> to memref<i8>
  %either = arith.select %c, %view, %other : memref<i8>
  %owns = bufferization.dealloc (%bytes : memref<8xi8>) if (%c) retain (%either : memref<i8>)
  return %owns : i1
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: i1, %arg1: memref<i8>) -> i1 {
// |     %c4 = arith.constant 4 : index
// |     %alloc = memref.alloc() : memref<8xi8>
// |     %view = memref.view %alloc[%c4][] : memref<8xi8> to memref<i8>
// |     %intptr = memref.extract_aligned_pointer_as_index %alloc : memref<8xi8> -> index
// |     %intptr_0 = memref.extract_aligned_pointer_as_index %arg1 : memref<i8> -> index
// |     %0 = arith.select %arg0, %intptr, %intptr_0 : index
// |     %1 = arith.select %arg0, %view, %arg1 : memref<i8>
// |     %intptr_1 = memref.extract_aligned_pointer_as_index %alloc : memref<8xi8> -> index
// |     %2 = arith.cmpi ne, %intptr_1, %0 : index
// |     %3 = arith.andi %2, %arg0 : i1
// |     scf.if %3 {
// |       memref.dealloc %alloc : memref<8xi8>
// |     }
// |     %true = arith.constant true
// |     %4 = arith.xori %2, %true : i1
// |     %5 = arith.andi %4, %arg0 : i1
// |     return %5 : i1
// |   }
// | }
