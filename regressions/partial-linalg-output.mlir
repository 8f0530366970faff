// FORMAT: 1
// FAULT: an output that a linalg op does not read lost the elements that it does not write
// RUN: --one-shot-bufferize=bufferize-function-boundaries
func.func @diagonal(%d: tensor<2xi8>) -> tensor<2x2xi8> {
  %zeros = arith.constant dense<0> : tensor<2x2xi8>
  %m = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%d : tensor<2xi8>) outs(%zeros : tensor<2x2xi8>) {
  ^bb0(%x: i8, %unused: i8):
    linalg.yield %x : i8
  } -> tensor<2x2xi8>
  return %m : tensor<2x2xi8>
}

// OUTPUT:
// | #map = affine_map<(d0) -> (d0)>
// | #map1 = affine_map<(d0) -> (d0, d0)>
// | module {
// |   memref.global "private" constant @__constant_2x2xi8 : memref<2x2xi8> = dense<0> {alignment = 64 : i64}
// |   func.func @diagonal(%arg0: memref<2xi8, strided<[?], offset: ?>>) -> memref<2x2xi8> {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x2xi8>
// |     %c0_i8 = arith.constant 0 : i8
// |     linalg.fill ins(%c0_i8 : i8) outs(%alloc : memref<2x2xi8>)
// |     linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel"]} ins(%arg0 : memref<2xi8, strided<[?], offset: ?>>) outs(%alloc : memref<2x2xi8>) {
// |     ^bb0(%in: i8, %out: i8):
// |       linalg.yield %in : i8
// |     }
// |     return %alloc : memref<2x2xi8>
// |   }
// | }
