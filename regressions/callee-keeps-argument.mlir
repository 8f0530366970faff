// FORMAT: 1
// FAULT: a buffer was freed while memory that a callee had stored it in was still in use
// RUN: --buffer-deallocation-pipeline
func.func private @keep(%box: memref<memref<i8>>, %item: memref<i8>) {
  memref.store %item, %box[] : memref<memref<i8>>
  return
}
func.func private @forward(%box: memref<memref<i8>>, %item: memref<i8>) {
  call @keep(%box, %item) : (memref<memref<i8>>, memref<i8>) -> ()
  return
}
func.func @f(%x: i8) -> i8 {
  %box = memref.alloca() : memref<memref<i8>>
  scf.execute_region {
    %item = memref.alloc() : memref<i8>
    memref.store %x, %item[] : memref<i8>
    // expected-error@below {{'func.call' op puts a buffer in memory that may outlast it; mark its allocation 'bufferization.manual_deallocation'}}
    func.call @forward(%box, %item) : (memref<memref<i8>>, memref<i8>) -> ()
    scf.yield
  }
  %kept = memref.load %box[] : memref<memref<i8>>
  %y = memref.load %kept[] : memref<i8>
  return %y : i8
}
// -----

// RUN: --buffer-deallocation-pipeline
// MUST-SUCCEED:
func.func private @keep(%box: memref<memref<i8>>, %item: memref<i8>) {
  memref.store %item, %box[] : memref<memref<i8>>
  return
}
func.func @f(%x: i8) -> i8 {
  %box = memref.alloc() : memref<memref<i8>>
  %item = memref.alloc() : memref<i8>
  memref.store %x, %item[] : memref<i8>
  call @keep(%box, %item) : (memref<memref<i8>>, memref<i8>) -> ()
  cf.br ^later
^later:
  %kept = memref.load %box[] : memref<memref<i8>>
  %y = memref.load %kept[] : memref<i8>
  return %y : i8
}

// OUTPUT:
// | module {
// |   func.func private @keep(%arg0: memref<memref<i8>>, %arg1: memref<i8>) {
// |     memref.store %arg1, %arg0[] : memref<memref<i8>>
// |     return
// |   }
// |   func.func @f(%arg0: i8) -> i8 {
// |     %alloc = memref.alloc() : memref<memref<i8>>
// |     %alloc_0 = memref.alloc() : memref<i8>
// |     memref.store %arg0, %alloc_0[] : memref<i8>
// |     call @keep(%alloc, %alloc_0) : (memref<memref<i8>>, memref<i8>) -> ()
// |     cf.br ^bb1
// |   ^bb1:
// |     %0 = memref.load %alloc[] : memref<memref<i8>>
// |     %1 = memref.load %0[] : memref<i8>
// |     memref.dealloc %alloc : memref<memref<i8>>
// |     memref.dealloc %alloc_0 : memref<i8>
// |     return %1 : i8
// |   }
// | }
