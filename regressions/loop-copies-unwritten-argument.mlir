// FORMAT: 1
// FAULT: a loop hands on a new copy of an argument that it never writes, with no option that allows it
// RUN: --one-shot-bufferize
// MUST-SUCCEED:
func.func @f(%t: tensor<i32>, %which: i1, %x: i32, %n: index) -> tensor<i32> {
  %0:2 = scf.for %i = %n to %n step %n iter_args(%written = %t, %kept = %t) -> (tensor<i32>, tensor<i32>) {
    %same = tensor.cast %kept : tensor<i32> to tensor<i32>
    %either = arith.select %which, %written, %kept : tensor<i32>
    %new = tensor.insert %x into %written[] : tensor<i32>
    scf.yield %new, %same : tensor<i32>, tensor<i32>
  }
  return %0#1 : tensor<i32>
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: tensor<i32>, %arg1: i1, %arg2: i32, %arg3: index) -> tensor<i32> {
// |     %0 = bufferization.to_buffer %arg0 : tensor<i32> to memref<i32, strided<[], offset: ?>>
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |     memref.copy %0, %alloc : memref<i32, strided<[], offset: ?>> to memref<i32>
// |     %1:2 = scf.for %arg4 = %arg3 to %arg3 step %arg3 iter_args(%arg5 = %alloc, %arg6 = %0) -> (memref<i32>, memref<i32, strided<[], offset: ?>>) {
// |       %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |       memref.copy %arg6, %alloc_0 : memref<i32, strided<[], offset: ?>> to memref<i32>
// |       %cast = memref.cast %arg5 : memref<i32> to memref<i32, strided<[], offset: ?>>
// |       %3 = arith.select %arg1, %cast, %arg6 : memref<i32, strided<[], offset: ?>>
// |       memref.store %arg2, %arg5[] : memref<i32>
// |       scf.yield %arg5, %arg6 : memref<i32>, memref<i32, strided<[], offset: ?>>
// |     }
// |     %2 = bufferization.to_tensor %1#1 : memref<i32, strided<[], offset: ?>> to tensor<i32>
// |     return %2 : tensor<i32>
// |   }
// | }
