//! What each use does with a value that leads to a buffer, going by the record of its op.

use shakedown_core::ops::Effects;
use shakedown_core::tables::IdMap;
use shakedown_core::{Ir, Op, OpKind, Owner, Traits, Type, TypeData, Use, Value};

use super::foreign;
use super::waits::{End, Waits, is_handle};
use super::{Fate, Function, Link, Node, Reach};
use crate::analysis::{Junction, Origin, ViewFlow};

/// Marks an allocation, and the op that frees it, as the program's own business.
pub const MANUAL: &str = "bufferization.manual_deallocation";

const NEVER_AWAITED: Fate = Fate::DEFERRED.union(Fate::PENDING).union(Fate::UNSIGNALLED);

pub struct Rules<'a> {
    function: Function<'a>,
    waits: Waits,
    /// The junction and position of each operand that control flow hands on. Filled on first use.
    sent: Option<IdMap<Use, (usize, usize)>>,
    /// What has been found of the node at hand.
    reach: Reach,
    next: Vec<Node>,
}

impl<'a> Rules<'a> {
    pub fn new(function: Function<'a>) -> Self {
        let waits = Waits::new(function);
        Self { function, waits, sent: None, reach: Reach::default(), next: Vec::new() }
    }

    /// What the uses of `node` itself do, and the nodes that they lead to.
    pub fn expand(&mut self, node: Node) -> (Reach, impl Iterator<Item = Node>) {
        let ir = self.function.ir;
        match node {
            Node::Value(value, link) => self.follow(value, link),
            Node::Results(op, link) => {
                if hides_address(ir, op) && self.function.callees.summary(ir, op).is_none() {
                    self.note(op, Fate::KEPT);
                }
                self.give(op, |result| ViewFlow::holds_memrefs(ir, result), link);
            }
            Node::Loaded(op) => {
                let is_holder = |result| {
                    ViewFlow::holds_memrefs(ir, result)
                        || ir.is_memref(ir.type_of(result)) && !is_load(ir, op)
                };
                self.give(op, is_holder, Link::Address);
            }
            Node::Targets { op, of_memrefs } => self.store_in_targets(op, of_memrefs),
        }
        (std::mem::take(&mut self.reach), self.next.drain(..))
    }

    fn follow(&mut self, value: Value, link: Link) {
        let Function { ir, flow, numbering, callees, .. } = self.function;
        self.touch(link, numbering.birth(ir, value));
        // What is loaded from a holder is the buffer itself, which `Node::Loaded` sees to.
        let is_loaded = |view| link == Link::Holder && ir.defining_op(view).is_some_and(|op| is_load(ir, op));
        if link == Link::View || ir.is_memref(ir.type_of(value)) {
            let views = flow.derived(value).iter().filter(|&&view| !is_loaded(view));
            self.next.extend(views.map(|&view| Node::Value(view, link)));
        }
        if let Some(call) = ir.defining_op(value).filter(|_| link == Link::View)
            && let Some(summary) = callees.summary(ir, call)
        {
            self.apply_summary(call, summary.results);
        }
        for at in ir.uses(value) {
            let number = numbering.op(at.op).start;
            // An op in a dead block has no number.
            if number > 0 {
                if link != Link::View || !is_plain_deallocation(ir, at.op) {
                    self.touch(link, number);
                }
                self.outlast(at);
                self.apply(at, link);
            }
        }
    }

    fn touch(&mut self, link: Link, number: usize) {
        if link == Link::View { &mut self.reach.views } else { &mut self.reach.hidden }.add(number);
    }

    fn note(&mut self, op: Op, fate: Fate) {
        let culprit = fate.intersects(Fate::ESCAPES).then_some(op);
        self.reach = self.reach.join(Reach { fate, culprit, ..Reach::default() });
    }

    /// A use by or inside an asynchronous op lasts until its wait.
    fn outlast(&mut self, at: Use) {
        let tasks: Vec<Op> = self.waits.tasks_around(self.function.ir, at).collect();
        tasks.into_iter().for_each(|task| self.last_until_wait(task));
    }

