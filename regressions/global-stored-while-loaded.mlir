// FORMAT: 1
// FAULT: a store to a global changed a tensor that was loaded from it before
// RUN: --one-shot-bufferize=bufferize-function-boundaries
ml_program.global private mutable @state(dense<3> : tensor<i16>) : tensor<i16>
func.func private @set(%new: tensor<i16>) {
  ml_program.global_store @state = %new : tensor<i16>
  return
}
func.func @exchange(%new: tensor<i16>) -> i16 {
  %old = ml_program.global_load @state : tensor<i16>
  call @set(%new) : (tensor<i16>) -> ()
  %x = tensor.extract %old[] : tensor<i16>
  return %x : i16
}

// OUTPUT:
// | module {
// |   memref.global "private" @state : memref<i16> = dense<3>
// |   func.func private @set(%arg0: memref<i16, strided<[], offset: ?>>) {
// |     %0 = memref.get_global @state : memref<i16>
// |     memref.copy %arg0, %0 : memref<i16, strided<[], offset: ?>> to memref<i16>
// |     return
// |   }
// |   func.func @exchange(%arg0: memref<i16, strided<[], offset: ?>>) -> i16 {
// |     %0 = memref.get_global @state : memref<i16>
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i16>
// |     memref.copy %0, %alloc : memref<i16> to memref<i16>
// |     call @set(%arg0) : (memref<i16, strided<[], offset: ?>>) -> ()
// |     %1 = memref.load %alloc[] : memref<i16>
// |     return %1 : i16
// |   }
// | }
// -----
// RUN: --one-shot-bufferize
ml_program.global private mutable @count(1 : i64) : i64
func.func @set(%n: i64) {
  ml_program.global_store @count = %n : i64
  return
}

// OUTPUT:
// | module {
// |   ml_program.global private mutable @count(1 : i64) : i64
// |   func.func @set(%arg0: i64) {
// |     ml_program.global_store @count = %arg0 : i64
// |     return
// |   }
// | }
