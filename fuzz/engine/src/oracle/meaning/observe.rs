//! One run of one function, and all that its caller could see of it.

use shakedown_core::interpret::{Data, Datum, Event, Machine, Pile, Race, Run};
use shakedown_core::{DYNAMIC, Ir, Op, Type};

use super::lowering::into_pieces;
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

pub(super) struct Setup<'a> {
    pub function: Op,
    /// The function in the input, whose types say which layouts a caller may pass.
    pub original: (&'a Ir, Op),
    /// For the arguments that are memrefs.
    pub placement: Placement,
    /// The positions of the arguments that the function must not write.
    pub read_only: Vec<usize>,
    /// The positions of the arguments that are the same memref as the one before them.
    pub twins: Vec<usize>,
    pub globals: Vec<Op>,
    /// How many results at the end say whether the caller owns the memrefs before them.
    pub ownership_flags: usize,
    /// Whether prints are to be compared piece by piece.
    pub splits_prints: bool,
}

impl Setup<'_> {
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
            events: match std::mem::take(&mut machine.output) {
                events if self.splits_prints => into_pieces(machine.ir, events),
                events => events,
            },
            race: machine.race(),
            misaligned: machine.misaligned(),
            stack_pile: machine.stack_pile(),
            ledger,
        })
    }

    /// How to place the argument at `position` so that it has the type `ty`, and its type in the input too.
    fn narrowed(&self, ir: &Ir, ty: Type, position: usize) -> (Type, Placement) {
        let (before, function) = self.original;
        let old = before.signature(function).inputs.get(position).copied();
        let Some((old, memref)) = old.and_then(|old| Some((old, before.as_memref(old)?))) else {
            return (ty, self.placement);
        };
        if memref.layout.is_none() {
            let gap = if memref.shape.is_some() { 0 } else { self.placement.gap };
            return (ty, Placement { gap, ..self.placement });
        }
        let is_strided = ir.as_memref(ty).is_some_and(|memref| memref.layout.is_some());
        let (true, Some(old), Some(mut new)) =
            (is_strided, before.strided_layout(old), ir.strided_layout(ty))
        else {
            return (ty, self.placement);
        };
        for (new, old) in std::iter::once(&mut new.offset).chain(&mut new.strides).zip(old.numbers()) {
            if *new == DYNAMIC {
                *new = old;
            }
        }
        (ir.with_layout(ty, Some(new)).unwrap_or(ty), self.placement)
    }

    fn place(&self, machine: &mut Machine, arguments: &[Datum]) -> Run<Data> {
        let mut placed = Data::new();
        for (&ty, plain) in machine.ir.signature(self.function).inputs.iter().zip(arguments) {
            let twin = placed.last().filter(|_| self.twins.binary_search(&placed.len()).is_ok()).cloned();
            let (ty, placement) = self.narrowed(machine.ir, ty, placed.len());
            placed.push(twin.map_or_else(|| from_plain(machine, ty, plain, placement), Ok)?);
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
