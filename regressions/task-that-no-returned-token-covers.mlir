// FORMAT: 1
// FAULT: a wait for the token of a call was taken to end all the tasks that the callee had started
// RUN: --ownership-based-buffer-deallocation
module {
  func.func @f(%arg0: memref<i32>) -> !gpu.async.token {
    %0 = gpu.memcpy async %arg0, %arg0 : memref<i32>, memref<i32>
    %1 = gpu.memcpy async %arg0, %arg0 : memref<i32>, memref<i32>
    return %1 : !gpu.async.token
  }
  func.func @main() {
    // expected-note@below {{the buffer comes from here}}
    %alloc = memref.alloc() : memref<i32>
    // expected-error@below {{'func.call' op may still be using a buffer when the function returns, since no wait for it is sure to run; mark its allocation 'bufferization.manual_deallocation'}}
    %0 = call @f(%alloc) : (memref<i32>) -> !gpu.async.token
    gpu.wait [%0]
    return
  }
}
// -----

// RUN: --promote-buffers-to-stack
module {
  func.func @main() {
    %alloc = memref.alloc() : memref<i32>
    %0 = call @f(%alloc) : (memref<i32>) -> !gpu.async.token
    gpu.wait [%0]
    return
  }
  func.func @f(%arg0: memref<i32>) -> !gpu.async.token {
    %0 = gpu.memcpy async %arg0, %arg0 : memref<i32>, memref<i32>
    %1 = gpu.memcpy async %arg0, %arg0 : memref<i32>, memref<i32>
    return %1 : !gpu.async.token
  }
}

// OUTPUT:
// | module {
// |   func.func @main() {
// |     %alloc = memref.alloc() : memref<i32>
// |     %0 = call @f(%alloc) : (memref<i32>) -> !gpu.async.token
// |     gpu.wait [%0]
// |     return
// |   }
// |   func.func @f(%arg0: memref<i32>) -> !gpu.async.token {
// |     %0 = gpu.memcpy async %arg0, %arg0 : memref<i32>, memref<i32>
// |     %1 = gpu.memcpy async %arg0, %arg0 : memref<i32>, memref<i32>
// |     return %1 : !gpu.async.token
// |   }
// | }
// -----

// RUN: --buffer-deallocation-pipeline
module {
  func.func @f() {
    // expected-note@below {{the buffer comes from here}}
    %alloc = memref.alloc() : memref<i8>
    %f = constant @g : (memref<i8>, memref<i8>) -> !async.token
    // expected-error@below {{'func.call_indirect' op may still be using a buffer when the function returns, since no wait for it is sure to run; mark its allocation 'bufferization.manual_deallocation'}}
    %0 = call_indirect %f(%alloc, %alloc) : (memref<i8>, memref<i8>) -> !async.token
    async.await %0 : !async.token
    return
  }
  func.func @g(%arg0: memref<i8>, %arg1: memref<i8>) -> !async.token {
    %token = async.execute {
      memref.copy %arg0, %arg0 : memref<i8> to memref<i8>
      async.yield
    }
    %token_0 = async.execute {
      async.yield
    }
    return %token_0 : !async.token
  }
}
// -----

// RUN: --ownership-based-buffer-deallocation
// MUST-SUCCEED:
func.func @start(%from: memref<i32>, %to: memref<i32>, %other: memref<i32>) -> (!gpu.async.token, !gpu.async.token) {
  %first = gpu.memcpy async %to, %from : memref<i32>, memref<i32>
  %second = gpu.memcpy async %other, %from : memref<i32>, memref<i32>
  return %first, %second : !gpu.async.token, !gpu.async.token
}
func.func @waits_for_both(%to: memref<i32>, %other: memref<i32>, %x: i32) {
  %from = memref.alloc() : memref<i32>
  memref.store %x, %from[] : memref<i32>
  %tokens:2 = call @start(%from, %to, %other) : (memref<i32>, memref<i32>, memref<i32>) -> (!gpu.async.token, !gpu.async.token)
  gpu.wait [%tokens#0, %tokens#1]
  return
}

// OUTPUT:
// | module {
// |   func.func @start(%arg0: memref<i32>, %arg1: memref<i32>, %arg2: memref<i32>) -> (!gpu.async.token, !gpu.async.token) {
// |     %0 = gpu.memcpy async %arg1, %arg0 : memref<i32>, memref<i32>
// |     %1 = gpu.memcpy async %arg2, %arg0 : memref<i32>, memref<i32>
// |     return %0, %1 : !gpu.async.token, !gpu.async.token
// |   }
// |   func.func @waits_for_both(%arg0: memref<i32>, %arg1: memref<i32>, %arg2: i32) {
// |     %alloc = memref.alloc() : memref<i32>
// |     memref.store %arg2, %alloc[] : memref<i32>
// |     %0:2 = call @start(%alloc, %arg0, %arg1) : (memref<i32>, memref<i32>, memref<i32>) -> (!gpu.async.token, !gpu.async.token)
// |     gpu.wait [%0#0, %0#1]
// |     %true = arith.constant true
// |     bufferization.dealloc (%alloc : memref<i32>) if (%true)
// |     return
// |   }
// | }
// -----

// RUN: --ownership-based-buffer-deallocation
func.func @start(%from: memref<i32>, %to: memref<i32>, %other: memref<i32>) -> (!gpu.async.token, !gpu.async.token) {
  %first = gpu.memcpy async %to, %from : memref<i32>, memref<i32>
  %second = gpu.memcpy async %other, %from : memref<i32>, memref<i32>
  return %first, %second : !gpu.async.token, !gpu.async.token
}
func.func @waits_for_one(%to: memref<i32>, %other: memref<i32>, %x: i32) {
  // expected-note@below {{the buffer comes from here}}
  %from = memref.alloc() : memref<i32>
  memref.store %x, %from[] : memref<i32>
  // expected-error@below {{'func.call' op may still be using a buffer when the function returns, since no wait for it is sure to run; mark its allocation 'bufferization.manual_deallocation'}}
  %tokens:2 = call @start(%from, %to, %other) : (memref<i32>, memref<i32>, memref<i32>) -> (!gpu.async.token, !gpu.async.token)
  gpu.wait [%tokens#0]
  return
}
