// FORMAT: 1
// FAULT: a division by an undefined value passes for a trap that the pass has made
// RUN: --one-shot-bufferize
func.func @f(%value: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<i32>
  %filled = linalg.fill ins(%zero : i32) outs(%empty : tensor<i32>) -> tensor<i32>
  %undefined = tensor.extract %empty[] : tensor<i32>
  %quotient = arith.floordivsi %value, %undefined : i32
  return %value : i32
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: i32) -> i32 {
// |     %c0_i32 = arith.constant 0 : i32
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |     linalg.fill ins(%c0_i32 : i32) outs(%alloc : memref<i32>)
// |     %0 = memref.load %alloc[] : memref<i32>
// |     %1 = arith.floordivsi %arg0, %0 : i32
// |     return %arg0 : i32
// |   }
// | }
