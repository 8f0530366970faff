// A write to one slice does not disturb a read of a disjoint one.
// RUN: --one-shot-bufferize=bufferize-function-boundaries
// CALL: 3 4 0 -> 9 4
// LACKS: memref.copy
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %x, %y, %y : tensor<4xi32>
  %low = tensor.extract_slice %t[0] [2] [1] : tensor<4xi32> to !t
  %squared = linalg.mul ins(%low, %low : !t, !t) outs(%low : !t) -> !t
  %high = tensor.extract_slice %t[2] [2] [1] : tensor<4xi32> to !t
  %a = tensor.extract %squared[%i] : !t
  %b = tensor.extract %high[%i] : !t
  return %a, %b : i32, i32
}

// -----
// One common element is a conflict.
// CALL: 3 4 0 -> 9 3
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %x, %y, %y : tensor<4xi32>
  %low = tensor.extract_slice %t[0] [2] [1] : tensor<4xi32> to !t
  %squared = linalg.mul ins(%low, %low : !t, !t) outs(%low : !t) -> !t
  %middle = tensor.extract_slice %t[1] [2] [1] : tensor<4xi32> to !t
  %a = tensor.extract %squared[%i] : !t
  %b = tensor.extract %middle[%i] : !t
  return %a, %b : i32, i32
}

// -----
// The even and the odd elements are both updated, and put back, in place.
// CALL: 3 4 2 -> 9
// CALL: 3 4 3 -> 8
// LACKS: memref.copy
func.func @f(%x: i32, %y: i32, %i: index) -> i32 {
  %t = tensor.from_elements %x, %y, %x, %y : tensor<4xi32>
  %even = tensor.extract_slice %t[0] [2] [2] : tensor<4xi32> to !t
  %odd = tensor.extract_slice %t[1] [2] [2] : tensor<4xi32> to !t
  %squared = linalg.mul ins(%even, %even : !t, !t) outs(%even : !t) -> !t
  %doubled = linalg.add ins(%odd, %odd : !t, !t) outs(%odd : !t) -> !t
  %u = tensor.insert_slice %squared into %t[0] [2] [2] : !t into tensor<4xi32>
  %v = tensor.insert_slice %doubled into %u[1] [2] [2] : !t into tensor<4xi32>
  %r = tensor.extract %v[%i] : tensor<4xi32>
  return %r : i32
}

// -----
// Offsets may be one value plus different numbers.
// CALL: 3 4 0 -> 9 4
// LACKS: memref.copy
func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
  %c2 = arith.constant 2 : index
  %j = arith.addi %i, %c2 : index
  %t = tensor.from_elements %x, %x, %y, %y : tensor<4xi32>
  %low = tensor.extract_slice %t[%i] [2] [1] : tensor<4xi32> to !t
  %high = tensor.extract_slice %t[%j] [2] [1] : tensor<4xi32> to !t
  %squared = linalg.mul ins(%low, %low : !t, !t) outs(%low : !t) -> !t
  %a = tensor.extract %squared[%i] : !t
  %b = tensor.extract %high[%i] : !t
  return %a, %b : i32, i32
}

// -----
// But what one iteration writes, a later one may read as its other slice.
// CALL: 3 4 -> 3
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = tensor.from_elements %x, %x, %x, %x : tensor<4xi32>
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%unused = %x) -> i32 {
    %j = arith.addi %i, %c1 : index
    %next = tensor.extract_slice %t[%j] [1] [1] : tensor<4xi32> to tensor<i32>
    %written = tensor.insert %y into %next[] : tensor<i32>
    %here = tensor.extract_slice %t[%i] [1] [1] : tensor<4xi32> to tensor<i32>
    %r = tensor.extract %here[] : tensor<i32>
    scf.yield %r : i32
  }
  return %last : i32
}

// -----
// An insertion with the dynamic sizes of its destination replaces all of it.
// LACKS: memref.alloc
// LACKS: memref.copy
func.func @f(%x: i32, %t: tensor<?xi32>, %n: index) -> tensor<?xi32> {
  %r = scf.forall (%i) in (1) shared_outs(%o = %t) -> tensor<?xi32> {
    %u = linalg.fill ins(%x : i32) outs(%o : tensor<?xi32>) -> tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %u into %o[0] [%n] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %r : tensor<?xi32>
}
