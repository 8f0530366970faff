//! Freeing buffers: the passes that add deallocations, simplify them, and lower them to the memref dialect.

mod address_set;
mod addresses;
mod anchors;
mod build;
mod clone;
mod lower;
mod ownership;
mod prune;
mod realloc;
mod simplify;

use shakedown_core::{Ir, Op, Result};

pub use clone::convert_bufferization_to_memref;
pub use lower::lower_deallocations;
pub use ownership::{DeallocationOptions, insert_deallocations};
pub use realloc::{ReallocOptions, expand_realloc};
pub use simplify::simplify_deallocations;

use crate::analysis::Callees;
use crate::pipeline::{Anchor, OptionKind, OptionSpec, Options, PassInfo};

/// Frees every buffer that `root` allocates, with ops of the memref dialect. Only copies of returned buffers are
/// left as `bufferization.clone`.
pub fn deallocation_pipeline(ir: &mut Ir, root: Op, options: DeallocationOptions) -> Result<()> {
    run_pipeline(ir, root, &Callees::new(ir), options)
}

fn run_pipeline(ir: &mut Ir, root: Op, callees: &Callees, options: DeallocationOptions) -> Result<()> {
    expand_realloc(ir, root, ReallocOptions { emit_deallocs: false })?;
    prune::prune(ir, root);
    ownership::insert(ir, root, callees, options)?;
    // What ownership emits is already as simple as `simplify_deallocations` could make it.
    lower_deallocations(ir, root)?;
    prune::remove_unused_constants(ir, root);
    Ok(())
}

const EMIT_DEALLOCS: &str = "emit-deallocs";
const DYNAMIC_OWNERSHIP: &str = "private-function-dynamic-ownership";
const DEALLOCATION_OPTIONS: &[OptionSpec] = &[OptionSpec::flag(
    DYNAMIC_OWNERSHIP,
    "Private functions say whether the caller owns each returned memref, instead of copying it",
)];

pub static EXPAND_REALLOC: PassInfo = PassInfo {
    name: "expand-realloc",
    summary: "Turn memref.realloc into a size check, an allocation and a copy",
    anchor: Anchor::Any,
    options: &[OptionSpec::new(EMIT_DEALLOCS, OptionKind::Flag { default: true }, "Free the old buffer")],
    run: |ir, op, options| {
        expand_realloc(ir, op, ReallocOptions { emit_deallocs: options.flag(EMIT_DEALLOCS) })
    },
};

pub static OWNERSHIP_BASED_DEALLOCATION: PassInfo = PassInfo {
    name: "ownership-based-buffer-deallocation",
    summary: "Add a bufferization.dealloc for every allocation",
    anchor: Anchor::Any,
    options: DEALLOCATION_OPTIONS,
    run: |ir, op, options| ownership::insert(ir, op, options.callees(ir), options.into()),
};

pub static DEALLOCATION_SIMPLIFICATION: PassInfo = PassInfo {
    name: "buffer-deallocation-simplification",
    summary: "Settle the alias checks of bufferization.dealloc that need no run",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, op, options| {
        simplify::simplify_all(ir, op, options.callees(ir));
        Ok(())
    },
};

pub static LOWER_DEALLOCATIONS: PassInfo = PassInfo {
    name: "bufferization-lower-deallocations",
    summary: "Turn bufferization.dealloc into memref.dealloc",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, op, _| lower_deallocations(ir, op),
};

pub static DEALLOCATION_PIPELINE: PassInfo = PassInfo {
    name: "buffer-deallocation-pipeline",
    summary: "Add a memref.dealloc for every allocation",
    anchor: Anchor::Any,
    options: DEALLOCATION_OPTIONS,
    run: |ir, op, options| run_pipeline(ir, op, options.callees(ir), options.into()),
};

pub static BUFFERIZATION_TO_MEMREF: PassInfo = PassInfo {
    name: "convert-bufferization-to-memref",
    summary: "Turn bufferization.clone and bufferization.dealloc into memref ops",
    anchor: Anchor::Any,
    options: &[],
    run: |ir, op, options| clone::convert(ir, op, options.callees(ir)),
};

impl From<&Options> for DeallocationOptions {
    fn from(options: &Options) -> Self {
        Self { private_function_dynamic_ownership: options.flag(DYNAMIC_OWNERSHIP) }
    }
}
