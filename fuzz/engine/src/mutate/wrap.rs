//! Mutators that put an op into a new region or block.

use shakedown_core::dialects::gpu::WORKGROUP_ATTRIBUTIONS;
use shakedown_core::ir::{Mapping, Values};
use shakedown_core::{Block, Builder, Ir, NewOp, Op, OpKind, Point, Traits, Type, Value};

use super::Site;

/// Runs the op twice in an `scf.for`. Each result goes round as an operand of its type, or from one first run.
pub(super) fn in_loop(site: &mut Site) -> Option<()> {
    let (op, ir) = (movable(site.ir, site.op)?, &mut *site.ir);
    let types = ir.types_of(ir.results(op));
    let (region, body) = ir.new_region_with_block([Type::INDEX].into_iter().chain(types.iter().copied()));
    let inner = copy_into(ir, op, body);
    let mut initial = Values::new();
    for (position, &ty) in types.iter().enumerate() {
        let slot = ir.operands(op).iter().rposition(|&operand| ir.type_of(operand) == ty);
        initial.push(slot.map_or(ir.results(op)[position], |slot| ir.operands(op)[slot]));
        if let Some(slot) = slot.filter(|_| !site.draw.one_in(3)) {
            ir.set_operand(inner, slot, ir.arguments(body)[1 + position]);
        }
    }
    end_block(ir, inner, OpKind::ScfYield, &Values::from(ir.results(inner)));
    let mut builder = Builder::after(ir, op);
    let bounds =
        [0, 2, 1].iter().fold(NewOp::new(OpKind::ScfFor), |new, &bound| new.operand(builder.index(bound)));
    let wrapper = builder.add(bounds.operands(initial).results(types).region(region));
    hand_over(ir, op, wrapper);
    Some(())
}

/// Runs the op in both arms of an `scf.if`, or in one while the other yields earlier values.
pub(super) fn in_branch(site: &mut Site) -> Option<()> {
    let op = movable(site.ir, site.op)?;
    let types = site.ir.types_of(site.ir.results(op));
    let earlier: Option<Values> =
        types.iter().map(|&ty| site.earlier_value(|ir, value| ir.type_of(value) == ty)).collect();
    let known = site.earlier_value(|ir, value| ir.type_of(value) == Type::I1);
    let ir = &mut *site.ir;
    let condition = known.unwrap_or_else(|| Builder::before(ir, op).boolean(site.draw.flip()));
    let mut conditional = NewOp::new(OpKind::ScfIf).operand(condition).results(types);
    for yielded in [None, earlier] {
        let (region, block) = ir.new_region_with_block([]);
        let inner = copy_into(ir, op, block);
        end_block(ir, inner, OpKind::ScfYield, &yielded.unwrap_or_else(|| ir.results(inner).into()));
        conditional = conditional.region(region);
    }
    let wrapper = Builder::after(ir, op).add(conditional);
    hand_over(ir, op, wrapper);
    Some(())
}

/// Runs the op once more, in a `gpu.launch` of one thread.
pub(super) fn in_launch(site: &mut Site) -> Option<()> {
    const SIZES: usize = 6;
    let (op, ir) = (movable(site.ir, site.op)?, &mut *site.ir);
    let (region, body) = ir.new_region_with_block([Type::INDEX; 2 * SIZES]);
    let inner = copy_into(ir, op, body);
    end_block(ir, inner, OpKind::GpuTerminator, &[]);
    let mut builder = Builder::before(ir, op);
    let one = builder.index(1);
    let launch =
        (0..SIZES).fold(NewOp::new(OpKind::GpuLaunch).operands(Values::new()), |new, _| new.operand(one));
    builder.add(launch.attr(WORKGROUP_ATTRIBUTIONS, builder.ir.integer_attr(0, Type::I64)).region(region));
    Some(())
}

/// Adds to the op's region a block that nothing reaches, which runs the op for ever.
pub(super) fn add_dead_block(site: &mut Site) -> Option<()> {
    let (op, ir) = (movable(site.ir, site.op)?, &mut *site.ir);
    let block = ir.new_block([]);
    ir.append_block(ir.parent_region(op)?, block);
    let inner = copy_into(ir, op, block);
    Builder::after(ir, inner).add(NewOp::new(OpKind::CfBr).successor(block));
    Some(())
}

/// Moves the op and those after it to a new block, which gets the op's operands as arguments.
pub(super) fn split_block(site: &mut Site) -> Option<()> {
    let (op, ir) = (site.op, &mut *site.ir);
    let (first, operands) = (ir.parent_block(op)?, Values::from(ir.operands(op)));
    let second = ir.new_block(ir.types_of(&operands));
    ir.append_block(ir.parent_region(op)?, second);
    for later in std::iter::successors(Some(op), |&op| ir.next_op(op)).collect::<Vec<Op>>() {
        ir.place(later, Point::End(second));
    }
    ir.set_operands(op, &Values::from(ir.arguments(second)));
    let branch = NewOp::new(OpKind::CfBr).operands(operands).successor(second);
    Builder::new(ir, Point::End(first), ir.loc(op)).add(branch);
    Some(())
}

/// `op`, unless it ends its block: an op without a record may be a terminator too.
fn movable(ir: &Ir, op: Op) -> Option<Op> {
    (ir.next_op(op).is_some() && !ir.has_trait(op, Traits::SYMBOL)).then_some(op)
}

fn copy_into(ir: &mut Ir, op: Op, block: Block) -> Op {
    let copy = ir.clone_op(op, &mut Mapping::default());
    ir.place(copy, Point::End(block));
    copy
}

fn end_block(ir: &mut Ir, last: Op, terminator: OpKind, values: &[Value]) {
    Builder::after(ir, last).add(NewOp::new(terminator).operands(values));
}

/// Gives the users of `op` the results of `wrapper`, and erases `op` unless `wrapper` needs it.
fn hand_over(ir: &mut Ir, op: Op, wrapper: Op) {
    for position in 0..ir.results(op).len() {
        ir.replace_uses_where(ir.results(op)[position], ir.results(wrapper)[position], |_, user| {
            user.op != wrapper
        });
    }
    if ir.results(op).iter().all(|&result| !ir.is_used(result)) {
        ir.erase(op);
    }
}
