//! The state of a run, and the loop that takes it through blocks and regions.
//!
//! One table holds every SSA value of the program, so that entering a region or a function costs nothing.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::array::check_sizes;
use super::memory::Memory;
use super::races::Races;
use super::tasks::Tasks;
use super::{Cause, Data, Datum, Evaluator, Event, Host, Run, Stop};
use crate::analysis::SymbolTables;
use crate::dialects::foreign;
use crate::limits::with_stack;
use crate::tables::IdMap;
use crate::types::element_count;
use crate::{Attr, Block, Ir, Op, OpKind, Shape, Traits, Value};

pub struct Machine<'a> {
    pub ir: &'a Ir,
    pub symbols: SymbolTables,
    /// The launches that are running, innermost last: whatever their dialect needs to answer for a thread.
    pub launches: Vec<Shape>,
    /// What the running block of a launch has of it.
    pub(crate) dynamic_shared_memory: Option<Datum>,
    /// What the program has printed, in order.
    pub output: Vec<Event>,
    pub(super) values: SecondaryMap<Value, Datum>,
    pub(super) memory: Memory,
    pub(super) races: Races,
    pub(super) tasks: Tasks,
    pub(crate) layouts: foreign::llvm::Layouts,
    /// See [`Machine::choose_otherwise`].
    pub(super) is_alternative: bool,
    pub(super) constants: IdMap<Attr, Datum>,
    pub(super) active_functions: Vec<Op>,
    pub(super) host: Option<&'a mut dyn Host>,
    watcher: Option<&'a mut dyn Watcher>,
    skips_endless_loops: bool,
    /// What is left of the fuel and the depth.
    budget: Budget,
    /// No fewer than the elements in all tensors and vectors that are still held.
    array_elements: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// One unit goes for each op run, and for each element made or visited.
    pub fuel: u64,
    /// How many elements tensors and buffers may hold at one time.
    pub elements: usize,
    /// How many regions, the bodies of called functions among them, may be running at one time.
    pub depth: usize,
}

impl Default for Budget {
    /// Enough for a test program, and spent within a fraction of a second.
    fn default() -> Self {
        Self { fuel: 1 << 21, elements: 1 << 20, depth: 256 }
    }
}

/// Sees each op that runs, and may change the machine or stop the run.
pub trait Watcher {
    /// For a terminator that leaves its region this is the only call.
    fn before(&mut self, machine: &mut Machine, op: Op) -> Run<()>;
    /// The op's results are bound by now.
    fn after(&mut self, machine: &mut Machine, op: Op) -> Run<()>;
}

/// How a region ended.
pub struct Exit {
    /// `None` for a block with no terminator. Its own regions, if it has any, have not run.
    pub terminator: Option<Op>,
    /// The operands of the terminator.
    pub values: Data,
}

/// A run may touch only a small part of a large program.
const MOST_RESERVED: usize = 256;

impl<'a> Machine<'a> {
    pub fn new(ir: &'a Ir, budget: Budget) -> Self {
        Self {
            ir,
            symbols: SymbolTables::default(),
            launches: Vec::new(),
            dynamic_shared_memory: None,
            output: Vec::new(),
            values: SecondaryMap::with_capacity(ir.value_count().min(MOST_RESERVED)),
            memory: Memory::default(),
            races: Races::default(),
            tasks: Tasks::default(),
            layouts: Default::default(),
            is_alternative: false,
            constants: IdMap::default(),
            active_functions: Vec::new(),
            host: None,
            watcher: None,
            skips_endless_loops: false,
            budget,
            array_elements: 0,
        }
    }

    /// Without a host, a call to a declaration that is no helper of the runner cannot be evaluated.
    pub fn set_host(&mut self, host: &'a mut dyn Host) {
        self.host = Some(host);
    }

    pub fn set_watcher(&mut self, watcher: &'a mut dyn Watcher) {
        self.watcher = Some(watcher);
    }

