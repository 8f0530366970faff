// RUN: --buffer-results-to-out-params --convert-bufferization-to-memref
// RUN: --buffer-results-to-out-params=hoist-static-allocs --convert-bufferization-to-memref
// RUN: --buffer-deallocation-pipeline --convert-bufferization-to-memref
// RUN: --pass-pipeline=builtin.module(func.func(buffer-deallocation-pipeline,convert-bufferization-to-memref))
memref.global "private" constant @table : !m = dense<1> {alignment = 4096}

func.func private @show_misalignment(%m: !m) {
  %c4096 = arith.constant 4096 : index
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  %rest = arith.remui %a, %c4096 : index
  vector.print %rest : index
  return
}

func.func private @make() -> !m {
  %m = memref.alloc() {alignment = 4096} : memref<1x2xi32>
  %v = memref.collapse_shape %m [[0, 1]] : memref<1x2xi32> into !m
  return %v : !m
}

func.func private @pass_on() -> !m {
  %m = func.call @make() : () -> !m
  return %m : !m
}

func.func private @get_table() -> !m {
  %m = memref.get_global @table : !m
  return %m : !m
}

func.func private @identity(%m: !m) -> !m {
  return %m : !m
}

// PRINTS: 0
func.func @result_of_result() {
  %m = func.call @pass_on() : () -> !m
  func.call @show_misalignment(%m) : (!m) -> ()
  return
}

// PRINTS: 0
func.func @returned_global() {
  %m = func.call @get_table() : () -> !m
  func.call @show_misalignment(%m) : (!m) -> ()
  return
}

// PRINTS: 0
func.func @returned_argument() {
  %m = memref.alloc() {alignment = 4096} : !m
  %v = func.call @identity(%m) : (!m) -> !m
  func.call @show_misalignment(%v) : (!m) -> ()
  return
}

func.func private @make_indirectly() -> !m {
  %f = func.constant @make_by_value : () -> !m
  %m = func.call_indirect %f() : () -> !m
  return %m : !m
}

func.func private @make_by_value() -> !m {
  %m = memref.alloc() {alignment = 4096} : !m
  return %m : !m
}

// PRINTS: 0
func.func @result_of_indirect_call() {
  %m = func.call @make_indirectly() : () -> !m
  func.call @show_misalignment(%m) : (!m) -> ()
  return
}

// PRINTS: 0
func.func @clone() {
  %m = func.call @make() : () -> !m
  %copy = bufferization.clone %m : !m to !m
  func.call @show_misalignment(%copy) : (!m) -> ()
  return
}
