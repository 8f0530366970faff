//! Regions, blocks and branches. A condition that is the same in all iterations around it is decided by the path.
//! One that is not runs both regions, and selects between what they leave.

use rustc_hash::FxHashMap;
use shakedown_core::dialects::affine::{ParallelBounds, condition, map, parallel_steps};
use shakedown_core::dialects::cf::case_values;
use shakedown_core::dialects::scf::forall_ranges;
use shakedown_core::interpret::{Number, Trap};
use shakedown_core::limits::with_stack;
use shakedown_core::{Block, Op, OpKind, Traits, Type};
use smallvec::smallvec;

use super::super::domain::{Claim, Head, List, Logic, Term};
use super::{Machine, Run, Val, Vals, part, unknown};

impl Machine<'_> {
    pub(super) fn run_region(
        &mut self,
        op: Op,
        region: usize,
        arguments: impl IntoIterator<Item = Val>,
    ) -> Run<Vals> {
        Ok(self.run_to_exit(op, region, arguments)?.1)
    }

    /// The terminator that leaves the region, and its operands.
    pub(super) fn run_to_exit(
        &mut self,
        op: Op,
        region: usize,
        arguments: impl IntoIterator<Item = Val>,
    ) -> Run<(Option<Op>, Vals)> {
        let Some(entry) = self.ir.entry_block(op, region) else { return Ok((None, Vals::new())) };
        self.bind(self.ir.arguments(entry), arguments);
        let height = self.memory.stack.len();
        let exit = with_stack(|| self.run_blocks(entry))?;
        if self.ir.has_trait(op, Traits::ALLOCATION_SCOPE) {
            for buffer in self.memory.stack.split_off(height) {
                self.memory.buffers[buffer].freed_by = Some(op);
            }
        }
        Ok(exit)
    }

    pub(super) fn scf_op(&mut self, op: Op) -> Run<Vals> {
        use OpKind::*;
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        match ir.kind(op) {
            ScfExecuteRegion => self.run_region(op, 0, []),
            ScfIf => self.if_else(op, self.term(operands[0])?),
            ScfIndexSwitch => {
                let cases = ir.integers(op, "cases").iter().map(|&case| terms.int(case));
                let case = self.case_taken(self.term(operands[0])?, cases)?;
                self.run_region(op, case, [])
            }
            ScfFor => {
                let (bounds, ty) = (self.terms_of(&operands[..3])?, ir.type_of(operands[0]));
                // Other counters are followed only where every reading of their bits agrees.
                let most = Number::of(ir, ty).map_or(0, |number| number.sign_bit().min(1 << 62) as i64 - 1);
                let is_small =
                    |&bound: &Term| matches!(terms.head(bound), Head::Number(bits) if bits <= most as u128);
                if (ty != Type::INDEX || ir.has_attr(op, "unsignedCmp")) && !bounds.iter().all(is_small) {
                    return unknown("a loop whose counter is no index, with bounds that are not known");
                }
                self.sequential(op, &bounds, self.get_all(ir.group(op, "initArgs"))?)
            }
            ScfWhile => {
                let mut carried = self.get_all(operands)?;
                loop {
                    let mut forwarded = self.run_region(op, 0, carried)?;
                    let Val::Term(condition) = forwarded.remove(0) else { return self.unsupported() };
                    if !self.decide(condition)? {
                        return Ok(forwarded);
                    }
                    carried = self.run_region(op, 1, forwarded)?;
                }
            }
            ScfForall => {
                let [lower, upper, steps] = forall_ranges(ir, op).map(|list| self.mixed(&list));
                self.parallel(op, [lower?, upper?, steps?], self.group("outputs")?)
            }
            ScfParallel => {
                let [lower, upper, steps] = ["lowerBound", "upperBound", "step"].map(|name| self.group(name));
                self.parallel(op, [lower?, upper?, steps?], self.group("initVals")?)
            }
            _ => self.unsupported(),
        }
    }

    pub(super) fn affine_op(&mut self, op: Op) -> Run<Vals> {
        use OpKind::*;
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        match ir.kind(op) {
            kind @ (AffineApply | AffineMin | AffineMax) => {
                let results = self.apply(map(ir, op, "map"), operands)?;
                Ok(smallvec![
                    terms.extremum(if kind == AffineMax { Head::Max } else { Head::Min }, &results).into()
                ])
            }
            kind @ (AffineLoad | AffineStore) => {
                let (indices, memref) =
                    (self.apply(map(ir, op, "map"), ir.group(op, "indices"))?, self.operand("memref")?);
                if kind == AffineLoad {
                    self.load(memref, &indices)
                } else {
                    self.store(operands[0], memref, &indices)
                }
            }
            AffineFor => {
                let lower = self.apply(map(ir, op, "lowerBoundMap"), ir.group(op, "lowerBoundOperands"))?;
                let upper = self.apply(map(ir, op, "upperBoundMap"), ir.group(op, "upperBoundOperands"))?;
                let step = terms.int(part(ir.integer(op, "step"))?);
                let bounds = [terms.extremum(Head::Max, &lower), terms.extremum(Head::Min, &upper), step];
                self.sequential(op, &bounds, self.get_all(ir.group(op, "inits"))?)
            }
            AffineParallel if ir.results(op).is_empty() => {
                let mut tightest = |bounds: ParallelBounds, head| -> Run<List> {
                    let results = self.apply(bounds.map, bounds.operands)?;
                    Ok(bounds.runs(&results).map(|run| terms.extremum(head, run)).collect())
                };
                let [lower, upper] = ParallelBounds::of(ir, op);
                let bounds = [
                    tightest(lower, Head::Max)?,
                    tightest(upper, Head::Min)?,
                    terms.ints(&parallel_steps(ir, op)),
                ];
                self.parallel(op, bounds, List::new())
            }
            AffineIf => {
                let set = part(condition(ir, op))?;
                let results = self.apply(&set.constraints, operands)?;
                let holds = results.iter().zip(&set.is_equality).map(|(&result, &is_equality)| {
                    terms.equal(
                        if is_equality { result } else { terms.extremum(Head::Min, &[result, Term::ZERO]) },
                        Term::ZERO,
                    )
                });
                self.if_else(op, holds.fold(Term::TRUE, |all, one| terms.logic(Logic::And, all, one)))
            }
            AffineDelinearizeIndex | AffineLinearizeIndex => self.compute(op),
            _ => self.unsupported(),
        }
    }

    fn apply(
        &mut self,
        map: &shakedown_core::affine::AffineMap,
        operands: &[shakedown_core::Value],
    ) -> Run<List> {
        let (terms, inputs) = (self.terms, self.terms_of(operands)?);
        if let Some(numbers) = terms.as_ints(&inputs) {
            let results = map.evaluate(&numbers).map(|results| terms.ints(&results));
            return results.map_or_else(
                || self.trap(Trap::InvalidOperand, "has a map that overflows or divides by zero"),
                Ok,
            );
        }
        let results = terms.apply_map(map, &inputs);
        if map.divides_by(|_| true) {
            self.claim(Claim::Runs, results.iter().copied())?;
        }
        Ok(if inputs.contains(&Term::UNDEFINED) {
            smallvec![Term::UNDEFINED; results.len()]
        } else {
            results
        })
    }

    fn run_blocks(&mut self, entry: Block) -> Run<(Option<Op>, Vals)> {
        let ir = self.ir;
        let (mut next, mut branches) = (ir.first_op(entry), 0);
        while let Some(op) = next {
            next = ir.next_op(op);
            if next.is_some() || !ir.has_trait(op, Traits::TERMINATOR) {
                self.step(op)?;
            } else if !self.terms.burn() {
                return unknown("a run this long");
            } else if ir.kind(op) == OpKind::Opaque {
                return unknown(format_args!("the op '{}'", ir.op_name(op)));
            } else if ir.successors(op).is_empty() {
                return Ok((Some(op), self.get_all(ir.operands(op))?));
            } else {
                let successor = self.branch(op)?;
                branches += 1;
                if ir.is_endless_from(successor, branches) {
                    return unknown("a run that never ends");
                }
                next = ir.first_op(successor);
            }
        }
        Ok((None, Vals::new()))
    }

    fn branch(&mut self, op: Op) -> Run<Block> {
        let (ir, terms) = (self.ir, self.terms);
        let outer = std::mem::replace(&mut self.op, op);
        let number = match ir.kind(op) {
            OpKind::CfBr => 0,
            OpKind::CfCondBr => usize::from(!self.decide(self.term(ir.operands(op)[0])?)?),
            OpKind::CfSwitch if ir.bit_width(ir.type_of(ir.operands(op)[0])) <= Some(u64::BITS) => {
                let cases = case_values(ir, op).flatten().map(|bits| terms.scalar(Head::Number(bits), []));
                self.case_taken(self.term(ir.operands(op)[0])?, cases)?
            }
            _ => return self.unsupported(),
        };
        let flows = ir.flows(op);
        let flow = part(flows.get(number))?;
        self.bind(&flow.receivers, self.get_all(flow.sent(ir))?);
        self.op = outer;
        part(ir.successors(op).get(number).copied())
    }

    /// Counted from one; zero for the default.
    fn case_taken(&mut self, selector: Term, cases: impl Iterator<Item = Term>) -> Run<usize> {
        if selector == Term::UNDEFINED {
            return self.decide(selector).map(usize::from);
        } else if self.terms.as_int(selector).is_none() {
            self.claim(Claim::Runs, [selector])?;
        }
        for (number, case) in cases.enumerate() {
            if self.decide(self.terms.equal(selector, case))? {
                return Ok(number + 1);
            }
        }
        Ok(0)
    }

    fn if_else(&mut self, op: Op, condition: Term) -> Run<Vals> {
        let terms = self.terms;
        if terms.free_slots(condition) == 0 {
            let region = usize::from(!self.decide(condition)?);
            return self.run_region(op, region, []);
        }
        self.claim(Claim::Runs, [condition])?;
        self.logged(|machine, _| {
            // For each view that either region writes through, what each leaves there.
            let mut written = FxHashMap::default();
            let mut yielded = Vec::new();
            for (region, guard) in
                [condition, terms.logic(Logic::Xor, condition, Term::TRUE)].into_iter().enumerate()
            {
                let start = machine.memory.log.len();
                yielded.push(machine.in_scope(guard, 0, |machine| machine.run_region(op, region, []))?);
                let writes = machine.outer_accesses(start).filter(|access| access.overwritten.is_some());
                for buffer in writes.map(|access| access.view.buffer) {
                    written.entry(buffer).or_insert([None; 2])[region] =
                        Some(machine.memory.buffers[buffer].contents);
                }
                machine.undo_writes(start);
            }
            let mut written: Vec<_> = written.into_iter().collect();
            written.sort_unstable();
            for (buffer, sides) in written {
                let [then, otherwise] =
                    sides.map(|side| side.unwrap_or(machine.memory.buffers[buffer].contents));
                let whole = machine.memory.whole(terms, buffer).into();
                machine.write(
                    &whole,
                    if then == otherwise { then } else { terms.select(condition, then, otherwise) },
                )?;
            }
            let merge = |(then, otherwise): (&Val, &Val)| match (then, otherwise) {
                _ if then == otherwise => Ok(then.clone()),
                (&Val::Term(then), &Val::Term(otherwise)) if terms.shape(then) == terms.shape(otherwise) => {
                    Ok(terms.select(condition, then, otherwise).into())
                }
                _ => unknown("a choice of buffers or sizes that differs between iterations"),
            };
            yielded[0].iter().zip(&yielded[1]).map(merge).collect()
        })
    }
}
