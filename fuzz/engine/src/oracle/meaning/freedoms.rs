//! A second run of the input, under the freedoms that upstream's documentation gives its passes.
//!
//! - The memory behind `to_tensor ... writable` may be overwritten, so it becomes undefined. It holds
//!   every tensor of its shape, unless its type shows that two elements share a place.
//! - A `buffer_layout` is a promise that the dynamic sizes of the argument will fit it.
//! - A tensor from `to_tensor` may share its memory, so to use it after that memory changes has no meaning.
//! - `to_buffer` of such a tensor may be that memory itself.
//! - Deallocation and out-parameters may copy the memrefs that a function returns.
//! - `dealloc_tensor` may free the memory of any tensor related to its operand, and a pass may touch any
//!   memref, even one that is poison. A run with either is not judged.
//! - Deallocation may stop a program that frees by hand a buffer which it has not marked so.
//! - `memref.realloc` need not free its source, and a gather has no meaning beyond the row that it starts in.
//! - A float for which an op allows several values becomes undefined.
//! - A lowering may assume that indices fit in 32 bits, or print a wide integer in halves.
//! - Buffers may lie at any address, and a task may run at any time before its wait.
//!
//! Our out-parameters keep every alias that a caller could notice, and our `dealloc_tensor` frees nothing that lives
//! on but for an argument of the outermost call. They are held to that.
//!
//! It is made only once a difference is found, so it costs nothing while programs agree.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shakedown_core::interpret::{Array, Datum, Machine, MemRef, Number, Origin, Run, Stop, Watcher};
use shakedown_core::types::MemRefType;
use shakedown_core::{DYNAMIC, Ir, Op, OpKind, Traits, Type, Value};

use super::floats::undefine_free_results;
use super::ownership::{MANUAL, deallocates, is_for_hand_frees};
use super::values::{Placement, from_plain, require_no_overlap, to_plain};
use super::{Programs, Standard};
use crate::contract::{Freedom, any_may};

pub(super) struct Freedoms {
    frees_tensors: bool,
    rewrites_floats: bool,
    deallocates: bool,
    copies_results: bool,
    narrows_indices: bool,
    /// The types that only the input prints, after a pass that may print them in halves.
    split_types: Vec<Type>,
    loans: Vec<Loan>,
    /// For each tensor, by its address, the loans whose memory it may share. Holding on to the tensor keeps
    /// the machine from changing it in place.
    borrowers: FxHashMap<*const Array, (Rc<Array>, Vec<usize>)>,
    /// For each op that is running, the loans of its operands.
    running: Vec<Vec<usize>>,
    /// What the `to_buffer` that is running may give instead of new memory.
    lent_memory: Option<Rc<MemRef>>,
}

/// One run of `to_tensor`.
struct Loan {
    memory: Rc<MemRef>,
    tensor: Rc<Array>,
    /// What the memory held just after it.
    contents: Array,
    /// For memory that it has made undefined, where contents cannot show a write: the buffer's count of stores.
    stores: Option<u64>,
}

impl Freedoms {
    pub fn new(&Programs { standard, before, after, passes, .. }: &Programs, function: Op) -> Self {
        let is_mlir = standard != Standard::Own;
        let mut split_types = Vec::new();
        if any_may(passes, Freedom::SPLIT_PRINTED_INTEGERS) {
            let kept: Vec<String> = printed_types(after).into_iter().map(|ty| after.show_type(ty)).collect();
            split_types = printed_types(before);
            split_types.retain(|&ty| !kept.contains(&before.show_type(ty)));
        }
        Self {
            frees_tensors: is_mlir
                || before.signature(function).inputs.iter().any(|&ty| before.is_tensor(ty)),
            rewrites_floats: is_mlir,
            deallocates: deallocates(passes),
            copies_results: deallocates(passes) || is_mlir && any_may(passes, Freedom::ADD_OUT_PARAMS),
            narrows_indices: any_may(passes, Freedom::NARROW_INDICES),
            split_types,
            loans: Vec::new(),
            borrowers: FxHashMap::default(),
            running: Vec::new(),
            lent_memory: None,
        }
    }

    /// The loans behind these values; an error if the memory of one has changed.
    fn check_use(&self, machine: &mut Machine, data: &[Datum]) -> Run<Vec<usize>> {
        let borrower = |datum: &Datum| self.borrowers.get(&Rc::as_ptr(&datum.array().ok()?));
        let tensors = data.iter().filter(|datum| matches!(datum, Datum::Array(_)));
        let mut loans: Vec<usize> =
            tensors.filter_map(borrower).flat_map(|(_, loans)| loans).copied().collect();
        loans.sort_unstable();
        loans.dedup();
        for loan in loans.iter().map(|&loan| &self.loans[loan]) {
            let is_written =
                loan.stores.is_some_and(|stores| stores != machine.buffer(loan.memory.buffer).stores);
            if is_written || machine.load_all(&loan.memory)? != loan.contents {
                return Err(Stop::unsupported("a tensor that is used after the memory behind it changed"));
            }
        }
        Ok(loans)
    }

