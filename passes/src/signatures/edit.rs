//! Edits that keep a function, its returns and its calls in step.

use shakedown_core::{Attr, Builder, Ir, NewOp, Op, OpKind, Type, Value};

use crate::analysis::CallSites;

/// The returns of `function`, if it has a body and its signature can be changed.
pub fn changeable_returns(ir: &Ir, sites: &CallSites, function: Op) -> Option<Vec<Op>> {
    ir.body(function).filter(|_| sites.is_only_called(function))?;
    let exits: Vec<Op> = ir.exits(*ir.regions(function).first()?).collect();
    exits.iter().all(|&exit| ir.kind(exit) == OpKind::FuncReturn).then_some(exits)
}

/// Drops the results of `function` that `is_kept` refuses. Those of its calls must be unused.
pub fn retain_results(ir: &mut Ir, function: Op, returns: &[Op], calls: &[Op], is_kept: &[bool]) {
    let signature = ir.signature(function).clone();
    ir.set_signature(function, signature.inputs, retained(&signature.results, is_kept));
    for &exit in returns {
        ir.set_operands(exit, &retained(ir.operands(exit), is_kept));
    }
    for &call in calls {
        ir.retain_results(call, |position| is_kept[position]);
    }
    for &op in calls.iter().chain([&function]) {
        set_dictionaries(
            ir,
            op,
            "res_attrs",
            retained(&dictionaries(ir, op, "res_attrs", is_kept.len()), is_kept),
        );
    }
}

/// The attributes of each of the `count` arguments or results of a function or call; `name` says which.
pub fn dictionaries(ir: &Ir, op: Op, name: &str, count: usize) -> Vec<Attr> {
    let mut list = ir.attr(op, name).and_then(|list| ir.as_array(list)).unwrap_or_default().to_vec();
    list.resize(count, ir.dictionary_attr([]));
    list
}

pub fn set_dictionaries(ir: &mut Ir, op: Op, name: &str, list: Vec<Attr>) {
    let empty = ir.dictionary_attr([]);
    if list.iter().all(|&dictionary| dictionary == empty) {
        ir.remove_attr(op, name);
    } else {
        ir.set_attr(op, name, ir.array_attr(list));
    }
}

/// `value` with the type `ty`, to which it must be legal to cast it.
pub fn cast(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if builder.ir.type_of(value) == ty {
        value
    } else {
        builder.value(NewOp::new(OpKind::MemRefCast).operand(value), ty)
    }
}

fn retained<T: Copy>(items: &[T], is_kept: &[bool]) -> Vec<T> {
    items.iter().zip(is_kept).filter_map(|(&item, &is_kept)| is_kept.then_some(item)).collect()
}
