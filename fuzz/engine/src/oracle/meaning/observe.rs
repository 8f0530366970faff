//! One run of one function, and all that its caller could see of it.

use shakedown_core::interpret::{Data, Datum, Event, Machine, Pile, Race, Run};
use shakedown_core::{Ir, Op, Type};

use super::ownership::Ledger;
use super::values::{Placement, from_plain, to_plain};

/// Its values are plain.
pub(super) struct Observation {
    pub results: Data,
    /// What the arguments hold at the end.
    pub arguments: Data,
    /// The same for the mutable globals.
    pub globals: Data,
    pub events: Vec<Event>,
    pub race: Option<Race>,
    pub misaligned: Option<Op>,
    pub stack_pile: Pile,
    pub ledger: Ledger,
}

pub(super) struct Setup {
    pub function: Op,
    /// For the arguments that are memrefs.
    pub placement: Placement,
    /// The positions of the arguments that the function must not write.
    pub read_only: Vec<usize>,
    /// The positions of the arguments that are the same memref as the one before them.
    pub twins: Vec<usize>,
    pub globals: Vec<Op>,
    /// How many results at the end say whether the caller owns the memrefs before them.
    pub ownership_flags: usize,
}

impl Setup {
    /// `arguments` are plain values.
    pub fn observe(&self, machine: &mut Machine, arguments: &[Datum]) -> Run<Observation> {
        let mut arguments = self.place(machine, arguments)?;
        let results = machine.call(self.function, arguments.clone())?;
        let ledger = Ledger::draw_up(machine, &arguments, &results, self.ownership_flags);
        for &position in &ledger.freed_arguments {
            arguments[position] = Datum::Undefined;
        }
        let globals = self.globals.iter().map(|&global| machine.global(global).map(Datum::from));
        let globals: Data = globals.collect::<Run<_>>()?;
        let mut plain =
            |data: &[Datum]| data.iter().map(|datum| to_plain(machine, datum)).collect::<Run<Data>>();
        Ok(Observation {
            results: plain(&results)?,
            arguments: plain(&arguments)?,
            globals: plain(&globals)?,
            events: std::mem::take(&mut machine.output),
            race: machine.race(),
            misaligned: machine.misaligned(),
            stack_pile: machine.stack_pile(),
            ledger,
        })
    }

    fn place(&self, machine: &mut Machine, arguments: &[Datum]) -> Run<Data> {
        let mut placed = Data::new();
        for (&ty, plain) in machine.ir.signature(self.function).inputs.iter().zip(arguments) {
            let twin = placed.last().filter(|_| self.twins.binary_search(&placed.len()).is_ok()).cloned();
            placed.push(twin.map_or_else(|| from_plain(machine, ty, plain, self.placement), Ok)?);
        }
        for &position in &self.read_only {
            if let Some(Datum::MemRef(memref)) = placed.get(position) {
                machine.make_read_only(memref.buffer);
            }
        }
        Ok(placed)
    }
}

/// The type by which to read the memory of a global: a scalar is held in a buffer of rank 0.
pub(super) fn global_type(ir: &Ir, global: Op) -> Type {
    ir.attr(global, "type").and_then(|attr| ir.as_type(attr)).unwrap_or(Type::NONE)
}
