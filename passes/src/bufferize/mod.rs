//! One-Shot Bufferize: replaces tensors by buffers, with as few copies as keep the meaning.
//!
//! Functions go one at a time, callees first. For each, `analysis` decides which operands work in place, `infer`
//! finds the buffer types, `rewrite` changes the ops, and `reuse` lets the new buffers share memory. The whole is
//! near-linear in the size of the module.

mod affine_symbols;
mod analysis;
mod buffers;
mod explain;
mod finalize;
mod infer;
mod options;
mod reuse;
mod rewrite;
mod scalar_reshapes;
mod scope;
mod signatures;
mod tasks;
mod timeline;
mod types;
mod units;

use shakedown_core::analysis::Cfg;
use shakedown_core::tables::IdSet;
use shakedown_core::{Builder, Diagnostic, Ir, NewOp, Op, OpKind, Result};

pub use finalize::{FINALIZING_BUFFERIZE, finalize};
pub use options::{BufferizeOptions, LayoutChoice, SpaceChoice};

use crate::pipeline::{Anchor, PassInfo};
use analysis::{Plan, Program};
use infer::{BufferTypes, Unit};
use rewrite::{Globals, Rewriter};
use scope::{Role, Scope};
use timeline::Step;
use units::Units;

pub static ONE_SHOT_BUFFERIZE: PassInfo = PassInfo {
    name: "one-shot-bufferize",
    summary: "replace tensors by buffers, in place wherever that keeps the meaning",
    anchor: Anchor::Module,
    options: options::SPECS,
    run: |ir, module, options| one_shot_bufferize(ir, module, &BufferizeOptions::read(options)?),
};

/// Bufferizes `module`, which verifies. After an error the program is in no state to be used.
///
/// ```
/// use shakedown_core::syntax::{ParseOptions, parse};
/// use shakedown_passes::bufferize::{BufferizeOptions, one_shot_bufferize};
///
/// let text = "func.func @set(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
///   %u = tensor.insert %x into %t[%i] : tensor<4xf32>
///   return %u : tensor<4xf32>
/// }";
/// let mut ir = parse(text, Default::default(), &ParseOptions::default())?;
/// shakedown_core::verify(&ir)?;
/// let options = BufferizeOptions { bufferize_function_boundaries: true, ..Default::default() };
/// let module = ir.root();
/// one_shot_bufferize(&mut ir, module, &options)?;
/// assert!(ir.to_string().contains("memref.store %arg1, %arg0[%arg2]"));
/// # Ok::<(), shakedown_core::Diagnostic>(())
/// ```
pub fn one_shot_bufferize(ir: &mut Ir, module: Op, options: &BufferizeOptions) -> Result<()> {
    options.validate()?;
    let mut scope = Scope::new(ir, module, options);
    if !options.test_analysis_only
        && erase_unreached_blocks(ir, &scope)
            | expose_late_reads(ir, &scope)
            | tasks::copy_tensors_of_open_tasks(ir, &scope)
            | scalar_reshapes::make_static(ir, &scope)
    {
        scope = Scope::new(ir, module, options);
    }
    let units = Units::new(ir, module, &scope);
    let mut program = Program::new(&scope, &units);
    if !options.test_analysis_only {
        scope.ops.iter().find_map(|&op| scope.refusal(ir, op)).map_or(Ok(()), Err)?;
        for &global in scope.ops.iter().filter(|&&op| scope.role(op) == Role::Global) {
            Globals::convert(ir, &scope, global).map_err(|error| ir.blame(global, error))?;
        }
    }

    let (mut buffer_types, mut globals) = (BufferTypes::default(), Globals::default());
    for group in &units.groups {
        let group: Vec<(Op, Vec<Step>)> =
            group.iter().map(|&unit| (unit, program.timeline.lay_out(ir, unit))).collect();
        let plans = program.plan_group(ir, &group)?;
        for ((unit, steps), plan) in group.iter().zip(&plans) {
            prepare(ir, &scope, *unit, steps, plan)?;
        }
        for ((op, steps), plan) in group.iter().zip(&plans).filter(|_| !options.test_analysis_only) {
            let unit = Unit { op: *op, steps, scope: &scope, timeline: &program.timeline, plan };
            buffer_types.infer(ir, &unit)?;
            // The callers in a recursive group already count on the stated types.
            if scope.role(*op) == Role::Function
                && options.function_boundary_layout == LayoutChoice::Infer
                && !units.is_recursive(*op)
            {
                signatures::narrow_results(ir, &unit, &buffer_types)?;
            }
            let may_lose_symbols = affine_symbols::may_come_from_regions(ir, steps);
            let made = Rewriter::new(ir, &scope, *op, plan, &buffer_types, &mut globals).run(steps)?;
            if may_lose_symbols {
                affine_symbols::require_valid(ir, *op)?;
            } else if !program.copies_before_write(ir, *op) {
                reuse::share_memory(ir, &scope, &mut program.timeline, *op, &made);
            }
        }
    }
    Ok(())
}

