// RUN: --buffer-loop-hoisting --promote-buffers-to-stack --buffer-deallocation-pipeline

// HAS: memref<64xmemref<?xmemref<i32>>>
// LACKS: memref.alloca
func.func @kept_until_a_later_op() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    "other.enqueue"(%m) : (!m) -> ()
  }
  "other.flush"() : () -> ()
  return
}

// HAS: memref.alloca
func.func @op_of_a_dialect_that_keeps_nothing() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %v = "affine.vector_load"(%m, %c0) <{map = affine_map<(d0) -> (d0)>}> : (!m, index) -> vector<2xi32>
  }
  return
}

// HAS: memref.dealloc
// LACKS: memref<64x
func.func @kept_by_one_thread() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.parallel (%i) = (%c0) to (%c3) step (%c1) {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    "other.use"(%m) : (!m) -> ()
  }
  return
}
