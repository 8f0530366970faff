// RUN: '--gpu-kernel-outlining=data-layout-str=#dlti.dl_spec<index=32:i32>'
// FORMAT: 1
// FAULT: none so far; this pins how each optional part of a launch is outlined
// Tokens, clusters, memory and further blocks all reach the kernel or its launch.
func.func @host(%n: index, %bytes: i32) {
  %ready = gpu.wait async
  %done = gpu.launch async [%ready] clusters(%cx, %cy, %cz) in (%kx = %n, %ky = %n, %kz = %n)
             blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
             dynamic_shared_memory_size %bytes workgroup(%shared: memref<index, 3>) private(%own: memref<index, 5>) {
    cf.br ^next(%cx : index)
    ^next(%id: index):
    memref.store %id, %shared[] : memref<index, 3>
    memref.store %id, %own[] : memref<index, 5>
    gpu.terminator
  }
  gpu.wait [%done]
  return
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   func.func @host(%arg0: index, %arg1: i32) {
// |     %0 = gpu.wait async
// |     %1 = gpu.launch_func async [%0] @host_kernel::@host_kernel clusters in (%arg0, %arg0, %arg0) blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) dynamic_shared_memory_size %arg1
// |     gpu.wait [%1]
// |     return
// |   }
// |   gpu.module @host_kernel attributes {dlti.dl_spec = #dlti.dl_spec<index=32:i32>} {
// |     gpu.func @host_kernel() workgroup(%arg0 : memref<index, 3>) private(%arg1 : memref<index, 5>) kernel {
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
// |       %cluster_id_x = gpu.cluster_id x
// |       %cluster_id_y = gpu.cluster_id y
// |       %cluster_id_z = gpu.cluster_id z
// |       %cluster_dim_blocks_x = gpu.cluster_dim_blocks x
// |       %cluster_dim_blocks_y = gpu.cluster_dim_blocks y
// |       %cluster_dim_blocks_z = gpu.cluster_dim_blocks z
// |       cf.br ^bb1(%cluster_id_x : index)
// |     ^bb1(%0: index):
// |       memref.store %0, %arg0[] : memref<index, 3>
// |       memref.store %0, %arg1[] : memref<index, 5>
// |       gpu.return
// |     }
// |   }
// | }
