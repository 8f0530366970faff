//! `dma_start` and `dma_wait`, of `memref` and of `affine`: a copy that goes on until its tag is waited for.
//!
//! As upstream, the operands of a start are one list, which the ranks of its memrefs, or the inputs of its maps, divide.

use crate::affine::AffineMap;
use crate::dialects::affine;
use crate::interpret::{Buffer, Data, Machine, MemRef, Run, Stop, Trap};
use crate::ops::type_rules::{ANY, INDEX, RANKED_MEMREF};
use crate::ops::{Effects, OpDef};
use crate::syntax::{OpState, Parser, Printer};
use crate::{Ir, Op, OpKind, Result, Shape, Type, Value, ensure};

/// The maps of an affine start. A wait has only the last. Upstream does not hold them as properties.
const MAPS: [&str; 3] = ["src_map", "dst_map", "tag_map"];

/// An element of a memref.
#[derive(Clone, Copy)]
pub(in crate::dialects) struct Place<'ir> {
    memref: Value,
    /// The inputs of the map, if there is one.
    pub indices: &'ir [Value],
    pub map: Option<&'ir AffineMap>,
}

pub(in crate::dialects) struct Transfer<'ir> {
    /// The source and the target, unless the op is a wait; and the tag.
    pub places: Vec<Place<'ir>>,
    count: Value,
    /// Nothing, or a stride and the number of elements in each run.
    strides: &'ir [Value],
}

pub(super) fn records() -> Vec<OpDef> {
    let start = |kind| {
        (OpDef::new(kind).operand("source", RANKED_MEMREF).operands("operands", ANY))
            .effects("source", Effects::READ)
            .effects("operands", Effects::READ | Effects::WRITE | Effects::SIGNALS)
            .evaluate_effect(start)
    };
    let wait = |kind| {
        (OpDef::new(kind).operand("tagMemRef", RANKED_MEMREF).operands("tagIndices", INDEX))
            .operand("numElements", INDEX)
            .effects("tagMemRef", Effects::READ | Effects::WRITE | Effects::AWAITED)
            .evaluate_effect(wait)
    };
    use OpKind::*;
    let records = [start(MemRefDmaStart), start(AffineDmaStart), wait(MemRefDmaWait), wait(AffineDmaWait)];
    records.map(|record| record.syntax(parse, print).verify(verify)).into()
}

impl<'ir> Transfer<'ir> {
    pub fn of(ir: &'ir Ir, op: Op) -> Option<Self> {
        let (mut rest, mut places, mut count) = (ir.operands(op), Vec::new(), None);
        for &name in map_names(ir.kind(op)) {
            if places.len() == 2 && ir.kind(op) == OpKind::MemRefDmaStart {
                count = rest.split_off_first();
            }
            let memref = *rest.split_off_first().filter(|&&memref| ir.is_memref(ir.type_of(memref)))?;
            let map = if is_affine(ir.kind(op)) { Some(ir.as_map(ir.attr(op, name)?)?) } else { None };
            let length = map.map(AffineMap::input_count).or(ir.rank(ir.type_of(memref)))?;
            places.push(Place { memref, indices: rest.split_off(..length)?, map });
        }
        let count = *count.or_else(|| rest.split_off_first())?;
        let mut numbers = places.iter().flat_map(|place| place.indices).chain([&count]).chain(rest);
        let is_sound = (rest.is_empty() || rest.len() == 2 && places.len() > 1)
            && numbers.all(|&number| ir.type_of(number) == Type::INDEX);
        is_sound.then_some(Self { places, count, strides: rest })
    }
}

impl Place<'_> {
    fn index(self, machine: &Machine) -> Run<Shape> {
        self.map
            .map_or_else(|| machine.integers(self.indices), |map| affine::apply(machine, map, self.indices))
    }
}

fn is_affine(kind: OpKind) -> bool {
    matches!(kind, OpKind::AffineDmaStart | OpKind::AffineDmaWait)
}

fn is_wait(kind: OpKind) -> bool {
    matches!(kind, OpKind::MemRefDmaWait | OpKind::AffineDmaWait)
}

fn map_names(kind: OpKind) -> &'static [&'static str] {
    if is_wait(kind) { &MAPS[2..] } else { &MAPS }
}

fn verify(ir: &Ir, op: Op) -> Result<()> {
    let wanted = if is_wait(ir.kind(op)) {
        "needs one index for each dimension of its tag"
    } else {
        "needs a source, a target, a count and a tag, each memref with its indices, and 0 or 2 more indices"
    };
    ensure!(ir, op, Transfer::of(ir, op).is_some(), "{wanted}");
    Ok(())
}

