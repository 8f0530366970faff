//! Writes the code of each transfer: frees, comparisons, flags, and the copies that a return needs.

use shakedown_core::tables::IdMap;

use shakedown_core::ir::Values;
use shakedown_core::{Builder, Code, Ir, NewOp, Op, OpKind, Point, Result, Use, Value};

use super::buffers::{Buffers, frees_manually};
use super::calls::Calls;
use super::exits::ExitKind;
use super::flags::Flags;
use super::transfers::{Estate, Transfer};
use crate::analysis::{Origin, Rewiring, Sender};
use crate::deallocate::addresses::{Owner, first_owners, free_unless_retained};
use crate::deallocate::anchors::Anchors;
use crate::deallocate::build::{self, Condition};

/// Up to this many heirs, each orphan gets a `bufferization.dealloc` of its own, which lowers to the least code.
const MOST_HEIRS_FOR_SEPARATE_OPS: usize = 8;

pub fn emit(ir: &mut Ir, buffers: &Buffers, calls: &Calls, transfers: Vec<Transfer>) -> Result<()> {
    let flags = Flags::new(ir, buffers, calls, &transfers)?;
    let estates = transfers.iter().flat_map(|transfer| &transfer.estates);
    let compared =
        estates.flat_map(|estate| estate.heirs.iter().map(|(_, heir)| heir).chain(&estate.orphans));
    let anchors = Anchors::new(ir, &buffers.flow, compared.copied(), |value| buffers.may_be_shifted(value));
    let emitter = Emitter { buffers, calls, flags, anchors };
    let mut rewiring = Rewiring::default();
    for &(handle, op) in transfers.iter().flat_map(|transfer| &transfer.freed_early) {
        emitter.free(&mut Builder::before(ir, op), &[handle])?;
    }
    for transfer in &transfers {
        match transfer.exit.kind {
            ExitKind::Send { junction, sender } => {
                let sender = &buffers.flow.junctions[junction].senders[sender];
                emitter.send(ir, transfer, sender, junction, &mut rewiring)?;
            }
            ExitKind::Return => {
                emitter.leave_function(&mut Builder::before(ir, transfer.exit.op), transfer)?
            }
            ExitKind::Closed | ExitKind::BeforeBranch => {
                emitter.hand_over(&mut Builder::before(ir, transfer.exit.op), transfer)?;
            }
        }
    }
    rewiring.apply(ir);
    for &op in &buffers.flow.ops {
        emitter.guard_manual_free(ir, op);
    }
    Ok(())
}

/// Gives these operands of one return buffers of their own; one for each value.
pub fn copy_results(ir: &mut Ir, results: &[Use]) {
    let mut copies = IdMap::default();
    for &result in results {
        let value = ir.used_value(result);
        let copy = *copies.entry((result.op, value)).or_insert_with(|| {
            let ty = ir.type_of(value);
            Builder::before(ir, result.op).value(NewOp::new(OpKind::BufferizationClone).operand(value), ty)
        });
        ir.set_operand(result.op, result.index, copy);
    }
}

struct Emitter<'a> {
    buffers: &'a Buffers,
    calls: &'a Calls,
    flags: Flags,
    anchors: Anchors<'a>,
}

