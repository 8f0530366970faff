//! `buffer-results-to-out-params`: the caller allocates each ranked memref result, and the callee fills it.
//!
//! The callee copies into the new argument, or works in it from the start when its own allocation is hoisted.

use shakedown_core::ops::Effects;
use shakedown_core::tables::IdSet;

use shakedown_core::dialects::memref::has_identity_layout;
use shakedown_core::{
    Attr, Block, Builder, Code, DYNAMIC, Ir, Name, NewOp, Op, OpKind, Owner, Result, Type, Value,
};

use super::edit::{cast, changeable_returns, dictionaries, retain_results, set_dictionaries};
use super::shared_results::SharedResults;
use crate::analysis::{
    CallSites, Callees, Escapes, Fate, Function, Provenance, Timeline, ViewFlow, effects_on,
};
use crate::pipeline::{Anchor, OptionSpec, PassInfo};

pub static BUFFER_RESULTS_TO_OUT_PARAMS: PassInfo = PassInfo {
    name: "buffer-results-to-out-params",
    summary: "Turn memref results into arguments that the caller allocates",
    anchor: Anchor::Module,
    options: &[
        OptionSpec::flag("add-result-attr", "Mark each new argument with bufferize.result"),
        OptionSpec::flag(
            "hoist-static-allocs",
            "Use the new argument in place of a returned allocation of static shape",
        ),
        OptionSpec::flag("hoist-dynamic-allocs", "The same for an allocation whose sizes are arguments"),
        OptionSpec::flag("modify-public-functions", "Change public functions too"),
    ],
    run: |ir, module, given| {
        let options = OutParamOptions {
            add_result_attr: given.flag("add-result-attr"),
            hoist_static_allocs: given.flag("hoist-static-allocs"),
            hoist_dynamic_allocs: given.flag("hoist-dynamic-allocs"),
            modify_public_functions: given.flag("modify-public-functions"),
        };
        buffer_results_to_out_params(ir, module, &options)
    },
};

#[derive(Clone, Debug, Default)]
pub struct OutParamOptions {
    /// Marks each new argument with `bufferize.result`.
    pub add_result_attr: bool,
    /// Uses the new argument in place of a returned `memref.alloc` of static shape, which saves the copy.
    pub hoist_static_allocs: bool,
    /// The same for a dynamic shape. Callers can allocate it only if its sizes are arguments of the function.
    pub hoist_dynamic_allocs: bool,
    pub modify_public_functions: bool,
}

/// Changes the functions directly in `module`.
///
/// # Errors
/// If a result's layout is neither the identity nor fully dynamic, or a caller cannot know a result's sizes.
pub fn buffer_results_to_out_params(ir: &mut Ir, module: Op, options: &OutParamOptions) -> Result<()> {
    let sites = CallSites::new(ir, module);
    let callees = Callees::new(ir);
    let facts = Facts {
        shared: SharedResults::new(ir, &sites),
        provenance: Provenance::new(ir, module, &callees),
        callees,
    };
    let mut changes = Vec::new();
    for function in sites.functions().filter(|&op| options.modify_public_functions || !ir.is_public(op)) {
        if let Some(returns) = changeable_returns(ir, &sites, function) {
            let params = plan(ir, function, &returns, sites.calls(function), &facts, options)?;
            changes.extend((!params.is_empty()).then_some((function, returns, params)));
        }
    }
    for (function, returns, params) in changes {
        for &call in sites.calls(function) {
            pass_buffers(ir, call, &params)?;
        }
        add_arguments(ir, function, &params, options);
        if let Some(entry) = ir.body(function) {
            fill_arguments(ir, entry, &returns, &params);
        }
        let mut is_kept = vec![true; ir.signature(function).results.len()];
        params.iter().for_each(|param| is_kept[param.slot] = false);
        retain_results(ir, function, &returns, sites.calls(function), &is_kept);
    }
    Ok(())
}

/// What tells whether a new buffer can stand in for a result.
struct Facts {
    shared: SharedResults,
    provenance: Provenance,
    callees: Callees,
}

/// One result that becomes an argument.
struct OutParam {
    /// Its position among the results.
    slot: usize,
    ty: Type,
    /// The positions of the arguments that are its dynamic sizes, if they are known.
    sizes: Option<Vec<usize>>,
    /// The allocations that the argument stands in for.
    hoisted: Vec<Op>,
    alignment: Option<i64>,
}

