// RUN: --buffer-results-to-out-params
// RUN: --buffer-results-to-out-params=hoist-static-allocs
func.func private @overwrite(!m)

func.func private @on_device() -> !m {
  %m = gpu.alloc () : !m
  return %m : !m
}

// HAS: -> memref<2xi32>
func.func private @passes_on_device_memory() -> !m {
  %m = func.call @on_device() : () -> !m
  return %m : !m
}

// HAS: -> memref<2xi32>
func.func private @freed_by_hand() -> !m {
  %m = memref.alloc() {bufferization.manual_deallocation} : !m
  return %m : !m
}

func.func private @make_and_keep() -> !m {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  func.call @keep(%m) : (!m) -> ()
  return %m : !m
}

// PRINTS: 8
func.func @result_is_also_kept() {
  %c8 = arith.constant 8 : index
  %m = func.call @make_and_keep() : () -> !m
  func.call @fill(%m, %c8) : (!m, index) -> ()
  func.call @show_kept() : () -> ()
  return
}

func.func private @identity(%m: !m) -> !m {
  return %m : !m
}

// PRINTS: 0
func.func @argument_is_written_through_its_address() {
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  %v = func.call @identity(%m) : (!m) -> !m
  %r = func.call @memset(%a, %zero, %c8) : (index, i32, index) -> index
  func.call @show(%v) : (!m) -> ()
  return
}

// HAS: -> memref<2xi32>
func.func private @lend(%m: !m) -> !m {
  return %m : !m
}

func.func @declared_function_writes(%m: !m) {
  %v = func.call @lend(%m) : (!m) -> !m
  func.call @overwrite(%m) : (!m) -> ()
  func.call @show(%v) : (!m) -> ()
  return
}

func.func private @aligned_elsewhere() -> !m

func.func private @passes_on_foreign_memory() -> !m {
  %m = func.call @aligned_elsewhere() : () -> !m
  return %m : !m
}

// HAS: alignment = 256
func.func @caller_assumes_alignment() {
  %m = func.call @passes_on_foreign_memory() : () -> !m
  %v = memref.assume_alignment %m, 256 : !m
  return
}

// LACKS: -> memref<2xi32>
func.func private @only_looks_at_address() -> !m {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  func.call @peek(%a) : (index) -> ()
  return %m : !m
}

func.func private @first_half() -> memref<1xi32> {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %half = memref.reinterpret_cast %m to offset: [0], sizes: [1], strides: [1] : !m to memref<1xi32>
  return %half : memref<1xi32>
}

// PRINTS: 7
func.func @caller_reaches_beyond_the_result() {
  %half = func.call @first_half() : () -> memref<1xi32>
  %whole = memref.reinterpret_cast %half to offset: [0], sizes: [2], strides: [1] : memref<1xi32> to !m
  %x = affine.load %whole[1] : !m
  vector.print %x : i32
  return
}
