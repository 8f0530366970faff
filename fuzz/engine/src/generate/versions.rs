//! What older releases of MLIR lack, or spell in another way than we print it.
//!
//! Releases 16, 19 and 22 were compared. One in between is taken to lack all that the one before it lacks.

use shakedown_core::OpKind;

use super::{Feature, Settings};
use crate::contract::pass::FINALIZING_BUFFERIZE;

/// The oldest release that programs can be fitted to.
pub const OLDEST_MLIR: u32 = 16;

/// Features, ops, passes and options, by the first release that is known to read them.
const FROM_22: &str = "
    masked-rows whole-rows rearranged-lanes dead-ends
    addresses descriptors callbacks tasks task-copies async-copies dmas foreign-loops foreign-teams foreign-globals
    arithmetic-flags lane-chains masked-accesses ranges kernel-names optional-attributes affine.delinearize_index affine.linearize_index
    bufferization.to_buffer bufferization.to_tensor gpu.printf linalg.contract
    linalg.conv_2d_nchw_fchw_q linalg.conv_2d_nhwgc_gfhwc linalg.conv_2d_nhwgc_gfhwc_q
    linalg.elementwise linalg.map linalg.pack linalg.unpack math.clampf math.erfc math.isfinite
    math.isinf math.isnan math.isnormal math.sincos memref.assume_alignment quant.dcast quant.qcast
    quant.scast tosa.const optimize-allocation-liveness use-encoding-for-memory-space buffer-alignment
    modify-public-functions hoist-dynamic-allocs complex.powi memref.distinct_objects";
const FROM_19: &str = "
    affine-nests affine-statements parallel-nests index-dialect math-functions complex-trees
    affine-accesses manual-frees
    splats clusters empty-masks attributions arith.maximumf arith.maxnumf arith.minimumf arith.minnumf
    bufferization.dealloc bufferization.materialize_in_destination gpu.cluster_dim gpu.cluster_id
    gpu.cluster_block_id gpu.cluster_dim_blocks
    linalg.abs linalg.add linalg.batch_mmt4d linalg.batch_vecmat linalg.ceil linalg.conv_2d_ngchw_gfchw
    linalg.conv_2d_ngchw_gfchw_q linalg.conv_2d_nhwc_fhwc_q linalg.conv_3d_ncdhw_fcdhw
    linalg.depthwise_conv_1d_ncw_cw linalg.depthwise_conv_3d_ncdhw_cdhw linalg.div linalg.div_unsigned
    linalg.erf linalg.exp linalg.floor linalg.log linalg.max linalg.min linalg.mul linalg.negf
    linalg.powf linalg.reciprocal linalg.round linalg.rsqrt linalg.select linalg.softmax linalg.sqrt
    linalg.square linalg.sub linalg.tanh math.acos math.acosh math.asin math.asinh math.atanh math.cosh
    math.sinh memref.expand_shape memref.memory_space_cast scf.forall scf.forall.in_parallel scf.reduce
    tensor.bitcast tensor.concat tensor.expand_shape ub.poison vector.extract expand-realloc
    ownership-based-buffer-deallocation buffer-deallocation-simplification
    bufferization-lower-deallocations buffer-deallocation-pipeline check-parallel-regions
    allow-return-allocs-from-loops dump-alias-sets no-analysis-func-filter hoist-static-allocs
    add-result-attr complex.bitcast gpu.host_unregister vector.deinterleave vector.interleave vector.step";

impl Settings {
    /// Switches off what the release of MLIR with this major `version` cannot read.
    pub fn fit_mlir(&mut self, version: u32) {
        let missing = [(22, FROM_22), (19, FROM_19)].into_iter().filter(|&(first, _)| version < first);
        for name in missing.flat_map(|(_, names)| names.split_whitespace()) {
            match (Feature::named(name), OpKind::from_name(name)) {
                (Some(feature), _) => self.features_off.extend([feature]),
                (_, Some(kind)) => self.ops_off.extend([kind]),
                _ => self.flags_off.extend([name.into()]),
            }
        }
        if version <= 19 {
            self.flags_off.remove(FINALIZING_BUFFERIZE);
        } else {
            self.flags_off.insert(FINALIZING_BUFFERIZE.into());
        }
    }
}
