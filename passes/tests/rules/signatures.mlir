// A private function loses a result that is always a cast of one argument, and its callers use that argument.
// RUN: --drop-equivalent-buffer-results
// CALL: 3 0 -> 3
// HAS: @same(%arg0: memref<2xi32>) {
func.func private @same(%m: !m) -> memref<?xi32> {
  %cast = memref.cast %m : !m to memref<?xi32>
  return %cast : memref<?xi32>
}
func.func @f(%x: i32, %i: index) -> i32 {
  %m = memref.alloca() : !m
  memref.store %x, %m[%i] : !m
  %n = func.call @same(%m) : (!m) -> memref<?xi32>
  %y = memref.load %n[%i] : memref<?xi32>
  return %y : i32
}

// -----
// A public function keeps it, and so does one whose address is taken or whose returns differ.
// HAS: @public(%arg0: memref<2xi32>) -> memref<2xi32>
// HAS: @taken(%arg0: memref<2xi32>) -> memref<2xi32>
// HAS: %arg2: i1) -> memref<2xi32>
func.func @public(%m: !m) -> !m {
  %address = func.constant @taken : (!m) -> !m
  return %m : !m
}
func.func private @taken(%m: !m) -> !m {
  return %m : !m
}
func.func private @either(%a: !m, %b: !m, %c: i1) -> !m {
  cf.cond_br %c, ^first, ^second
^first:
  return %a : !m
^second:
  return %b : !m
}

// -----
// A memref result becomes an argument that the caller allocates, with the alignment that the result had.
// RUN: --buffer-results-to-out-params=add-result-attr
// CALL: 3 0 -> 3
// HAS: %arg2: memref<2xi32> {bufferize.result}) {
// HAS: func.func @f
// HAS: memref.alloc() {alignment = 128
func.func private @make(%x: i32, %i: index) -> !m {
  %m = memref.alloc() {alignment = 128} : !m
  memref.store %x, %m[%i] : !m
  return %m : !m
}
func.func @f(%x: i32, %i: index) -> i32 {
  %m = func.call @make(%x, %i) : (i32, index) -> !m
  %y = memref.load %m[%i] : !m
  return %y : i32
}

// -----
// A public function stays as it is.
// RUN: --buffer-results-to-out-params
// HAS: @f() -> memref<2xi32>
func.func @f() -> !m {
  %m = memref.alloc() : !m
  return %m : !m
}

// -----
// modify-public-functions changes it too, but no declaration.
// RUN: --buffer-results-to-out-params=modify-public-functions
// HAS: @declared() -> memref<2xi32>
// HAS: @f(%arg0: memref<2xi32>) {
func.func private @declared() -> !m
func.func @f() -> !m {
  %m = memref.alloc() : !m
  return %m : !m
}

// -----
// A result that shares memory which its caller writes afterwards stays a result.
// RUN: --buffer-results-to-out-params
// CALL: 3 0 -> 3
func.func private @same(%m: !m) -> !m {
  return %m : !m
}
func.func @f(%x: i32, %i: index) -> i32 {
  %m = memref.alloca() : !m
  %n = func.call @same(%m) : (!m) -> !m
  memref.store %x, %m[%i] : !m
  %y = memref.load %n[%i] : !m
  return %y : i32
}

// -----
// With hoist-dynamic-allocs, the caller allocates a result whose size is an argument.
// RUN: --buffer-results-to-out-params=hoist-dynamic-allocs
// CALL: 3 4 5 -> 3
// HAS: func.func @f
// HAS: memref.alloc(%arg2)
// LACKS: memref.copy
func.func private @make(%x: i32, %size: index) -> memref<?xi32> {
  %m = memref.alloc(%size) : memref<?xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<?xi32>)
  return %m : memref<?xi32>
}
func.func @f(%x: i32, %i: index, %size: index) -> i32 {
  %m = func.call @make(%x, %size) : (i32, index) -> memref<?xi32>
  %y = memref.load %m[%i] : memref<?xi32>
  return %y : i32
}

// -----
// A call that cannot know a result's size is refused.
// RUN: --buffer-results-to-out-params
// REFUSED: OutParamSizes
func.func private @make(%half: index) -> memref<?xi32> {
  %size = arith.addi %half, %half : index
  %m = memref.alloc(%size) : memref<?xi32>
  return %m : memref<?xi32>
}
func.func @f(%half: index) {
  %m = func.call @make(%half) : (index) -> memref<?xi32>
  return
}

// -----
// So is a result whose layout is neither the identity nor fully dynamic.
// RUN: --buffer-results-to-out-params
// REFUSED: OutParamLayout
func.func private @make() -> memref<2xi32, strided<[2]>> {
  %m = memref.alloc() : memref<4xi32>
  %view = memref.subview %m[0] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2]>>
  return %view : memref<2xi32, strided<[2]>>
}
