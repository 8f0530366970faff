// A product in 268 million steps.
!t = tensor<4096x4096xf32>
func.func @f(%x: !t, %w: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %all = scf.forall (%i, %j) = (0, 0) to (4096, 4096) step (8, 8) shared_outs(%out = %empty) -> !t {
    %start = tensor.splat %zero : tensor<8x8xf32>
    %tile = affine.for %k = 0 to 4096 step 4 iter_args(%sum = %start) -> tensor<8x8xf32> {
      %a = tensor.extract_slice %x[%i, %k] [8, 4] [1, 1] : !t to tensor<8x4xf32>
      %b = tensor.extract_slice %w[%k, %j] [4, 8] [1, 1] : !t to tensor<4x8xf32>
      %next = linalg.matmul ins(%a, %b : tensor<8x4xf32>, tensor<4x8xf32>) outs(%sum : tensor<8x8xf32>) -> tensor<8x8xf32>
      affine.yield %next : tensor<8x8xf32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %out[%i, %j] [8, 8] [1, 1] : tensor<8x8xf32> into !t
    }
  }
  return %all : !t
}

// -----
// PROVED
!m = memref<4096x4096xf32>
!left = memref<8x4xf32, strided<[4096, 1], offset: ?>>
!right = memref<4x8xf32, strided<[4096, 1], offset: ?>>
!tile = memref<8x8xf32, strided<[4096, 1], offset: ?>>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %all = memref.alloc() : !m
  scf.forall (%i, %j) = (0, 0) to (4096, 4096) step (8, 8) {
    %sum = memref.alloc() : memref<8x8xf32>
    linalg.fill ins(%zero : f32) outs(%sum : memref<8x8xf32>)
    affine.for %k = 0 to 4096 step 4 {
      %a = memref.subview %x[%i, %k] [8, 4] [1, 1] : !m to !left
      %b = memref.subview %w[%k, %j] [4, 8] [1, 1] : !m to !right
      linalg.matmul ins(%a, %b : !left, !right) outs(%sum : memref<8x8xf32>)
    }
    %tile = memref.subview %all[%i, %j] [8, 8] [1, 1] : !m to !tile
    memref.copy %sum, %tile : memref<8x8xf32> to !tile
  }
  return %all : !m
}

// -----
// DIFFERS race: the accumulator is hoisted.
!m = memref<4096x4096xf32>
!left = memref<8x4xf32, strided<[4096, 1], offset: ?>>
!right = memref<4x8xf32, strided<[4096, 1], offset: ?>>
!tile = memref<8x8xf32, strided<[4096, 1], offset: ?>>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %all = memref.alloc() : !m
  %sum = memref.alloc() : memref<8x8xf32>
  scf.forall (%i, %j) = (0, 0) to (4096, 4096) step (8, 8) { // error
    linalg.fill ins(%zero : f32) outs(%sum : memref<8x8xf32>)
    affine.for %k = 0 to 4096 step 4 {
      %a = memref.subview %x[%i, %k] [8, 4] [1, 1] : !m to !left
      %b = memref.subview %w[%k, %j] [4, 8] [1, 1] : !m to !right
      linalg.matmul ins(%a, %b : !left, !right) outs(%sum : memref<8x8xf32>)
    }
    %tile = memref.subview %all[%i, %j] [8, 8] [1, 1] : !m to !tile
    memref.copy %sum, %tile : memref<8x8xf32> to !tile
  }
  return %all : !m
}

// -----
// DIFFERS undefined-value
!m = memref<4096x4096xf32>
!left = memref<8x4xf32, strided<[4096, 1], offset: ?>>
!right = memref<4x8xf32, strided<[4096, 1], offset: ?>>
!tile = memref<8x8xf32, strided<[4096, 1], offset: ?>>
func.func @f(%x: !m, %w: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %all = memref.alloc() : !m
  scf.forall (%i, %j) = (0, 0) to (4096, 4096) step (8, 8) {
    %sum = memref.alloc() : memref<8x8xf32>
    affine.for %k = 0 to 4096 step 4 {
      %a = memref.subview %x[%i, %k] [8, 4] [1, 1] : !m to !left
      %b = memref.subview %w[%k, %j] [4, 8] [1, 1] : !m to !right
      linalg.matmul ins(%a, %b : !left, !right) outs(%sum : memref<8x8xf32>) // error
    }
    %tile = memref.subview %all[%i, %j] [8, 8] [1, 1] : !m to !tile
    memref.copy %sum, %tile : memref<8x8xf32> to !tile
  }
  return %all : !m
}
