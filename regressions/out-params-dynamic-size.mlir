// FORMAT: 1
// FAULT: a caller allocates a result without knowing its size
// RUN: --buffer-results-to-out-params
func.func private @make(%size: index) -> (memref<?xi32> {my.note}) {
  %buffer = memref.alloc(%size) : memref<?xi32>
  return %buffer : memref<?xi32>
}
func.func @user() -> index {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  // expected-error@below {{'func.call' op cannot allocate an out-param for 'memref<?xi32>', whose sizes only the callee knows (see hoist-dynamic-allocs)}}
  %buffer = func.call @make(%c3) : (index) -> memref<?xi32>
  %size = memref.dim %buffer, %c0 : memref<?xi32>
  return %size : index
}
// -----
// RUN: '--buffer-results-to-out-params=hoist-dynamic-allocs add-result-attr'
// MUST-SUCCEED:
func.func private @make(%size: index) -> (memref<?xi32> {my.note}) {
  %buffer = memref.alloc(%size) : memref<?xi32>
  return %buffer : memref<?xi32>
}
func.func @user() -> index {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %buffer = func.call @make(%c3) : (index) -> memref<?xi32>
  %size = memref.dim %buffer, %c0 : memref<?xi32>
  return %size : index
}

// OUTPUT:
// | module {
// |   func.func private @make(%arg0: index, %arg1: memref<?xi32> {bufferize.result, my.note}) {
// |     return
// |   }
// |   func.func @user() -> index {
// |     %c0 = arith.constant 0 : index
// |     %c3 = arith.constant 3 : index
// |     %alloc = memref.alloc(%c3) : memref<?xi32>
// |     call @make(%c3, %alloc) : (index, memref<?xi32>) -> ()
// |     %dim = memref.dim %alloc, %c0 : memref<?xi32>
// |     return %dim : index
// |   }
// | }