fn plan(
    ir: &Ir,
    function: Op,
    returns: &[Op],
    calls: &[Op],
    facts: &Facts,
    options: &OutParamOptions,
) -> Result<Vec<OutParam>> {
    let timeline = Timeline::new(ir, function);
    let escaped = escaped_values(ir, function, &timeline, &facts.callees);
    let mut taken = IdSet::default();
    let mut params = Vec::new();
    for (slot, &ty) in ir.signature(function).results.iter().enumerate() {
        if !ir.is_memref(ty) || ir.rank(ty).is_none() {
            continue;
        }
        let is_fully_dynamic =
            ir.strided_layout(ty).is_some_and(|layout| layout.numbers().all(|number| number == DYNAMIC));
        if !has_identity_layout(ir, ty) && !is_fully_dynamic {
            let message = format!(
                "returns '{}', but an out-param needs the identity layout or a fully dynamic one",
                ir.show_type(ty)
            );
            return Err(ir.refuse(function, Code::OutParamLayout, message));
        }
        let is_static = ir.has_static_shape(ty);
        let may_hoist = if is_static { options.hoist_static_allocs } else { options.hoist_dynamic_allocs };
        let allocation =
            |&exit: &Op| ir.defined_by(ir.operands(exit)[slot], OpKind::MemRefAlloc).filter(|_| may_hoist);
        let allocations: Vec<Option<Op>> = returns.iter().map(allocation).collect();
        let sizes = if is_static { Some(Vec::new()) } else { size_arguments(ir, function, &allocations) };
        let given = || returns.iter().map(|&exit| ir.operands(exit)[slot]);
        let is_replaceable = |value| facts.provenance.is_ordinary(value) && !escaped.contains(&value);
        // A copy of a view lacks the rest of its buffer.
        let needs_rest = given().any(|value| ir.defined_by(value, OpKind::MemRefAlloc).is_none())
            && calls.iter().any(|&call| is_reinterpreted(ir, ir.results(call)[slot]));
        if facts.shared.can_be_copied(function, slot) && given().all(is_replaceable) && !needs_rest {
            let mut hoisted = hoistable(ir, &timeline, returns, &allocations);
            hoisted.retain(|&allocation| taken.insert(allocation));
            let alignment = given().filter_map(|value| facts.provenance.alignment(ir, value)).max();
            params.push(OutParam { slot, ty, sizes, hoisted, alignment });
        }
    }
    Ok(params)
}

/// Whether `memref`, or a view of it, is given a layout that may reach beyond it.
fn is_reinterpreted(ir: &Ir, memref: Value) -> bool {
    let mut views = vec![memref];
    // A view has one source and these start at no view, so none is met twice.
    while let Some(view) = views.pop() {
        for at in ir.uses(view).filter(|&at| effects_on(ir, at).contains(Effects::VIEWED)) {
            if ir.kind(at.op) == OpKind::MemRefReinterpretCast {
                return true;
            }
            views.extend(ir.results(at.op).get(at.index));
        }
    }
    false
}

/// The values of `function` that may show a buffer which is still in use, in some other way, after it returns.
fn escaped_values(ir: &Ir, op: Op, timeline: &Timeline, callees: &Callees) -> IdSet<Value> {
    if !ir.signature(op).results.iter().any(|&ty| ir.is_memref(ty)) {
        return IdSet::default();
    }
    let flow = ViewFlow::new(ir, op);
    let function = Function { ir, op, flow: &flow, numbering: &timeline.numbering, callees };
    let escapes = Escapes::new(function, flow.values(), |_| false);
    let lives_on = |&value: &Value| escapes.reach(value).fate.intersects(Fate::OUTLIVES | Fate::KEPT);
    flow.downstream(flow.values().filter(lives_on), |_| true)
}

/// The allocations, of those that each return gives for one result, that never need the argument at the same time:
/// one that runs once and that all returns give, or else each that is in the block of its return.
fn hoistable(ir: &Ir, timeline: &Timeline, returns: &[Op], allocations: &[Option<Op>]) -> Vec<Op> {
    if let [Some(first), rest @ ..] = allocations
        && rest.iter().all(|other| *other == Some(*first))
        && ir.parent_block(*first).is_some_and(|block| timeline.block(block).runs_once)
    {
        return vec![*first];
    }
    let local = |(&exit, allocation): (&Op, &Option<Op>)| {
        allocation.filter(|&op| ir.parent_block(op) == ir.parent_block(exit))
    };
    returns.iter().zip(allocations).filter_map(local).collect()
}

