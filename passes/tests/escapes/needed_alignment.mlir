// RUN: --buffer-deallocation-pipeline
// RUN: --pass-pipeline=builtin.module(func.func(buffer-deallocation-pipeline))

// HAS: alignment = 256
func.func @returns_what_a_caller_assumes_aligned(%m: !m) -> !m {
  return %m : !m
}

// HAS: alignment = 128
func.func @returns_what_a_load_needs_aligned(%m: !m) -> !m {
  return %m : !m
}

func.func @relies_on_memory_from_outside(%a: !m, %b: !m, %i: index) -> i32 {
  %first = func.call @returns_what_a_caller_assumes_aligned(%a) : (!m) -> !m
  %assumed = memref.assume_alignment %first, 256 : !m
  %second = func.call @returns_what_a_load_needs_aligned(%b) : (!m) -> !m
  %element = memref.load %second[%i] {alignment = 128} : !m
  memref.store %element, %assumed[%i] : !m
  return %element : i32
}
