// RUN: --buffer-deallocation-pipeline
// RUN: --buffer-deallocation-pipeline=private-function-dynamic-ownership
// RUN: --ownership-based-buffer-deallocation --buffer-deallocation-simplification --optimize-allocation-liveness
// RUN: --buffer-deallocation-pipeline --optimize-allocation-liveness
// RUN: --pass-pipeline=builtin.module(func.func(buffer-deallocation-pipeline,optimize-allocation-liveness))
// RUN: --buffer-hoisting --buffer-loop-hoisting --promote-buffers-to-stack
// RUN: --pass-pipeline=builtin.module(func.func(buffer-loop-hoisting,promote-buffers-to-stack))
// RUN: --buffer-results-to-out-params

// PRINTS: 7
func.func @wait_in_later_block() {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %t = async.execute {
    func.call @show(%m) : (!m) -> ()
    async.yield
  }
  cf.br ^wait
^wait:
  async.await %t : !async.token
  return
}

// PRINTS: 0 1 2
func.func @one_wait_after_the_loop() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = async.execute {
    async.yield
  }
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%before = %start) -> !async.token {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %t = async.execute [%before] {
      func.call @show(%m) : (!m) -> ()
      async.yield
    }
    scf.yield %t : !async.token
  }
  async.await %last : !async.token
  return
}

// PRINTS: 0 1 2
// LACKS: memref<64x
func.func @wait_in_each_iteration() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloca() : !m
  scf.for %i = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    %t = gpu.memcpy async %out, %m : !m, !m
    %u = gpu.wait async [%t]
    gpu.wait [%u]
    func.call @show(%out) : (!m) -> ()
  }
  return
}

// PRINTS: 7
func.func @token_leaves_region() {
  %c7 = arith.constant 7 : index
  %out = memref.alloca() : !m
  %t = memref.alloca_scope -> !gpu.async.token {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %t = gpu.memcpy async %out, %m : !m, !m
    memref.alloca_scope.return %t : !gpu.async.token
  }
  gpu.wait [%t]
  func.call @show(%out) : (!m) -> ()
  return
}

func.func private @start(%m: !m) -> !async.token {
  %t = async.execute {
    func.call @show(%m) : (!m) -> ()
    async.yield
  }
  return %t : !async.token
}

// PRINTS: 7
func.func @task_started_by_callee() {
  %c7 = arith.constant 7 : index
  %t = scf.execute_region -> !async.token {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    %t = func.call @start(%m) : (!m) -> !async.token
    scf.yield %t : !async.token
  }
  async.await %t : !async.token
  return
}

func.func private @produce() -> (!m, !async.token) {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : !m
  %t = async.execute {
    func.call @fill(%m, %c7) : (!m, index) -> ()
    async.yield
  }
  return %m, %t : !m, !async.token
}

// PRINTS: 7
func.func @buffer_returned_beside_its_token() {
  %m, %t = func.call @produce() : () -> (!m, !async.token)
  async.await %t : !async.token
  func.call @show(%m) : (!m) -> ()
  return
}

// PRINTS: 7
func.func @wait_for_another_tag_comes_first() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %tags = memref.alloca() : memref<2xi32>
  %out = memref.alloca() : !m
  %other = memref.alloca() : !m
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %n = memref.alloc() : !m
  func.call @fill(%n, %c8) : (!m, index) -> ()
  memref.dma_start %m[%c0], %out[%c0], %c2, %tags[%c0] : !m, !m, memref<2xi32>
  memref.dma_start %n[%c0], %other[%c0], %c2, %tags[%c1] : !m, !m, memref<2xi32>
  memref.dma_wait %tags[%c1], %c2 : memref<2xi32>
  memref.dma_wait %tags[%c0], %c2 : memref<2xi32>
  func.call @show(%out) : (!m) -> ()
  return
}

// PRINTS: 7
func.func @transfer_leaves_region() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %tag = memref.alloca() : memref<1xi32>
  %out = memref.alloca() : !m
  memref.alloca_scope {
    %m = memref.alloc() : !m
    func.call @fill(%m, %c7) : (!m, index) -> ()
    memref.dma_start %m[%c0], %out[%c0], %c2, %tag[%c0] : !m, !m, memref<1xi32>
  }
  memref.dma_wait %tag[%c0], %c2 : memref<1xi32>
  func.call @show(%out) : (!m) -> ()
  return
}

func.func private @wait(%t: !async.token) {
  async.await %t : !async.token
  return
}

// PRINTS: 7
func.func @wait_in_each_region() {
  %c7 = arith.constant 7 : index
  %no = arith.constant false
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %t = async.execute {
    func.call @show(%m) : (!m) -> ()
    async.yield
  }
  scf.if %no {
    async.await %t : !async.token
  } else {
    func.call @wait(%t) : (!async.token) -> ()
  }
  return
}

// PRINTS: 7
func.func @wait_before_each_return() {
  %c7 = arith.constant 7 : index
  %no = arith.constant false
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  %t = async.execute {
    func.call @show(%m) : (!m) -> ()
    async.yield
  }
  cf.cond_br %no, ^left, ^right
^left:
  async.await %t : !async.token
  return
^right:
  async.await %t : !async.token
  return
}

func.func private @wait_for_tag(%tag: !m) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  memref.dma_wait %tag[%c0], %c2 : !m
  return
}

// PRINTS: 7
func.func @transfer_awaited_by_callee() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %tag = memref.alloca() : !m
  %out = memref.alloca() : !m
  %m = memref.alloc() : !m
  func.call @fill(%m, %c7) : (!m, index) -> ()
  memref.dma_start %m[%c0], %out[%c0], %c2, %tag[%c0] : !m, !m, !m
  func.call @wait_for_tag(%tag) : (!m) -> ()
  func.call @show(%out) : (!m) -> ()
  return
}

// PRINTS: 0 1 2
func.func @tags_take_turns() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %even = memref.alloca() : !m
  %odd = memref.alloca() : !m
  %out = memref.alloca() : !m
  %tags:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%tag = %even, %other = %odd) -> (!m, !m) {
    %is_later = arith.cmpi ne, %i, %c0 : index
    scf.if %is_later {
      memref.dma_wait %other[%c0], %c2 : !m
      func.call @show(%out) : (!m) -> ()
    }
    %m = memref.alloc() : !m
    func.call @fill(%m, %i) : (!m, index) -> ()
    memref.dma_start %m[%c0], %out[%c0], %c2, %tag[%c0] : !m, !m, !m
    scf.yield %other, %tag : !m, !m
  }
  memref.dma_wait %tags#1[%c0], %c2 : !m
  func.call @show(%out) : (!m) -> ()
  return
}