    fn last_until_wait(&mut self, task: Op) {
        let Function { ir, numbering, .. } = self.function;
        match self.waits.end(ir, task) {
            End::At(wait) => {
                self.reach.hidden.add(numbering.op(wait).start);
                self.reach.culprit.get_or_insert(task);
            }
            End::BeforeReturn => self.note(task, Fate::DEFERRED),
            End::Unknown if self.waits.ends_with_results(task) => {
                self.note(task, Fate::DEFERRED | Fate::PENDING)
            }
            End::Unknown => self.note(task, NEVER_AWAITED),
        }
    }

    fn apply(&mut self, at: Use, link: Link) {
        let (ir, op) = (self.function.ir, at.op);
        let ty = ir.type_of(ir.used_value(at));
        if let Some(summary) = self.function.callees.summary(ir, op) {
            // An indirect callee has the type of the call, so a memref or tensor reaches no argument that takes a number.
            let shows_buffer = (ir.is_memref(ty) || ir.is_tensor(ty)) && link != Link::Holder;
            let fate = if ir.kind(op) == OpKind::FuncCallIndirect && shows_buffer {
                summary.shown
            } else {
                summary.argument(at.index, link == Link::Holder)
            };
            self.apply_summary(op, fate);
            // A function out of sight may return what leads to its argument, as a pointer or, if it takes
            // addresses as numbers, as a number.
            let is_address = link != Link::View && !ir.is_memref(ty);
            if summary.is_out_of_sight && (is_address && !is_handle(ir, ty) || gives_handle(ir, op)) {
                self.expose(op, Link::Address);
            }
            let has_addresses =
                is_address || link == Link::Holder && !ViewFlow::holds_memrefs(ir, ir.used_value(at));
            if summary.is_out_of_sight && has_addresses && !self.function.callees.is_only_lent(ir, at) {
                self.note(op, Fate::KEPT);
            }
        } else if hands_on(ir, op) {
            self.hand_on(at, link);
        } else if ir.has_trait(op, Traits::TERMINATOR) || foreign::is_return(ir, op) {
            self.leave(at, link);
        } else if link == Link::View && ir.is_tensor(ty) {
            self.use_tensor(at);
        } else if ir.opaque(op).is_some()
            || ir.is_memref(ty)
            || is_handle(ir, ty) && !effects_on(ir, at).is_empty()
        {
            self.access(at, link);
        } else if !loses_address(ir, at) {
            self.next.push(if ir.kind(op) == OpKind::BufferizationToBuffer {
                Node::Loaded(op)
            } else {
                Node::Results(op, link)
            });
            if !ir.has_trait(op, Traits::PURE) {
                self.store(at, link);
            }
        }
    }

    /// A use of a memref or a pointer, or any use by an op that has no record.
    fn access(&mut self, at: Use, link: Link) {
        let (ir, op) = (self.function.ir, at.op);
        let (value, effects) = (ir.used_value(at), effects_on(ir, at));
        let points_to_holder = link == Link::Holder && is_handle(ir, ir.type_of(value));
        if effects.contains(Effects::WRITE) && !points_to_holder || ir.has_attr(op, "writable") {
            self.note(op, Fate::WRITTEN);
        }
        if effects.contains(Effects::FREE) && link != Link::Holder {
            let is_by_hand = ir.kind(op) == OpKind::GpuDealloc || ir.has_attr(op, MANUAL);
            self.note(op, Fate::FREED | if is_by_hand { Fate::FREED_BY_HAND } else { Fate::empty() });
        }
        if effects.contains(Effects::READ) && link == Link::Holder {
            self.next.extend([
                Node::Loaded(op),
                Node::Targets { op, of_memrefs: ViewFlow::holds_memrefs(ir, value) },
            ]);
        }
        // A structured op takes a memref as a scalar, if that is the type of its output's elements.
        let is_element = || {
            let output = ir.operands(op).last().and_then(|&last| ir.element_type(ir.type_of(last)));
            effects.contains(Effects::READ) && output == Some(ir.type_of(value))
        };
        if effects.contains(Effects::STORED) || is_element() {
            self.store(at, link);
        }
        if effects.contains(Effects::EXPOSED) {
            self.expose(op, link);
        }
        let is_chosen =
            ir.results(op).iter().any(|&result| self.function.flow.origin(result) == Origin::Choice);
        if effects.is_empty() && !is_chosen {
            self.use_blindly(at, link);
        }
    }

