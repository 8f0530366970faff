//! The duties of the GPU passes. The interpreter gives host and device one memory, so it cannot see a split global.

use shakedown_core::OpKind::*;
use shakedown_core::{Ir, Op, Traits, Use, Value};

use super::uses::stands_in;
use super::{Duty, Subject};

pub(super) const SINKING: &[Duty] = &[Duty {
    kinds: &[GpuLaunch],
    breach: "still uses a constant from outside",
    is_breached: |_, output, launch| {
        let is_outside = |&value: &Value| {
            output.defined_by(value, ArithConstant).is_some_and(|op| !output.is_within(op, launch))
        };
        output.walk(launch).into_iter().skip(1).any(|op| output.operands(op).iter().any(is_outside))
    },
}];

pub(super) const OUTLINING: &[Duty] = &[
    Duty { kinds: &[MemRefGlobal], breach: "that is stored to is split into several", is_breached: is_split },
    Duty {
        kinds: &[GpuLaunch],
        breach: "gets a kernel with other names or sizes than it should",
        is_breached: has_wrong_kernel,
    },
];

/// Whether more than one of the host and the kernel modules have memory of their own for `global`.
fn is_split(subject: &Subject, output: &Ir, global: Op) -> bool {
    let (ir, users) = (subject.ir, subject.users_of(global));
    let is_stored_to = |&user: &Op| {
        let is_store = |at: Use| ir.kind(at.op) == MemRefStore && at.index == 1;
        ir.kind(user) == MemRefGetGlobal && ir.uses(ir.results(user)[0]).any(is_store)
    };
    if ir.has_attr(global, "constant") || !users.iter().any(is_stored_to) || !subject.has_own_place(global) {
        return false;
    }
    let is_on_host = |&user: &Op| {
        let function = ir.enclosing(user, Traits::FUNCTION);
        !ir.ancestors(user).any(|outer| ir.kind(outer) == GpuLaunch)
            && function.is_some_and(|function| {
                subject.users_of(function).is_empty() && stands_in(ir, function, Module)
            })
    };
    let is_copy = |&op: &Op| output.loc(op) == ir.loc(global) && stands_in(output, op, GpuModule);
    let copies = output.find_all(output.root(), MemRefGlobal).into_iter().filter(is_copy).count();
    copies + usize::from(users.iter().any(is_on_host)) > 1
}

fn has_wrong_kernel(subject: &Subject, output: &Ir, launch: Op) -> bool {
    let ir = subject.ir;
    let Some(call) =
        subject.made_for(output, launch, GpuLaunchFunc).filter(|_| subject.has_own_place(launch))
    else {
        return false;
    };
    let Some(kernel) = subject.output_symbols.resolve_attr(output, call, "kernel") else { return false };
    // A name that is taken gets a suffix.
    let has_name = |symbol: Option<Op>, request| {
        let wanted = ir.attr(launch, request).and_then(|name| ir.as_str(*ir.as_symbol_ref(name)?.first()?));
        let name = symbol.and_then(|symbol| output.as_str(output.symbol_name(symbol)?));
        wanted.zip(name).is_none_or(|(wanted, name)| name.starts_with(wanted))
    };
    let block_size =
        |axis| ir.constant_integer(ir.operand(launch, axis)?).filter(|size| (1..1 << 31).contains(size));
    let sizes =
        ["blockSizeX", "blockSizeY", "blockSizeZ"].map(block_size).into_iter().collect::<Option<Vec<i64>>>();
    !has_name(Some(kernel), "function")
        || !has_name(output.parent_op(kernel), "module")
        || sizes.is_some_and(|sizes| output.integers(kernel, "known_block_size") != sizes)
}
