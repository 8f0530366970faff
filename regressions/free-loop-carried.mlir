// FORMAT: 1
// FAULT: buffers that a loop replaces or swaps leak, are freed twice, or need run-time checks
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func private @use(memref<4xi32>)
func.func @replace(%n: index) -> memref<4xi32> {
  %first = memref.alloc() : memref<4xi32>
  %last = scf.for %i = %n to %n step %n iter_args(%old = %first) -> memref<4xi32> {
    %new = memref.alloc() : memref<4xi32>
    memref.copy %old, %new : memref<4xi32> to memref<4xi32>
    scf.yield %new : memref<4xi32>
  }
  return %last : memref<4xi32>
}
func.func @swap() -> memref<4xi32> {
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  %r:2 = affine.for %i = 0 to 3 iter_args(%x = %a, %y = %b) -> (memref<4xi32>, memref<4xi32>) {
    func.call @use(%x) : (memref<4xi32>) -> ()
    affine.yield %y, %x : memref<4xi32>, memref<4xi32>
  }
  return %r#0 : memref<4xi32>
}
func.func @first_is_borrowed(%given: memref<4xi32>) -> memref<4xi32> {
  %last = affine.for %i = 0 to 2 iter_args(%old = %given) -> memref<4xi32> {
    %new = bufferization.clone %old : memref<4xi32> to memref<4xi32>
    affine.yield %new : memref<4xi32>
  }
  return %last : memref<4xi32>
}

// OUTPUT:
// | module {
// |   func.func private @use(memref<4xi32>)
// |   func.func @replace(%arg0: index) -> memref<4xi32> {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %0 = scf.for %arg1 = %arg0 to %arg0 step %arg0 iter_args(%arg2 = %alloc) -> (memref<4xi32>) {
// |       %alloc_0 = memref.alloc() : memref<4xi32>
// |       memref.copy %arg2, %alloc_0 : memref<4xi32> to memref<4xi32>
// |       %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg2 : memref<4xi32> -> memref<i32>, index, index, index
// |       memref.dealloc %base_buffer : memref<i32>
// |       scf.yield %alloc_0 : memref<4xi32>
// |     }
// |     return %0 : memref<4xi32>
// |   }
// |   func.func @swap() -> memref<4xi32> {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %alloc_0 = memref.alloc() : memref<4xi32>
// |     %0:2 = affine.for %arg0 = 0 to 3 iter_args(%arg1 = %alloc, %arg2 = %alloc_0) -> (memref<4xi32>, memref<4xi32>) {
// |       func.call @use(%arg1) : (memref<4xi32>) -> ()
// |       affine.yield %arg2, %arg1 : memref<4xi32>, memref<4xi32>
// |     }
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0#1 : memref<4xi32> -> memref<i32>, index, index, index
// |     memref.dealloc %base_buffer : memref<i32>
// |     return %0#0 : memref<4xi32>
// |   }
// |   func.func @first_is_borrowed(%arg0: memref<4xi32>) -> memref<4xi32> {
// |     %false = arith.constant false
// |     %0:2 = affine.for %arg1 = 0 to 2 iter_args(%arg2 = %arg0, %arg3 = %false) -> (memref<4xi32>, i1) {
// |       %2 = bufferization.clone %arg2 : memref<4xi32> to memref<4xi32>
// |       %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg2 : memref<4xi32> -> memref<i32>, index, index, index
// |       scf.if %arg3 {
// |         memref.dealloc %base_buffer : memref<i32>
// |       }
// |       %true = arith.constant true
// |       affine.yield %2, %true : memref<4xi32>, i1
// |     }
// |     %1 = scf.if %0#1 -> (memref<4xi32>) {
// |       scf.yield %0#0 : memref<4xi32>
// |     } else {
// |       %2 = bufferization.clone %0#0 : memref<4xi32> to memref<4xi32>
// |       scf.yield %2 : memref<4xi32>
// |     }
// |     return %1 : memref<4xi32>
// |   }
// | }
// -----
// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @grow(%n: index) -> memref<?xi32> {
  %first = memref.alloc(%n) : memref<?xi32>
  %last = affine.for %i = 0 to 9 iter_args(%old = %first) -> memref<?xi32> {
    %new = memref.realloc %old(%i) : memref<?xi32> to memref<?xi32>
    affine.yield %new : memref<?xi32>
  }
  return %last : memref<?xi32>
}

// OUTPUT:
// | module {
// |   func.func @grow(%arg0: index) -> memref<?xi32> {
// |     %alloc = memref.alloc(%arg0) : memref<?xi32>
// |     %0 = affine.for %arg1 = 0 to 9 iter_args(%arg2 = %alloc) -> (memref<?xi32>) {
// |       %c0 = arith.constant 0 : index
// |       %dim = memref.dim %arg2, %c0 : memref<?xi32>
// |       %1 = arith.cmpi ult, %dim, %arg1 : index
// |       %2 = scf.if %1 -> (memref<?xi32>) {
// |         %alloc_0 = memref.alloc(%arg1) : memref<?xi32>
// |         %subview = memref.subview %alloc_0[0] [%dim] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>
// |         memref.copy %arg2, %subview : memref<?xi32> to memref<?xi32, strided<[1]>>
// |         %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg2 : memref<?xi32> -> memref<i32>, index, index, index
// |         memref.dealloc %base_buffer : memref<i32>
// |         scf.yield %alloc_0 : memref<?xi32>
// |       } else {
// |         %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [0], sizes: [%arg1], strides: [1] : memref<?xi32> to memref<?xi32>
// |         scf.yield %reinterpret_cast : memref<?xi32>
// |       }
// |       affine.yield %2 : memref<?xi32>
// |     }
// |     return %0 : memref<?xi32>
// |   }
// | }
