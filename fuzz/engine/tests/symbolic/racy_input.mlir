// Each iteration reads the element that the first one writes, so the race in the output is the input's own.
func.func @f(%start: tensor<2xi32>) -> tensor<2xi32> {
  %end = scf.forall (%i) in (2) shared_outs(%all = %start) -> tensor<2xi32> {
    %first = tensor.extract_slice %all[0] [1] [1] : tensor<2xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %first into %all[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  return %end : tensor<2xi32>
}

// -----
// UNDECIDED
func.func @f(%all: memref<2xi32>) -> memref<2xi32> {
  scf.forall (%i) in (2) {
    %first = memref.subview %all[0] [1] [1] : memref<2xi32> to memref<1xi32, strided<[1]>>
    %own = memref.subview %all[%i] [1] [1] : memref<2xi32> to memref<1xi32, strided<[1], offset: ?>>
    memref.copy %first, %own : memref<1xi32, strided<[1]>> to memref<1xi32, strided<[1], offset: ?>>
  }
  return %all : memref<2xi32>
}
