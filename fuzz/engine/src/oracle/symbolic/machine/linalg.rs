//! `linalg` ops. The body of a structured op runs once, on the elements at a point that stands for all.
//!
//! So the result does not depend on how the op is spelled: a fill is a splat, and a copy is what it copies.

use std::rc::Rc;

use shakedown_core::dialects::linalg::{Structured, Tiling, body_type};
use shakedown_core::interpret::Trap;
use shakedown_core::{Op, OpKind, Value};
use smallvec::smallvec;

use super::super::domain::{Head, List, Term, Window};
use super::view::{Sharing, inverse};
use super::{Machine, Read, Reads, Run, Val, Vals, View, part, unknown};

/// Loops have the slots below this one, and bodies the rest, so that an op means the same in and out of a loop.
pub(super) const FIRST_BODY_SLOT: u32 = 32;

/// What a body has loaded from, besides its arguments.
type Captured = Vec<(Read, Option<Rc<View>>)>;

/// A structured op that is running.
struct Nest {
    view: Structured,
    operands: Vals,
    range: Term,
    /// The counter of each loop.
    point: List,
    /// For each operand, the element at that point.
    subscripts: Vec<List>,
    /// Whether each element of each output is visited once.
    is_pointwise: bool,
}

impl Machine<'_> {
    pub(super) fn in_body(&self) -> bool {
        self.scope.slots >> FIRST_BODY_SLOT != 0
    }

    pub(super) fn body_range(&self, sizes: &[Term]) -> Run<Term> {
        let slot = FIRST_BODY_SLOT + (self.scope.slots >> FIRST_BODY_SLOT).count_ones();
        if slot == u64::BITS {
            return unknown("bodies that nest this deeply");
        }
        Ok(self.terms.scalar(Head::Range(slot), sizes.iter().flat_map(|&size| [Term::ZERO, size, Term::ONE])))
    }

    /// What `body` yields at any point of `range`; nothing if that has none.
    pub(super) fn run_body(
        &mut self,
        range: Term,
        body: impl FnOnce(&mut Self) -> Run<Vals>,
    ) -> Run<(List, Captured)> {
        if self.terms.trip_counts(range).any(|count| count == Some(0)) {
            return Ok(Default::default());
        }
        let start = self.captured.len();
        let yielded = self.in_range(range, body)?;
        let captured = self.captured[start..].to_vec();
        if !self.in_body() {
            self.captured.clear();
        }
        let element = |val: &Val| match *val {
            Val::Term(term) if !self.terms.is_array(term) => Ok(term),
            _ => unknown("elements that are tensors or memrefs"),
        };
        Ok((yielded.iter().map(element).collect::<Run<_>>()?, captured))
    }

    pub(super) fn structured(&mut self, op: Op) -> Run<Vals> {
        let (ir, terms) = (self.ir, self.terms);
        let nest = self.nest(op)?;
        let (outputs, body) = (nest.view.outputs.clone(), part(ir.body(op))?);
        if terms.trip_counts(nest.range).any(|count| count == Some(0)) {
            return Ok(nest.operands[outputs].iter().take(ir.results(op).len()).cloned().collect());
        }
        let mut reads = Reads::new();
        let (yielded, captured) = self.run_body(nest.range, |machine| {
            let mut elements = Vals::new();
            for (number, &argument) in ir.arguments(body).iter().enumerate() {
                let is_used = ir.is_used(argument);
                elements.push(
                    if is_used { machine.element(&nest, number, &mut reads)? } else { Term::UNDEFINED }
                        .into(),
                );
            }
            for index in ir.children(op).filter(|&inner| ir.kind(inner) == OpKind::LinalgIndex) {
                let counter = part(ir.integer(index, "dim").and_then(|dim| nest.point.get(dim as usize)))?;
                machine.bind(ir.results(index), [Val::from(*counter)]);
            }
            machine.run_region(op, 0, elements)
        })?;
        for (read, source) in captured {
            for (source, (_, target)) in
                source.iter().flat_map(|source| nest.targets().map(move |target| (source, target)))
            {
                if source.sharing(terms, target) != Sharing::Nothing {
                    return self.clobbered_capture(&nest, read, source, target);
                }
            }
            reads.push(read);
        }
        let contents =
            if nest.is_pointwise { self.mapped(&nest, &yielded) } else { self.reduced(&nest, &yielded)? };
        self.write_outputs(&nest, &contents, &reads)
    }

    pub(super) fn other_linalg_op(&mut self, op: Op) -> Run<Vals> {
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        if ir.kind(op) == OpKind::LinalgIndex {
            return self.get_all(ir.results(op));
        } else if !matches!(ir.kind(op), OpKind::LinalgSoftmax | OpKind::LinalgPack | OpKind::LinalgUnpack) {
            return self.uninterpreted(op);
        }
        let (mut source, destination) = (self.read(operands[0])?, self.get(operands[1])?);
        if let (Val::View(from), Val::View(to)) = (self.get(operands[0])?, &destination) {
            // A softmax has read all that it needs of an element's row when it writes the element.
            if ir.kind(op) != OpKind::LinalgSoftmax || from.sharing(terms, to) != Sharing::All {
                source.contents = self.unless_clobbered(source.contents, &from, to)?;
            }
        }
        let sizes = self.sizes_of(&destination);
        let contents = match ir.kind(op) {
            OpKind::LinalgPack => self.pack(op, source.contents, &sizes)?,
            OpKind::LinalgUnpack => self.unpack(op, source.contents, &sizes)?,
            _ => {
                let key = self.shared.names.of_op(self.side, ir, op);
                terms.array(Head::Apply(key, 0), [source.contents], terms.shape(source.contents))
            }
        };
        self.note_site(contents, &[source]);
        self.update(&destination, None, contents)
    }

    /// Numbers the counters as the first output does its dimensions, so that the order of the loops does not matter.
    fn nest(&mut self, op: Op) -> Run<Nest> {
        let (ir, terms) = (self.ir, self.terms);
        let (view, operands) = (part(Structured::of(ir, op))?, self.get_all(ir.operands(op))?);
        let mut sizes: Vec<Option<Term>> = vec![None; view.iterators.len()];
        // A static size is the best name for a loop, and an output's the next best.
        let shapes: Vec<List> = operands.iter().map(|operand| self.sizes_of(operand)).collect();
        let plain = || {
            let dims = view
                .indexing_maps
                .iter()
                .zip(&shapes)
                .rev()
                .flat_map(|(map, shape)| map.results.iter().zip(shape));
            dims.filter_map(|(subscript, &size)| Some((subscript.as_dim()?, size)))
        };
        for (dim, size) in plain().filter(|&(_, size)| terms.as_int(size).is_some()).chain(plain()) {
            let wanted = *sizes[dim].get_or_insert(size);
            self.require_sizes(&[size], &[wanted], Trap::ShapeMismatch)?;
        }
        let output_maps = &view.indexing_maps[view.outputs.clone()];
        let is_pointwise = output_maps.iter().all(|map| map.is_permutation());
        let order: Vec<usize> = match output_maps.first().filter(|_| is_pointwise) {
            Some(map) => map.results.iter().filter_map(|subscript| subscript.as_dim()).collect(),
            None => (0..sizes.len()).collect(),
        };
        let range = self.body_range(&part(order.iter().map(|&dim| sizes[dim]).collect::<Option<List>>())?)?;
        let counters = terms.counters(range);
        let point: List = inverse(&order).iter().map(|&dim| counters[dim]).collect();
        if view.indexing_maps.iter().any(|map| map.symbols > 0) {
            return unknown("an indexing map with symbols");
        }
        let subscripts = view.indexing_maps.iter().map(|map| terms.apply_map(map, &point)).collect();
        Ok(Nest { view, operands, range, point, subscripts, is_pointwise })
    }

    /// The argument of the body for operand `number`.
    fn element(&mut self, nest: &Nest, number: usize, reads: &mut Reads) -> Run<Term> {
        let (ir, terms) = (self.ir, self.terms);
        let value: Value = ir.operands(nest.view.op)[number];
        let element = body_type(ir, ir.type_of(value));
        if ir.is_memref(element) || ir.is_tensor(element) {
            return unknown("elements that are tensors or memrefs");
        }
        let mut read = Read { operand: number, ..self.read(value)? };
        if element == ir.type_of(value) {
            reads.push(self.describe_read(value, read.contents));
            return Ok(read.contents);
        }
        let subscripts = &nest.subscripts[number];
        self.require_subscripts(nest, number)?;
        if let Val::View(source) = &nest.operands[number] {
            for (output, target) in nest.targets().filter(|&(output, _)| output != number) {
                let is_in_place = nest.is_pointwise
                    && (source.buffer, source.base) == (target.buffer, target.base)
                    && source.address(terms, subscripts) == target.address(terms, &nest.subscripts[output]);
                if !is_in_place {
                    read.contents = self.unless_clobbered(read.contents, source, target)?;
                }
            }
        }
        reads.push(read);
        Ok(match number.checked_sub(nest.view.outputs.start) {
            Some(output) if !nest.is_pointwise => {
                terms.scalar(Head::Accumulator(output as u32), [nest.range])
            }
            _ => terms.load(read.contents, subscripts),
        })
    }

    fn require_subscripts(&mut self, nest: &Nest, number: usize) -> Run<()> {
        if nest.view.indexing_maps[number].results.iter().all(|subscript| subscript.as_dim().is_some()) {
            return Ok(());
        }
        self.require_within(
            &Window::element(&nest.subscripts[number]),
            &self.sizes_of(&nest.operands[number]),
        )
    }

    fn mapped(&self, nest: &Nest, yielded: &[Term]) -> List {
        let (terms, maps) = (self.terms, &nest.view.indexing_maps[nest.view.outputs.clone()]);
        let output = |(map, &element): (&shakedown_core::affine::AffineMap, &Term)| {
            let order =
                map.results.iter().filter_map(|dim| maps[0].results.iter().position(|first| first == dim));
            terms.transpose(terms.generate(nest.range, element), &order.collect::<Vec<_>>())
        };
        maps.iter().zip(yielded).map(output).collect()
    }

    fn reduced(&mut self, nest: &Nest, yielded: &[Term]) -> Run<List> {
        let (ir, terms) = (self.ir, self.terms);
        let mut args: List = smallvec![nest.range];
        for (number, &element) in nest.view.outputs.clone().zip(yielded) {
            self.in_range(nest.range, |machine| machine.require_subscripts(nest, number))?;
            let is_read = nest.view.body_argument(ir, number).is_some_and(|argument| ir.is_used(argument));
            let is_covered = nest.view.indexing_maps[number].is_projected_permutation()
                && terms.trip_count(nest.range).is_some();
            let start =
                if is_covered && !is_read { Term::UNDEFINED } else { self.contents(&nest.operands[number])? };
            args.extend([start, element].into_iter().chain(nest.subscripts[number].iter().copied()));
        }
        let output = |(number, operand): (usize, &Val)| {
            terms.array(Head::Reduce(number as u32), args.iter().copied(), &self.sizes_of(operand))
        };
        Ok(nest.operands[nest.view.outputs.clone()].iter().enumerate().map(output).collect())
    }

    /// A body that loads from an output leaves nothing known in any.
    fn clobbered_capture(&mut self, nest: &Nest, read: Read, source: &View, target: &View) -> Run<Vals> {
        let read = Read { contents: self.unless_clobbered(read.contents, source, target)?, ..read };
        let fault = format_args!(
            "loads from memory that the '{}' around it is overwriting",
            self.ir.op_name(nest.view.op)
        );
        self.op = read.reader;
        let mut fault = self.fault(super::Symptom::ChangedValue, fault);
        // The element that it loads may be one that is not written yet.
        fault.certainty = super::Certainty::Unsure;
        Err(super::Halt::Fault(fault))
    }

    fn write_outputs(&mut self, nest: &Nest, contents: &[Term], reads: &[Read]) -> Run<Vals> {
        let targets = || nest.targets().map(|(_, target)| target);
        let overlaps = |(at, target): (usize, &Rc<View>)| {
            targets().take(at).any(|other| other.sharing(self.terms, target) != Sharing::Nothing)
        };
        if targets().enumerate().any(overlaps) {
            return unknown("an op whose outputs may overlap");
        }
        let mut results = Vals::new();
        for (output, &contents) in nest.operands[nest.view.outputs.clone()].iter().zip(contents) {
            self.note_site(contents, reads);
            results.extend(self.update(output, None, contents)?);
        }
        Ok(results)
    }

    /// A pack is a pad, a reshape that splits each tiled dimension, and a transpose.
    fn pack(&mut self, op: Op, plain: Term, packed: &[Term]) -> Run<Term> {
        let terms = self.terms;
        let padding =
            self.ir.operand(op, "padding_value").map_or(Ok(Term::UNDEFINED), |value| self.term(value))?;
        let (padded, split, order) = self.tiling(op, terms.shape(plain), packed)?;
        let whole = terms.insert(terms.splat(padding, &padded), plain, &Window::whole(terms.shape(plain)));
        Ok(terms.transpose(terms.reshape(whole, &split), &order))
    }

    fn unpack(&mut self, op: Op, packed: Term, plain: &[Term]) -> Run<Term> {
        let terms = self.terms;
        let (padded, _, order) = self.tiling(op, plain, terms.shape(packed))?;
        Ok(terms
            .slice(terms.reshape(terms.transpose(packed, &inverse(&order)), &padded), &Window::whole(plain)))
    }

    /// The padded sizes, those with each tiled dimension split in two, and where each packed dimension is in these.
    fn tiling(&mut self, op: Op, plain: &[Term], packed: &[Term]) -> Run<(List, List, Vec<usize>)> {
        let (terms, tiling) = (self.terms, Tiling::of(self.ir, op));
        let tiles = self.mixed(&tiling.tiles)?;
        let Some((sizes, tiles)) = terms.as_ints(plain).zip(terms.as_ints(&tiles)) else {
            return unknown("a pack or unpack whose sizes are not known");
        };
        self.require_sizes(packed, &terms.ints(&tiling.packed_shape(&sizes, &tiles)), Trap::ShapeMismatch)?;
        let (mut padded, mut split, mut order) = (List::new(), List::new(), vec![0; packed.len()]);
        for positions in tiling.splits(plain.len()) {
            let start = split.len();
            for position in positions {
                order[position] = split.len();
                split.push(packed[position]);
            }
            padded.push(terms.product(&split[start..]));
        }
        Ok((padded, split, order))
    }
}

impl Nest {
    /// The outputs that are memrefs, each with its operand number.
    fn targets(&self) -> impl Iterator<Item = (usize, &Rc<View>)> {
        self.view.outputs.clone().filter_map(|number| match &self.operands[number] {
            Val::View(view) => Some((number, view)),
            _ => None,
        })
    }
}
