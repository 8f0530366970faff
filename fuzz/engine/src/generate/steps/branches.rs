//! Unstructured control flow: forks that join again, counted loops of blocks, and early exits.
//!
//! After each step the current block is a new one, which all the values in the pool still dominate.

use shakedown_core::ir::Values;
use shakedown_core::{Block, NewOp, OpKind, Type, Value};

use super::scalars::{LESS_THAN, NOT_EQUAL};
use super::structured::MAX_CARRIED;
use crate::generate::form::{Form, types};
use crate::generate::generator::{Emit, Generator, Scope, Step, op, require};
use crate::generate::pipeline::Risks;

/// A successor and the values that it is given.
type Edge = (Block, Values);

impl Generator<'_> {
    /// A `cf.cond_br` whose sides meet again. Either may go straight to the join, or both.
    pub fn fork(&mut self) -> Step {
        let (join, forms) = self.new_join()?;
        let edges = [self.side(join, &forms), self.side(join, &forms)];
        conditional_branch(self.condition(), edges).emit(self);
        self.continue_in(join, &forms);
        Some(())
    }

    pub fn switch(&mut self) -> Step {
        let (join, forms) = self.new_join()?;
        let count = self.draw.within(1..=2);
        let (default, default_operands) = self.side(join, &forms);
        let cases: Vec<Edge> = (0..count).map(|_| self.side(join, &forms)).collect();
        let flag = op(OpKind::ArithIndexCast).operand(self.index_below(count + 1)).value(self, Type::I32);
        let numbers = self.cx.dense_attr_from_bits(self.vector_type(&[count], Type::I32), 0..count as u128);
        let segments =
            self.cx.dense_array_attr(Type::I32, cases.iter().map(|(_, passed)| passed.len() as i64));
        let switch = op(OpKind::CfSwitch)
            .operand(flag)
            .operands(default_operands)
            .operands(cases.iter().flat_map(|(_, passed)| passed))
            .attr("case_values", numbers.ok())
            .attr("case_operand_segments", segments);
        cases
            .iter()
            .fold(switch.successor(default), |switch, &(block, _)| switch.successor(block))
            .emit(self);
        self.continue_in(join, &forms);
        Some(())
    }

    /// A loop of blocks that tests its counter at the end.
    pub fn block_loop(&mut self) -> Step {
        let trips = self.trips()?.max(1);
        let (after, forms) = self.new_join()?;
        let head = self.new_block(&[types(&forms), vec![Type::INDEX]].concat());
        let mut initial = self.obtain_all(&forms);
        initial.push(self.index(0));
        op(OpKind::CfBr).operands(initial).successor(head).emit(self);
        let scope = Scope { runs: self.scope.runs * trips, ..self.scope_of(head) };
        self.fill_block(scope, |this, arguments| {
            let (carried, counter) = (&arguments[..forms.len()], arguments[forms.len()]);
            this.keep_index(counter, trips);
            this.keep_merged(carried, &forms);
            this.fill_region();
            let (mut again, done) = (this.next_iteration(carried, &forms), this.results(&forms));
            let (next, bound) = (this.increment(counter), this.index(trips));
            again.push(next);
            conditional_branch(this.compare(LESS_THAN, next, bound), [(head, again), (after, done)])
        });
        self.continue_in(after, &forms);
        Some(())
    }

    /// A second way out of the function or `scf.execute_region`.
    pub fn early_exit(&mut self) -> Step {
        self.require_room(1)?;
        let (terminator, forms) = self.scope.exit.clone()?;
        // Leaving the entry function early would skip what it prints, and leaving a kernel its result.
        let is_kernel = matches!(terminator, OpKind::GpuTerminator | OpKind::GpuReturn);
        require(self.scope.depth > 0 && !is_kernel || self.is_hostile())?;
        self.side_exit(|this| {
            this.fill_region();
            op(terminator).operands(this.results(&forms))
        })
    }

    /// Branches either to a block that `fill` ends for good, or onwards.
    pub fn side_exit(&mut self, fill: impl FnOnce(&mut Self) -> NewOp) -> Step {
        self.scope.exit.as_ref()?;
        self.risks |= Risks::SEVERAL_BLOCKS;
        let (exit, rest) = (self.new_block(&[]), self.ir.new_block([]));
        conditional_branch(self.condition(), [(exit, Values::new()), (rest, Values::new())]).emit(self);
        self.fill_block(self.scope_of(exit), |this, _| fill(this));
        self.continue_in(rest, &[]);
        Some(())
    }

    /// A branch to a block that is promised never to be reached.
    pub fn dead_end(&mut self) -> Step {
        require(!self.scope.is_on_device)?;
        self.side_exit(|_| op(OpKind::UbUnreachable))
    }

    /// Goes on in a new block, if the region may have several.
    pub fn next_block(&mut self) {
        if self.scope.exit.is_some() {
            self.risks |= Risks::SEVERAL_BLOCKS;
            let next = self.ir.new_block([]);
            op(OpKind::CfBr).successor(next).emit(self);
            self.continue_in(next, &[]);
        }
    }

    /// An assertion that holds.
    pub fn assertion(&mut self) -> Step {
        let (index, limit) = (self.index_below(2), self.index(2));
        let holds = self.compare(NOT_EQUAL, index, limit);
        op(OpKind::CfAssert).operand(holds).attr("msg", self.cx.string_attr("in range")).emit(self);
        Some(())
    }

    /// A new block at the end of the current region.
    pub fn new_block(&mut self, arguments: &[Type]) -> Block {
        let block = self.ir.new_block(arguments.iter().copied());
        self.append(block);
        block
    }

    pub fn scope_of(&self, block: Block) -> Scope {
        Scope { block, depth: self.scope.depth + 1, is_uniform: false, ..self.scope.clone() }
    }

    /// The block where paths will meet, which is in no region yet, and the forms of its arguments.
    fn new_join(&mut self) -> Option<(Block, Vec<Form>)> {
        self.require_room(1)?;
        self.scope.exit.as_ref()?;
        self.risks |= Risks::SEVERAL_BLOCKS;
        let forms = self.carried_forms(MAX_CARRIED);
        Some((self.ir.new_block(types(&forms)), forms))
    }

    /// One path to `join`.
    fn side(&mut self, join: Block, forms: &[Form]) -> Edge {
        if self.draw.one_in(3) {
            return (join, self.obtain_all(forms));
        }
        let own = if self.draw.flip() { forms } else { &[] };
        let block = self.new_block(&types(own));
        self.fill_block(self.scope_of(block), |this, arguments| {
            this.keep_merged(arguments, own);
            this.fill_region();
            op(OpKind::CfBr).operands(this.results(forms)).successor(join)
        });
        (block, self.obtain_all(own))
    }

    fn continue_in(&mut self, block: Block, forms: &[Form]) {
        self.append(block);
        self.scope.block = block;
        self.keep_merged(&Values::from_slice(self.ir.arguments(block)), forms);
    }

    fn append(&mut self, block: Block) {
        let region = self.ir.block_region(self.scope.block).expect("the current block is in a region");
        self.ir.append_block(region, block);
    }
}

fn conditional_branch(condition: Value, [taken, other]: [Edge; 2]) -> NewOp {
    let branch = op(OpKind::CfCondBr).operand(condition).operands(taken.1).operands(other.1);
    branch.successor(taken.0).successor(other.0)
}
