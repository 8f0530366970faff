//! Every pass, by its upstream name.

use super::PassInfo;

pub static PASSES: &[&PassInfo] = &[
    &crate::bufferize::ONE_SHOT_BUFFERIZE,
    &crate::bufferize::FINALIZING_BUFFERIZE,
    &crate::empty_tensors::ELIMINATE_EMPTY_TENSORS,
    &crate::empty_tensors::EMPTY_TENSOR_TO_ALLOC_TENSOR,
    &crate::signatures::DROP_EQUIVALENT_BUFFER_RESULTS,
    &crate::signatures::BUFFER_RESULTS_TO_OUT_PARAMS,
    &crate::placement::BUFFER_HOISTING,
    &crate::placement::BUFFER_LOOP_HOISTING,
    &crate::placement::PROMOTE_BUFFERS_TO_STACK,
    &crate::placement::OPTIMIZE_ALLOCATION_LIVENESS,
    &crate::deallocate::EXPAND_REALLOC,
    &crate::deallocate::OWNERSHIP_BASED_DEALLOCATION,
    &crate::deallocate::DEALLOCATION_SIMPLIFICATION,
    &crate::deallocate::LOWER_DEALLOCATIONS,
    &crate::deallocate::DEALLOCATION_PIPELINE,
    &crate::deallocate::BUFFERIZATION_TO_MEMREF,
    &crate::gpu::SINK_INDEX_COMPUTATIONS,
    &crate::gpu::KERNEL_OUTLINING,
];
