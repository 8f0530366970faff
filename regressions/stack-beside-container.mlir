// FORMAT: 1
// FAULT: a buffer that is yielded beside a memref of memrefs passes for stored in it
// RUN: --promote-buffers-to-stack
// MUST-SUCCEED:
func.func @beside(%shelf: memref<memref<index>>, %other: memref<index>, %which: i1) {
  %chosen:2 = scf.if %which -> (memref<index>, memref<memref<index>>) {
    %small = memref.alloc() : memref<index>
    scf.yield %small, %shelf : memref<index>, memref<memref<index>>
  } else {
    scf.yield %other, %shelf : memref<index>, memref<memref<index>>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @beside(%arg0: memref<memref<index>>, %arg1: memref<index>, %arg2: i1) {
// |     %0:2 = scf.if %arg2 -> (memref<index>, memref<memref<index>>) {
// |       %alloca = memref.alloca() : memref<index>
// |       scf.yield %alloca, %arg0 : memref<index>, memref<memref<index>>
// |     } else {
// |       scf.yield %arg1, %arg0 : memref<index>, memref<memref<index>>
// |     }
// |     return
// |   }
// | }
