// FORMAT: 1
// FAULT: a buffer is freed while a tensor still shows it, or a tensor's buffer is returned unowned
// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
func.func @later_block(%i: index, %v: i32) -> i32 {
  %a = memref.alloc() : memref<4xi32>
  memref.store %v, %a[%i] : memref<4xi32>
  %t = bufferization.to_tensor %a : memref<4xi32> to tensor<4xi32>
  cf.br ^next
^next:
  %e = tensor.extract %t[%i] : tensor<4xi32>
  return %e : i32
}
func.func @leaves_scope() -> tensor<4xi32> {
  %r = scf.execute_region -> tensor<4xi32> {
    %a = memref.alloc() : memref<4xi32>
    %t = bufferization.to_tensor %a : memref<4xi32> to tensor<4xi32>
    scf.yield %t : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}
func.func @goes_to_caller() -> tensor<4xi32> {
  %a = memref.alloc() : memref<4xi32>
  %t = bufferization.to_tensor %a : memref<4xi32> to tensor<4xi32>
  return %t : tensor<4xi32>
}
func.func @of_tensor(%t: tensor<4xi32>) -> memref<4xi32> {
  %m = bufferization.to_buffer %t : tensor<4xi32> to memref<4xi32>
  return %m : memref<4xi32>
}

// OUTPUT:
// | module {
// |   func.func @later_block(%arg0: index, %arg1: i32) -> i32 {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     memref.store %arg1, %alloc[%arg0] : memref<4xi32>
// |     %0 = bufferization.to_tensor %alloc : memref<4xi32> to tensor<4xi32>
// |     cf.br ^bb1
// |   ^bb1:
// |     %extracted = tensor.extract %0[%arg0] : tensor<4xi32>
// |     %true = arith.constant true
// |     bufferization.dealloc (%alloc : memref<4xi32>) if (%true)
// |     return %extracted : i32
// |   }
// |   func.func @leaves_scope() -> tensor<4xi32> {
// |     %0 = scf.execute_region -> tensor<4xi32> {
// |       %alloc = memref.alloc() : memref<4xi32>
// |       %1 = bufferization.to_tensor %alloc : memref<4xi32> to tensor<4xi32>
// |       %2 = bufferization.alloc_tensor() copy(%1) : tensor<4xi32>
// |       %true = arith.constant true
// |       bufferization.dealloc (%alloc : memref<4xi32>) if (%true)
// |       scf.yield %2 : tensor<4xi32>
// |     }
// |     return %0 : tensor<4xi32>
// |   }
// |   func.func @goes_to_caller() -> tensor<4xi32> {
// |     %alloc = memref.alloc() : memref<4xi32>
// |     %0 = bufferization.to_tensor %alloc : memref<4xi32> to tensor<4xi32>
// |     return %0 : tensor<4xi32>
// |   }
// |   func.func @of_tensor(%arg0: tensor<4xi32>) -> memref<4xi32> {
// |     %0 = bufferization.to_buffer %arg0 : tensor<4xi32> to memref<4xi32>
// |     %1 = bufferization.clone %0 : memref<4xi32> to memref<4xi32>
// |     return %1 : memref<4xi32>
// |   }
// | }
