// FORMAT: 1
// FAULT: an alloca was put directly into the region of an unknown op, which may be a loop
// RUN: --buffer-loop-hoisting
module {
  func.func @main(%arg0: index, %arg1: index) {
    "emitc.for"(%arg0, %arg1, %arg0) ({
      scf.for %arg2 = %arg0 to %arg0 step %arg0 {
        %alloca = memref.alloca() : memref<memref<f32>>
      }
    }) : (index, index, index) -> ()
    return
  }
}

// OUTPUT:
// | module {
// |   func.func @main(%arg0: index, %arg1: index) {
// |     "emitc.for"(%arg0, %arg1, %arg0) ({
// |       scf.for %arg2 = %arg0 to %arg0 step %arg0 {
// |         %alloca = memref.alloca() : memref<memref<f32>>
// |       }
// |     }) : (index, index, index) -> ()
// |     return
// |   }
// | }
// -----

// RUN: --convert-bufferization-to-memref
module {
  func.func @f(%arg0: index, %arg1: memref<*xi16>, %arg2: index) {
    "emitc.for"(%arg0, %arg2, %arg0) ({
      "emitc.for"(%arg0, %arg2, %arg0) ({
        "emitc.for"(%arg0, %arg2, %arg0) ({
          %0 = bufferization.clone %arg1 : memref<*xi16> to memref<*xi16>
        }) : (index, index, index) -> ()
      }) : (index, index, index) -> ()
    }) : (index, index, index) -> ()
    return
  }
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: index, %arg1: memref<*xi16>, %arg2: index) {
// |     "emitc.for"(%arg0, %arg2, %arg0) ({
// |       "emitc.for"(%arg0, %arg2, %arg0) ({
// |         "emitc.for"(%arg0, %arg2, %arg0) ({
// |           %c0 = arith.constant 0 : index
// |           %c1 = arith.constant 1 : index
// |           %rank = memref.rank %arg1 : memref<*xi16>
// |           %alloc = memref.alloc(%rank) : memref<?xindex>
// |           %c1_0 = arith.constant 1 : index
// |           %0 = scf.for %arg3 = %c0 to %rank step %c1_0 iter_args(%arg4 = %c1) -> (index) {
// |             %dim = memref.dim %arg1, %arg3 : memref<*xi16>
// |             memref.store %dim, %alloc[%arg3] : memref<?xindex>
// |             %1 = arith.muli %arg4, %dim : index
// |             scf.yield %1 : index
// |           }
// |           %alloc_1 = memref.alloc(%0) : memref<?xi16>
// |           %reshape = memref.reshape %alloc_1(%alloc) : (memref<?xi16>, memref<?xindex>) -> memref<*xi16>
// |           memref.dealloc %alloc : memref<?xindex>
// |           memref.copy %arg1, %reshape : memref<*xi16> to memref<*xi16>
// |         }) : (index, index, index) -> ()
// |       }) : (index, index, index) -> ()
// |     }) : (index, index, index) -> ()
// |     return
// |   }
// | }