    /// An op has a tensor's value and none of its memory, apart from the views that it gives.
    fn use_tensor(&mut self, at: Use) {
        let ir = self.function.ir;
        if ir.kind(at.op) == OpKind::BufferizationDeallocTensor {
            self.note(at.op, Fate::FREED);
        } else if effects_on(ir, at).intersects(Effects::STORED | Effects::EXPOSED) || gives_handle(ir, at.op)
        {
            self.note(at.op, Fate::EXPOSED);
        }
    }

    fn use_blindly(&mut self, at: Use, link: Link) {
        let (ir, op) = (self.function.ir, at.op);
        self.note(op, Fate::WRITTEN);
        if !foreign::ends_with_op(ir, op) {
            self.note(op, Fate::KEPT);
        }
        if link != Link::View || gives_handle(ir, op) {
            self.expose(op, link);
        }
        if ir.next_op(op).is_none() {
            self.leave(at, link);
        }
    }

    fn expose(&mut self, op: Op, link: Link) {
        self.note(op, Fate::EXPOSED);
        self.next.push(Node::Results(op, if link == Link::View { Link::Address } else { link }));
    }

    fn store(&mut self, at: Use, link: Link) {
        let (ir, op, value) = (self.function.ir, at.op, self.function.ir.used_value(at));
        let of_memrefs = ir.is_memref(ir.type_of(value));
        let has_target = || {
            (0..ir.operands(op).len()).any(|index| effects_on(ir, Use { op, index }).contains(Effects::WRITE))
        };
        // Only its type tells that what is loaded from a holder is a holder again.
        let is_lost = link == Link::Holder && !ViewFlow::holds_memrefs(ir, value);
        if is_lost && has_target() {
            self.note(op, Fate::ADDRESS_OUTSIDE);
        } else if effects_on(ir, at).contains(Effects::STORED) && !has_target() {
            self.note(op, if of_memrefs { Fate::STORED_OUTSIDE } else { Fate::ADDRESS_OUTSIDE });
        }
        self.next.push(Node::Targets { op, of_memrefs });
    }

    fn store_in_targets(&mut self, op: Op, of_memrefs: bool) {
        let Function { ir, flow, callees, .. } = self.function;
        let is_written = |index| match callees.summary(ir, op) {
            Some(summary) => summary.argument(index, false).contains(Fate::WRITTEN),
            None => effects_on(ir, Use { op, index }).contains(Effects::WRITE),
        };
        let can_hold = |value| match ir.as_memref(ir.type_of(value)) {
            Some(memref) => ir.is_memref(memref.element) == of_memrefs && can_lead(ir, memref.element),
            None => is_handle(ir, ir.type_of(value)) && !of_memrefs,
        };
        for (index, &target) in ir.operands(op).iter().enumerate() {
            // A copy takes the bytes of an address along, whatever its elements are.
            if !(can_hold(target) || ir.kind(op) == OpKind::MemRefCopy) || !is_written(index) {
                continue;
            }
            let holder = flow.base(foreign::pointer_base(ir, target));
            let is_local = matches!(flow.origin(holder), Origin::Heap | Origin::Stack)
                || ir.defining_op(holder).is_some_and(|op| foreign::allocates_on_stack(ir, op));
            // A caller looks for the holder among the operands whose types can be one.
            let is_argument =
                ir.body(self.function.op).map(Owner::Block) == Some(ir.owner(holder)) && can_hold(holder);
            let fate = match (is_argument, of_memrefs) {
                _ if is_local => Fate::empty(),
                (true, true) => Fate::STORED_IN_ARGUMENT,
                (true, false) => Fate::ADDRESS_IN_ARGUMENT,
                (false, true) => Fate::STORED_OUTSIDE,
                (false, false) => Fate::ADDRESS_OUTSIDE,
            };
            self.note(op, fate | Fate::EXPOSED);
            self.next.push(Node::Value(holder, Link::Holder));
        }
    }

