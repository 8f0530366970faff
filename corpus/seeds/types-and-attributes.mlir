// RUN: --allow-unregistered-dialect --one-shot-bufferize=allow-unknown-ops
// Spellings that generated programs do not have: aliases, locations, resources and generic ops.
#rows = affine_map<(i, j)[s] -> (i * s + j floordiv 2)>
#inside = affine_set<(i)[n] : (i >= 0, n - i - 1 >= 0)>
!bytes = tensor<2x?x!quant.uniform<u8<1:255>:f32:0, {0.5:128, 2.0e-1}>>
module @outer attributes {other.note = {list = [1 : i8, 0x7FC00000 : f32, "a\0A", unit, @outer::@f], set = #inside}} {
  func.func private @f(!bytes, memref<4x4xcomplex<f16>, #rows, 3>) -> (tuple<i1, vector<[4]x2xbf16>> {other.result})
  func.func @g(%unranked: tensor<*xi32> loc("input.py":3:7)) -> tensor<2xi32> {
    %blob = arith.constant dense_resource<pair> : tensor<2xi32>
    %both:2 = "other.op"(%unranked, %blob) <{sizes = array<i64: 1, -2>}> ({
    ^bb0(%argument: index):
      "other.end"() : () -> ()
    }) {table = sparse<[[0]], [1.5]> : tensor<2xf64>} : (tensor<*xi32>, tensor<2xi32>) -> (tensor<2xi32>, none)
    return %both#0 : tensor<2xi32> loc(fused["a", callsite("b" at "c.py":1:1)])
  }
}
{-# dialect_resources: { builtin: { pair: "0x040000000100000002000000" } } #-}
