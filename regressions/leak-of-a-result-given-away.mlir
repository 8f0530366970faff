// FORMAT: 1
// FAULT: the symbolic checker reported the leak of a call's result that deallocation leaves allocated, with a remark
// RUN: --ownership-based-buffer-deallocation
module {
  func.func private @f8(memref<i64>) -> memref<i64>
  func.func @f(%arg0: memref<i64>) -> !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> {
    %0 = builtin.unrealized_conversion_cast %arg0 : memref<i64> to !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
    return %0 : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
  }
  func.func @g(%arg0: memref<i64>, %arg1: index) -> memref<i64> {
    %c0 = arith.constant 0 : index
    %0 = arith.cmpi ne, %arg1, %c0 : index
    %1 = scf.if %0 -> (memref<i64>) {
      %alloc = memref.alloc() : memref<i64>
      %f_0 = func.constant @g : (memref<i64>, index) -> memref<i64>
      %3 = func.call_indirect %f_0(%alloc, %c0) : (memref<i64>, index) -> memref<i64>
      scf.yield %3 : memref<i64>
    } else {
      scf.yield %arg0 : memref<i64>
    }
    %2 = call @f8(%1) : (memref<i64>) -> memref<i64>
    return %2 : memref<i64>
  }
  %f = func.constant @f : (memref<i64>) -> !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
}

// OUTPUT:
// | module {
// |   func.func private @f8(memref<i64>) -> memref<i64>
// |   func.func @f(%arg0: memref<i64>) -> !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> {
// |     %0 = builtin.unrealized_conversion_cast %arg0 : memref<i64> to !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// |     return %0 : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// |   }
// |   func.func @g(%arg0: memref<i64>, %arg1: index) -> memref<i64> {
// |     %c0 = arith.constant 0 : index
// |     %0 = arith.cmpi ne, %arg1, %c0 : index
// |     %1 = scf.if %0 -> (memref<i64>) {
// |       %alloc = memref.alloc() {bufferization.manual_deallocation} : memref<i64>
// |       %f_0 = func.constant @g : (memref<i64>, index) -> memref<i64>
// |       %3 = func.call_indirect %f_0(%alloc, %c0) : (memref<i64>, index) -> memref<i64>
// |       scf.yield %3 : memref<i64>
// |     } else {
// |       scf.yield %arg0 : memref<i64>
// |     }
// |     %2 = call @f8(%1) : (memref<i64>) -> memref<i64>
// |     return %2 : memref<i64>
// |   }
// |   %f = func.constant @f : (memref<i64>) -> !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// | }