/// The positions of the arguments of `function` that all these allocations take as their sizes.
fn size_arguments(ir: &Ir, function: Op, allocations: &[Option<Op>]) -> Option<Vec<usize>> {
    let sizes = ir.group((*allocations.first()?)?, "dynamicSizes");
    let agree = allocations.iter().all(|other| other.is_some_and(|op| ir.group(op, "dynamicSizes") == sizes));
    let entry = Owner::Block(ir.body(function).filter(|_| agree)?);
    sizes.iter().map(|&size| (ir.owner(size) == entry).then(|| ir.position(size))).collect()
}

fn pass_buffers(ir: &mut Ir, call: Op, params: &[OutParam]) -> Result<()> {
    let mut buffers = Vec::new();
    for param in params {
        let Some(sizes) = &param.sizes else {
            return Err(ir.refuse(call, Code::OutParamSizes, format_args!(
                "cannot allocate an out-param for '{}', whose sizes only the callee knows (see hoist-dynamic-allocs)",
                ir.show_type(param.ty)
            )));
        };
        let users = ir.uses(ir.results(call)[param.slot]).map(|at| at.op);
        let assumed = users
            .filter(|&user| ir.kind(user) == OpKind::MemRefAssumeAlignment)
            .filter_map(|user| ir.integer(user, "alignment"));
        let alignment = assumed.chain(param.alignment).max().map(|bytes| ir.integer_attr(bytes, Type::I64));
        let sizes = sizes.iter().map(|&position| ir.operands(call)[position]);
        let allocation = NewOp::new(OpKind::MemRefAlloc).operands(sizes).attr("alignment", alignment);
        let plain = ir.with_layout(param.ty, None)?;
        let mut builder = Builder::before(ir, call);
        let buffer = builder.value(allocation, plain);
        let buffer = cast(&mut builder, buffer, param.ty);
        ir.replace_all_uses(ir.results(call)[param.slot], buffer);
        buffers.push(buffer);
    }
    let count = ir.operands(call).len();
    ir.splice_operands(call, count..count, &buffers);
    set_dictionaries(ir, call, "arg_attrs", dictionaries(ir, call, "arg_attrs", count + buffers.len()));
    Ok(())
}

/// Adds the out-params to the signature. The attributes of each result move with it.
fn add_arguments(ir: &mut Ir, function: Op, params: &[OutParam], options: &OutParamOptions) {
    let mut signature = ir.signature(function).clone();
    let mut argument_attrs = dictionaries(ir, function, "arg_attrs", signature.inputs.len());
    let result_attrs = dictionaries(ir, function, "res_attrs", signature.results.len());
    let mark = (ir.intern_name("bufferize.result"), Attr::UNIT);
    for param in params {
        let entries = ir.as_dictionary(result_attrs[param.slot]).unwrap_or_default().iter().copied();
        let is_moved = |&(name, _): &(Name, Attr)| {
            !(ir.name_text(name).starts_with("bufferization.") || options.add_result_attr && name == mark.0)
        };
        argument_attrs.push(
            ir.dictionary_attr(entries.filter(is_moved).chain(options.add_result_attr.then_some(mark))),
        );
        signature.inputs.push(param.ty);
    }
    ir.set_signature(function, signature.inputs, signature.results);
    set_dictionaries(ir, function, "arg_attrs", argument_attrs);
}

/// Adds the arguments to the entry block, and makes each hold its result at every return.
fn fill_arguments(ir: &mut Ir, entry: Block, returns: &[Op], params: &[OutParam]) {
    for param in params {
        let argument = ir.add_argument(entry, param.ty);
        for &allocation in &param.hoisted {
            ir.replace_op(allocation, &[argument]);
        }
        for &exit in returns {
            let result = ir.operands(exit)[param.slot];
            if result != argument {
                Builder::before(ir, exit)
                    .add(NewOp::new(OpKind::MemRefCopy).operand(result).operand(argument));
            }
        }
    }
}
