// RUN: --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a global that outside code can reach was copied
// The first three are passed: public, defined elsewhere, and behind a public function. The last two are copied.
memref.global @public : memref<i8> = dense<0>
memref.global "private" @declared : memref<i8>
memref.global "private" @behind : memref<i8> = dense<0>
memref.global "private" @own : memref<i8> = dense<0>
memref.global "private" @scratch : memref<i8, #gpu.address_space<workgroup>>
func.func @set(%x: i8) {
  %behind = memref.get_global @behind : memref<i8>
  memref.store %x, %behind[] : memref<i8>
  return
}
func.func @host(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %public = memref.get_global @public : memref<i8>
    %declared = memref.get_global @declared : memref<i8>
    %own = memref.get_global @own : memref<i8>
    %scratch = memref.get_global @scratch : memref<i8, #gpu.address_space<workgroup>>
    %x = memref.load %public[] : memref<i8>
    memref.store %x, %own[] : memref<i8>
    memref.store %x, %scratch[] : memref<i8, #gpu.address_space<workgroup>>
    func.call @set(%x) : (i8) -> ()
    gpu.terminator
  }
  return
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   memref.global @public : memref<i8> = dense<0>
// |   memref.global "private" @declared : memref<i8>
// |   memref.global "private" @behind : memref<i8> = dense<0>
// |   memref.global "private" @own : memref<i8> = dense<0>
// |   memref.global "private" @scratch : memref<i8, #gpu.address_space<workgroup>>
// |   func.func @set(%arg0: i8) {
// |     %0 = memref.get_global @behind : memref<i8>
// |     memref.store %arg0, %0[] : memref<i8>
// |     return
// |   }
// |   func.func @host(%arg0: index) {
// |     %0 = memref.get_global @public : memref<i8>
// |     %1 = memref.get_global @declared : memref<i8>
// |     %2 = memref.get_global @behind : memref<i8>
// |     gpu.launch_func @host_kernel::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) args(%0 : memref<i8>, %2 : memref<i8>)
// |     return
// |   }
// |   gpu.module @host_kernel {
// |     gpu.func @host_kernel(%arg0: memref<i8>, %arg1: memref<i8>) kernel {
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
// |       %0 = memref.get_global @own : memref<i8>
// |       %1 = memref.get_global @scratch : memref<i8, #gpu.address_space<workgroup>>
// |       %2 = memref.load %arg0[] : memref<i8>
// |       memref.store %2, %0[] : memref<i8>
// |       memref.store %2, %1[] : memref<i8, #gpu.address_space<workgroup>>
// |       func.call @set(%2, %arg1) : (i8, memref<i8>) -> ()
// |       gpu.return
// |     }
// |     memref.global "private" @own : memref<i8> = dense<0>
// |     memref.global "private" @scratch : memref<i8, #gpu.address_space<workgroup>>
// |     func.func @set(%arg0: i8, %arg1: memref<i8>) {
// |       memref.store %arg0, %arg1[] : memref<i8>
// |       return
// |     }
// |   }
// | }
