// FORMAT: 1
// FAULT: views that a callee made at different byte shifts were taken for different buffers
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func private @halves(%c: i1) -> (memref<4xi8>, memref<4xi8>) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %a = memref.alloc() : memref<16xi8>
  %b = memref.alloc() : memref<16xi8>
  %either = arith.select %c, %a, %b : memref<16xi8>
  %low = memref.view %a[%c4][] : memref<16xi8> to memref<4xi8>
  %high = memref.view %either[%c8][] : memref<16xi8> to memref<4xi8>
  return %low, %high : memref<4xi8>, memref<4xi8>
}
func.func @f(%c: i1, %x: i8) {
  %c0 = arith.constant 0 : index
  %r:2 = call @halves(%c) : (i1) -> (memref<4xi8>, memref<4xi8>)
  memref.store %x, %r#0[%c0] : memref<4xi8>
  return
}

// OUTPUT:
// | module {
// |   func.func private @halves(%arg0: i1) -> (memref<4xi8>, memref<4xi8>) {
// |     %c4 = arith.constant 4 : index
// |     %c8 = arith.constant 8 : index
// |     %alloc = memref.alloc() : memref<16xi8>
// |     %alloc_0 = memref.alloc() : memref<16xi8>
// |     %0 = arith.select %arg0, %alloc, %alloc_0 : memref<16xi8>
// |     %view = memref.view %alloc[%c4][] : memref<16xi8> to memref<4xi8>
// |     %view_1 = memref.view %0[%c8][] : memref<16xi8> to memref<4xi8>
// |     %1 = bufferization.clone %view : memref<4xi8> to memref<4xi8>
// |     %2 = bufferization.clone %view_1 : memref<4xi8> to memref<4xi8>
// |     memref.dealloc %alloc : memref<16xi8>
// |     memref.dealloc %alloc_0 : memref<16xi8>
// |     return %1, %2 : memref<4xi8>, memref<4xi8>
// |   }
// |   func.func @f(%arg0: i1, %arg1: i8) {
// |     %c0 = arith.constant 0 : index
// |     %0:2 = call @halves(%arg0) : (i1) -> (memref<4xi8>, memref<4xi8>)
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0#1 : memref<4xi8> -> memref<i8>, index, index, index
// |     memref.dealloc %base_buffer : memref<i8>
// |     memref.store %arg1, %0#0[%c0] : memref<4xi8>
// |     %base_buffer_0, %offset_1, %sizes_2, %strides_3 = memref.extract_strided_metadata %0#0 : memref<4xi8> -> memref<i8>, index, index, index
// |     memref.dealloc %base_buffer_0 : memref<i8>
// |     return
// |   }
// | }
// -----

// RUN: --buffer-deallocation-pipeline=private-function-dynamic-ownership
func.func private @tail(%a: memref<16xi8>) -> memref<4xi8> {
  %c4 = arith.constant 4 : index
  %view = memref.view %a[%c4][] : memref<16xi8> to memref<4xi8>
  return %view : memref<4xi8>
}
func.func @f(%x: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %r = scf.execute_region -> memref<4xi8> {
    %a = memref.alloc() : memref<16xi8>
    %view = func.call @tail(%a) : (memref<16xi8>) -> memref<4xi8>
    scf.yield %view : memref<4xi8>
  }
  memref.store %x, %r[%c0] : memref<4xi8>
  %y = memref.load %r[%c0] : memref<4xi8>
  return %y : i8
}

// OUTPUT:
// | module {
// |   func.func private @tail(%arg0: memref<16xi8>) -> memref<4xi8> {
// |     %c4 = arith.constant 4 : index
// |     %view = memref.view %arg0[%c4][] : memref<16xi8> to memref<4xi8>
// |     %0 = bufferization.clone %view : memref<4xi8> to memref<4xi8>
// |     return %0 : memref<4xi8>
// |   }
// |   func.func @f(%arg0: i8) -> i8 {
// |     %c0 = arith.constant 0 : index
// |     %0 = scf.execute_region -> memref<4xi8> {
// |       %alloc = memref.alloc() : memref<16xi8>
// |       %2 = func.call @tail(%alloc) : (memref<16xi8>) -> memref<4xi8>
// |       memref.dealloc %alloc : memref<16xi8>
// |       scf.yield %2 : memref<4xi8>
// |     }
// |     memref.store %arg0, %0[%c0] : memref<4xi8>
// |     %1 = memref.load %0[%c0] : memref<4xi8>
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0 : memref<4xi8> -> memref<i8>, index, index, index
// |     memref.dealloc %base_buffer : memref<i8>
// |     return %1 : i8
// |   }
// | }
// -----

// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func private @halves() -> (memref<4xi8>, memref<4xi8>) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %a = memref.alloc() : memref<16xi8>
  %low = memref.view %a[%c4][] : memref<16xi8> to memref<4xi8>
  %high = memref.view %a[%c8][] : memref<16xi8> to memref<4xi8>
  return %low, %high : memref<4xi8>, memref<4xi8>
}
func.func @f(%x: i8) {
  %c0 = arith.constant 0 : index
  %r:2 = call @halves() : () -> (memref<4xi8>, memref<4xi8>)
  memref.store %x, %r#1[%c0] : memref<4xi8>
  return
}

// OUTPUT:
// | module {
// |   func.func private @halves() -> (memref<4xi8>, memref<4xi8>) {
// |     %c4 = arith.constant 4 : index
// |     %c8 = arith.constant 8 : index
// |     %alloc = memref.alloc() : memref<16xi8>
// |     %view = memref.view %alloc[%c4][] : memref<16xi8> to memref<4xi8>
// |     %view_0 = memref.view %alloc[%c8][] : memref<16xi8> to memref<4xi8>
// |     return %view, %view_0 : memref<4xi8>, memref<4xi8>
// |   }
// |   func.func @f(%arg0: i8) {
// |     %c0 = arith.constant 0 : index
// |     %0:2 = call @halves() : () -> (memref<4xi8>, memref<4xi8>)
// |     memref.store %arg0, %0#1[%c0] : memref<4xi8>
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0#0 : memref<4xi8> -> memref<i8>, index, index, index
// |     memref.dealloc %base_buffer : memref<i8>
// |     return
// |   }
// | }
