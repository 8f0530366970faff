// RUN: --one-shot-bufferize
// RUN: --one-shot-bufferize=bufferize-function-boundaries

// PRINTS: 1
func.func @written_through_address() {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t : !t to !m
  %a = func.call @address(%m) : (!m) -> index
  %r = func.call @memset(%a, %zero, %c8) : (index, i32, index) -> index
  %t_0 = tensor.extract %t[%c0] : !t
  vector.print %t_0 : i32
  return
}

// PRINTS: 1 9
func.func @read_through_address_after_update() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  %u = tensor.insert %nine into %t[%c0] : !t
  func.call @peek(%a) : (index) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
func.func @read_through_descriptor_after_update() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  %d = builtin.unrealized_conversion_cast %m : !m to !descriptor
  %u = tensor.insert %nine into %t[%c0] : !t
  %v = builtin.unrealized_conversion_cast %d : !descriptor to !m
  func.call @show(%v) : (!m) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
func.func @address_leaves_region() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %a = scf.execute_region -> index {
    %m = bufferization.to_buffer %t read_only : !t to !m
    %a = memref.extract_aligned_pointer_as_index %m : !m -> index
    scf.yield %a : index
  }
  %u = tensor.insert %nine into %t[%c0] : !t
  func.call @peek(%a) : (index) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
func.func @kept_by_callee() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  func.call @keep(%m) : (!m) -> ()
  %u = tensor.insert %nine into %t[%c0] : !t
  func.call @show_kept() : () -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
func.func @copied_inside_a_memref_of_memrefs() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %box = memref.alloca() : memref<!m>
  %other = memref.alloca() : memref<!m>
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  memref.store %m, %box[] : memref<!m>
  memref.copy %box, %other : memref<!m> to memref<!m>
  %u = tensor.insert %nine into %t[%c0] : !t
  %v = memref.load %other[] : memref<!m>
  func.call @show(%v) : (!m) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
func.func @chosen_by_select() {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %zero = arith.constant 0 : i32
  %t = tensor.from_elements %one, %one : !t
  %s = tensor.splat %zero : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  %n = bufferization.to_buffer %s read_only : !t to !m
  %v = arith.select %true, %m, %n : !m
  %u = tensor.insert %nine into %t[%c0] : !t
  func.call @show(%v) : (!m) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
// LACKS: memref.copy
func.func @callee_only_reads() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t : !t to !m
  func.call @show(%m) : (!m) -> ()
  %u = tensor.insert %nine into %t[%c0] : !t
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}
