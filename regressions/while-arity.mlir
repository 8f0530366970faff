// FORMAT: 1
// FAULT: the two regions of an scf.while were taken to carry equally many values
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @grow(%seed: tensor<2xi32>, %limit: i32) -> i32 {
  %c0 = arith.constant 0 : index
  // expected-note@below {{the loop is here}}
  %last = scf.while (%a = %seed, %b = %seed) : (tensor<2xi32>, tensor<2xi32>) -> i32 {
    %x = tensor.extract %a[%c0] : tensor<2xi32>
    %y = tensor.extract %b[%c0] : tensor<2xi32>
    %more = arith.cmpi slt, %x, %limit : i32
    scf.condition(%more) %y : i32
  } do {
  ^bb0(%y: i32):
    %next = tensor.insert %limit into %seed[%c0] : tensor<2xi32>
    // expected-error@below {{'scf.yield' op hands on as operand #0 a tensor that is not equivalent to the corresponding argument of its region, so the loop would have to return an allocation; allow-return-allocs-from-loops permits that}}
    scf.yield %next, %seed : tensor<2xi32>, tensor<2xi32>
  }
  return %last : i32
}
// -----
// RUN: '--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops'
func.func @grow(%seed: tensor<2xi32>, %limit: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %last = scf.while (%a = %seed, %b = %seed) : (tensor<2xi32>, tensor<2xi32>) -> i32 {
    %x = tensor.extract %a[%c0] : tensor<2xi32>
    %y = tensor.extract %b[%c0] : tensor<2xi32>
    %more = arith.cmpi slt, %x, %limit : i32
    scf.condition(%more) %y : i32
  } do {
  ^bb0(%y: i32):
    %next = tensor.insert %limit into %seed[%c0] : tensor<2xi32>
    scf.yield %next, %seed : tensor<2xi32>, tensor<2xi32>
  }
  return %last : i32
}

// OUTPUT:
// | module {
// |   func.func @grow(%arg0: memref<2xi32, strided<[?], offset: ?>>, %arg1: i32) -> i32 {
// |     %c0 = arith.constant 0 : index
// |     %0 = scf.while (%arg2 = %arg0, %arg3 = %arg0) : (memref<2xi32, strided<[?], offset: ?>>, memref<2xi32, strided<[?], offset: ?>>) -> i32 {
// |       %1 = memref.load %arg2[%c0] : memref<2xi32, strided<[?], offset: ?>>
// |       %2 = memref.load %arg3[%c0] : memref<2xi32, strided<[?], offset: ?>>
// |       %3 = arith.cmpi slt, %1, %arg1 : i32
// |       scf.condition(%3) %2 : i32
// |     } do {
// |     ^bb0(%arg2: i32):
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |       memref.copy %arg0, %alloc : memref<2xi32, strided<[?], offset: ?>> to memref<2xi32>
// |       memref.store %arg1, %alloc[%c0] : memref<2xi32>
// |       %cast = memref.cast %alloc : memref<2xi32> to memref<2xi32, strided<[?], offset: ?>>
// |       %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
// |       memref.copy %arg0, %alloc_0 : memref<2xi32, strided<[?], offset: ?>> to memref<2xi32>
// |       %cast_1 = memref.cast %alloc_0 : memref<2xi32> to memref<2xi32, strided<[?], offset: ?>>
// |       scf.yield %cast, %cast_1 : memref<2xi32, strided<[?], offset: ?>>, memref<2xi32, strided<[?], offset: ?>>
// |     }
// |     return %0 : i32
// |   }
// | }
