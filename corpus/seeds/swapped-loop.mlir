// RUN: --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --buffer-deallocation-pipeline
// Two tensors change places in each iteration, and one is shifted onto itself.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %second = tensor.generate {
  ^bb0(%i: index):
    %element = arith.index_cast %i : index to i32
    tensor.yield %element : i32
  } : tensor<4xi32>
  %last:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %first, %b = %second) -> (tensor<4xi32>, tensor<4xi32>) {
    %head = tensor.extract_slice %a[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
    %shifted = tensor.insert_slice %head into %a[1] [3] [1] : tensor<3xi32> into tensor<4xi32>
    scf.yield %b, %shifted : tensor<4xi32>, tensor<4xi32>
  }
  %result = tensor.extract %last#1[%c3] : tensor<4xi32>
  vector.print %result : i32
  return
}
