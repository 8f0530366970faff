// RUN: --allow-unregistered-dialect --gpu-kernel-outlining
// FORMAT: 1
// FAULT: a global of another dialect was split between host and kernel
// The kernel takes the address of @both. @own and the constant are copied.
"llvm.mlir.global"() <{global_type = i32, linkage = #llvm.linkage<internal>, sym_name = "both", value = 1 : i32}> ({}) : () -> ()
"llvm.mlir.global"() <{global_type = i32, linkage = #llvm.linkage<internal>, sym_name = "own", value = 1 : i32}> ({}) : () -> ()
"llvm.mlir.global"() <{constant, global_type = i32, linkage = #llvm.linkage<external>, sym_name = "fixed", value = 1 : i32}> ({}) : () -> ()
func.func @host(%n: index) -> !llvm.ptr {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %both = "llvm.mlir.addressof"() <{global_name = @both}> : () -> !llvm.ptr
    %own = "llvm.mlir.addressof"() <{global_name = @own}> : () -> !llvm.ptr
    %fixed = "llvm.mlir.addressof"() <{global_name = @fixed}> : () -> !llvm.ptr
    "user.mix"(%both, %own, %fixed) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    gpu.terminator
  }
  %both = "llvm.mlir.addressof"() <{global_name = @both}> : () -> !llvm.ptr
  return %both : !llvm.ptr
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   "llvm.mlir.global"() <{global_type = i32, linkage = #llvm.linkage<internal>, sym_name = "both", value = 1 : i32}> ({
// |   }) : () -> ()
// |   "llvm.mlir.global"() <{global_type = i32, linkage = #llvm.linkage<internal>, sym_name = "own", value = 1 : i32}> ({
// |   }) : () -> ()
// |   "llvm.mlir.global"() <{constant, global_type = i32, linkage = #llvm.linkage<external>, sym_name = "fixed", value = 1 : i32}> ({
// |   }) : () -> ()
// |   func.func @host(%arg0: index) -> !llvm.ptr {
// |     %0 = "llvm.mlir.addressof"() <{global_name = @both}> : () -> !llvm.ptr
// |     gpu.launch_func @host_kernel::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) args(%0 : !llvm.ptr)
// |     %1 = "llvm.mlir.addressof"() <{global_name = @both}> : () -> !llvm.ptr
// |     return %1 : !llvm.ptr
// |   }
// |   gpu.module @host_kernel {
// |     gpu.func @host_kernel(%arg0: !llvm.ptr) kernel {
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
// |       %0 = "llvm.mlir.addressof"() <{global_name = @own}> : () -> !llvm.ptr
// |       %1 = "llvm.mlir.addressof"() <{global_name = @fixed}> : () -> !llvm.ptr
// |       "user.mix"(%arg0, %0, %1) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
// |       gpu.return
// |     }
// |     "llvm.mlir.global"() <{global_type = i32, linkage = #llvm.linkage<internal>, sym_name = "own", value = 1 : i32}> ({
// |     }) : () -> ()
// |     "llvm.mlir.global"() <{constant, global_type = i32, linkage = #llvm.linkage<external>, sym_name = "fixed", value = 1 : i32}> ({
// |     }) : () -> ()
// |   }
// | }
// -----
// RUN: --allow-unregistered-dialect --gpu-kernel-outlining
"user.variable"() {sym_name = "state", sym_visibility = "private"} : () -> ()
func.func @host(%n: index) {
  // expected-error@below {{'gpu.launch' op cannot be outlined: through @state it reaches a global that may be written and is also used outside its kernel module}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-note@below {{@state is named here}}
    // expected-note@below {{this cannot be given the global as an argument}}
    "user.set"(%n) {variable = @state} : (index) -> ()
    gpu.terminator
  }
  "user.show"() {variable = @state} : () -> ()
  return
}
// -----
// RUN: --allow-unregistered-dialect --gpu-kernel-outlining
memref.global "private" @state : memref<i8> = dense<0>
func.func @host(%n: index) {
  "user.clear"() {global = @state} : () -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %state = memref.get_global @state : memref<i8>
    %x = memref.load %state[] : memref<i8>
    gpu.terminator
  }
  return
}

// OUTPUT:
// | module attributes {gpu.container_module} {
// |   memref.global "private" @state : memref<i8> = dense<0>
// |   func.func @host(%arg0: index) {
// |     "user.clear"() {global = @state} : () -> ()
// |     %0 = memref.get_global @state : memref<i8>
// |     gpu.launch_func @host_kernel::@host_kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) args(%0 : memref<i8>)
// |     return
// |   }
// |   gpu.module @host_kernel {
// |     gpu.func @host_kernel(%arg0: memref<i8>) kernel {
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
// |       %0 = memref.load %arg0[] : memref<i8>
// |       gpu.return
// |     }
// |   }
// | }
