//! Memrefs that are stored in memory, here or by a callee.
//!
//! Memory cannot own a buffer, so a memref of memrefs must not outlast an owned buffer that is stored in it.

use shakedown_core::tables::IdSet;

use shakedown_core::{Code, Ir, Op, OpKind, Result, Traits, Value};

use super::buffers::{Buffers, MANUAL};
use super::calls::Calls;
use crate::analysis::{Junction, Origin, ViewFlow};

/// What a function may store of its arguments, in memory that outlasts the call.
#[derive(Default)]
pub struct Keeping {
    /// Their positions; `None` for any.
    arguments: Option<IdSet<usize>>,
    /// Whether that memory may be other than the memrefs of memrefs that it is given.
    is_beyond_arguments: bool,
}

/// Some memrefs, any of which `op` may store in any of some containers.
struct Store {
    op: Op,
    stored: Vec<Value>,
    /// `None` for memory that no operand shows.
    containers: Option<Vec<Value>>,
}

impl Keeping {
    pub const ANYTHING: Self = Self { arguments: None, is_beyond_arguments: true };

    /// What the function of `buffers` keeps, if anything. Fails if it may keep a buffer that it owns.
    pub fn of(ir: &Ir, buffers: &Buffers, calls: &Calls) -> Result<Option<Self>> {
        let (flow, birth) = (&buffers.flow, |value| buffers.numbering.birth(ir, value));
        let stores: Vec<Store> = flow.ops.iter().filter_map(|&op| Store::by(ir, flow, calls, op)).collect();
        if stores.is_empty() {
            return Ok(None);
        }
        let passed = passed_containers(ir, flow);
        let is_local = |container: &Value| {
            matches!(flow.origin(*container), Origin::Heap | Origin::Stack) && !passed.contains(container)
        };
        let arguments = ir.body(buffers.function).map_or(&[][..], |entry| ir.arguments(entry));
        let is_argument = |container: &Value| arguments.get(ir.position(*container)) == Some(container);
        let (mut kept, mut is_beyond_arguments) = (Vec::new(), false);
        for store in &stores {
            for &stored in &store.stored {
                let is_owned = match ir.kind(store.op) {
                    OpKind::MemRefCopy => flow.sources(stored).iter().any(|&held| buffers.may_be_owned(held)),
                    _ => buffers.may_be_owned(stored),
                };
                let ends_first = |container: &Value| {
                    is_local(container)
                        && (birth(stored) < birth(*container)
                            || ir.defining_block(stored) == ir.defining_block(*container))
                };
                if is_owned && !store.is_only_in(ends_first) {
                    let message = format_args!(
                        "puts a buffer in memory that may outlast it; mark its allocation '{MANUAL}'"
                    );
                    return Err(ir.refuse(store.op, Code::BufferEscapes, message));
                }
            }
            if !store.is_only_in(is_local) {
                kept.extend(&store.stored);
                is_beyond_arguments |=
                    !store.is_only_in(|container| is_local(container) || is_argument(container));
            }
        }
        let kept = flow.upstream(kept);
        let positions: IdSet<usize> =
            (0..arguments.len()).filter(|&at| kept.contains(&arguments[at])).collect();
        Ok((!positions.is_empty()).then_some(Self { arguments: Some(positions), is_beyond_arguments }))
    }
}

impl Store {
    fn by(ir: &Ir, flow: &ViewFlow, calls: &Calls, op: Op) -> Option<Self> {
        if let Some((stored, container)) = ViewFlow::stored_memref(ir, op) {
            return Some(Self {
                op,
                stored: vec![flow.base(stored)],
                containers: Some(vec![flow.base(container)]),
            });
        }
        let Keeping { arguments, is_beyond_arguments } = calls.habits(ir, op)?.keeping.as_ref()?;
        let operands = || ir.operands(op).iter().map(|&operand| flow.base(operand));
        let is_kept = |&(at, _): &(usize, Value)| arguments.as_ref().is_none_or(|kept| kept.contains(&at));
        let containers = operands().filter(|&operand| ViewFlow::holds_memrefs(ir, operand));
        Some(Self {
            op,
            stored: operands().enumerate().filter(is_kept).map(|(_, operand)| operand).collect(),
            containers: (!is_beyond_arguments).then(|| containers.collect()),
        })
    }

    fn is_only_in(&self, accepts: impl Fn(&Value) -> bool) -> bool {
        self.containers.as_ref().is_some_and(|containers| containers.iter().all(accepts))
    }
}

/// The memrefs of memrefs that control flow hands on, or that are returned.
fn passed_containers(ir: &Ir, flow: &ViewFlow) -> IdSet<Value> {
    let passes_on = |&&op: &&Op| {
        ir.has_trait(op, Traits::TERMINATOR)
            || Junction::describes(ir, op)
            || ir.kind(op) == OpKind::ArithSelect
    };
    let passed = flow.ops.iter().filter(passes_on).flat_map(|&op| ir.operands(op));
    passed.filter(|&&value| ViewFlow::holds_memrefs(ir, value)).map(|&value| flow.base(value)).collect()
}
