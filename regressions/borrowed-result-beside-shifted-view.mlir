// FORMAT: 1
// FAULT: under dynamic ownership, a result that may be a view with a byte shift made the caller be refused
// RUN: --ownership-based-buffer-deallocation=private-function-dynamic-ownership
// MUST-SUCCEED:
func.func private @either(%a: memref<i32>, %b: memref<i32>, %c: i1) -> memref<i32> {
  %chosen = arith.select %c, %a, %b : memref<i32>
  return %chosen : memref<i32>
}
func.func @f(%other: memref<i32>, %c: i1, %x: i32) -> memref<i32> {
  %c4 = arith.constant 4 : index
  %bytes = memref.alloc() : memref<8xi8>
  %view = memref.view %bytes[%c4][] : memref<8xi8> to memref<i32>
  memref.store %x, %view[] : memref<i32>
  %result = call @either(%view, %other, %c) : (memref<i32>, memref<i32>, i1) -> memref<i32>
  return %result : memref<i32>
}

// OUTPUT:
// | module {
// |   func.func private @either(%arg0: memref<i32>, %arg1: memref<i32>, %arg2: i1) -> memref<i32> {
// |     %0 = arith.select %arg2, %arg0, %arg1 : memref<i32>
// |     %1 = bufferization.clone %0 : memref<i32> to memref<i32>
// |     return %1 : memref<i32>
// |   }
// |   func.func @f(%arg0: memref<i32>, %arg1: i1, %arg2: i32) -> memref<i32> {
// |     %c4 = arith.constant 4 : index
// |     %alloc = memref.alloc() : memref<8xi8>
// |     %view = memref.view %alloc[%c4][] : memref<8xi8> to memref<i32>
// |     memref.store %arg2, %view[] : memref<i32>
// |     %0 = call @either(%view, %arg0, %arg1) : (memref<i32>, memref<i32>, i1) -> memref<i32>
// |     %true = arith.constant true
// |     bufferization.dealloc (%alloc : memref<8xi8>) if (%true)
// |     return %0 : memref<i32>
// |   }
// | }