fn parse(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let mut names = map_names(state.kind).iter();
    let parts = p.separated(|p| {
        let first = p.operand()?;
        if !p.at("[") {
            return Ok((first, None));
        }
        let Some(name) = names.next().filter(|_| is_affine(state.kind)) else {
            return Ok((first, Some(p.operands_in("[", "]")?)));
        };
        let (map, inputs) = p.affine_map_of_operands("[", "]")?;
        state.set_attr(p, name, p.map_attr(map));
        Ok((first, Some(inputs)))
    })?;
    p.attr_dict(state)?;
    p.expect(":")?;
    let (mut types, mut operands) = (p.types()?.into_iter(), Vec::new());
    for (first, indices) in parts {
        let ty = if indices.is_some() { types.next() } else { Some(Type::INDEX) };
        operands.push((first, ty.ok_or_else(|| p.expected("a type for each memref"))?));
        operands.extend(indices.into_iter().flatten().map(|index| (index, Type::INDEX)));
    }
    if types.next().is_some() {
        return Err(p.error("there are more types than memrefs"));
    }
    let mut operands = operands.into_iter();
    let [first, others] =
        if is_wait(state.kind) { ["tagMemRef", "tagIndices"] } else { ["source", "operands"] };
    state.set_typed(first, operands.next());
    if is_wait(state.kind) {
        state.set_typed("numElements", operands.next_back());
    }
    state.set_typed(others, operands);
    Ok(())
}

fn print(p: &mut Printer, op: Op) {
    let (kind, Some(transfer)) = (p.ir.kind(op), Transfer::of(p.ir, op)) else {
        p.give_up();
        return;
    };
    for (number, place) in transfer.places.iter().enumerate() {
        if number == 2 && kind == OpKind::MemRefDmaStart {
            p.text(", ").value(transfer.count);
        }
        p.text(if number == 0 { " " } else { ", " }).value(place.memref);
        match place.map {
            Some(map) => affine::print_subscripts(p, map, place.indices),
            None => _ = p.text("[").values(place.indices).text("]"),
        }
    }
    for &value in
        (kind != OpKind::MemRefDmaStart).then_some(&transfer.count).into_iter().chain(transfer.strides)
    {
        p.text(", ").value(value);
    }
    // The affine forms have no room for other attributes.
    let spelled = if is_affine(kind) { map_names(kind) } else { &[] };
    if is_affine(kind) && p.ir.attrs(op).len() > spelled.len() {
        p.give_up();
    }
    let memrefs: Vec<Value> = transfer.places.iter().map(|place| place.memref).collect();
    p.attr_dict(op, spelled).text(" : ").types_of(&memrefs);
}

fn start(machine: &mut Machine, op: Op) -> Run<()> {
    let (tag, task) = (tag_cell(machine, op)?, machine.start_task(op, &[], copy)?);
    machine.tag_task(tag, task);
    Ok(())
}

fn wait(machine: &mut Machine, op: Op) -> Run<()> {
    let tag = tag_cell(machine, op)?;
    machine.wait_for_tag(tag)
}

fn copy(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let transfer = Transfer::of(ir, op).ok_or_else(Stop::malformed)?;
    let [source, target, _] = transfer.places[..] else { return Err(Stop::malformed()) };
    let count = machine.integer(transfer.count)?;
    Trap::InvalidOperand.unless(count >= 0, "a DMA moves a negative number of elements")?;
    // The stride is for the slower memory, which has the lower number.
    let space =
        |place: Place| ir.as_memref(ir.type_of(place.memref))?.space.map_or(Some(0), |it| ir.as_integer(it));
    let (sizes, strides) = match (&machine.integers(transfer.strides)?[..], space(source).zip(space(target)))
    {
        ([], _) => ([1, count], [count; 2]),
        (&[stride, run], Some((from, to))) if from != to && run > 0 && count % run == 0 => {
            ([count / run, run], if from < to { [stride, run] } else { [run, stride] })
        }
        _ => return Err(Stop::unsupported("a DMA with these strides")),
    };
    let view = |place: Place, stride: i64| -> Run<MemRef> {
        let memref = machine.get(place.memref).memref()?;
        let offset = memref.address(&place.index(machine)?);
        Ok(MemRef { offset, sizes: sizes[..].into(), strides: [stride, 1][..].into(), ..*memref })
    };
    let (source, target) = (view(source, strides[0])?, view(target, strides[1])?);
    machine.copy(&source, &target)?;
    // The engine signals through the tag, which must still be there.
    tag_cell(machine, op)?;
    Ok(Data::new())
}

fn tag_cell(machine: &mut Machine, op: Op) -> Run<(Buffer, i64)> {
    let place =
        Transfer::of(machine.ir, op).and_then(|mut it| it.places.pop()).ok_or_else(Stop::malformed)?;
    let (tag, index) = (machine.get(place.memref).memref()?, place.index(machine)?);
    machine.load(&tag, &index)?;
    Ok((tag.buffer, tag.address(&index)))
}