    /// The results of `op`, and the arguments of its regions, lead to the buffer as far as their types allow.
    fn give(&mut self, op: Op, is_holder: impl Fn(Value) -> bool, otherwise: Link) {
        let ir = self.function.ir;
        let entries = ir.regions(op).iter().filter_map(|&region| ir.blocks(region).first());
        let arguments = entries.chain(ir.successors(op)).flat_map(|&block| ir.arguments(block));
        for &value in ir.results(op).iter().chain(arguments).filter(|&&value| can_lead(ir, ir.type_of(value)))
        {
            self.next.push(Node::Value(value, if is_holder(value) { Link::Holder } else { otherwise }));
        }
    }

    fn hand_on(&mut self, at: Use, link: Link) {
        let Function { ir, flow, .. } = self.function;
        if link == Link::View {
            return self.note(at.op, Fate::HANDED_ON);
        }
        if let Some(&(junction, position)) = self.sent.get_or_insert_with(|| sent_operands(flow)).get(&at)
            && !ir.is_memref(ir.type_of(ir.used_value(at)))
        {
            self.next
                .extend(flow.junctions[junction].receivers(position).map(|value| Node::Value(value, link)));
        }
    }

    /// A use by a terminator that returns, or that ends a region of an op other than a loop or a conditional.
    fn leave(&mut self, at: Use, link: Link) {
        let (ir, value) = (self.function.ir, self.function.ir.used_value(at));
        let Some(parent) = ir.parent_op(at.op) else { return };
        let is_return = parent == self.function.op;
        let fate = match link {
            Link::View if is_return => Fate::RETURNED,
            Link::View => Fate::RETURNED | Fate::HANDED_ON,
            _ if !is_return => Fate::empty(),
            Link::Address => Fate::ADDRESS_RETURNED,
            Link::Holder if ViewFlow::holds_memrefs(ir, value) => Fate::HOLDER_RETURNED,
            Link::Holder => Fate::ADDRESS_OUTSIDE,
        };
        self.note(at.op, fate);
        if !is_return {
            if link != Link::View || gives_handle(ir, parent) {
                self.expose(parent, link);
            }
            self.next.push(Node::Targets { op: parent, of_memrefs: ir.is_memref(ir.type_of(value)) });
        }
    }

    /// Turns what a callee does with a buffer into what its call does.
    fn apply_summary(&mut self, call: Op, fate: Fate) {
        let lasting = Fate::EXPOSED | Fate::KEPT | Fate::STORED_OUTSIDE | Fate::ADDRESS_OUTSIDE;
        self.note(call, fate & (lasting | Fate::WRITTEN | Fate::FREED | Fate::FREED_BY_HAND));
        if fate.intersects(Fate::ADDRESS_RETURNED | Fate::HOLDER_RETURNED) {
            self.expose(call, Link::Address);
        }
        if fate.contains(Fate::STORED_IN_ARGUMENT) {
            self.next.push(Node::Targets { op: call, of_memrefs: true });
        }
        if fate.contains(Fate::ADDRESS_IN_ARGUMENT) {
            self.next.push(Node::Targets { op: call, of_memrefs: false });
        }
        if fate.contains(Fate::UNSIGNALLED) && gives_handle(self.function.ir, call) {
            self.note(call, NEVER_AWAITED);
        } else if fate.contains(Fate::PENDING) {
            self.last_until_wait(call);
        }
    }
}

/// What the record of its op says of this operand.
pub fn effects_on(ir: &Ir, at: Use) -> Effects {
    let group = ir.operand_groups(at.op).find(|(_, range)| range.contains(&at.index));
    group.map_or_else(|| foreign::effects(ir, at), |(group, _)| group.effects)
}

