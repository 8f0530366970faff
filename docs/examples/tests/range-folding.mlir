// RUN: mlir-opt %s --scf-for-loop-range-folding | FileCheck %s

// CHECK: scf.for
// CHECK-NOT: arith.muli
func.func @print_even_numbers() {
  %start = arith.constant 0 : index
  %end = arith.constant 3 : index
  %step = arith.constant 1 : index
  %factor = arith.constant 2 : index
  scf.for %i = %start to %end step %step {
    %even = arith.muli %i, %factor : index
    vector.print %even : index
  }
  return
}