impl Emitter<'_> {
    fn send(
        &self,
        ir: &mut Ir,
        transfer: &Transfer,
        sender: &Sender,
        junction: usize,
        rewiring: &mut Rewiring,
    ) -> Result<()> {
        // Code for one edge of several needs a block of its own.
        let has_code = self.owners(&transfer.freed).next().is_some()
            || transfer.estates.iter().any(|estate| self.owners(&estate.orphans).next().is_some());
        let region = ir.parent_region(sender.op).filter(|_| has_code && ir.successors(sender.op).len() > 1);
        let edge_block = region.map(|region| {
            let block = ir.new_block([]);
            ir.append_block(region, block);
            block
        });
        let loc = ir.loc(sender.op);
        let builder = &mut Builder::new(ir, edge_block.map_or(Point::Before(sender.op), Point::End), loc);
        let owns = self.hand_over(builder, transfer)?;
        let mut values = Values::from(sender.sent(builder.ir));
        values.extend(self.flags.added[junction].iter().map(|&position| owns[position].value(builder)));
        self.anchors.send(builder, junction, &mut values);
        if let Some(block) = edge_block {
            let target = builder.ir.successors(sender.op)[sender.successor];
            builder.add(NewOp::new(OpKind::CfBr).operands(values).successor(target));
            rewiring.redirect(sender, block);
        } else if values.len() > sender.operands.len() {
            rewiring.set(sender, values);
        }
        Ok(())
    }

    fn leave_function(&self, builder: &mut Builder, transfer: &Transfer) -> Result<()> {
        let owns = self.settle_estates(builder, transfer)?;
        let returns_flags = self.calls.returns_flags(self.buffers.function)
            && builder.ir.kind(transfer.exit.op) == OpKind::FuncReturn;
        let mut flags = Values::new();
        for (&operand, owns) in transfer.passed.iter().zip(owns) {
            let value = builder.ir.used_value(operand);
            let ty = builder.ir.type_of(value);
            if builder.ir.is_memref(ty) && returns_flags {
                flags.push(owns.value(builder));
            } else if self.buffers.may_be_foreign(value) && builder.ir.is_memref(ty) {
                let clone = NewOp::new(OpKind::BufferizationClone).operand(value);
                let owned =
                    build::choose(builder, owns, |_| Ok(value), |builder| Ok(builder.value(clone, ty)))?;
                builder.ir.set_operand(operand.op, operand.index, owned);
            }
        }
        let count = transfer.passed.len();
        builder.ir.splice_operands(transfer.exit.op, count..count, &flags);
        self.free(builder, &transfer.freed)
    }

    /// Ends the handles of `transfer`, and returns whether each passed value now owns its buffer.
    fn hand_over(&self, builder: &mut Builder, transfer: &Transfer) -> Result<Vec<Condition>> {
        let owns = self.settle_estates(builder, transfer)?;
        self.free(builder, &transfer.freed)?;
        Ok(owns)
    }

    fn settle_estates(&self, builder: &mut Builder, transfer: &Transfer) -> Result<Vec<Condition>> {
        let flag = |moved: &Option<Value>| moved.map_or(Condition::FALSE, |handle| self.flags.of(handle));
        let mut owns: Vec<Condition> = transfer.moved.iter().map(flag).collect();
        for estate in transfer.estates.iter().filter(|estate| self.owners(&estate.orphans).next().is_some()) {
            for &position in &estate.dependents {
                copy_dependent(builder, transfer.passed[position])?;
            }
            self.inherit(builder, transfer, estate, &mut owns)?;
        }
        Ok(owns)
    }

    fn inherit(
        &self,
        builder: &mut Builder,
        transfer: &Transfer,
        estate: &Estate,
        owns: &mut [Condition],
    ) -> Result<()> {
        // A value that surely owns its buffer cannot be showing that of an orphan.
        let heirs = estate.heirs.iter().filter(|&&(position, _)| owns[position] != Condition::TRUE);
        let (positions, retained): (Vec<usize>, Vec<Value>) = heirs.copied().unzip();
        let is_needed = transfer.exit.kind != ExitKind::Return
            || self.calls.returns_flags(self.buffers.function)
            || retained.iter().any(|&memref| self.buffers.may_be_foreign(memref));
        let found = self.release_orphans(builder, transfer.exit.op, &estate.orphans, &retained)?;
        if !is_needed || retained.is_empty() {
            return Ok(());
        }
        let any = |heir: usize| found.iter().fold(Condition::FALSE, |any, row| any.or(builder, row[heir]));
        let mut inherits: Vec<Condition> = (0..retained.len()).map(any).collect();
        if !estate.tells_all {
            let keys = retained.iter().map(|&heir| self.anchors.of(heir));
            inherits = first_owners(builder, &keys.zip(inherits).collect::<Vec<_>>())?;
        }
        for (position, inherits) in positions.into_iter().zip(inherits) {
            owns[position] = owns[position].or(builder, inherits);
        }
        Ok(())
    }

    /// Frees the orphans that no heir shows. Each row of the result tells each heir whether it shows one of some.
    fn release_orphans(
        &self,
        builder: &mut Builder,
        exit: Op,
        orphans: &[Value],
        heirs: &[Value],
    ) -> Result<Vec<Vec<Condition>>> {
        let mut owners = Vec::new();
        for (handle, owns) in self.owners(orphans) {
            owners.push(Owner {
                memref: self.whole_buffer(builder, handle)?,
                key: self.anchors.of(handle),
                owns,
            });
        }
        let compared = || heirs.iter().chain(orphans).copied().filter(|_| !heirs.is_empty());
        if let Some(value) = compared().find(|&value| !self.anchors.is_traceable(value)) {
            let error = builder.ir.refuse(
                exit,
                Code::AmbiguousAddress,
                "passes on one of several buffers, and their addresses cannot tell which",
            );
            let note = "this may be a 'memref.view' that went through an unknown op or a call";
            return Err(error.with_note(builder.ir.value_loc(value), note));
        }
        // A `bufferization.dealloc` compares the memrefs' own addresses, so it cannot use anchors.
        if compared().any(|value| self.anchors.of(value) != value) {
            let keys: Vec<Value> = heirs.iter().map(|&heir| self.anchors.of(heir)).collect();
            return Ok(vec![free_unless_retained(builder, &owners, &keys)?]);
        }
        let owners: Vec<_> = owners.iter().map(|owner| (owner.memref, owner.owns)).collect();
        let per_op = if heirs.len() <= MOST_HEIRS_FOR_SEPARATE_OPS { 1 } else { owners.len() };
        Ok(owners.chunks(per_op).map(|owners| build::release(builder, owners, heirs)).collect())
    }

    fn free(&self, builder: &mut Builder, handles: &[Value]) -> Result<()> {
        for (handle, flag) in self.owners(handles) {
            let buffer = self.whole_buffer(builder, handle)?;
            build::release(builder, &[(buffer, flag)], &[]);
        }
        Ok(())
    }

    /// Those of `handles` that may own a buffer, with their flags.
    fn owners(&self, handles: &[Value]) -> impl Iterator<Item = (Value, Condition)> {
        let flagged = handles.iter().map(|&handle| (handle, self.flags.of(handle)));
        flagged.filter(|&(_, flag)| flag != Condition::FALSE)
    }

    fn whole_buffer(&self, builder: &mut Builder, handle: Value) -> Result<Value> {
        if self.buffers.flow.origin(handle) == Origin::Heap {
            Ok(handle)
        } else {
            build::base_buffer(builder, handle)
        }
    }

    /// Stops the program before it frees by hand a buffer that will be freed for it.
    fn guard_manual_free(&self, ir: &mut Ir, op: Op) {
        let Some(&memref) = ir.operands(op).first().filter(|_| frees_manually(ir, op)) else { return };
        let flag = self.flags.of(self.buffers.flow.base(memref));
        if flag != Condition::FALSE {
            let message = ir.string_attr("a buffer that is freed automatically is also freed by hand");
            let builder = &mut Builder::before(ir, op);
            let is_manual = flag.not(builder).value(builder);
            builder.add(NewOp::new(OpKind::CfAssert).operand(is_manual).attr("msg", message));
        }
    }
}

/// Gives `operand` a copy of its tensor, which then outlives the buffer that it was a view of.
pub fn copy_dependent(builder: &mut Builder, operand: Use) -> Result<()> {
    let value = builder.ir.used_value(operand);
    let ty = builder.ir.type_of(value);
    if !builder.ir.is_tensor(ty) || builder.ir.rank(ty).is_none() {
        let error = builder.ir.refuse(
            operand.op,
            Code::BufferOutlivesScope,
            "uses a buffer beyond the end of its scope, where it could not be freed",
        );
        return Err(error.with_note(builder.ir.value_loc(value), "the buffer is seen through this value"));
    }
    let copy = NewOp::new(OpKind::BufferizationAllocTensor).operands([value; 0]).operand(value);
    let copy = builder.value(copy, ty);
    builder.ir.set_operand(operand.op, operand.index, copy);
    Ok(())
}
