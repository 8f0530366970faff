func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7 : i32
  %grid = tensor.generate %c2 {
  ^bb0(%i: index, %j: index):
    %row = arith.shli %i, %c2 : index
    %sum = arith.addi %row, %j : index
    %element = arith.index_cast %sum : index to i32
    tensor.yield %element : i32
  } : tensor<?x3xi32>
  %padded = tensor.pad %grid low[0, %c1] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %seven : i32
  } : tensor<?x3xi32> to tensor<?x?xi32>
  %flat = tensor.collapse_shape %padded [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  func.call @show(%flat) : (tensor<?xi32>) -> ()

  %column = tensor.extract_slice %grid[0, 2] [%c2, 1] [1, 1] : tensor<?x3xi32> to tensor<?xi32>
  %sevens = tensor.splat %seven[%c2] : tensor<?xi32>
  %joined = tensor.concat dim(0) %column, %sevens : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %woven = tensor.insert_slice %column into %joined[1] [%c2] [2] : tensor<?xi32> into tensor<?xi32>
  func.call @show(%woven) : (tensor<?xi32>) -> ()

  %square = tensor.expand_shape %joined [[0, 1]] output_shape [%c2, 2] : tensor<?xi32> into tensor<?x2xi32>
  %changed = tensor.insert %seven into %square[%c1, %c1] : tensor<?x2xi32>
  %c4 = arith.constant 4 : i64
  %shape = tensor.from_elements %c4 : tensor<1xi64>
  %line = tensor.reshape %changed(%shape) : (tensor<?x2xi32>, tensor<1xi64>) -> tensor<?xi32>
  func.call @show(%line) : (tensor<?xi32>) -> ()
  return
}
func.func private @show(%t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = tensor.dim %t, %c0 : tensor<?xi32>
  vector.print %size : index
  scf.for %i = %c0 to %size step %c1 {
    %element = tensor.extract %t[%i] : tensor<?xi32>
    vector.print %element : i32
  }
  return
}
