//! How long each buffer of a unit is in use. Memrefs that may show one buffer form a *family*, whose last use is the
//! last use of each. Only what tensors turn into is followed; any other use makes a family last for good.

use shakedown_core::ops::Effects;
use shakedown_core::tables::IdMap;
use shakedown_core::{Ir, Op, OpKind, Traits, Use, Value};

use super::Made;
use crate::analysis::{DisjointSets, Junction, effects_on, gives_handle};
use crate::bufferize::scope::Scope;
use crate::bufferize::timeline::{Step, Time, Timeline};

pub const FOR_GOOD: Time = Time::MAX;

#[derive(Default)]
pub struct Lives {
    families: DisjointSets<Value>,
    /// By the leader of each family.
    lives: IdMap<Value, Life>,
    /// When the ops start that may take memory from the heap, in rising order.
    pub allocations: Vec<Time>,
}

#[derive(Clone, Copy, Default)]
pub struct Life {
    /// When the op starts that uses the family last.
    pub last_use: Time,
    pub last_write: Time,
    /// Whether the program has a member as a memref, so that `last_use` is only a guess.
    pub is_exposed: bool,
    /// The members that do not get their memory from another: how many, and one of them.
    root_count: u32,
    root: Option<Value>,
}

impl Life {
    /// The value whose buffer every member shows.
    pub fn only_root(self) -> Option<Value> {
        self.root.filter(|_| self.root_count == 1)
    }
}

impl Lives {
    pub fn new(ir: &Ir, scope: &Scope, timeline: &Timeline, steps: &[Step], made: &Made) -> Self {
        let (mut lives, mut roots, mut uses) = (Self::default(), Vec::new(), Vec::new());
        for &step in steps {
            match step {
                Step::Enter(_) => {}
                Step::Block(block) => {
                    let owner = ir.block_owner(block).filter(|&owner| Junction::describes(ir, owner));
                    let is_entry = |region| ir.blocks(region).first() == Some(&block);
                    if owner.is_none() || !ir.block_region(block).is_some_and(is_entry) {
                        roots.extend(memrefs(ir, ir.arguments(block)));
                    }
                }
                Step::Leave(op) => {
                    let start = timeline.op(op).start;
                    for (index, &operand) in ir.operands(op).iter().enumerate() {
                        if ir.is_memref(ir.type_of(operand)) {
                            let at = Use { op, index };
                            let time = if ends_with_op(ir, scope, at) { start } else { FOR_GOOD };
                            uses.push((operand, time, time == FOR_GOOD || may_write(ir, at)));
                        }
                    }
                    lives.add_results(ir, op, &mut roots);
                    lives.allocations.extend(may_allocate(ir, scope, op).then_some(start));
                }
            }
        }
        lives.allocations.sort_unstable();
        for (value, time, is_write) in uses {
            let life = lives.lives.entry(lives.families.leader(value)).or_default();
            life.last_use = life.last_use.max(time);
            life.last_write = life.last_write.max(if is_write { time } else { 0 });
        }
        for &value in &made.exposed {
            lives.lives.entry(lives.families.leader(value)).or_default().is_exposed = true;
        }
        for root in roots {
            let life = lives.lives.entry(lives.families.leader(root)).or_default();
            (life.root, life.root_count) = (Some(root), life.root_count + 1);
        }
        lives
    }

    pub fn of(&self, memref: Value) -> Life {
        self.lives.get(&self.families.leader(memref)).copied().unwrap_or_default()
    }

    fn add_results(&mut self, ir: &Ir, op: Op, roots: &mut Vec<Value>) {
        if Junction::describes(ir, op) {
            for flow in ir.flows(op) {
                for (sent, receiver) in memrefs(ir, flow.sent(ir)).zip(memrefs(ir, &flow.receivers)) {
                    self.families.join(sent, receiver);
                }
            }
            return;
        }
        let Some(first) = memrefs(ir, ir.results(op)).next() else { return };
        let is_view =
            !ir.operands(op).is_empty() && effects_on(ir, Use { op, index: 0 }).contains(Effects::VIEWED);
        let shown = if is_view { &ir.operands(op)[..1] } else { ir.operands(op) };
        for other in memrefs(ir, shown).chain(memrefs(ir, ir.results(op))) {
            self.families.join(first, other);
        }
        let is_derived =
            (is_view || ir.kind(op) == OpKind::ArithSelect) && memrefs(ir, shown).next().is_some();
        roots.extend((!is_derived).then_some(first));
    }
}

fn memrefs(ir: &Ir, values: &[Value]) -> impl Iterator<Item = Value> {
    values.iter().copied().filter(|&value| ir.is_memref(ir.type_of(value)))
}

/// Whether only the memrefs that the op gives or hands on lead to the operand's buffer once the op is over.
fn ends_with_op(ir: &Ir, scope: &Scope, at: Use) -> bool {
    let op = at.op;
    let is_plain = match ir.kind(op) {
        // Nothing of the function comes after it.
        OpKind::FuncReturn => true,
        OpKind::BufferizationToTensor | OpKind::Opaque => false,
        // A callee that was analysed copies what it keeps of a tensor.
        OpKind::FuncCall => !gives_handle(ir, op) && scope.options.no_analysis_func_filter.is_empty(),
        OpKind::ArithSelect => true,
        _ if Junction::describes(ir, op) => true,
        _ if ir.has_trait(op, Traits::TERMINATOR) => {
            ir.parent_op(op).is_some_and(|parent| Junction::describes(ir, parent))
        }
        _ => {
            let effects = effects_on(ir, at);
            !effects.is_empty()
                && (Effects::READ | Effects::WRITE | Effects::VIEWED | Effects::INSPECTED).contains(effects)
        }
    };
    is_plain && scope.waits.tasks_around(ir, at).next().is_none()
}

/// For a use that ends with its op.
pub fn may_write(ir: &Ir, at: Use) -> bool {
    ir.kind(at.op) == OpKind::FuncCall || effects_on(ir, at).contains(Effects::WRITE)
}

fn may_allocate(ir: &Ir, scope: &Scope, op: Op) -> bool {
    match ir.kind(op) {
        OpKind::MemRefAlloc | OpKind::FuncCallIndirect => true,
        OpKind::FuncCall => {
            let callee = scope.symbols.resolve_attr(ir, op, "callee");
            callee.is_some_and(|callee| ir.body(callee).is_some())
                || memrefs(ir, ir.results(op)).next().is_some()
        }
        _ => false,
    }
}
