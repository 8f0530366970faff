func.func @main() {
  %a = index.constant -7
  %b = index.constant 2
  %sum = index.add %a, %b
  %difference = index.sub %a, %b
  %product = index.mul %a, %b
  %divs = index.divs %a, %b
  %divu = index.divu %a, %b
  %ceils = index.ceildivs %a, %b
  %ceilu = index.ceildivu %a, %b
  %floor = index.floordivs %a, %b
  %rems = index.rems %a, %b
  %remu = index.remu %a, %b
  %maxs = index.maxs %a, %b
  %maxu = index.maxu %a, %b
  %mins = index.mins %a, %b
  %minu = index.minu %a, %b
  %shl = index.shl %a, %b
  %shrs = index.shrs %a, %b
  %shru = index.shru %a, %b
  %and = index.and %a, %b
  %or = index.or %a, %b
  %xor = index.xor %a, %b
  %byte = index.casts %a : index to i8
  %signed = index.casts %byte : i8 to index
  %unsigned = index.castu %byte : i8 to index
  %bits = index.sizeof
  %all = tensor.from_elements %sum, %difference, %product, %divs, %divu, %ceils, %ceilu, %floor, %rems, %remu, %maxs,
      %maxu, %mins, %minu, %shl, %shrs, %shru, %and, %or, %xor, %signed, %unsigned, %bits : tensor<23xindex>
  affine.for %i = 0 to 23 {
    %one = tensor.extract %all[%i] : tensor<23xindex>
    vector.print %one : index
  }
  %less = index.cmp slt(%a, %b)
  %below = index.cmp ult(%a, %b)
  %true = index.bool.constant true
  vector.print %less : i1
  vector.print %below : i1
  vector.print %true : i1

  %memory = memref.alloca() : memref<2x4xi32>
  %row = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  affine.for %i = 0 to 2 {
    affine.prefetch %memory[%i + 5, 0], write, locality<3>, data : memref<2x4xi32>
    affine.vector_store %row, %memory[%i, 0] : memref<2x4xi32>, vector<4xi32>
  }
  %first = index.constant 1
  memref.prefetch %memory[%first, %b], read, locality<0>, data : memref<2x4xi32>
  %old = memref.generic_atomic_rmw %memory[%first, %b] : memref<2x4xi32> {
  ^bb0(%held: i32):
    %square = arith.muli %held, %held : i32
    memref.atomic_yield %square : i32
  }
  %pair = affine.vector_load %memory[1, symbol(%b) - 1] : memref<2x4xi32>, vector<2xi32>
  vector.print %pair : vector<2xi32>
  return
}