    /// Makes a run that has no way out of some blocks end at once, as if it had used up its fuel there.
    pub fn skip_endless_loops(&mut self) {
        self.skips_endless_loops = true;
    }

    /// Takes the other choice wherever a native run could: buffers lie at other addresses and are aligned in another
    /// way, and tasks run as early as they may. A program that then does something else depends on luck.
    pub fn choose_otherwise(&mut self) {
        self.is_alternative = true;
    }

    /// Runs region number `region` of `op`, and gives what it yields. An empty region yields nothing.
    pub fn run_region(
        &mut self,
        op: Op,
        region: usize,
        arguments: impl IntoIterator<Item = Datum>,
    ) -> Run<Data> {
        Ok(self.run_to_exit(op, region, arguments)?.values)
    }

    /// Runs the first region of `op`, which yields one value.
    pub fn run_body(&mut self, op: Op, arguments: impl IntoIterator<Item = Datum>) -> Run<Datum> {
        self.run_region(op, 0, arguments)?.pop().ok_or_else(Stop::malformed)
    }

    /// Like [`Machine::run_region`], and says which terminator was reached.
    pub fn run_to_exit(
        &mut self,
        op: Op,
        region: usize,
        arguments: impl IntoIterator<Item = Datum>,
    ) -> Run<Exit> {
        let Some(entry) = self.ir.entry_block(op, region) else {
            return Ok(Exit { terminator: None, values: Data::new() });
        };
        self.bind(self.ir.arguments(entry), arguments);
        if self.ir.has_trait(op, Traits::ALLOCATION_SCOPE) {
            self.in_allocation_scope(op, |machine| machine.run_nested(entry))
        } else {
            self.run_nested(entry)
        }
    }

    /// Runs one op that is no terminator, and binds its results.
    pub fn step(&mut self, op: Op) -> Run<()> {
        let result = if self.watcher.is_some() { self.evaluate_watched(op) } else { self.evaluate(op) };
        result.map_err(|stop| stop.or_at(op))
    }

    /// Takes the branch `op`: binds the arguments of the successor that it picks, and gives that block.
    /// `None` for a terminator that leaves its region.
    pub fn branch(&mut self, op: Op) -> Run<Option<Block>> {
        let ir = self.ir;
        let Some(&first) = ir.successors(op).first() else { return Ok(None) };
        if ir.kind(op) == OpKind::Opaque {
            let (number, sent) = foreign::llvm::branch(self, op).map_err(|stop| stop.or_at(op))?;
            let &target = ir.successors(op).get(number).ok_or_else(Stop::malformed)?;
            self.bind(ir.arguments(target), self.get_all(sent));
            return Ok(Some(target));
        }
        let Some(Evaluator::Branch(pick)) = ir.def(op).evaluator else { return Err(self.unknown(op)) };
        let number = pick(self, op).map_err(|stop| stop.or_at(op))?;
        let flows = ir.flows(op);
        let flow = flows.get(number).ok_or_else(Stop::malformed)?;
        let sent = self.take_all(op, flow.sent(ir));
        self.bind(&flow.receivers, sent);
        Ok(Some(ir.successors(op).get(number).copied().unwrap_or(first)))
    }

    pub fn burn(&mut self, fuel: u64) -> Run<()> {
        let left = self.budget.fuel.checked_sub(fuel);
        self.budget.fuel = left.ok_or_else(|| Stop::new(Cause::Fuel, "the run is out of fuel"))?;
        if self.output.len() > self.budget.elements {
            return Err(Stop::new(Cause::Limit, "the run prints more than its memory holds"));
        }
        Ok(())
    }

    pub fn fuel_left(&self) -> u64 {
        self.budget.fuel
    }