/// Does what must be done to every unit of a group before any is rewritten.
fn prepare(ir: &mut Ir, scope: &Scope, unit: Op, steps: &[Step], plan: &Plan) -> Result<()> {
    if scope.options.print_conflicts {
        let remarks = explain::remarks(ir, steps, plan);
        ir.remarks.extend(remarks);
    }
    if scope.options.test_analysis_only {
        explain::annotate(ir, scope, unit, steps, plan);
    } else if scope.role(unit) == Role::Function {
        signatures::convert(ir, scope.options, unit).map_err(|error| ir.blame(unit, error))?;
    }
    Ok(())
}

/// Blocks that never run may use values in any order, so those of a region go if any has a tensor.
fn erase_unreached_blocks(ir: &mut Ir, scope: &Scope) -> bool {
    let mut has_erased = false;
    for &op in &scope.ops {
        for number in 0..ir.regions(op).len() {
            let region = ir.regions(op)[number];
            if ir.blocks(region).len() < 2 || ir.is_erased(op) {
                continue;
            }
            let cfg = Cfg::new(ir, region);
            let has_tensor = |block| {
                ir.arguments(block).iter().any(|&argument| scope::is_tensor(ir, argument))
                    || ir.ops(block).flat_map(|op| ir.walk(op)).any(|op| scope.role(op) != Role::Unrelated)
            };
            if ir.blocks(region).iter().any(|&block| cfg.number(block).is_none() && has_tensor(block)) {
                ir.retain_blocks(region, |block| cfg.number(block).is_some());
                has_erased = true;
            }
        }
    }
    has_erased
}

/// The insertions of one `scf.forall` all see its shared outputs unchanged, and each must write in place. So one
/// that reads an output which an earlier one writes gets it through a cast, for which a copy can be made.
fn expose_late_reads(ir: &mut Ir, scope: &Scope) -> bool {
    let mut has_changed = false;
    for &terminator in &scope.ops {
        if ir.kind(terminator) != OpKind::ScfForallInParallel || ir.is_erased(terminator) {
            continue;
        }
        let mut written = IdSet::default();
        for insertion in ir.find_all(terminator, OpKind::TensorParallelInsertSlice) {
            let &[source, output, ..] = ir.operands(insertion) else { continue };
            if written.contains(&source) && scope.converts(insertion) {
                let ty = ir.type_of(source);
                let view =
                    Builder::before(ir, terminator).value(NewOp::new(OpKind::TensorCast).operand(source), ty);
                ir.set_operand(insertion, 0, view);
                has_changed = true;
            }
            written.insert(output);
        }
    }
    has_changed
}

/// The error for an op with a tensor whose elements no buffer can hold.
fn unbufferable_element(ir: &Ir, op: Op) -> Option<Diagnostic> {
    let mut tensors = scope::mentioned_types(ir, op).filter(|&ty| ir.is_tensor(ty));
    tensors.find_map(|ty| types::buffer_type(ir, ty, None, None).err()).map(|error| ir.blame(op, error))
}
