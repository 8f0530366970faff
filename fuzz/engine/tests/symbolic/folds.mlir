// Scalar ops that a folder rewrites.
func.func @f(%m: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %x = memref.load %m[%c0] : memref<2xi32>
  %sum = arith.addi %seven, %x : i32
  return %sum : i32
}

// -----
// UNDECIDED after bufferization-lower-deallocations: the constant goes to the right.
func.func @f(%m: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %x = memref.load %m[%c0] : memref<2xi32>
  %sum = arith.addi %x, %seven : i32
  return %sum : i32
}

// -----
// DIFFERS changed-value after bufferization-lower-deallocations
func.func @f(%m: memref<2xi32>) -> i32 {
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %x = memref.load %m[%c1] : memref<2xi32> // error
  %sum = arith.addi %seven, %x : i32
  return %sum : i32
}
