// Hoisting moves an allocation up until it dominates all its views.
// RUN: --buffer-hoisting
// HAS: memref.alloc
// HAS: cf.cond_br
func.func @f(%other: !m, %c: i1, %i: index) -> i32 {
  cf.cond_br %c, ^new, ^join(%other : !m)
^new:
  %m = memref.alloc() : !m
  cf.br ^join(%m : !m)
^join(%chosen: !m):
  %x = memref.load %chosen[%i] : !m
  return %x : i32
}

// -----
// It does not move one out of a loop.
// HAS: scf.for
// HAS: memref.alloc
func.func @f(%first: !m, %c0: index, %c1: index, %count: index) -> !m {
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%old = %first) -> !m {
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    scf.yield %new : !m
  }
  return %last : !m
}

// -----
// Loop hoisting moves an allocation that lasts one iteration out of all sequential loops.
// RUN: --buffer-loop-hoisting
// HAS: memref.alloc
// HAS: affine.for
// HAS: scf.for
func.func @f(%x: i32, %c0: index, %c1: index) {
  affine.for %i = 0 to 2 {
    scf.for %j = %c0 to %i step %c1 {
      %m = memref.alloc() : !m
      memref.store %x, %m[%j] : !m
    }
  }
  return
}

// -----
// It leaves one whose size changes from iteration to iteration, one that is freed, and one in a parallel loop.
// RUN: --buffer-loop-hoisting
// HAS: affine.for
// HAS: memref.alloc(%
// HAS: memref.alloc() : memref<2xi32>
// HAS: affine.parallel
// HAS: memref.alloc() : memref<3xi32>
func.func @f(%x: i32, %c0: index) {
  affine.for %i = 1 to 3 {
    %sized = memref.alloc(%i) : memref<?xi32>
    memref.store %x, %sized[%c0] : memref<?xi32>
    %freed = memref.alloc() : !m
    memref.dealloc %freed : !m
  }
  affine.parallel (%i) = (0) to (2) {
    %private = memref.alloc() : memref<3xi32>
    memref.store %x, %private[%i] : memref<3xi32>
  }
  return
}

// -----
// A buffer of up to 1,024 bytes goes on the stack.
// RUN: --promote-buffers-to-stack
// HAS: memref.alloca() : memref<256xi32>
// HAS: memref.alloc() : memref<257xi32>
func.func @f() {
  %small = memref.alloc() : memref<256xi32>
  %large = memref.alloc() : memref<257xi32>
  return
}

// -----
// A dynamic one does only if its size is a rank.
// RUN: --promote-buffers-to-stack
// HAS: memref.alloca(%rank)
// HAS: memref.alloc(%arg1)
func.func @f(%any: memref<*xi32>, %size: index) {
  %rank = memref.rank %any : memref<*xi32>
  %shape = memref.alloc(%rank) : memref<?xindex>
  %other = memref.alloc(%size) : memref<?xindex>
  return
}

// -----
// One in a sequential loop is made once, in front of the loop.
// RUN: --promote-buffers-to-stack
// HAS: memref.alloca
// HAS: affine.for
func.func @f(%x: i32) {
  affine.for %i = 0 to 2 {
    %m = memref.alloc() : !m
    memref.store %x, %m[%i] : !m
  }
  return
}

// -----
// A buffer stays on the heap if it is returned, is freed through a view, or is made in a recursive function.
// RUN: --promote-buffers-to-stack
// LACKS: memref.alloca
func.func @returned() -> !m {
  %m = memref.alloc() : !m
  return %m : !m
}
func.func @freed() {
  %m = memref.alloc() : !m
  %view = memref.cast %m : !m to memref<?xi32>
  memref.dealloc %view : memref<?xi32>
  return
}
func.func @recursive() {
  %m = memref.alloc() : !m
  func.call @recursive() : () -> ()
  return
}

// -----
// A free moves to just after the last use of any view of its buffer.
// RUN: --optimize-allocation-liveness
// CALL: 3 0 -> 6
// HAS: memref.load
// HAS: memref.dealloc
// HAS: arith.addi
func.func @f(%x: i32, %i: index) -> i32 {
  %m = memref.alloc() : memref<2x1xi32>
  memref.store %x, %m[%i, %i] : memref<2x1xi32>
  %view = memref.transpose %m (a, b) -> (b, a) : memref<2x1xi32> to memref<1x2xi32, strided<[1, 1]>>
  %y = memref.load %view[%i, %i] : memref<1x2xi32, strided<[1, 1]>>
  %sum = arith.addi %x, %y : i32
  memref.dealloc %m : memref<2x1xi32>
  return %sum : i32
}

// -----
// An allocation leaves a loop from inside an scf.execute_region.
// RUN: --buffer-loop-hoisting
// HAS: memref.alloc
// HAS: scf.for
func.func @f(%x: i32, %i: index) {
  scf.for %n = %i to %i step %i {
    scf.execute_region {
      %m = memref.alloc() : !m
      memref.store %x, %m[%n] : !m
      scf.yield
    }
  }
  return
}

// -----
// Stack memory does not move into a loop of blocks, where it would pile up.
// RUN: --buffer-loop-hoisting
// HAS: scf.for
// HAS: memref.alloca
func.func @f(%i: index, %again: i1) {
  cf.br ^loop
^loop:
  scf.for %n = %i to %i step %i {
    %m = memref.alloca() : !m
  }
  cf.cond_br %again, ^loop, ^end
^end:
  return
}

// -----
// Nor into the body of a loop that it cannot leave, which gives no stack back either.
// RUN: --buffer-loop-hoisting
// HAS: scf.parallel
// HAS: scf.for
// HAS: memref.alloca
func.func @f(%i: index) {
  scf.parallel (%p) = (%i) to (%i) step (%i) {
    scf.for %n = %i to %i step %i {
      %m = memref.alloca() : !m
    }
  }
  return
}
