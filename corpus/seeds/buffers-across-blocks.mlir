// RUN: --buffer-hoisting --buffer-deallocation-pipeline
// A block argument is a view of the caller's buffer on one path, and new memory on the other.
func.func @pick(%given: memref<4x4xf32>, %flag: i1, %size: index) -> f32 {
  %c0 = arith.constant 0 : index
  %row = memref.subview %given[1, 0] [1, 4] [1, 1] : memref<4x4xf32> to memref<4xf32, strided<[1], offset: 4>>
  %view = memref.cast %row : memref<4xf32, strided<[1], offset: 4>> to memref<?xf32, strided<[?], offset: ?>>
  cf.cond_br %flag, ^join(%view : memref<?xf32, strided<[?], offset: ?>>), ^allocate
^allocate:
  %half = arith.constant 5.0e-01 : f32
  %new = memref.alloc(%size) {alignment = 16} : memref<?xf32>
  linalg.fill ins(%half : f32) outs(%new : memref<?xf32>)
  %loose = memref.cast %new : memref<?xf32> to memref<?xf32, strided<[?], offset: ?>>
  cf.br ^join(%loose : memref<?xf32, strided<[?], offset: ?>>)
^join(%chosen: memref<?xf32, strided<[?], offset: ?>>):
  %element = memref.load %chosen[%c0] : memref<?xf32, strided<[?], offset: ?>>
  return %element : f32
}
