// FORMAT: 1
// FAULT: the assertion on a hand free of an unmarked buffer passes for wrong code inside a gpu.module
// RUN: --buffer-deallocation-pipeline
gpu.module @device {
  func.func @scratch() {
    %buffer = memref.alloc() : memref<i16>
    memref.dealloc %buffer {bufferization.manual_deallocation} : memref<i16>
    return
  }
}

// OUTPUT:
// | module {
// |   gpu.module @device {
// |     func.func @scratch() {
// |       return
// |     }
// |   }
// | }
