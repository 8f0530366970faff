// FORMAT: 1
// FAULT: the pass is blamed for a race that the user has allowed
// RUN: --one-shot-bufferize=check-parallel-regions=false
func.func @f(%value: i32) {
  %outer = bufferization.alloc_tensor() : tensor<i32>
  scf.forall (%i) in (2) {
    %filled = linalg.fill ins(%value : i32) outs(%outer : tensor<i32>) -> tensor<i32>
  }
  return
}

// OUTPUT:
// | module {
// |   func.func @f(%arg0: i32) {
// |     %alloc = memref.alloc() {alignment = 64 : i64} : memref<i32>
// |     scf.forall (%arg1) in (2) {
// |       linalg.fill ins(%arg0 : i32) outs(%alloc : memref<i32>)
// |       scf.forall.in_parallel {
// |       }
// |     }
// |     return
// |   }
// | }
