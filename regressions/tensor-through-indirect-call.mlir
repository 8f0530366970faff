// FORMAT: 1
// FAULT: a tensor given to an indirect call shared the fate of a number that the callee returns, so the call's buffer was leaked
// RUN: --buffer-deallocation-pipeline
func.func private @source() -> tensor<1xi64>

func.func @f(%m: memref<i64>, %n: i64, %t: tensor<1xi64>, %again: i1) -> (memref<i64>, i64, tensor<1xi64>) {
  %given = bufferization.to_buffer %t : tensor<1xi64> to memref<1xi64>
  %chosen = scf.if %again -> memref<1xi64> {
    %false = arith.constant false
    %next = func.call @source() : () -> tensor<1xi64>
    %f = func.constant @f : (memref<i64>, i64, tensor<1xi64>, i1) -> (memref<i64>, i64, tensor<1xi64>)
    %r:3 = func.call_indirect %f(%m, %n, %next, %false) : (memref<i64>, i64, tensor<1xi64>, i1) -> (memref<i64>, i64, tensor<1xi64>)
    %inner = bufferization.to_buffer %r#2 : tensor<1xi64> to memref<1xi64>
    scf.yield %inner : memref<1xi64>
  } else {
    scf.yield %given : memref<1xi64>
  }
  %result = bufferization.to_tensor %chosen : memref<1xi64> to tensor<1xi64>
  return %m, %n, %result : memref<i64>, i64, tensor<1xi64>
}

%unknown = builtin.unrealized_conversion_cast to memref<i64>

// OUTPUT:
// | module {
// |   func.func private @source() -> tensor<1xi64>
// |   func.func @f(%arg0: memref<i64>, %arg1: i64, %arg2: tensor<1xi64>, %arg3: i1) -> (memref<i64>, i64, tensor<1xi64>) {
// |     %1 = bufferization.to_buffer %arg2 : tensor<1xi64> to memref<1xi64>
// |     %2:2 = scf.if %arg3 -> (memref<1xi64>, i1) {
// |       %false = arith.constant false
// |       %6 = func.call @source() : () -> tensor<1xi64>
// |       %f = func.constant @f : (memref<i64>, i64, tensor<1xi64>, i1) -> (memref<i64>, i64, tensor<1xi64>)
// |       %7:3 = func.call_indirect %f(%arg0, %arg1, %6, %false) : (memref<i64>, i64, tensor<1xi64>, i1) -> (memref<i64>, i64, tensor<1xi64>)
// |       %8 = bufferization.to_buffer %7#2 : tensor<1xi64> to memref<1xi64>
// |       %base_buffer_0, %offset_1 = memref.extract_strided_metadata %7#0 : memref<i64> -> memref<i64>, index
// |       %intptr = memref.extract_aligned_pointer_as_index %base_buffer_0 : memref<i64> -> index
// |       %intptr_2 = memref.extract_aligned_pointer_as_index %8 : memref<1xi64> -> index
// |       %9 = arith.cmpi ne, %intptr, %intptr_2 : index
// |       scf.if %9 {
// |         memref.dealloc %base_buffer_0 : memref<i64>
// |       }
// |       %true = arith.constant true
// |       %10 = arith.xori %9, %true : i1
// |       scf.yield %8, %10 : memref<1xi64>, i1
// |     } else {
// |       %false = arith.constant false
// |       scf.yield %1, %false : memref<1xi64>, i1
// |     }
// |     %3 = bufferization.to_tensor %2#0 : memref<1xi64> to tensor<1xi64>
// |     %4 = bufferization.alloc_tensor() copy(%3) : tensor<1xi64>
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %2#0 : memref<1xi64> -> memref<i64>, index, index, index
// |     scf.if %2#1 {
// |       memref.dealloc %base_buffer : memref<i64>
// |     }
// |     %5 = bufferization.clone %arg0 : memref<i64> to memref<i64>
// |     return %5, %arg1, %4 : memref<i64>, i64, tensor<1xi64>
// |   }
// |   %0 = unrealized_conversion_cast to memref<i64>
// | }
