//! One run of one function, and all that its caller could see of it.

use shakedown_core::interpret::{Data, Datum, Event, Machine, Origin, Race, Run};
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
    pub ledger: Ledger,
}

pub(super) struct Setup<'a> {
    pub function: Op,
    /// Plain values.
    pub arguments: &'a [Datum],
    pub gap: i64,
    /// The positions of the arguments that the function must not write.
    pub read_only: &'a [usize],
    pub globals: &'a [Op],
    /// How many results at the end say whether the caller owns the memrefs before them.
    pub ownership_flags: usize,
}

impl Setup<'_> {
    pub fn observe(&self, machine: &mut Machine) -> Run<Observation> {
        let arguments = self.place_arguments(machine)?;
        let results = machine.call(self.function, arguments.clone())?;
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
            ledger: Ledger::draw_up(machine, &results, self.ownership_flags),
        })
    }

    fn place_arguments(&self, machine: &mut Machine) -> Run<Data> {
        let placement = Placement { source: self.function, origin: Origin::External, gap: self.gap };
        let typed = machine.ir.signature(self.function).inputs.iter().zip(self.arguments);
        let arguments: Data =
            typed.map(|(&ty, plain)| from_plain(machine, ty, plain, placement)).collect::<Run<_>>()?;
        for &position in self.read_only {
            if let Some(Datum::MemRef(memref)) = arguments.get(position) {
                machine.make_read_only(memref.buffer);
            }
        }
        Ok(arguments)
    }
}

/// The type by which to read the memory of a global: a scalar is held in a buffer of rank 0.
pub(super) fn global_type(ir: &Ir, global: Op) -> Type {
    ir.attr(global, "type").and_then(|attr| ir.as_type(attr)).unwrap_or(Type::NONE)
}
