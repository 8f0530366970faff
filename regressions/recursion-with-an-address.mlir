// FORMAT: 1
// FAULT: in a recursive function, what happened to one argument was assumed of all, and a buffer leaked
// RUN: --ownership-based-buffer-deallocation
module {
  func.func @f(%arg0: memref<index>, %arg1: index) -> (memref<index>, index) {
    memref.store %arg1, %arg0[] : memref<index>
    return %arg0, %arg1 : memref<index>, index
  }
  func.func @g(%arg0: memref<index>, %arg1: index, %arg2: memref<i64>, %arg3: index) {
    %0 = arith.cmpi ne, %arg1, %arg3 : index
    scf.if %0 {
      %f = func.constant @f : (memref<index>, index) -> (memref<index>, index)
      %1:2 = func.call_indirect %f(%arg0, %arg1) : (memref<index>, index) -> (memref<index>, index)
      func.call @g(%1#0, %arg3, %arg2, %arg3) : (memref<index>, index, memref<i64>, index) -> ()
    }
    %intptr = memref.extract_aligned_pointer_as_index %arg2 : memref<i64> -> index
    return
  }
  memref.global "private" @buffer_0 : memref<index> = dense<1>
  memref.global "private" @buffer_1 : memref<i64> = dense<2>
  func.func @main() {
    %0 = memref.get_global @buffer_0 : memref<index>
    %1 = arith.constant 2 : index
    %2 = memref.get_global @buffer_1 : memref<i64>
    %3 = arith.constant 0 : index
    call @g(%0, %1, %2, %3) : (memref<index>, index, memref<i64>, index) -> ()
    %4 = memref.load %0[] : memref<index>
    vector.print %4 : index
    %5 = memref.load %2[] : memref<i64>
    vector.print %5 : i64
    return
  }
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: memref<index>, %arg1: index) -> (memref<index>, index) {
// |     memref.store %arg1, %arg0[] : memref<index>
// |     %0 = bufferization.clone %arg0 : memref<index> to memref<index>
// |     return %0, %arg1 : memref<index>, index
// |   }
// |   func.func @g(%arg0: memref<index>, %arg1: index, %arg2: memref<i64>, %arg3: index) {
// |     %0 = arith.cmpi ne, %arg1, %arg3 : index
// |     scf.if %0 {
// |       %f = func.constant @f : (memref<index>, index) -> (memref<index>, index)
// |       %1:2 = func.call_indirect %f(%arg0, %arg1) : (memref<index>, index) -> (memref<index>, index)
// |       func.call @g(%1#0, %arg3, %arg2, %arg3) : (memref<index>, index, memref<i64>, index) -> ()
// |       %base_buffer, %offset = memref.extract_strided_metadata %1#0 : memref<index> -> memref<index>, index
// |       %true = arith.constant true
// |       bufferization.dealloc (%base_buffer : memref<index>) if (%true)
// |     }
// |     %intptr = memref.extract_aligned_pointer_as_index %arg2 : memref<i64> -> index
// |     return
// |   }
// |   memref.global "private" @buffer_0 : memref<index> = dense<1>
// |   memref.global "private" @buffer_1 : memref<i64> = dense<2>
// |   func.func @main() {
// |     %0 = memref.get_global @buffer_0 : memref<index>
// |     %c2 = arith.constant 2 : index
// |     %1 = memref.get_global @buffer_1 : memref<i64>
// |     %c0 = arith.constant 0 : index
// |     call @g(%0, %c2, %1, %c0) : (memref<index>, index, memref<i64>, index) -> ()
// |     %2 = memref.load %0[] : memref<index>
// |     vector.print %2 : index
// |     %3 = memref.load %1[] : memref<i64>
// |     vector.print %3 : i64
// |     return
// |   }
// | }
