// FORMAT: 1
// FAULT: a partial run leaves a tensor writable, so the next lets a callee overwrite memory that is read later
// RUN: --one-shot-bufferize --one-shot-bufferize=bufferize-function-boundaries
func.func private @consume(tensor<2xi32>)
func.func @f(%memory: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %tensor = bufferization.to_tensor %memory restrict writable : memref<2xi32> to tensor<2xi32>
  call @consume(%tensor) : (tensor<2xi32>) -> ()
  %element = tensor.extract %tensor[%c0] : tensor<2xi32>
  return %element : i32
}

// OUTPUT:
// | module {
// |   func.func private @consume(memref<2xi32, strided<[?], offset: ?>>)
// |   func.func @f(%arg0: memref<2xi32>) -> i32 {
// |     %c0 = arith.constant 0 : index
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |     memref.copy %arg0, %alloc : memref<2xi32> to memref<2xi32>
// |     %cast = memref.cast %alloc : memref<2xi32> to memref<2xi32, strided<[?], offset: ?>>
// |     call @consume(%cast) : (memref<2xi32, strided<[?], offset: ?>>) -> ()
// |     %0 = memref.load %arg0[%c0] : memref<2xi32>
// |     return %0 : i32
// |   }
// | }
