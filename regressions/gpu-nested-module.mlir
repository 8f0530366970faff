// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: the kernel went to the outermost module, and its callee was not found
// The kernel and its callee go into the nearest module.
module @outer {
  module @inner {
    func.func private @callee(index)
    func.func @host(%n: index) {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
                 threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
        func.call @callee(%n) : (index) -> ()
        gpu.terminator
      }
      return
    }
  }
}

// OUTPUT:
// | module @outer {
// |   module @inner attributes {gpu.container_module} {
// |     func.func private @callee(index)
// |     func.func @host(%arg0: index) {
// |       gpu.launch_func @host_kernel::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) args(%arg0 : index)
// |       return
// |     }
// |     gpu.module @host_kernel {
// |       gpu.func @host_kernel(%arg0: index) kernel {
// |         %block_id_x = gpu.block_id x
// |         %block_id_y = gpu.block_id y
// |         %block_id_z = gpu.block_id z
// |         %thread_id_x = gpu.thread_id x
// |         %thread_id_y = gpu.thread_id y
// |         %thread_id_z = gpu.thread_id z
// |         %grid_dim_x = gpu.grid_dim x
// |         %grid_dim_y = gpu.grid_dim y
// |         %grid_dim_z = gpu.grid_dim z
// |         %block_dim_x = gpu.block_dim x
// |         %block_dim_y = gpu.block_dim y
// |         %block_dim_z = gpu.block_dim z
// |         func.call @callee(%arg0) : (index) -> ()
// |         gpu.return
// |       }
// |       func.func private @callee(index)
// |     }
// |   }
// | }
