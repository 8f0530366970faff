// RUN: --one-shot-bufferize
// RUN: --one-shot-bufferize=bufferize-function-boundaries

// PRINTS: 1 9
func.func @source_of_copy_is_updated() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %out = memref.alloca() : !m
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  %token = gpu.memcpy async %out, %m : !m, !m
  %u = tensor.insert %nine into %t[%c0] : !t
  gpu.wait [%token]
  func.call @show(%out) : (!m) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
// LACKS: memref.copy
func.func @update_after_the_wait() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %out = memref.alloca() : !m
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  %token = gpu.memcpy async %out, %m : !m, !m
  gpu.wait [%token]
  %u = tensor.insert %nine into %t[%c0] : !t
  func.call @show(%out) : (!m) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 9
func.func @task_reads_tensor() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %token = async.execute {
    %t_0 = tensor.extract %t[%c0] : !t
    vector.print %t_0 : i32
    async.yield
  }
  %u = tensor.insert %nine into %t[%c0] : !t
  async.await %token : !async.token
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// PRINTS: 1 2 3
func.func @tasks_read_what_a_loop_carries() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %t = tensor.from_elements %one, %one : !t
  %start = async.execute {
    async.yield
  }
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%now = %t, %before = %start) -> (!t, !async.token) {
    %token = async.execute [%before] {
      %now_0 = tensor.extract %now[%c0] : !t
      vector.print %now_0 : i32
      async.yield
    }
    %x = tensor.extract %now[%c0] : !t
    %y = arith.addi %x, %one : i32
    %next = tensor.insert %y into %now[%c0] : !t
    scf.yield %next, %token : !t, !async.token
  }
  async.await %r#1 : !async.token
  return
}

// PRINTS: 1 9
func.func @source_of_transfer_is_updated() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %tag = memref.alloca() : memref<1xi32>
  %out = memref.alloca() : !m
  %t = tensor.from_elements %one, %one : !t
  scf.execute_region {
    %m = bufferization.to_buffer %t read_only : !t to !m
    memref.dma_start %m[%c0], %out[%c0], %c2, %tag[%c0] : !m, !m, memref<1xi32>
    scf.yield
  }
  %u = tensor.insert %nine into %t[%c0] : !t
  memref.dma_wait %tag[%c0], %c2 : memref<1xi32>
  func.call @show(%out) : (!m) -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// HAS: memref.alloc
func.func @team_overwrites_outer_tensor(%m: !m, %x: i32) {
  %c0 = arith.constant 0 : index
  %t = bufferization.to_tensor %m restrict writable : !m to !t
  "omp.parallel"() <{operandSegmentSizes = array<i32: 0, 0, 0, 0, 0, 0>}> ({
    %u = linalg.fill ins(%x : i32) outs(%t : !t) -> !t
    %u_0 = tensor.extract %u[%c0] : !t
    vector.print %u_0 : i32
    "omp.terminator"() : () -> ()
  }) : () -> ()
  return
}

// HAS: memref.copy
func.func @unknown_region_may_run_later() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  "other.spawn"() ({
    %t_0 = tensor.extract %t[%c0] : !t
    vector.print %t_0 : i32
    "other.end"() : () -> ()
  }) : () -> ()
  %u = tensor.insert %nine into %t[%c0] : !t
  "other.join"() : () -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

func.func private @send(!t {bufferization.access = "read"}) -> !async.token

// HAS: memref.copy
func.func @declared_function_starts_task() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %token = func.call @send(%t) : (!t) -> !async.token
  %u = tensor.insert %nine into %t[%c0] : !t
  async.await %token : !async.token
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}

// HAS: memref.copy
func.func @unknown_op_may_keep() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %t = tensor.from_elements %one, %one : !t
  %m = bufferization.to_buffer %t read_only : !t to !m
  "other.enqueue"(%m) : (!m) -> ()
  %u = tensor.insert %nine into %t[%c0] : !t
  "other.flush"() : () -> ()
  %u_0 = tensor.extract %u[%c0] : !t
  vector.print %u_0 : i32
  return
}
