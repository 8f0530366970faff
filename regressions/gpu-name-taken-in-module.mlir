// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a call bound to another function in the requested module
// The requested module has its own @callee, so the host's is copied under another name.
gpu.module @device {
  func.func @callee(%n: index) {
    return
  }
}
func.func @callee(%n: index) {
  gpu.printf "host"
  return
}
func.func @host(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) module(@device) {
    func.call @callee(%n) : (index) -> ()
    gpu.terminator
  }
  return
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   gpu.module @device {
// |     func.func @callee(%arg0: index) {
// |       return
// |     }
// |     gpu.func @host_kernel(%arg0: index) kernel {
// |       %block_id_x = gpu.block_id x
// |       %block_id_y = gpu.block_id y
// |       %block_id_z = gpu.block_id z
// |       %thread_id_x = gpu.thread_id x
// |       %thread_id_y = gpu.thread_id y
// |       %thread_id_z = gpu.thread_id z
// |       %grid_dim_x = gpu.grid_dim x
// |       %grid_dim_y = gpu.grid_dim y
// |       %grid_dim_z = gpu.grid_dim z
// |       %block_dim_x = gpu.block_dim x
// |       %block_dim_y = gpu.block_dim y
// |       %block_dim_z = gpu.block_dim z
// |       func.call @callee_0(%arg0) : (index) -> ()
// |       gpu.return
// |     }
// |     func.func @callee_0(%arg0: index) {
// |       gpu.printf "host"
// |       return
// |     }
// |   }
// |   func.func @callee(%arg0: index) {
// |     gpu.printf "host"
// |     return
// |   }
// |   func.func @host(%arg0: index) {
// |     gpu.launch_func @device::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) args(%arg0 : index)
// |     return
// |   }
// | }
