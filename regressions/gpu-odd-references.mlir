// RUN: --allow-unregistered-dialect --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a reference to no symbol crashed the copy of symbols
// Dangling references stay, and a nested one brings its outermost symbol along.
module @library {
  func.func private @member()
}
func.func @host(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    "user.note"() {flat = @absent, nested = [@absent::@member, @library::@member]} : () -> ()
    gpu.terminator
  }
  return
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   module @library {
// |     func.func private @member()
// |   }
// |   func.func @host(%arg0: index) {
// |     gpu.launch_func @host_kernel::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0)
// |     return
// |   }
// |   gpu.module @host_kernel {
// |     gpu.func @host_kernel() kernel {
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
// |       "user.note"() {flat = @absent, nested = [@absent::@member, @library::@member]} : () -> ()
// |       gpu.return
// |     }
// |     builtin.module @library {
// |       func.func private @member()
// |     }
// |   }
// | }