    /// Charges for new elements of this shape, and gives their number.
    pub fn reserve(&mut self, shape: &[i64]) -> Run<usize> {
        check_sizes(shape)?;
        let count = if shape.contains(&0) { Some(0) } else { element_count(shape) };
        let count = count.and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
        let room = self.budget.elements.saturating_sub(self.memory.live_cells);
        if self.array_elements.saturating_add(count) > room {
            self.array_elements = self.count_array_elements();
            if self.array_elements.saturating_add(count) > room {
                let cap = self.budget.elements;
                return Err(Stop::new(
                    Cause::Limit,
                    format_args!("the run needs over {cap} elements of memory"),
                ));
            }
        }
        self.array_elements += count;
        self.burn(count as u64)?;
        Ok(count)
    }

    fn count_array_elements(&self) -> usize {
        let share = |datum: &Datum| match datum {
            Datum::Array(array) => array.elements().len() / Rc::strong_count(array),
            _ => 0,
        };
        self.values.values().map(share).sum()
    }

    fn run_nested(&mut self, entry: Block) -> Run<Exit> {
        self.nested(|machine| machine.run_blocks(entry))
    }

    pub(super) fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        let depth = self.budget.depth.checked_sub(1);
        self.budget.depth =
            depth.ok_or_else(|| Stop::new(Cause::Limit, "calls and regions nest too deeply"))?;
        let exit = with_stack(|| body(self));
        self.budget.depth += 1;
        exit
    }

    fn run_blocks(&mut self, entry: Block) -> Run<Exit> {
        let ir = self.ir;
        let (mut next, mut branches) = (ir.first_op(entry), 0);
        while let Some(op) = next {
            self.burn(1).map_err(|stop| stop.or_at(op))?;
            next = ir.next_op(op);
            if next.is_some() || !(ir.has_trait(op, Traits::TERMINATOR) || foreign::is_terminator(ir, op)) {
                self.step(op)?;
            } else if let Some(successor) = self.branch(op)? {
                branches += 1;
                if self.skips_endless_loops && ir.is_endless_from(successor, branches) {
                    return Err(Stop::new(Cause::Fuel, "the run never ends").or_at(op));
                }
                next = ir.first_op(successor);
            } else {
                if ir.kind(op) == OpKind::UbUnreachable {
                    self.step(op)?;
                }
                self.tell_watcher(|watcher, machine| watcher.before(machine, op))?;
                return Ok(Exit { terminator: Some(op), values: self.take_all(op, ir.operands(op)) });
            }
        }
        Ok(Exit { terminator: None, values: Data::new() })
    }

    fn evaluate_watched(&mut self, op: Op) -> Run<()> {
        self.tell_watcher(|watcher, machine| watcher.before(machine, op))?;
        self.evaluate(op)?;
        self.tell_watcher(|watcher, machine| watcher.after(machine, op))
    }

    fn tell_watcher(&mut self, tell: impl FnOnce(&mut dyn Watcher, &mut Self) -> Run<()>) -> Run<()> {
        let Some(watcher) = self.watcher.take() else { return Ok(()) };
        let result = tell(watcher, self);
        self.watcher = Some(watcher);
        result
    }

    fn evaluate(&mut self, op: Op) -> Run<()> {
        let evaluator = self.ir.def(op).evaluator.or_else(|| foreign::evaluator(self.ir.op_name(op)));
        match (evaluator, self.ir.results(op)) {
            (Some(Evaluator::One(hook)), &[result]) => self.values[result] = hook(self, op)?,
            (Some(Evaluator::All(hook)), results) => match hook(self, op)? {
                data if data.len() == results.len() => self.bind(results, data),
                _ => return Err(Stop::malformed()),
            },
            (Some(Evaluator::Effect(hook)), _) => hook(self, op)?,
            (Some(Evaluator::Scalar(hook)), _) => self.map_scalar(op, hook)?,
            (Some(Evaluator::One(_)), _) => return Err(Stop::malformed()),
            (Some(Evaluator::Branch(_)) | None, _) => return Err(self.unknown(op)),
        }
        Ok(())
    }

    fn unknown(&self, op: Op) -> Stop {
        Stop::unsupported(format_args!("the op '{}'", self.ir.op_name(op))).or_at(op)
    }
}
