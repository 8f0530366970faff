// FORMAT: 1
// FAULT: a tensor op in the body of memref.generic_atomic_rmw became ops with effects
// RUN: --one-shot-bufferize=bufferize-function-boundaries
module {
  func.func @f(%arg0: tensor<1xf32>, %arg1: memref<i16>, %arg2: i16) {
    %0 = memref.generic_atomic_rmw %arg1[] : memref<i16> {
    ^bb0(%arg3: i16):
      // expected-error@below {{'bufferization.to_buffer' op cannot be bufferized in the body of an atomic update, which may not touch memory}}
      %1 = bufferization.to_buffer %arg0 : tensor<1xf32> to memref<1xf32>
      memref.atomic_yield %arg2 : i16
    }
    return
  }
}

// -----
// RUN: --one-shot-bufferize="allow-unknown-ops bufferize-function-boundaries"
module {
  func.func @f(%arg0: tensor<1xf32>, %arg1: memref<i16>, %arg2: i16) {
    %0 = memref.generic_atomic_rmw %arg1[] : memref<i16> {
    ^bb0(%arg3: i16):
      // expected-error@below {{'bufferization.to_buffer' op cannot be bufferized in the body of an atomic update, which may not touch memory}}
      %1 = bufferization.to_buffer %arg0 : tensor<1xf32> to memref<1xf32>
      memref.atomic_yield %arg2 : i16
    }
    return
  }
}
