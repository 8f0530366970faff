// FORMAT: 1
// FAULT: the interpreter took a kernel module's constant for the host's of the same name
// RUN: --one-shot-bufferize
module attributes {gpu.container_module} {
  gpu.module @f {
    gpu.func @g(%arg0: memref<f32>) kernel {
      %c0 = arith.constant 0 : index
      %cst = arith.constant dense<1.000000e+00> : tensor<4xf32>
      %extracted = tensor.extract %cst[%c0] : tensor<4xf32>
      memref.store %extracted, %arg0[] : memref<f32>
      gpu.return
    }
  }
  func.func @h(%arg0: memref<f32>, %arg1: index) {
    %cst = arith.constant dense<0.000000e+00> : tensor<4xf32>
    %0 = gpu.launch_func async @f::@g clusters in (%arg1, %arg1, %arg1) blocks in (%arg1, %arg1, %arg1) threads in (%arg1, %arg1, %arg1) args(%arg0 : memref<f32>)
    return
  }
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   memref.global "private" constant @__constant_4xf32 : memref<4xf32> = dense<0.000000e+00> {alignment = 64 : i64}
// |   gpu.module @f {
// |     memref.global "private" constant @__constant_4xf32 : memref<4xf32> = dense<1.000000e+00> {alignment = 64 : i64}
// |     gpu.func @g(%arg0: memref<f32>) kernel {
// |       %c0 = arith.constant 0 : index
// |       %0 = memref.get_global @__constant_4xf32 : memref<4xf32>
// |       %1 = memref.load %0[%c0] : memref<4xf32>
// |       memref.store %1, %arg0[] : memref<f32>
// |       gpu.return
// |     }
// |   }
// |   func.func @h(%arg0: memref<f32>, %arg1: index) {
// |     %0 = memref.get_global @__constant_4xf32 : memref<4xf32>
// |     %1 = gpu.launch_func async @f::@g clusters in (%arg1, %arg1, %arg1) blocks in (%arg1, %arg1, %arg1) threads in (%arg1, %arg1, %arg1) args(%arg0 : memref<f32>)
// |     return
// |   }
// | }
