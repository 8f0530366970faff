// FORMAT: 1
// FAULT: two results with one address are refused as if their addresses could differ
// RUN: --buffer-deallocation-pipeline
func.func @pick(%other: memref<i32>, %is_new: i1) -> memref<i32> {
  %picked = scf.if %is_new -> (memref<i32>) {
    %both:2 = func.call @twice() : () -> (memref<i32>, memref<i32>)
    scf.yield %both#1 : memref<i32>
  } else {
    scf.yield %other : memref<i32>
  }
  return %picked : memref<i32>
}
func.func @twice() -> (memref<i32>, memref<i32>) {
  %c4 = arith.constant 4 : index
  %bytes = memref.alloc() : memref<8xi8>
  %view = memref.view %bytes[%c4][] : memref<8xi8> to memref<i32>
  %cast = memref.cast %view : memref<i32> to memref<i32>
  return %cast, %view : memref<i32>, memref<i32>
}

// OUTPUT:
// | module {
// |   func.func @pick(%arg0: memref<i32>, %arg1: i1) -> memref<i32> {
// |     %0:2 = scf.if %arg1 -> (memref<i32>, i1) {
// |       %2:2 = func.call @twice() : () -> (memref<i32>, memref<i32>)
// |       %base_buffer, %offset = memref.extract_strided_metadata %2#0 : memref<i32> -> memref<i32>, index
// |       %intptr = memref.extract_aligned_pointer_as_index %base_buffer : memref<i32> -> index
// |       %intptr_0 = memref.extract_aligned_pointer_as_index %2#1 : memref<i32> -> index
// |       %3 = arith.cmpi ne, %intptr, %intptr_0 : index
// |       scf.if %3 {
// |         memref.dealloc %base_buffer : memref<i32>
// |       }
// |       %true = arith.constant true
// |       %4 = arith.xori %3, %true : i1
// |       scf.yield %2#1, %4 : memref<i32>, i1
// |     } else {
// |       %false = arith.constant false
// |       scf.yield %arg0, %false : memref<i32>, i1
// |     }
// |     %1 = scf.if %0#1 -> (memref<i32>) {
// |       scf.yield %0#0 : memref<i32>
// |     } else {
// |       %2 = bufferization.clone %0#0 : memref<i32> to memref<i32>
// |       scf.yield %2 : memref<i32>
// |     }
// |     return %1 : memref<i32>
// |   }
// |   func.func @twice() -> (memref<i32>, memref<i32>) {
// |     %c4 = arith.constant 4 : index
// |     %alloc = memref.alloc() : memref<8xi8>
// |     %view = memref.view %alloc[%c4][] : memref<8xi8> to memref<i32>
// |     %cast = memref.cast %view : memref<i32> to memref<i32>
// |     return %cast, %view : memref<i32>, memref<i32>
// |   }
// | }
