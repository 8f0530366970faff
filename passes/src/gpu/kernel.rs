//! The rewrite of one launch: its body moves into a `gpu.func`, and a `gpu.launch_func` takes its place.

use shakedown_core::dialects::gpu::{
    self, AXES, Attributions, BLOCK_SIZES, GRID_SIZES, KERNEL, LAUNCH_INDICES, WORKGROUP_ATTRIBUTIONS,
};
use shakedown_core::ir::Mapping;
use shakedown_core::{Attr, Block, Builder, Ir, NewOp, Op, OpKind, Point, Result, Type, Value};

use super::captures::{captured_values, ops_inside, remap_operands};

/// Moves the body of `launch` into a new kernel, which has no name or place yet. Also gives the values that
/// the kernel takes.
pub fn extract_kernel(ir: &mut Ir, launch: Op, argument_attrs: Option<Attr>) -> Result<(Op, Vec<Value>)> {
    let (Some(&body), Some(old_entry), Some(memory)) =
        (ir.regions(launch).first(), ir.body(launch), Attributions::of(ir, launch))
    else {
        return Err(ir.error(launch, "has no body to outline"));
    };
    let captured = captured_values(ir, launch);
    let signature = kernel_signature(ir, launch, &captured, memory).attr("arg_attrs", argument_attrs);
    let parameters = [&captured, memory.workgroup, memory.private].concat();
    let (region, entry) = ir.new_region_with_block(ir.types_of(&parameters));

    let mut mapping = Mapping::default();
    mapping.values.extend(parameters.iter().copied().zip(ir.arguments(entry).iter().copied()));
    query_indices(ir, launch, entry, &mut mapping);
    remap_operands(ir, &ops_inside(ir, launch), &mapping);
    for exit in ir.exits(body).collect::<Vec<Op>>() {
        ir.set_kind(exit, OpKind::GpuReturn);
        ir.set_attrs(exit, Default::default());
    }
    ir.move_ops(old_entry, Point::End(entry));
    for block in ir.take_blocks(body).into_iter().skip(1) {
        ir.append_block(region, block);
    }
    Ok((ir.create(signature.region(region), ir.loc(launch)), captured))
}

/// Replaces `launch` by a launch of the kernel that the reference `kernel` names.
pub fn replace_launch(ir: &mut Ir, launch: Op, kernel: Attr, arguments: &[Value]) {
    // The operand groups of `gpu.launch_func` start with those of `gpu.launch`.
    let groups = ir.operand_groups(launch).map(|(_, range)| &ir.operands(launch)[range]);
    let call = groups.fold(NewOp::new(OpKind::GpuLaunchFunc), NewOp::operands);
    let call = call.operands(arguments).attr("kernel", kernel).results(ir.types_of(ir.results(launch)));
    let call = Builder::before(ir, launch).add(call);
    let token = ir.results(call).to_vec();
    ir.replace_op(launch, &token);
}

fn kernel_signature(ir: &Ir, launch: Op, captured: &[Value], memory: Attributions) -> NewOp {
    NewOp::new(OpKind::GpuFunc)
        .attr("function_type", ir.type_attr(ir.function_type(ir.types_of(captured), [])))
        .attr(KERNEL, Attr::UNIT)
        .attr(WORKGROUP_ATTRIBUTIONS, ir.integer_attr(memory.workgroup.len() as i64, Type::I64))
        .attr("known_block_size", known_sizes(ir, launch, BLOCK_SIZES))
        .attr("known_grid_size", known_sizes(ir, launch, GRID_SIZES))
}

/// Three sizes as a hint, if all are constants. MLIR reads the hint's numbers as unsigned.
fn known_sizes(ir: &Ir, launch: Op, groups: [&str; 3]) -> Option<Attr> {
    let constant = |size| Some(i64::from(u32::try_from(ir.constant_integer(size)?).ok()?.cast_signed()));
    let [x, y, z] = gpu::sizes(ir, launch, groups)?.map(constant);
    Some(ir.dense_array_attr(Type::I32, [x?, y?, z?]))
}

/// Starts `entry` with the ops that stand for the ids and sizes which the body of `launch` took as arguments.
fn query_indices(ir: &mut Ir, launch: Op, entry: Block, mapping: &mut Mapping) {
    let arguments = ir.body(launch).map(|body| ir.arguments(body).to_vec()).unwrap_or_default();
    let (count, loc) = (gpu::index_argument_count(ir, launch), ir.loc(launch));
    let mut builder = Builder::new(ir, Point::End(entry), loc);
    let queries = LAUNCH_INDICES.iter().flat_map(|&kind| AXES.iter().map(move |&axis| (kind, axis)));
    for (argument, (kind, axis)) in arguments.into_iter().zip(queries).take(count) {
        let query = NewOp::new(kind).attr("dimension", gpu::axis_attr(builder.ir, axis));
        mapping.values.insert(argument, builder.value(query, Type::INDEX));
    }
}
