//! Regions that repeat or run in parallel, and that a pass cannot know to do so, since their ops have no record.

use shakedown_core::{OpKind, Type};

use crate::generate::form::Carrier;
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pipeline::Risks;

const RUNS: i64 = 2;

impl Generator<'_> {
    /// An `emitc.for` of any statements.
    pub fn foreign_loop(&mut self) -> Step {
        self.require_foreign_region()?;
        let outer = self.source(Self::is_numeric);
        let body = self.region(RUNS, &[Type::INDEX], |this, counter| {
            this.keep_index(counter[0], RUNS);
            // An update in place would show in the next run's read.
            if let Some(outer) = outer.filter(|_| this.draw.flip()) {
                this.consume(outer);
                let updated = this.update(outer);
                this.consume(updated);
            }
            this.fill_region();
            this.foreign("emitc.yield", &[])
        });
        let bounds = [0, RUNS, 1].map(|number| self.index(number));
        self.foreign("emitc.for", &[]).operands(bounds).region(body).emit(self);
        Some(())
    }

    /// An `omp.parallel`, whose threads each add what they compute to one total.
    pub fn foreign_team(&mut self) -> Step {
        /// The number of `addi` among the kinds of `memref.atomic_rmw`.
        const ADD: i64 = 1;
        self.require_foreign_region()?;
        // Only a sum of integers is the same in every order.
        let ty = Some(self.swarm.element).filter(|&ty| self.cx.is_integer(ty)).unwrap_or(Type::I32);
        let total = self.allocate(OpKind::MemRefAlloc, self.static_form(Carrier::Buffer, &[], ty));
        self.initialize(total);
        let outer = (self.carrier() == Carrier::Tensor).then(|| self.source(Self::is_numeric)).flatten();
        let body = self.unordered_region(RUNS, &[], |this, _| {
            if let Some(outer) = outer.filter(|_| this.draw.flip()) {
                this.update(outer);
            }
            this.fill_region();
            let add = op(OpKind::MemRefAtomicRmw).operand(this.summary(ty)).operand(total.value);
            add.attr("kind", this.cx.integer_attr(ADD, Type::I64)).value(this, ty);
            this.foreign("omp.terminator", &[])
        });
        let segments = self.cx.dense_array_attr(Type::I32, [0, 0, 0, 1, 0, 0]);
        let threads = self.number(RUNS, Type::I32);
        self.foreign("omp.parallel", &[("operandSegmentSizes", segments)])
            .operand(threads)
            .region(body)
            .emit(self);
        self.consume(total)
    }

    fn require_foreign_region(&mut self) -> Step {
        require(!self.scope.is_on_device)?;
        self.require_room(RUNS)?;
        self.risks |= Risks::HIDDEN_USE | Risks::UNKNOWN_TIMING;
        Some(())
    }
}
