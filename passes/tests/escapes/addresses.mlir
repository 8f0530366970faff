// RUN: --buffer-deallocation-pipeline
// RUN: --buffer-deallocation-pipeline=private-function-dynamic-ownership
// RUN: --ownership-based-buffer-deallocation --buffer-deallocation-simplification --optimize-allocation-liveness
// RUN: --buffer-deallocation-pipeline --optimize-allocation-liveness
// RUN: --pass-pipeline=builtin.module(func.func(buffer-deallocation-pipeline,optimize-allocation-liveness))
// RUN: --buffer-hoisting --buffer-loop-hoisting --promote-buffers-to-stack
// RUN: --pass-pipeline=builtin.module(func.func(buffer-loop-hoisting,promote-buffers-to-stack))
// RUN: --buffer-results-to-out-params

// PRINTS: 7
func.func @address_from_callee_in_later_block() {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %a = func.call @address(%m) : (!m) -> index
  cf.br ^next
^next:
  func.call @peek(%a) : (index) -> ()
  return
}

// PRINTS: 7
func.func @address_leaves_region() {
  %c7 = arith.constant 7 : index
  %a = scf.execute_region -> index {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %a = memref.extract_aligned_pointer_as_index %m : !m -> index
    scf.yield %a : index
  }
  func.call @peek(%a) : (index) -> ()
  return
}

// PRINTS: 7 0 1 2
func.func @address_of_previous_iteration() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %first = memref.alloc() : !m
  func.call @fill(%first, %c7) : (!m, index) -> ()
  %start = memref.extract_aligned_pointer_as_index %first : !m -> index
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %start) -> index {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    func.call @peek(%old) : (index) -> ()
    %a = func.call @address(%m) : (!m) -> index
    scf.yield %a : index
  }
  func.call @peek(%last) : (index) -> ()
  return
}

// PRINTS: 7 0 1
func.func @address_in_loop_of_branches() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %first = memref.alloc() : !m
  func.call @fill(%first, %c7) : (!m, index) -> ()
  %start = memref.extract_aligned_pointer_as_index %first : !m -> index
  cf.br ^loop(%c0, %start : index, index)
^loop(%i: index, %old: index):
  %m = memref.alloc() : !m
  func.call @fill(%m, %i) : (!m, index) -> ()
  func.call @peek(%old) : (index) -> ()
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %next, %c3 : index
  cf.cond_br %more, ^loop(%next, %a : index, index), ^end
^end:
  return
}

// PRINTS: 7 0 1
func.func @address_of_replaced_loop_buffer() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %first = memref.alloc() : !m
  func.call @fill(%first, %c7) : (!m, index) -> ()
  %start = memref.extract_aligned_pointer_as_index %first : !m -> index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%current = %first, %old = %start) -> (!m, index) {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %a = memref.extract_aligned_pointer_as_index %current : !m -> index
    %is_first = arith.cmpi eq, %i, %c0 : index
    scf.if %is_first {
    } else {
      func.call @peek(%old) : (index) -> ()
    }
    scf.yield %m, %a : !m, index
  }
  func.call @peek(%r#1) : (index) -> ()
  return
}

// PRINTS: 0 1 2 3 4 5 6 7
func.func @addresses_in_a_table() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %table = memref.alloca() : memref<8xindex>
  scf.for %i = %c0 to %c8 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %a = memref.extract_aligned_pointer_as_index %m : !m -> index
    memref.store %a, %table[%i] : memref<8xindex>
  }
  scf.for %i = %c0 to %c8 step %c1 {
    %a = memref.load %table[%i] : memref<8xindex>
    func.call @peek(%a) : (index) -> ()
  }
  return
}

// PRINTS: 0 1 2
// LACKS: memref<64x
func.func @address_that_ends_with_its_iteration() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %a = memref.extract_aligned_pointer_as_index %m : !m -> index
    func.call @peek(%a) : (index) -> ()
  }
  return
}

func.func private @note_address(%m: !m, %slot: memref<index>) {
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  memref.store %a, %slot[] : memref<index>
  return
}

// PRINTS: 7
func.func @address_stored_by_callee() {
  %c7 = arith.constant 7 : index
  %slot = memref.alloca() : memref<index>
  memref.alloca_scope {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    func.call @note_address(%m, %slot) : (!m, memref<index>) -> ()
  }
  %a = memref.load %slot[] : memref<index>
  func.call @peek(%a) : (index) -> ()
  return
}

func.func private @address_at_depth(%m: !m, %depth: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %is_bottom = arith.cmpi eq, %depth, %c0 : index
  %a = scf.if %is_bottom -> index {
    %f = func.constant @address : (!m) -> index
    %a = func.call_indirect %f(%m) : (!m) -> index
    scf.yield %a : index
  } else {
    %less = arith.subi %depth, %c1 : index
    %a = func.call @address_at_depth(%m, %less) : (!m, index) -> index
    scf.yield %a : index
  }
  return %a : index
}

