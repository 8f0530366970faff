//! The parts of a launch or kernel: its sizes, the indices that its body takes, and its memory.

use super::WORKGROUP_ATTRIBUTIONS;
use crate::{Attr, Context, Ir, Op, OpKind, Value};

/// The cases of a `dimension` attribute, as in `#gpu<dim x>`.
pub const AXES: &[&str] = &["dim x", "dim y", "dim z"];

pub const GRID_SIZES: [&str; 3] = ["gridSizeX", "gridSizeY", "gridSizeZ"];
pub const BLOCK_SIZES: [&str; 3] = ["blockSizeX", "blockSizeY", "blockSizeZ"];
pub const CLUSTER_SIZES: [&str; 3] = ["clusterSizeX", "clusterSizeY", "clusterSizeZ"];

/// The body of a `gpu.launch` first takes what these ops give, for each axis. The last two come only with clusters.
pub const LAUNCH_INDICES: [OpKind; 6] = [
    OpKind::GpuBlockId,
    OpKind::GpuThreadId,
    OpKind::GpuGridDim,
    OpKind::GpuBlockDim,
    OpKind::GpuClusterId,
    OpKind::GpuClusterDimBlocks,
];

/// What a thread can ask beyond those: the number of clusters, the place of its block in its cluster, and its own in the grid.
pub(super) const DERIVED_INDICES: [OpKind; 3] =
    [OpKind::GpuClusterDim, OpKind::GpuClusterBlockId, OpKind::GpuGlobalId];

/// The memory that a `gpu.launch` or `gpu.func` gets as the last arguments of its body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributions<'ir> {
    /// Shared by the threads of a block.
    pub workgroup: &'ir [Value],
    /// One for each thread.
    pub private: &'ir [Value],
}

impl<'ir> Attributions<'ir> {
    /// `None` if the body has too few arguments.
    pub fn of(ir: &'ir Ir, op: Op) -> Option<Self> {
        let leading = if ir.kind(op) == OpKind::GpuLaunch {
            index_argument_count(ir, op)
        } else {
            ir.signature(op).inputs.len()
        };
        let count = usize::try_from(ir.integer(op, WORKGROUP_ATTRIBUTIONS).unwrap_or(0)).ok()?;
        let (workgroup, private) = ir.arguments(ir.body(op)?).get(leading..)?.split_at_checked(count)?;
        Some(Self { workgroup, private })
    }
}

/// The operands of a launch in `groups`, such as [`GRID_SIZES`], if all are there.
pub fn sizes(ir: &Ir, launch: Op, groups: [&str; 3]) -> Option<[Value; 3]> {
    let [x, y, z] = groups.map(|group| ir.operand(launch, group));
    Some([x?, y?, z?])
}

/// How many of the arguments of the body of `launch` are indices and sizes.
pub fn index_argument_count(ir: &Ir, launch: Op) -> usize {
    let without = if sizes(ir, launch, CLUSTER_SIZES).is_some() { 0 } else { 2 };
    (LAUNCH_INDICES.len() - without) * AXES.len()
}

/// The position in [`AXES`] that an op such as `gpu.thread_id` asks about.
pub fn axis(ir: &Ir, op: Op) -> Option<usize> {
    let case = ir.as_dialect_attr(ir.attr(op, "dimension")?, "gpu")?.trim();
    AXES.iter().position(|&axis| axis == case)
}

/// The `dimension` attribute for one of [`AXES`].
pub fn axis_attr(cx: &Context, axis: &str) -> Attr {
    cx.dialect_attr("gpu", axis)
}
