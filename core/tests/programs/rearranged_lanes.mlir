func.func @main() {
  %grid = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, -8]]> : vector<2x4xi32>
  %row = arith.constant dense<[10, 20, 30, 40]> : vector<4xi32>
  %pair = arith.constant dense<[-3, 9]> : vector<2xi32>
  %bytes = arith.constant dense<[-3, 100, 100, 7]> : vector<4xi8>
  %seven = arith.constant 7 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %some = arith.constant dense<[true, false, true, false]> : vector<4xi1>
  %corner = vector.constant_mask [1, 3] : vector<2x4xi1>
  %r1 = vector.shape_cast %grid : vector<2x4xi32> to vector<4x2xi32>
  vector.print %r1 : vector<4x2xi32>
  %r2 = vector.transpose %grid, [1, 0] : vector<2x4xi32> to vector<4x2xi32>
  vector.print %r2 : vector<4x2xi32>
  %r3 = vector.bitcast %pair : vector<2xi32> to vector<4xi16>
  vector.print %r3 : vector<4xi16>
  %r4 = vector.bitcast %bytes : vector<4xi8> to vector<1xi32>
  vector.print %r4 : vector<1xi32>
  %r5 = vector.shuffle %row, %pair [5, 0, 3] : vector<4xi32>, vector<2xi32>
  vector.print %r5 : vector<3xi32>
  %r6 = vector.shuffle %grid, %grid [3, 0] : vector<2x4xi32>, vector<2x4xi32>
  vector.print %r6 : vector<2x4xi32>
  %r7 = vector.interleave %pair, %pair : vector<2xi32> -> vector<4xi32>
  vector.print %r7 : vector<4xi32>
  %r8:2 = vector.deinterleave %row : vector<4xi32> -> vector<2xi32>
  vector.print %r8#0 : vector<2xi32>
  vector.print %r8#1 : vector<2xi32>
  %r9:2 = vector.to_elements %pair : vector<2xi32>
  vector.print %r9#0 : i32
  vector.print %r9#1 : i32
  %r10 = vector.extract_strided_slice %grid {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xi32> to vector<1x4xi32>
  vector.print %r10 : vector<1x4xi32>
  %r11 = vector.insert_strided_slice %pair, %grid {offsets = [1, 1], strides = [1]} : vector<2xi32> into vector<2x4xi32>
  vector.print %r11 : vector<2x4xi32>
  %r12 = vector.step : vector<3xindex>
  vector.print %r12 : vector<3xindex>
  %r13 = vector.outerproduct %pair, %row : vector<2xi32>, vector<4xi32>
  vector.print %r13 : vector<2x4xi32>
  %r14 = vector.outerproduct %row, %seven, %row {kind = #vector.kind<xor>} : vector<4xi32>, i32
  vector.print %r14 : vector<4xi32>
  %r15 = vector.mask %corner { vector.outerproduct %pair, %row, %grid : vector<2xi32>, vector<4xi32> } : vector<2x4xi1> -> vector<2x4xi32>
  vector.print %r15 : vector<2x4xi32>
  %r16 = vector.multi_reduction <maxui>, %grid, %pair [1] : vector<2x4xi32> to vector<2xi32>
  vector.print %r16 : vector<2xi32>
  %r17 = vector.mask %corner { vector.multi_reduction <add>, %grid, %seven [0, 1] : vector<2x4xi32> to i32 } : vector<2x4xi1> -> i32
  vector.print %r17 : i32
  %r18 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %grid, %row, %pair : vector<2x4xi32>, vector<4xi32> into vector<2xi32>
  vector.print %r18 : vector<2xi32>
  %r19:2 = vector.scan <add>, %grid, %pair {inclusive = true, reduction_dim = 1} : vector<2x4xi32>, vector<2xi32>
  vector.print %r19#0 : vector<2x4xi32>
  vector.print %r19#1 : vector<2xi32>
  %r20:2 = vector.scan <mul>, %grid, %row {inclusive = false, reduction_dim = 0} : vector<2x4xi32>, vector<4xi32>
  vector.print %r20#0 : vector<2x4xi32>
  vector.print %r20#1 : vector<4xi32>
  %memory = memref.alloca() {alignment = 64} : memref<2x4xi32>
  %whole = vector.type_cast %memory : memref<2x4xi32> to memref<vector<2x4xi32>>
  memref.store %grid, %whole[] : memref<vector<2x4xi32>>
  %r21 = vector.maskedload %memory[%c1, %c1], %some, %row : memref<2x4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %r21 : vector<4xi32>
  %r22 = vector.expandload %memory[%c1, %c1], %some, %row : memref<2x4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %r22 : vector<4xi32>
  vector.maskedstore %memory[%c0, %c1], %some, %row : memref<2x4xi32>, vector<4xi1>, vector<4xi32>
  vector.compressstore %memory[%c1, %c0], %some, %row : memref<2x4xi32>, vector<4xi1>, vector<4xi32>
  %r23 = memref.load %whole[] : memref<vector<2x4xi32>>
  vector.print %r23 : vector<2x4xi32>
  %steps = arith.constant dense<[3, 3, 0, 9]> : vector<4xi32>
  %tensor = arith.constant dense<0> : tensor<4xi32>
  %scattered = vector.scatter %tensor[%c0] [%steps], %some, %row : tensor<4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> -> tensor<4xi32>
  %r24 = vector.transfer_read %scattered[%c0], %seven : tensor<4xi32>, vector<4xi32>
  vector.print %r24 : vector<4xi32>
  %r25 = vector.transfer_read %tensor[%c0], %seven : tensor<4xi32>, vector<4xi32>
  vector.print %r25 : vector<4xi32>
  return
}
