// RUN: --buffer-deallocation-pipeline
// RUN: --buffer-loop-hoisting --buffer-deallocation-pipeline --optimize-allocation-liveness
func.func private @register(index)
func.func private @borrow(!llvm.ptr {llvm.nocapture})
func.func private @status(!llvm.ptr) -> i64
func.func private @strlen(index) -> index
func.func private @putenv(index) -> i32
func.func private @free(index)
func.func private @pointer(%m: !m) -> !llvm.ptr {
  %a = func.call @address(%m) : (!m) -> index
  %i = arith.index_cast %a : index to i64
  %p = "llvm.inttoptr"(%i) : (i64) -> !llvm.ptr
  return %p : !llvm.ptr
}
"llvm.func"() <{function_type = !llvm.func<void (ptr, ptr)>, sym_name = "put"}> ({
^entry(%p: !llvm.ptr, %slots: !llvm.ptr):
  %second = "llvm.getelementptr"(%slots) <{elem_type = !llvm.ptr, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
  "llvm.store"(%p, %second) : (!llvm.ptr, !llvm.ptr) -> ()
  "llvm.return"() : () -> ()
}) : () -> ()
"llvm.func"() <{function_type = !llvm.func<i32 (ptr)>, sym_name = "get"}> ({
^entry(%p: !llvm.ptr):
  %x = "llvm.load"(%p) : (!llvm.ptr) -> i32
  "llvm.return"(%x) : (i32) -> ()
}) : () -> ()

// HAS: memref<64x
func.func @declared_function_may_keep() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %a = func.call @address(%m) : (!m) -> index
    func.call @register(%a) : (index) -> ()
  }
  return
}

// HAS: memref.dealloc
// LACKS: memref<64x
func.func @declared_function_promises_not_to() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %p = func.call @pointer(%m) : (!m) -> !llvm.ptr
    func.call @borrow(%p) : (!llvm.ptr) -> ()
  }
  return
}

// HAS: memref.dealloc
func.func @length_is_no_address() -> index {
  %m = memref.alloc() : !m
  %a = func.call @address(%m) : (!m) -> index
  %n = func.call @strlen(%a) : (index) -> index
  return %n : index
}

// HAS: memref.dealloc
func.func @status_is_no_address() -> i64 {
  %m = memref.alloc() : !m
  %p = func.call @pointer(%m) : (!m) -> !llvm.ptr
  %n = func.call @status(%p) : (!llvm.ptr) -> i64
  return %n : i64
}

// PRINTS: 2
func.func @size_is_no_address() -> i64 {
  %m = memref.alloc() : !m
  %d = builtin.unrealized_conversion_cast %m : !m to !descriptor
  %n = "llvm.extractvalue"(%d) <{position = array<i64: 3, 0>}> : (!descriptor) -> i64
  vector.print %n : i64
  return %n : i64
}

// LACKS: memref.dealloc
func.func @library_keeps_for_good() {
  %m = memref.alloc() : !m
  %a = func.call @address(%m) : (!m) -> index
  %r = func.call @putenv(%a) : (index) -> i32
  return
}

// LACKS: memref.dealloc
func.func @library_frees() {
  %m = memref.alloc() : !m
  %a = func.call @address(%m) : (!m) -> index
  func.call @free(%a) : (index) -> ()
  return
}

// LACKS: memref.dealloc
func.func @published_atomically(%slot: !llvm.ptr) {
  %m = memref.alloc() : !m
  %p = func.call @pointer(%m) : (!m) -> !llvm.ptr
  %old = "llvm.atomicrmw"(%slot, %p) <{bin_op = 0 : i64, ordering = 7 : i64}> : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  return
}

// LACKS: memref.dealloc
func.func @address_copied_as_bytes(%out: memref<8xi8>) {
  %c0 = arith.constant 0 : index
  %m = memref.alloc() : !m
  %a = func.call @address(%m) : (!m) -> index
  %bytes = memref.alloca() : memref<8xi8>
  %slot = memref.view %bytes[%c0][] : memref<8xi8> to memref<index>
  memref.store %a, %slot[] : memref<index>
  memref.copy %bytes, %out : memref<8xi8> to memref<8xi8>
  return
}

