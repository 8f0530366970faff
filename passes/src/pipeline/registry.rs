//! Every pass, by its upstream name.

use super::PassInfo;

pub static PASSES: &[&PassInfo] = &[
    &crate::bufferize::ONE_SHOT_BUFFERIZE,
    &crate::bufferize::FINALIZING_BUFFERIZE,
    &crate::deallocate::EXPAND_REALLOC,
    &crate::deallocate::OWNERSHIP_BASED_DEALLOCATION,
    &crate::deallocate::DEALLOCATION_SIMPLIFICATION,
    &crate::deallocate::LOWER_DEALLOCATIONS,
    &crate::deallocate::DEALLOCATION_PIPELINE,
    &crate::deallocate::BUFFERIZATION_TO_MEMREF,
];
