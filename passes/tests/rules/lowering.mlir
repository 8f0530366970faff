// A bufferization.dealloc frees a buffer that is listed twice once, even if its first condition is false.
// RUN: --bufferization-lower-deallocations
// CALL: 0 1 ->
// CALL: 1 1 ->
// LACKS: bufferization.dealloc
// LACKS: @dealloc_helper
func.func @f(%first: i1, %second: i1) {
  %m = memref.alloc() : !m
  bufferization.dealloc (%m, %m : !m, !m) if (%first, %second)
  return
}

// -----
// It keeps a buffer that is retained, and hands on its ownership.
// CALL: 1 1 -> 1
// CALL: 0 1 -> 1
func.func @f(%c: i1, %true: i1) -> i1 {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %chosen = arith.select %c, %a, %b : !m
  %owns = bufferization.dealloc (%a, %b : !m, !m) if (%true, %true) retain (%chosen : !m)
  memref.dealloc %chosen : !m
  return %owns : i1
}

// -----
// Simplification does not retain a buffer that cannot be the one that is freed.
// RUN: --buffer-deallocation-simplification
// HAS: bufferization.dealloc
// LACKS: retain
func.func @f(%argument: !m, %c: i1) -> i1 {
  %m = memref.alloc() : !m
  %owns = bufferization.dealloc (%m : !m) if (%c) retain (%argument : !m)
  return %owns : i1
}

// -----
// A clone becomes an allocation, as aligned as its source, and a copy.
// RUN: --convert-bufferization-to-memref
// HAS: {alignment = 128
// HAS: {alignment = 128
// HAS: memref.copy
// LACKS: bufferization.clone
func.func @f() -> !m {
  %m = memref.alloc() {alignment = 128} : !m
  %n = bufferization.clone %m : !m to !m
  return %n : !m
}

// -----
// A clone with a static offset and stride gets an allocation with that layout.
// RUN: --convert-bufferization-to-memref
// CALL: 3 1 -> 3
!gaps = memref<2xi32, strided<[2], offset: 1>>
func.func @f(%x: i32, %i: index) -> i32 {
  %m = memref.alloca() : memref<4xi32>
  %view = memref.subview %m[1] [2] [2] : memref<4xi32> to !gaps
  memref.store %x, %view[%i] : !gaps
  %n = bufferization.clone %view : !gaps to !gaps
  %y = memref.load %n[%i] : !gaps
  return %y : i32
}

// -----
// No allocation has a negative stride.
// RUN: --convert-bufferization-to-memref
// REFUSED: UnallocatableLayout
!reversed = memref<2xi32, strided<[-1], offset: 1>>
func.func @f(%m: !reversed) -> !reversed {
  %n = bufferization.clone %m : !reversed to !reversed
  return %n : !reversed
}

// -----
// A reallocation keeps the contents, whether it grows or shrinks, and frees what it leaves.
// RUN: --expand-realloc=emit-deallocs
// CALL: 3 0 1 -> 3
// CALL: 3 0 9 -> 3
// LACKS: memref.realloc
func.func @f(%x: i32, %i: index, %size: index) -> i32 {
  %m = memref.alloc() : !m
  memref.store %x, %m[%i] : !m
  %n = memref.realloc %m(%size) : !m to memref<?xi32>
  %y = memref.load %n[%i] : memref<?xi32>
  memref.dealloc %n : memref<?xi32>
  return %y : i32
}

// -----
// Without emit-deallocs, it frees nothing.
// RUN: --expand-realloc=emit-deallocs=false
// HAS: memref.copy
// LACKS: memref.dealloc
func.func @f(%m: !m) -> memref<8xi32> {
  %n = memref.realloc %m : !m to memref<8xi32>
  return %n : memref<8xi32>
}