// PRINTS: 0 1 2
// LACKS: memref<64x
func.func @llvm_function_only_reads() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %p = func.call @pointer(%m) : (!m) -> !llvm.ptr
    %x = "llvm.call"(%p) <{callee = @get}> : (!llvm.ptr) -> i32
    vector.print %x : i32
  }
  return
}

// LACKS: memref.dealloc
func.func @llvm_function_stores_outside(%slots: !llvm.ptr) {
  %m = memref.alloc() : !m
  %p = func.call @pointer(%m) : (!m) -> !llvm.ptr
  "llvm.call"(%p, %slots) <{callee = @put}> : (!llvm.ptr, !llvm.ptr) -> ()
  return
}

// PRINTS: 2
func.func @llvm_function_stores_on_our_stack() {
  %two = arith.constant 2 : i32
  %slots = "llvm.alloca"(%two) <{elem_type = !llvm.ptr}> : (i32) -> !llvm.ptr
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %p = func.call @pointer(%m) : (!m) -> !llvm.ptr
    "llvm.call"(%p, %slots) <{callee = @put}> : (!llvm.ptr, !llvm.ptr) -> ()
  }
  %second = "llvm.getelementptr"(%slots) <{elem_type = !llvm.ptr, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
  %q = "llvm.load"(%second) : (!llvm.ptr) -> !llvm.ptr
  %x = "llvm.load"(%q) : (!llvm.ptr) -> i32
  vector.print %x : i32
  return
}

// PRINTS: 2
func.func @pointer_in_a_field_on_the_stack() {
  %two = arith.constant 2 : i32
  %slots = "llvm.alloca"(%two) <{elem_type = !llvm.ptr}> : (i32) -> !llvm.ptr
  %second = "llvm.getelementptr"(%slots) <{elem_type = !llvm.ptr, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %p = func.call @pointer(%m) : (!m) -> !llvm.ptr
    "llvm.store"(%p, %second) : (!llvm.ptr, !llvm.ptr) -> ()
  }
  %q = "llvm.load"(%second) : (!llvm.ptr) -> !llvm.ptr
  %x = "llvm.load"(%q) : (!llvm.ptr) -> i32
  vector.print %x : i32
  return
}

// PRINTS: 7
func.func @address_in_two_halves() {
  %c7 = arith.constant 7 : index
  %c32 = arith.constant 32 : index
  %halves:2 = scf.execute_region -> (i32, i32) {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %a = func.call @address(%m) : (!m) -> index
    %shifted = arith.shrui %a, %c32 : index
    %low = arith.index_castui %a : index to i32
    %high = arith.index_castui %shifted : index to i32
    scf.yield %low, %high : i32, i32
  }
  %low = arith.index_castui %halves#0 : i32 to index
  %high = arith.index_castui %halves#1 : i32 to index
  %shifted = arith.shli %high, %c32 : index
  %a = arith.ori %shifted, %low : index
  func.call @peek(%a) : (index) -> ()
  return
}

// HAS: memref<64x
func.func @descriptor_of_unranked_memref() {
  %p = scf.execute_region -> !llvm.ptr {
    %m = memref.alloc() : !m
    %u = memref.cast %m : !m to memref<*xi32>
    %d = builtin.unrealized_conversion_cast %u : memref<*xi32> to !llvm.struct<(i64, ptr)>
    %ranked = "llvm.extractvalue"(%d) <{position = array<i64: 1>}> : (!llvm.struct<(i64, ptr)>) -> !llvm.ptr
    %p = "llvm.load"(%ranked) : (!llvm.ptr) -> !llvm.ptr
    scf.yield %p : !llvm.ptr
  }
  %x = "llvm.load"(%p) : (!llvm.ptr) -> i32
  return
}

// HAS: {alignment = 4096
// LACKS: bufferization.clone
func.func @alignment_through_a_descriptor() -> !m {
  %m = memref.alloc() {alignment = 4096} : !m
  %d = builtin.unrealized_conversion_cast %m : !m to !descriptor
  %r = builtin.unrealized_conversion_cast %d : !descriptor to !m
  return %r : !m
}
