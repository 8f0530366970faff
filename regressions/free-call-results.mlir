// FORMAT: 1
// FAULT: results of a call that share a buffer, or show an argument, are freed twice
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func private @twice() -> (memref<4xi32>, memref<4xi32>) {
  %a = memref.alloc() : memref<4xi32>
  return %a, %a : memref<4xi32>, memref<4xi32>
}
func.func private @outside() -> (memref<4xi32>, memref<4xi32>)
func.func @caller() {
  %known:2 = call @twice() : () -> (memref<4xi32>, memref<4xi32>)
  %unknown:2 = call @outside() : () -> (memref<4xi32>, memref<4xi32>)
  return
}

// OUTPUT:
// | module {
// |   func.func private @twice() -> (memref<4xi32>, memref<4xi32>) {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     return %alloc, %alloc : memref<4xi32>, memref<4xi32>
// |   }
// |   func.func private @outside() -> (memref<4xi32>, memref<4xi32>)
// |   func.func @caller() {
// |     %0:2 = call @twice() : () -> (memref<4xi32>, memref<4xi32>)
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0#0 : memref<4xi32> -> memref<i32>, index, index, index
// |     memref.dealloc %base_buffer : memref<i32>
// |     %1:2 = call @outside() : () -> (memref<4xi32>, memref<4xi32>)
// |     %intptr = memref.extract_aligned_pointer_as_index %1#0 : memref<4xi32> -> index
// |     %intptr_0 = memref.extract_aligned_pointer_as_index %1#1 : memref<4xi32> -> index
// |     %2 = arith.cmpi eq, %intptr, %intptr_0 : index
// |     %true = arith.constant true
// |     %3 = arith.xori %2, %true : i1
// |     %base_buffer_1, %offset_2, %sizes_3, %strides_4 = memref.extract_strided_metadata %1#0 : memref<4xi32> -> memref<i32>, index, index, index
// |     memref.dealloc %base_buffer_1 : memref<i32>
// |     %base_buffer_5, %offset_6, %sizes_7, %strides_8 = memref.extract_strided_metadata %1#1 : memref<4xi32> -> memref<i32>, index, index, index
// |     scf.if %3 {
// |       memref.dealloc %base_buffer_5 : memref<i32>
// |     }
// |     return
// |   }
// | }
// -----
// RUN: --buffer-deallocation-pipeline=private-function-dynamic-ownership --allow-unregistered-dialect
// MUST-SUCCEED:
func.func private @same(%given: memref<4xi32>) -> (memref<4xi32> {test.note}) {
  return %given : memref<4xi32>
}
func.func private @by_address(%given: memref<4xi32>) -> memref<4xi32> {
  return %given : memref<4xi32>
}
func.func @caller() -> memref<4xi32> {
  %a = memref.alloc() : memref<4xi32>
  %f = func.constant @by_address : (memref<4xi32>) -> memref<4xi32>
  %copy = func.call_indirect %f(%a) : (memref<4xi32>) -> memref<4xi32>
  %r = call @same(%a) : (memref<4xi32>) -> memref<4xi32>
  return %r : memref<4xi32>
}

// OUTPUT:
// | module {
// |   func.func private @same(%arg0: memref<4xi32>) -> (memref<4xi32> {test.note}, i1) {
// |     %false = arith.constant false
// |     return %arg0, %false : memref<4xi32>, i1
// |   }
// |   func.func private @by_address(%arg0: memref<4xi32>) -> memref<4xi32> {
// |     %0 = bufferization.clone %arg0 : memref<4xi32> to memref<4xi32>
// |     return %0 : memref<4xi32>
// |   }
// |   func.func @caller() -> memref<4xi32> {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %f = constant @by_address : (memref<4xi32>) -> memref<4xi32>
// |     %0 = call_indirect %f(%alloc) : (memref<4xi32>) -> memref<4xi32>
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0 : memref<4xi32> -> memref<i32>, index, index, index
// |     memref.dealloc %base_buffer : memref<i32>
// |     %1:2 = call @same(%alloc) : (memref<4xi32>) -> (memref<4xi32>, i1)
// |     %intptr = memref.extract_aligned_pointer_as_index %alloc : memref<4xi32> -> index
// |     %intptr_0 = memref.extract_aligned_pointer_as_index %1#0 : memref<4xi32> -> index
// |     %2 = arith.cmpi ne, %intptr, %intptr_0 : index
// |     scf.if %2 {
// |       memref.dealloc %alloc : memref<4xi32>
// |     }
// |     %true = arith.constant true
// |     %3 = arith.xori %2, %true : i1
// |     %4 = arith.ori %1#1, %3 : i1
// |     %5 = scf.if %4 -> (memref<4xi32>) {
// |       scf.yield %1#0 : memref<4xi32>
// |     } else {
// |       %6 = bufferization.clone %1#0 : memref<4xi32> to memref<4xi32>
// |       scf.yield %6 : memref<4xi32>
// |     }
// |     return %5 : memref<4xi32>
// |   }
// | }
