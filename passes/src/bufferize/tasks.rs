//! An asynchronous op or an unknown region may read a tensor at any time until its wait. If that is not in its own
//! block, no live range describes the time, so the task gets a copy that is made before it starts.

use shakedown_core::tables::IdMap;
use shakedown_core::{Builder, Ir, NewOp, Op, OpKind, Owner, Use, Value};

use super::scope::{Scope, is_tensor};
use crate::analysis::{End, gives_handle};

/// Returns whether anything changed.
pub fn copy_tensors_of_open_tasks(ir: &mut Ir, scope: &Scope) -> bool {
    let mut copies = IdMap::default();
    for &op in &scope.ops {
        let keeps = !ir.is_erased(op) && may_keep_arguments(ir, scope, op);
        if ir.is_erased(op) || !(keeps || scope.waits.has_tasks()) {
            continue;
        }
        for at in (0..ir.operands(op).len()).map(|index| Use { op, index }) {
            let tensor = ir.used_value(at);
            // Nothing overwrites a constant, or a tensor that stays.
            let may_change = is_tensor(ir, tensor)
                && scope.converts_value(ir, tensor)
                && ir.defined_by(tensor, OpKind::ArithConstant).is_none();
            let is_open = |&task: &_| task != op && !matches!(scope.waits.end(ir, task), End::At(_));
            let outermost = scope.waits.tasks_around(ir, at).filter(is_open).last();
            let Some(task) = outermost.or(keeps.then_some(op)).filter(|_| may_change) else {
                continue;
            };
            let copy = *copies.entry((task, tensor)).or_insert_with(|| {
                let (mut tensor, mut start) = (tensor, task);
                // Other iterations are writing to a shared output, so the copy is taken before they begin.
                while let Some((forall, initial)) = shared_output(ir, tensor) {
                    (tensor, start) = (initial, forall);
                }
                let ty = ir.type_of(tensor);
                let copy = NewOp::new(OpKind::BufferizationAllocTensor).operands([tensor; 0]).operand(tensor);
                Builder::before(ir, start).value(copy, ty)
            });
            ir.set_operand(op, at.index, copy);
        }
    }
    !copies.is_empty()
}

/// The `scf.forall` of which `tensor` is a shared output, and the operand that it starts from.
fn shared_output(ir: &Ir, tensor: Value) -> Option<(Op, Value)> {
    let Owner::Block(body) = ir.owner(tensor) else { return None };
    let forall = ir.block_owner(body).filter(|&op| ir.kind(op) == OpKind::ScfForall)?;
    let from_end = ir.arguments(body).len() - 1 - ir.position(tensor);
    Some((forall, *ir.operands(forall).iter().nth_back(from_end)?))
}

/// A declared function may keep its arguments in a token or pointer that it returns.
fn may_keep_arguments(ir: &Ir, scope: &Scope, op: Op) -> bool {
    ir.kind(op) == OpKind::FuncCall
        && gives_handle(ir, op)
        && scope.symbols.resolve_attr(ir, op, "callee").is_some_and(|callee| ir.body(callee).is_none())
}
