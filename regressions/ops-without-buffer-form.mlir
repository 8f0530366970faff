// FORMAT: 1
// FAULT: an op was rewritten by a rule that does not fit its operands
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @per_element(%which: tensor<2xi1>, %a: tensor<2xi8>) -> tensor<2xi8> {
  // expected-error@below {{'arith.select' op was not bufferized: it has no known form on buffers; allow-unknown-ops leaves it as it is}}
  %r = arith.select %which, %a, %a : tensor<2xi1>, tensor<2xi8>
  return %r : tensor<2xi8>
}
// -----
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @masked_nothing(%m: vector<2xi1>, %t: tensor<2xi8>) -> tensor<2xi8> {
  %same = vector.mask %m { vector.yield %t : tensor<2xi8> } : vector<2xi1> -> tensor<2xi8>
  return %same : tensor<2xi8>
}

// OUTPUT:
// | module {
// |   func.func @masked_nothing(%arg0: vector<2xi1>, %arg1: memref<2xi8, strided<[?], offset: ?>>) -> memref<2xi8, strided<[?], offset: ?>> {
// |     vector.mask %arg0 {
// |       vector.yield
// |     } : vector<2xi1>
// |     return %arg1 : memref<2xi8, strided<[?], offset: ?>>
// |   }
// | }