/// Whether `op` does nothing but free an allocation that is its one operand.
pub fn is_plain_deallocation(ir: &Ir, op: Op) -> bool {
    let allocates =
        |source| ir.def(source).results.iter().any(|group| group.effects.contains(Effects::ALLOCATE));
    matches!(ir.kind(op), OpKind::MemRefDealloc | OpKind::GpuDealloc)
        && ir.results(op).is_empty()
        && matches!(*ir.operands(op), [freed] if ir.defining_op(freed).is_some_and(allocates))
}

/// Whether memory that no memref operand of `op` shows may be read or written by the time that it ends.
pub fn may_touch_unseen_memory(ir: &Ir, op: Op) -> bool {
    let reaches_out = |effects: Effects, operands: &[Value]| {
        let has_pointer = operands.iter().any(|&operand| is_handle(ir, ir.type_of(operand)));
        effects.contains(Effects::AWAITED) && !operands.is_empty()
            || effects.intersects(Effects::READ | Effects::WRITE) && has_pointer
    };
    ir.has_trait(op, Traits::UNKNOWN_EFFECTS)
        || ir.operand_groups(op).any(|(group, range)| reaches_out(group.effects, &ir.operands(op)[range]))
}

/// Whether a value of this type has room for an address.
pub(super) fn can_lead(ir: &Ir, ty: Type) -> bool {
    match ir.type_data(ty) {
        TypeData::Index | TypeData::MemRef(_) | TypeData::Dialect { .. } | TypeData::Tuple(_) => true,
        TypeData::Integer { width, .. } => *width >= u64::BITS,
        TypeData::Vector(_) | TypeData::Tensor(_) => can_lead(ir, ir.element_or_self(ty)),
        TypeData::Float(_) | TypeData::Complex(_) | TypeData::Quantized(_) => false,
        TypeData::None | TypeData::Function(_) => false,
    }
}

/// Whether the op gives the low bits of an address, from which it cannot be had again.
fn loses_address(ir: &Ir, at: Use) -> bool {
    let is_low_mask =
        |&mask: &Value| ir.constant_integer(mask).is_some_and(|mask| u32::try_from(mask).is_ok());
    match ir.kind(at.op) {
        OpKind::ArithRemui | OpKind::ArithRemsi | OpKind::ArithAndi => {
            ir.operands(at.op).iter().any(is_low_mask)
        }
        _ => false,
    }
}

/// Whether `op` casts an address to a form in which it is not followed: a half, a float, or the descriptor of an
/// unranked memref, which has it behind a second pointer.
fn hides_address(ir: &Ir, op: Op) -> bool {
    let (&[source], &[result]) = (ir.operands(op), ir.results(op)) else { return false };
    let (from, to) = (ir.type_of(source), ir.type_of(result));
    !can_lead(ir, to) && ir.bit_width(ir.element_or_self(to)).is_some_and(|width| width >= u32::BITS)
        || ir.is_memref(from) && ir.rank(from).is_none() && is_handle(ir, to)
}

fn is_load(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), OpKind::MemRefLoad | OpKind::AffineLoad)
}

/// Whether `op` gives a token, a pointer or the like.
pub fn gives_handle(ir: &Ir, op: Op) -> bool {
    ir.results(op).iter().any(|&result| is_handle(ir, ir.type_of(result)))
}

/// Whether `op` just hands its operands on, through junctions.
fn hands_on(ir: &Ir, op: Op) -> bool {
    Junction::describes(ir, op)
        || ir.has_trait(op, Traits::TERMINATOR)
            && ir.parent_op(op).is_some_and(|outer| Junction::describes(ir, outer))
}

fn sent_operands(flow: &ViewFlow) -> IdMap<Use, (usize, usize)> {
    let mut sent = IdMap::default();
    for (number, junction) in flow.junctions.iter().enumerate() {
        for sender in &junction.senders {
            let operands = sender.operands.clone().map(|index| Use { op: sender.op, index });
            sent.extend(operands.enumerate().map(|(position, at)| (at, (number, position))));
        }
    }
    sent
}
