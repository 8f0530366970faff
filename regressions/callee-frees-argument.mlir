// FORMAT: 1
// FAULT: a buffer that a callee frees by hand is freed again by its caller
// RUN: --ownership-based-buffer-deallocation
func.func private @release(%kept: memref<i32>, %freed: memref<i32>) {
  gpu.dealloc %freed : memref<i32>
  return
}
func.func private @relay(%freed: memref<i32>, %kept: memref<i32>) {
  call @release(%kept, %freed) : (memref<i32>, memref<i32>) -> ()
  return
}
func.func @main() {
  %host = memref.alloc() : memref<i32>
  %device = gpu.alloc () : memref<i32>
  // expected-error@below {{'func.call' op passes a buffer that is freed here to a function that may free it too; mark its allocation 'bufferization.manual_deallocation'}}
  call @relay(%host, %device) : (memref<i32>, memref<i32>) -> ()
  return
}
// -----

// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
func.func private @release(%kept: memref<i32>, %freed: memref<i32>) {
  gpu.dealloc %freed : memref<i32>
  return
}
func.func @main() {
  %host = memref.alloc() : memref<i32>
  %device = gpu.alloc () : memref<i32>
  call @release(%host, %device) : (memref<i32>, memref<i32>) -> ()
  return
}

// OUTPUT:
// | module {
// |   func.func private @release(%arg0: memref<i32>, %arg1: memref<i32>) {
// |     gpu.dealloc %arg1 : memref<i32>
// |     return
// |   }
// |   func.func @main() {
// |     %alloc = memref.alloc() : memref<i32>
// |     %memref = gpu.alloc () : memref<i32>
// |     call @release(%alloc, %memref) : (memref<i32>, memref<i32>) -> ()
// |     %true = arith.constant true
// |     bufferization.dealloc (%alloc : memref<i32>) if (%true)
// |     return
// |   }
// | }
// -----

// RUN: --ownership-based-buffer-deallocation
func.func private @release(%freed: memref<i32>) {
  memref.dealloc %freed {bufferization.manual_deallocation} : memref<i32>
  return
}
func.func @main() {
  %host = memref.alloc() : memref<i32>
  %release = func.constant @release : (memref<i32>) -> ()
  // expected-error@below {{'func.call_indirect' op passes a buffer that is freed here to a function that may free it too; mark its allocation 'bufferization.manual_deallocation'}}
  func.call_indirect %release(%host) : (memref<i32>) -> ()
  return
}
