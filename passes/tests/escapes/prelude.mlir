!m = memref<2xi32>
!t = tensor<2xi32>
!descriptor = !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
memref.global "private" @shelf : memref<!m> = uninitialized
memref.global "private" @saved : memref<index> = uninitialized
func.func private @memset(index, i32, index) -> index
func.func private @fill(%m: !m, %n: index) {
  %x = arith.index_cast %n : index to i32
  linalg.fill ins(%x : i32) outs(%m : !m)
  return
}
func.func private @show(%m: !m) {
  %x = affine.load %m[0] : !m
  vector.print %x : i32
  return
}
func.func private @address(%m: !m) -> index {
  %a = memref.extract_aligned_pointer_as_index %m : !m -> index
  return %a : index
}
func.func private @peek(%a: index) {
  %i = arith.index_cast %a : index to i64
  %p = "llvm.inttoptr"(%i) : (i64) -> !llvm.ptr
  %x = "llvm.load"(%p) : (!llvm.ptr) -> i32
  vector.print %x : i32
  return
}
func.func private @keep(%m: !m) {
  %shelf = memref.get_global @shelf : memref<!m>
  memref.store %m, %shelf[] : memref<!m>
  return
}
func.func private @show_kept() {
  %shelf = memref.get_global @shelf : memref<!m>
  %m = memref.load %shelf[] : memref<!m>
  call @show(%m) : (!m) -> ()
  return
}
