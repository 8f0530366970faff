// RUN: --one-shot-bufferize
// RUN: --one-shot-bufferize=bufferize-function-boundaries
ml_program.global private mutable @g(dense<1> : !t) : !t
func.func private @pthread_once(index, () -> ()) -> i32

func.func private @set() {
  %nines = arith.constant dense<9> : !t
  ml_program.global_store @g = %nines : !t
  return
}

func.func private @set_through_library() {
  %zero = arith.constant 0 : i32
  %once = memref.alloca() : memref<i32>
  memref.store %zero, %once[] : memref<i32>
  %flag = memref.extract_aligned_pointer_as_index %once : memref<i32> -> index
  %set = func.constant @set : () -> ()
  %r = func.call @pthread_once(%flag, %set) : (index, () -> ()) -> i32
  return
}

// PRINTS: 1 9
func.func @library_calls_back() {
  %c0 = arith.constant 0 : index
  %old = ml_program.global_load @g : !t
  func.call @set_through_library() : () -> ()
  %new = ml_program.global_load @g : !t
  %old_0 = tensor.extract %old[%c0] : !t
  vector.print %old_0 : i32
  %new_0 = tensor.extract %new[%c0] : !t
  vector.print %new_0 : i32
  return
}

// HAS: memref.copy
func.func @unknown_op_calls() {
  %c0 = arith.constant 0 : index
  %old = ml_program.global_load @g : !t
  "other.call"() {callee = @set} : () -> ()
  %old_0 = tensor.extract %old[%c0] : !t
  vector.print %old_0 : i32
  return
}
