// FORMAT: 1
// FAULT: a size that overflows or is unknown passes for small
// RUN: --promote-buffers-to-stack
// MUST-SUCCEED:
func.func @sizes() {
  %fits = memref.alloc() : memref<256xf32>
  %one_more = memref.alloc() : memref<257xf32>
  %wraps = memref.alloc() : memref<4294967296x4294967296xi8>
  %boxes = memref.alloc() : memref<2xmemref<?xf32>>
  %scalable = memref.alloc() : memref<2xvector<[4]xf32>>
  %gaps = memref.alloc() : memref<2xf32, strided<[1000000]>>
  return
}

// OUTPUT:
// | module {
// |   func.func @sizes() {
// |     %alloca = memref.alloca() : memref<256xf32>
// |     %alloc = memref.alloc() : memref<257xf32>
// |     %alloc_0 = memref.alloc() : memref<4294967296x4294967296xi8>
// |     %alloc_1 = memref.alloc() : memref<2xmemref<?xf32>>
// |     %alloc_2 = memref.alloc() : memref<2xvector<[4]xf32>>
// |     %alloc_3 = memref.alloc() : memref<2xf32, strided<[1000000]>>
// |     return
// |   }
// | }