    fn lend(&mut self, machine: &mut Machine, op: Op, tensor: Rc<Array>) -> Run<usize> {
        let memory = machine.get(machine.ir.operands(op)[0]).memref()?;
        let is_being_updated = |&loan: &usize| {
            self.loans[loan].stores.is_some() && self.loans[loan].memory.buffer == memory.buffer
        };
        if self.running.iter().flatten().any(is_being_updated) {
            return Err(Stop::unsupported("memory that is lent again while a loop updates its tensor"));
        }
        let is_writable = machine.ir.has_attr(op, "writable");
        if is_writable {
            let ty = machine.ir.type_of(machine.ir.operands(op)[0]);
            let is_spelled_out = machine.ir.has_static_shape(ty)
                && machine.ir.strided_layout(ty).is_some_and(|layout| !layout.strides.contains(&DYNAMIC));
            if !is_spelled_out {
                require_no_overlap(machine, &memory)?;
            }
            let garbage = machine.filled(&memory.sizes, Datum::Undefined)?;
            machine.store_all(&memory, &garbage)?;
        }
        let stores = is_writable.then(|| machine.buffer(memory.buffer).stores);
        self.loans.push(Loan { contents: machine.load_all(&memory)?, memory, tensor, stores });
        Ok(self.loans.len() - 1)
    }
}

impl Watcher for Freedoms {
    fn before(&mut self, machine: &mut Machine, op: Op) -> Run<()> {
        if self.frees_tensors && machine.ir.kind(op) == OpKind::BufferizationDeallocTensor {
            return Err(Stop::unsupported("which tensors a 'bufferization.dealloc_tensor' frees"));
        }
        let operands = machine.get_all(machine.ir.operands(op));
        if let (true, [Datum::MemRef(freed)]) =
            (self.deallocates && machine.ir.has_attr(op, MANUAL), &operands[..])
            && machine.ir.kind(op) == OpKind::MemRefDealloc
            && !is_for_hand_frees(machine.ir, machine.buffer(freed.buffer).source)
        {
            return Err(Stop::unsupported("a buffer that is freed by hand, though not marked so"));
        }
        match (machine.ir.kind(op), &operands[..]) {
            (OpKind::MemRefRealloc, [Datum::MemRef(old), ..])
                if machine.ir.kind(machine.buffer(old.buffer).source) == OpKind::FuncFunc =>
            {
                return Err(Stop::unsupported("whether a 'memref.realloc' frees a buffer from outside"));
            }
            (OpKind::VectorGather | OpKind::VectorScatter, [Datum::Array(_), ..])
                if leaves_its_row(machine, op)? =>
            {
                return Err(Stop::unsupported("a gather or scatter beyond one row of a tensor"));
            }
            (OpKind::VectorPrint, [_]) if self.split_types.contains(&operand_type(machine.ir, op)) => {
                return Err(Stop::unsupported("a wide integer that is printed in halves"));
            }
            (OpKind::ArithRemui | OpKind::ArithRemsi, _) if is_free_remainder(machine.ir, op) => {
                return Err(Stop::unsupported("a remainder of an address that no alignment fixes"));
            }
            _ if self.narrows_indices && has_wide_index(machine, op) => {
                return Err(Stop::unsupported("an index that does not fit in 32 bits"));
            }
            (OpKind::FuncCall, _) => require_fit_for_layouts(machine, op, &operands)?,
            _ => {}
        }
        let loans = self.check_use(machine, &operands)?;
        if let (OpKind::BufferizationToBuffer, [Datum::Array(tensor)]) = (machine.ir.kind(op), &operands[..])
        {
            let loan = self.loans.iter().find(|loan| Rc::ptr_eq(&loan.tensor, tensor));
            self.lent_memory = loan.map(|loan| Rc::clone(&loan.memory));
        }
        if !machine.ir.has_trait(op, Traits::TERMINATOR) {
            self.running.push(loans);
        }
        Ok(())
    }

