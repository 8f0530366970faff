// RUN: --promote-buffers-to-stack
// RUN: --pass-pipeline=builtin.module(func.func(promote-buffers-to-stack))

// PRINTS: 0 1 2
// HAS: memref.alloca
func.func @sequential_loops() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %true = arith.constant true
  scf.for %i = %c0 to %c3 step %c1 {
    affine.for %j = 0 to 1 {
      scf.if %true {
        %m = memref.alloc() : !m
        func.call @fill(%m, %i) : (!m, index) -> ()
        func.call @show(%m) : (!m) -> ()
      }
    }
  }
  return
}

// PRINTS: 0 1 2
// HAS: memref.alloca()
func.func @scope_in_loop() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    memref.alloca_scope {
      %m = memref.alloc() : !m
      func.call @fill(%m, %i) : (!m, index) -> ()
      func.call @show(%m) : (!m) -> ()
    }
  }
  return
}

// PRINTS: 0 1 2
func.func @loop_of_branches() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  cf.br ^loop(%c0 : index)
^loop(%i: index):
  %m = memref.alloc() : !m
  func.call @fill(%m, %i) : (!m, index) -> ()
  func.call @show(%m) : (!m) -> ()
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %next, %c3 : index
  cf.cond_br %more, ^loop(%next : index), ^end
^end:
  return
}

// LACKS: memref.alloca
func.func @parallel_loop() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %many = arith.constant 20000 : index
  scf.parallel (%i) = (%c0) to (%many) step (%c1) {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
  }
  return
}

// PRINTS: 7 0 1
func.func @buffer_of_previous_iteration() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %first = memref.alloc() : !m
  func.call @fill(%first, %c7) : (!m, index) -> ()
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !m {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    func.call @show(%old) : (!m) -> ()
    scf.yield %m : !m
  }
  return
}

// LACKS: memref.alloca
func.func @recursion(%depth: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %depth) : (!m, index) -> ()
  %goes_on = arith.cmpi ne, %depth, %c0 : index
  scf.if %goes_on {
    %less = arith.subi %depth, %c1 : index
    func.call @recursion(%less) : (index) -> ()
  }
  return
}

// LACKS: memref.alloca
func.func @alignment_takes_the_stack() {
  %m = memref.alloc() {alignment = 16777216} : !m
  return
}
