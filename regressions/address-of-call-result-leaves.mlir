// FORMAT: 1
// FAULT: the leak oracle could not tell that deallocation had left a call's result to the holder of its address
// RUN: --buffer-deallocation-pipeline
module {
  func.func private @declared() -> memref<f32>
  func.func @f() -> i64 {
    %0 = call @declared() : () -> memref<f32>
    %intptr = memref.extract_aligned_pointer_as_index %0 : memref<f32> -> index
    %1 = arith.index_cast %intptr : index to i64
    return %1 : i64
  }
  func.func @main() {
    %0 = call @f() : () -> i64
    return
  }
}

// OUTPUT:
// | module {
// |   func.func private @declared() -> memref<f32>
// |   func.func @f() -> i64 {
// |     %0 = call @declared() : () -> memref<f32>
// |     %intptr = memref.extract_aligned_pointer_as_index %0 : memref<f32> -> index
// |     %1 = arith.index_cast %intptr : index to i64
// |     return %1 : i64
// |   }
// |   func.func @main() {
// |     %0 = call @f() : () -> i64
// |     return
// |   }
// | }