// PRINTS: 7
func.func @address_through_recursion_and_function_value() {
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %a = scf.execute_region -> index {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %a = func.call @address_at_depth(%m, %c2) : (!m, index) -> index
    scf.yield %a : index
  }
  func.call @peek(%a) : (index) -> ()
  return
}

func.func private @make_address() -> index {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  return %a : index
}

// PRINTS: 7
// LEAVES: 1
func.func @address_outlives_its_function() {
  %a = func.call @make_address() : () -> index
  func.call @peek(%a) : (index) -> ()
  return
}

func.func private @make_both() -> (!m, index) {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  return %m, %a : !m, index
}

// PRINTS: 8
func.func @address_returned_beside_its_buffer() {
  %c8 = arith.constant 8 : index
  %m, %a = func.call @make_both() : () -> (!m, index)
  func.call @fill(%m, %c8) : (!m, index) -> ()
  cf.br ^next
^next:
  func.call @peek(%a) : (index) -> ()
  return
}

func.func private @save(%a: index) {
  %saved = memref.get_global @saved : memref<index>
  memref.store %a, %saved[] : memref<index>
  return
}

// PRINTS: 7
// LEAVES: 1
func.func @address_in_a_global() {
  %c7 = arith.constant 7 : index
  scf.execute_region {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %a = memref.extract_aligned_pointer_as_index %m : !m -> index
    func.call @save(%a) : (index) -> ()
    scf.yield
  }
  %saved = memref.get_global @saved : memref<index>
  %a = memref.load %saved[] : memref<index>
  func.call @peek(%a) : (index) -> ()
  return
}

func.func private @rebuilt() -> !m {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %d = builtin.unrealized_conversion_cast %m : !m to !descriptor
  %v = builtin.unrealized_conversion_cast %d : !descriptor to !m
  return %v : !m
}

// PRINTS: 7
func.func @descriptor_is_returned() {
  %m = func.call @rebuilt() : () -> !m
  func.call @show(%m) : (!m) -> ()
  return
}

// PRINTS: 7
func.func @descriptor_leaves_region() {
  %c7 = arith.constant 7 : index
  %d = scf.execute_region -> !descriptor {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %d = builtin.unrealized_conversion_cast %m : !m to !descriptor
    scf.yield %d : !descriptor
  }
  %v = builtin.unrealized_conversion_cast %d : !descriptor to !m
  func.call @show(%v) : (!m) -> ()
  return
}

// PRINTS: 0 2
func.func @copied_inside_a_memref_of_memrefs() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %all = memref.alloca() : memref<3x!m>
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %box = memref.alloc() : memref<1x!m>
    memref.store %m, %box[%c0] : memref<1x!m>
    %slot = memref.subview %all[%i] [1] [1] : memref<3x!m> to memref<1x!m, strided<[1], offset: ?>>
    memref.copy %box, %slot : memref<1x!m> to memref<1x!m, strided<[1], offset: ?>>
  }
  %first = memref.load %all[%c0] : memref<3x!m>
  %last = memref.load %all[%c2] : memref<3x!m>
  func.call @show(%first) : (!m) -> ()
  func.call @show(%last) : (!m) -> ()
  return
}

// PRINTS: 7
func.func @cloned_inside_a_memref_of_memrefs() {
  %c7 = arith.constant 7 : index
  %copy = scf.execute_region -> memref<!m> {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %box = memref.alloc() : memref<!m>
    memref.store %m, %box[] : memref<!m>
    %copy = bufferization.clone %box : memref<!m> to memref<!m>
    scf.yield %copy : memref<!m>
  }
  %v = memref.load %copy[] : memref<!m>
  func.call @show(%v) : (!m) -> ()
  return
}

func.func private @copy_box(%from: memref<!m>, %to: memref<!m>) {
  memref.copy %from, %to : memref<!m> to memref<!m>
  return
}

// PRINTS: 7
func.func @box_copied_by_callee() {
  %c7 = arith.constant 7 : index
  %outer = memref.alloca() : memref<!m>
  memref.alloca_scope {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %box = memref.alloca() : memref<!m>
    memref.store %m, %box[] : memref<!m>
    func.call @copy_box(%box, %outer) : (memref<!m>, memref<!m>) -> ()
  }
  %v = memref.load %outer[] : memref<!m>
  func.call @show(%v) : (!m) -> ()
  return
}

func.func private @returned_after_its_address_left() -> !m {
  %c7 = arith.constant 7 : index
  %r:2 = scf.execute_region -> (!m, index) {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %a = memref.extract_aligned_pointer_as_index %m : !m -> index
    scf.yield %m, %a : !m, index
  }
  func.call @peek(%r#1) : (index) -> ()
  return %r#0 : !m
}

// PRINTS: 7 7
func.func @listed_buffer_is_returned() {
  %m = func.call @returned_after_its_address_left() : () -> !m
  func.call @show(%m) : (!m) -> ()
  return
}
