// A launch in @f becomes @f_kernel::@f_kernel, which takes the values from outside and asks for its ids.
// RUN: --gpu-kernel-outlining
// CALL: 3 1 0 -> 3
// HAS: gpu.launch_func @f_kernel::@f_kernel
// HAS: gpu.module @f_kernel
// HAS: gpu.func @f_kernel(%arg0: i32, %arg1: memref<2xi32>)
// HAS: gpu.thread_id x
// LACKS: gpu.terminator
func.func @f(%x: i32, %n: index, %i: index) -> i32 {
  %m = memref.alloca() : !m
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %x, %m[%tx] : !m
    gpu.terminator
  }
  %y = memref.load %m[%i] : !m
  return %y : i32
}

// -----
// A name that is taken gets a number.
// HAS: gpu.launch_func @f_kernel_0::
func.func private @f_kernel()
func.func @f(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  return
}

// -----
// A launch may name its module and its kernel, and its workgroup memory becomes the kernel's.
// HAS: gpu.launch_func @kernels::@first
// HAS: gpu.func @first() workgroup(%arg0 : memref<2xi32, #gpu.address_space<workgroup>>)
func.func @f(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
      module(@kernels) function(@first) workgroup(%shared : memref<2xi32, #gpu.address_space<workgroup>>) {
    gpu.terminator
  }
  return
}

// -----
// The cluster size of a launch is gpu.cluster_dim_blocks.
// HAS: gpu.launch_func @f_kernel::@f_kernel clusters in
// HAS: gpu.cluster_dim_blocks x
// LACKS: gpu.cluster_dim x
func.func @f(%n: index) {
  gpu.launch clusters(%cx, %cy, %cz) in (%wx = %n, %wy = %n, %wz = %n) blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.printf "%d", %wx : index
    gpu.terminator
  }
  return
}

// -----
// What a kernel names, also through a callee, is copied into its module.
// HAS: gpu.module
// HAS: func.func private @lookup
// HAS: memref.global "private" constant @table
memref.global "private" constant @table : !m = dense<[1, 2]>
func.func private @lookup(%i: index) -> i32 {
  %table = memref.get_global @table : !m
  %x = memref.load %table[%i] : !m
  return %x : i32
}
func.func @f(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %x = func.call @lookup(%tx) : (index) -> i32
    gpu.terminator
  }
  return
}

// -----
// A global that a kernel writes and the host reads stays on the host, and the kernel takes its memory.
// CALL: 3 1 0 -> 3
// HAS: gpu.func @f_kernel(
// HAS: memref<2xi32>
memref.global "private" @shared : !m = dense<0>
func.func @f(%x: i32, %n: index, %i: index) -> i32 {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %m = memref.get_global @shared : !m
    memref.store %x, %m[%tx] : !m
    gpu.terminator
  }
  %m = memref.get_global @shared : !m
  %y = memref.load %m[%i] : !m
  return %y : i32
}

// -----
// A launch must not reach another, even through a call.
// REFUSED: NestedLaunch
func.func private @inner(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  return
}
func.func @f(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    func.call @inner(%n) : (index) -> ()
    gpu.terminator
  }
  return
}

// -----
// data-layout-str goes on each module that gets a kernel.
// RUN: --gpu-kernel-outlining=data-layout-str=#dlti.dl_spec<#dlti.dl_entry<index,32:i32>>
// HAS: gpu.module @f_kernel attributes {dlti.dl_spec = #dlti.dl_spec<
func.func @f(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  return
}

// -----
// Sinking copies a memref.dim into the launch only if the body uses its memref already.
// RUN: --gpu-launch-sink-index-computations
// HAS: gpu.launch
// HAS: memref.dim %arg0
// HAS: memref.store %dim_0, %arg0[%dim_
func.func @f(%used: memref<?xindex>, %unused: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %used, %c0 : memref<?xindex>
  %other_size = memref.dim %unused, %c0 : memref<?xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %other_size, %used[%size] : memref<?xindex>
    gpu.terminator
  }
  return
}
