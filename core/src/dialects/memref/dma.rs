//! `memref.dma_start` and `memref.dma_wait`: a copy that goes on until its tag is waited for.
//!
//! As upstream, the operands of a start are one list, which the ranks of its memrefs divide.

use crate::interpret::{Buffer, Data, Machine, MemRef, Run, Stop, Trap};
use crate::ops::type_rules::{ANY, INDEX, RANKED_MEMREF};
use crate::ops::{Effects, OpDef};
use crate::syntax::{OpState, Parser, Printer};
use crate::{Ir, Op, OpKind, Result, Type, Value, ensure};

/// A memref and indices into it.
type Place<'ir> = (Value, &'ir [Value]);

struct Transfer<'ir> {
    source: Place<'ir>,
    target: Place<'ir>,
    count: Value,
    tag: Place<'ir>,
    /// Nothing, or a stride and the number of elements in each run.
    strides: &'ir [Value],
}

pub(super) fn records() -> Vec<OpDef> {
    vec![
        (OpDef::new(OpKind::MemRefDmaStart).operand("source", RANKED_MEMREF).operands("operands", ANY))
            .effects("source", Effects::READ)
            .effects("operands", Effects::READ | Effects::WRITE | Effects::SIGNALS)
            .syntax(parse_start, print_start)
            .verify(verify_start)
            .evaluate_effect(start),
        (OpDef::new(OpKind::MemRefDmaWait).operand("tagMemRef", RANKED_MEMREF).operands("tagIndices", INDEX))
            .operand("numElements", INDEX)
            .effects("tagMemRef", Effects::READ | Effects::WRITE | Effects::AWAITED)
            .format("$tagMemRef `[` $tagIndices `]` `,` $numElements attr-dict `:` type($tagMemRef)")
            .verify(verify_wait)
            .evaluate_effect(wait),
    ]
}

impl<'ir> Transfer<'ir> {
    fn of(ir: &'ir Ir, op: Op) -> Option<Self> {
        let (source, rest) = split_place(ir, ir.operands(op))?;
        let (target, rest) = split_place(ir, rest)?;
        let (&count, rest) = rest.split_first()?;
        let (tag, strides) = split_place(ir, rest)?;
        let mut numbers = [source.1, target.1, &[count], tag.1, strides].concat().into_iter();
        let is_sound =
            matches!(strides.len(), 0 | 2) && numbers.all(|number| ir.type_of(number) == Type::INDEX);
        is_sound.then_some(Self { source, target, count, tag, strides })
    }
}

fn split_place<'ir>(ir: &Ir, operands: &'ir [Value]) -> Option<(Place<'ir>, &'ir [Value])> {
    let (&memref, rest) = operands.split_first().filter(|(first, _)| ir.is_memref(ir.type_of(**first)))?;
    let (indices, rest) = rest.split_at_checked(ir.rank(ir.type_of(memref))?)?;
    Some(((memref, indices), rest))
}

fn verify_start(ir: &Ir, op: Op) -> Result<()> {
    let wanted =
        "needs a source, a target, a count and a tag, each memref with its indices, and 0 or 2 more indices";
    ensure!(ir, op, Transfer::of(ir, op).is_some(), "{wanted}");
    Ok(())
}

fn verify_wait(ir: &Ir, op: Op) -> Result<()> {
    let is_indexed = split_place(ir, ir.operands(op)).is_some_and(|(_, rest)| rest.len() == 1);
    ensure!(ir, op, is_indexed, "needs one index for each dimension of its tag");
    Ok(())
}

fn parse_start(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let parts = p.separated(|p| {
        let first = p.operand()?;
        Ok((first, if p.at("[") { Some(p.operands_in("[", "]")?) } else { None }))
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
    state.set_typed("source", operands.next());
    state.set_typed("operands", operands);
    Ok(())
}

fn print_start(p: &mut Printer, op: Op) {
    let Some(Transfer { source, target, count, tag, strides }) = Transfer::of(p.ir, op) else {
        p.give_up();
        return;
    };
    p.text(" ").value(source.0).text("[").values(source.1).text("], ");
    p.value(target.0).text("[").values(target.1).text("], ").value(count).text(", ");
    p.value(tag.0).text("[").values(tag.1).text(if strides.is_empty() { "]" } else { "], " }).values(strides);
    p.attr_dict(op, &[]).text(" : ").types_of(&[source.0, target.0, tag.0]);
}

fn start(machine: &mut Machine, op: Op) -> Run<()> {
    let transfer = Transfer::of(machine.ir, op).ok_or_else(Stop::malformed)?;
    if !transfer.strides.is_empty() {
        return Err(Stop::unsupported("a DMA with strides"));
    }
    let (tag, task) = (tag_cell(machine, transfer.tag)?, machine.start_task(op, &[], copy)?);
    machine.tag_task(tag, task);
    Ok(())
}

fn wait(machine: &mut Machine, op: Op) -> Run<()> {
    let (tag, _) = split_place(machine.ir, machine.ir.operands(op)).ok_or_else(Stop::malformed)?;
    let tag = tag_cell(machine, tag)?;
    machine.wait_for_tag(tag)
}

fn copy(machine: &mut Machine, op: Op) -> Run<Data> {
    let Transfer { source, target, count, tag, .. } =
        Transfer::of(machine.ir, op).ok_or_else(Stop::malformed)?;
    let count = machine.integer(count)?;
    let (source, target) = (elements_from(machine, source, count)?, elements_from(machine, target, count)?);
    machine.copy(&source, &target)?;
    // The engine signals through the tag, which must still be there.
    tag_cell(machine, tag)?;
    Ok(Data::new())
}

/// The `count` elements that lie side by side from `place` on.
fn elements_from(machine: &Machine, (memref, indices): Place, count: i64) -> Run<MemRef> {
    let memref = machine.get(memref).memref()?;
    Trap::InvalidOperand.unless(count >= 0, "a DMA moves a negative number of elements")?;
    let offset = memref.address(&machine.integers(indices)?);
    Ok(MemRef { offset, sizes: [count][..].into(), strides: [1][..].into(), ..*memref })
}

fn tag_cell(machine: &mut Machine, (tag, indices): Place) -> Run<(Buffer, i64)> {
    let (tag, index) = (machine.get(tag).memref()?, machine.integers(indices)?);
    machine.load(&tag, &index)?;
    Ok((tag.buffer, tag.address(&index)))
}
