// FORMAT: 1
// FAULT: an affine.parallel with the least number as its step was printed in a form that cannot be read
// RUN: --one-shot-bufferize
func.func @f() {
  "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = affine_map<() -> (0)>, reductions = [], steps = [-9223372036854775808], upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    affine.yield
  }) : () -> ()
  return
}

// OUTPUT:
// | #map = affine_map<() -> (0)>
// | #map1 = affine_map<() -> (2)>
// | module {
// |   func.func @f() {
// |     "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = #map, reductions = [], steps = [-9223372036854775808], upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = #map1}> ({
// |     ^bb0(%arg0: index):
// |       affine.yield
// |     }) : () -> ()
// |     return
// |   }
// | }
