// FORMAT: 1
// FAULT: the verifier took ub.unreachable for a yield of no values
// RUN: --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func @f(%is_broken: i1, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %t = scf.execute_region -> tensor<2xf32> {
    %filled = tensor.splat %x : tensor<2xf32>
    cf.cond_br %is_broken, ^never, ^done
  ^never:
    ub.unreachable
  ^done:
    scf.yield %filled : tensor<2xf32>
  }
  %first = tensor.extract %t[%c0] : tensor<2xf32>
  return %first : f32
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: i1, %arg1: f32) -> f32 {
// |     %c0 = arith.constant 0 : index
// |     %0 = scf.execute_region -> memref<2xf32> {
// |       %alloc = memref.alloc() {alignment = 64 : i64} : memref<2xf32>
// |       linalg.map outs(%alloc : memref<2xf32>) (%init: f32) {
// |         linalg.yield %arg1 : f32
// |       }
// |       cf.cond_br %arg0, ^bb1, ^bb2
// |     ^bb1:
// |       memref.dealloc %alloc : memref<2xf32>
// |       ub.unreachable
// |     ^bb2:
// |       scf.yield %alloc : memref<2xf32>
// |     }
// |     %1 = memref.load %0[%c0] : memref<2xf32>
// |     %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %0 : memref<2xf32> -> memref<f32>, index, index, index
// |     memref.dealloc %base_buffer : memref<f32>
// |     return %1 : f32
// |   }
// | }