    fn after(&mut self, machine: &mut Machine, op: Op) -> Run<()> {
        let ir = machine.ir;
        let mut loans = self.running.pop().unwrap_or_default();
        if self.rewrites_floats {
            undefine_free_results(machine, op)?;
        }
        for &result in ir.results(op) {
            let (ty, datum) = (ir.type_of(result), machine.get(result).clone());
            match (ir.kind(op), &datum) {
                (_, Datum::Undefined) if ir.is_memref(ty) || ir.is_tensor(ty) => {
                    return Err(Stop::unsupported("a memref or tensor that has not even a size"));
                }
                (OpKind::BufferizationToTensor, Datum::Array(tensor)) => {
                    loans.push(self.lend(machine, op, Rc::clone(tensor))?);
                }
                (OpKind::BufferizationToBuffer, _) if let Some(memory) = self.lent_memory.take() => {
                    machine.set(result, Datum::MemRef(memory));
                }
                (OpKind::FuncCall | OpKind::FuncCallIndirect, Datum::MemRef(_)) if self.copies_results => {
                    let contents = to_plain(machine, &datum)?;
                    // A copy of memory from outside is no more surely aligned than that memory.
                    let maker = machine.buffer(datum.memref()?.buffer).source;
                    let source = if ir.kind(maker) == OpKind::FuncFunc { maker } else { op };
                    let placement = Placement { source, origin: Origin::Heap, gap: 0 };
                    let copy = from_plain(machine, ty, &contents, placement)?;
                    machine.note_possible_copy(&*datum.memref()?, &*copy.memref()?)?;
                    machine.set(result, copy);
                }
                _ => {}
            }
            if let Datum::Array(tensor) = datum
                && ir.is_tensor(ty)
                && !loans.is_empty()
            {
                self.borrowers
                    .entry(Rc::as_ptr(&tensor))
                    .or_insert((tensor, Vec::new()))
                    .1
                    .clone_from(&loans);
            }
        }
        Ok(())
    }
}

fn operand_type(ir: &Ir, op: Op) -> Type {
    ir.type_of(ir.operands(op)[0])
}

fn printed_types(ir: &Ir) -> Vec<Type> {
    let prints = ir.find_all(ir.root(), OpKind::VectorPrint);
    prints.into_iter().flat_map(|print| ir.operands(print)).map(|&value| ir.type_of(value)).collect()
}

/// Only a test of alignment, by a constant power of two, tells something that a pass must keep.
fn is_free_remainder(ir: &Ir, remainder: Op) -> bool {
    let &[dividend, divisor] = ir.operands(remainder) else { return false };
    ir.defined_by(dividend, OpKind::MemRefExtractAlignedPointerAsIndex).is_some()
        && ir.constant_integer(divisor).is_none_or(|divisor| divisor.count_ones() != 1)
}

/// Whether `op` casts a wide number to or from an index, or is a vector op with a wide index. A mask is made from the
/// distance between an index and a size, so that must fit too.
fn has_wide_index(machine: &Machine, op: Op) -> bool {
    use OpKind::*;
    const WIDEST: u128 = 1 << 30;
    let ir = machine.ir;
    let is_wide = |&operand: &Value| {
        let Ok(number) = Number::of(ir, ir.element_or_self(ir.type_of(operand))) else { return false };
        let mut lanes = machine.get(operand).lanes().iter().filter_map(Datum::as_bits);
        lanes.any(|bits| number.signed(bits).unsigned_abs() > WIDEST)
    };
    match ir.kind(op) {
        ArithIndexCast | IndexCasts => ir.operands(op).iter().any(is_wide),
        ArithIndexCastui | IndexCastu => {
            let lanes = machine.get(ir.operands(op)[0]).lanes();
            lanes.iter().filter_map(Datum::as_bits).any(|bits| bits > WIDEST)
        }
        VectorPrint => false,
        _ => {
            let mut indices = ir.operands(op).iter().filter(|&&operand| ir.type_of(operand) == Type::INDEX);
            ir.dialect(op) == "vector" && indices.any(is_wide)
        }
    }
}

fn require_fit_for_layouts(machine: &mut Machine, call: Op, arguments: &[Datum]) -> Run<()> {
    let (ir, callee) = (machine.ir, machine.symbol(call, "callee")?);
    for (position, argument) in arguments.iter().enumerate() {
        let layout = ir.argument_attr(callee, position, "bufferization.buffer_layout");
        let is_open = layout.is_some() && !ir.has_static_shape(ir.type_of(ir.operands(call)[position]));
        if let (true, Datum::Array(tensor)) = (is_open, argument) {
            let shape = Some(tensor.shape().into());
            let ty = ir.memref_from(MemRefType { shape, element: Type::I8, layout, space: None });
            let memory = machine.allocate(
                call,
                Origin::External,
                ty.map_err(|_| Stop::malformed())?,
                tensor.shape(),
            )?;
            require_no_overlap(machine, &memory)?;
        }
    }
    Ok(())
}

/// Whether a lane lies before the start or beyond its row, or the start is no element itself.
fn leaves_its_row(machine: &Machine, gather: Op) -> Run<bool> {
    let ir = machine.ir;
    let (sizes, start) = (machine.operand(gather, "base")?.shape(), machine.indices(gather, "offsets")?);
    if start.iter().zip(sizes).any(|(at, &size)| !(0..size).contains(at)) {
        return Ok(true);
    }
    let room = sizes.last().zip(start.last()).map_or(1, |(length, at)| length - at);
    let steps = ir.operand(gather, "indices").ok_or_else(Stop::malformed)?;
    let number = Number::of(ir, ir.element_or_self(ir.type_of(steps)))?;
    let stays = |step: u128| (0..i128::from(room)).contains(&number.signed(step));
    Ok(!machine.get(steps).lanes().iter().all(|step| step.as_bits().is_some_and(stays)))
}
