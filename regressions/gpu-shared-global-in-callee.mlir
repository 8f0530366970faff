// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a callee wrote a copy of a global that the host reads
// The host reads @total, so the copies of both callees take it as an argument.
memref.global "private" @total : memref<index> = dense<0>
func.func private @record(%n: index {user.note}) {
  %total = memref.get_global @total : memref<index>
  memref.store %n, %total[] : memref<index>
  return
}
func.func private @relay(%n: index) {
  func.call @record(%n) : (index) -> ()
  return
}
func.func @host(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    func.call @relay(%n) : (index) -> ()
    gpu.terminator
  }
  %seen = memref.get_global @total : memref<index>
  %value = memref.load %seen[] : memref<index>
  vector.print %value : index
  return
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   memref.global "private" @total : memref<index> = dense<0>
// |   func.func private @record(%arg0: index {user.note}) {
// |     %0 = memref.get_global @total : memref<index>
// |     memref.store %arg0, %0[] : memref<index>
// |     return
// |   }
// |   func.func private @relay(%arg0: index) {
// |     call @record(%arg0) : (index) -> ()
// |     return
// |   }
// |   func.func @host(%arg0: index) {
// |     %0 = memref.get_global @total : memref<index>
// |     gpu.launch_func @host_kernel::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) args(%arg0 : index, %0 : memref<index>)
// |     %1 = memref.get_global @total : memref<index>
// |     %2 = memref.load %1[] : memref<index>
// |     vector.print %2 : index
// |     return
// |   }
// |   gpu.module @host_kernel {
// |     gpu.func @host_kernel(%arg0: index, %arg1: memref<index>) kernel {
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
// |       func.call @relay(%arg0, %arg1) : (index, memref<index>) -> ()
// |       gpu.return
// |     }
// |     func.func private @relay(%arg0: index, %arg1: memref<index>) {
// |       call @record(%arg0, %arg1) : (index, memref<index>) -> ()
// |       return
// |     }
// |     func.func private @record(%arg0: index {user.note}, %arg1: memref<index>) {
// |       memref.store %arg0, %arg1[] : memref<index>
// |       return
// |     }
// |   }
// | }
