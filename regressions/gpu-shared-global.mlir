// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: the kernel wrote a copy of a global that the host reads
// The host reads what the kernel writes, so @total is passed. Nothing writes @table, so it is copied.
memref.global "private" @total : memref<index> = dense<0>
memref.global "private" @table : memref<index> = dense<1>
func.func @host(%n: index) {
  %unused = memref.get_global @table : memref<index>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %total = memref.get_global @total : memref<index>
    memref.store %n, %total[] : memref<index>
    %table = memref.get_global @table : memref<index>
    %entry = memref.load %table[] : memref<index>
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
// |   memref.global "private" @table : memref<index> = dense<1>
// |   func.func @host(%arg0: index) {
// |     %0 = memref.get_global @table : memref<index>
// |     %1 = memref.get_global @total : memref<index>
// |     gpu.launch_func @host_kernel::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) args(%arg0 : index, %1 : memref<index>)
// |     %2 = memref.get_global @total : memref<index>
// |     %3 = memref.load %2[] : memref<index>
// |     vector.print %3 : index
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
// |       memref.store %arg0, %arg1[] : memref<index>
// |       %0 = memref.get_global @table : memref<index>
// |       %1 = memref.load %0[] : memref<index>
// |       gpu.return
// |     }
// |     memref.global "private" @table : memref<index> = dense<1>
// |   }
// | }
