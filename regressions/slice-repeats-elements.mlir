// FORMAT: 1
// FAULT: a write to a slice with a stride of zero changes all its elements
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// MUST-SUCCEED:
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %nine = arith.constant 9 : i32
  %whole = tensor.splat %seven : tensor<2xi32>
  %fixed = tensor.extract_slice %whole[0] [2] [0] : tensor<2xi32> to tensor<2xi32>
  %written = tensor.insert %nine into %fixed[%c0] : tensor<2xi32>
  %other = tensor.extract %written[%c1] : tensor<2xi32>
  vector.print %other : i32
  %late = func.call @with_stride(%c0) : (index) -> i32
  vector.print %late : i32
  return
}

func.func @with_stride(%stride: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %nine = arith.constant 9 : i32
  %whole = tensor.splat %seven : tensor<2xi32>
  %part = tensor.extract_slice %whole[0] [2] [%stride] : tensor<2xi32> to tensor<2xi32>
  %written = tensor.insert %nine into %part[%c0] : tensor<2xi32>
  %other = tensor.extract %written[%c1] : tensor<2xi32>
  return %other : i32
}

// OUTPUT:
// | module {
// |   func.func @main() {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c7_i32 = arith.constant 7 : i32
// |     %c9_i32 = arith.constant 9 : i32
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |     linalg.fill ins(%c7_i32 : i32) outs(%alloc : memref<2xi32>)
// |     memref.store %c9_i32, %alloc[%c0] : memref<2xi32>
// |     %0 = memref.load %alloc[%c1] : memref<2xi32>
// |     vector.print %0 : i32
// |     %1 = call @with_stride(%c0) : (index) -> i32
// |     vector.print %1 : i32
// |     return
// |   }
// |   func.func @with_stride(%arg0: index) -> i32 {
// |     %c0 = arith.constant 0 : index
// |     %c1 = arith.constant 1 : index
// |     %c7_i32 = arith.constant 7 : i32
// |     %c9_i32 = arith.constant 9 : i32
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |     linalg.fill ins(%c7_i32 : i32) outs(%alloc : memref<2xi32>)
// |     memref.store %c9_i32, %alloc[%c0] : memref<2xi32>
// |     %0 = memref.load %alloc[%c1] : memref<2xi32>
// |     return %0 : i32
// |   }
// | }
