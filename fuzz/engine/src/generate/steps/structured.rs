//! Structured control flow that carries values: loops, conditionals and inline regions.
//!
//! Every loop counts to a small bound, so it ends.

use shakedown_core::dialects::shape::witness_type;
use shakedown_core::ir::Values;
use shakedown_core::{NewOp, OpKind, Region, Type, Value};

use super::scalars::LESS_THAN;
use crate::generate::feature::Feature;
use crate::generate::form::{Form, Lifetime, types};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

/// The most values that one loop, branch or call carries.
pub(super) const MAX_CARRIED: i64 = 3;

impl Generator<'_> {
    pub fn for_loop(&mut self) -> Step {
        let trips = self.trips()?;
        let forms = self.carried_forms(MAX_CARRIED);
        let initial = self.obtain_all(&forms);
        let body = self.loop_body(trips, &forms, OpKind::ScfYield);
        self.counted_loop(trips).operands(initial).region(body).keep_all(self, &forms);
        Some(())
    }

    /// An `scf.while`, whose two regions may carry different values.
    pub fn while_loop(&mut self) -> Step {
        let trips = self.trips()?;
        let before_forms = self.carried_forms(MAX_CARRIED);
        let uneven = self.maybe(Feature::UnevenWhile, |this| {
            Some(if this.draw.flip() { this.carried_forms(MAX_CARRIED) } else { Vec::new() })
        });
        let after_forms = uneven.unwrap_or_else(|| before_forms.clone());
        let mut initial = self.obtain_all(&before_forms);
        if trips == 0 || after_forms.is_empty() && self.draw.flip() {
            self.uncounted_while(initial, &before_forms, &after_forms);
            return Some(());
        }
        initial.push(self.index(0));
        // The counter goes last, so that uneven regions have it in different places.
        let with_counter = |forms: &[Form]| [types(forms), vec![Type::INDEX]].concat();
        let before = self.region(trips + 1, &with_counter(&before_forms), |this, arguments| {
            let (mut passed, counter) = this.while_body(arguments, &before_forms, &after_forms, trips + 1);
            passed.push(counter);
            let bound = this.index(trips);
            op(OpKind::ScfCondition).operand(this.compare(LESS_THAN, counter, bound)).operands(passed)
        });
        let after = self.region(trips, &with_counter(&after_forms), |this, arguments| {
            let (mut passed, counter) = this.while_body(arguments, &after_forms, &before_forms, trips);
            passed.push(this.increment(counter));
            op(OpKind::ScfYield).operands(passed)
        });
        let results = [after_forms, vec![self.form(Type::INDEX, &[])]].concat();
        op(OpKind::ScfWhile).operands(initial).region(before).region(after).keep_all(self, &results);
        Some(())
    }

    /// A loop that ends at its first test, and so needs no counter: its regions may have no argument at all.
    fn uncounted_while(&mut self, initial: Values, before_forms: &[Form], after_forms: &[Form]) {
        let before = self.region(1, &types(before_forms), |this, carried| {
            let passed = this.pass_on(carried, before_forms, after_forms);
            let zero = this.index(0);
            op(OpKind::ScfCondition).operand(this.compare(LESS_THAN, zero, zero)).operands(passed)
        });
        let after = self.region(0, &types(after_forms), |this, carried| {
            op(OpKind::ScfYield).operands(this.pass_on(carried, after_forms, before_forms))
        });
        op(OpKind::ScfWhile).operands(initial).region(before).region(after).keep_all(self, after_forms);
    }

    pub fn conditional(&mut self) -> Step {
        self.require_room(1)?;
        let forms = self.carried_forms(MAX_CARRIED);
        let conditional = op(OpKind::ScfIf).operand(self.condition());
        self.with_two_arms(conditional, &forms, OpKind::ScfYield).keep_all(self, &forms);
        Some(())
    }

    pub fn index_switch(&mut self) -> Step {
        self.require_room(1)?;
        let (forms, cases) = (self.carried_forms(MAX_CARRIED), self.draw.within(0..=2));
        let mut switch = op(OpKind::ScfIndexSwitch).operand(self.index_below(cases + 1));
        for _ in 0..=cases {
            switch = switch.region(self.arm(&forms, OpKind::ScfYield));
        }
        switch.attr("cases", self.integer_list(0..cases)).keep_all(self, &forms);
        Some(())
    }

    pub fn execute_region(&mut self) -> Step {
        self.require_room(1)?;
        let forms = self.carried_forms(MAX_CARRIED);
        if self.draw.one_in(4) {
            let witness = op(OpKind::ShapeConstWitness).attr("passing", self.cx.integer_attr(1, Type::I1));
            let assuming = op(OpKind::ShapeAssuming).operand(witness.value(self, witness_type(self.cx)));
            assuming.region(self.arm(&forms, OpKind::ShapeAssumingYield)).keep_all(self, &forms);
            return Some(());
        }
        let body = self.region(1, &[], |this, _| {
            this.scope.exit = Some((OpKind::ScfYield, forms.as_slice().into()));
            this.fill_region();
            op(OpKind::ScfYield).operands(this.results(&forms))
        });
        op(OpKind::ScfExecuteRegion).region(body).keep_all(self, &forms);
        Some(())
    }

    pub fn alloca_scope(&mut self) -> Step {
        self.require_room(1)?;
        let mut forms = self.carried_forms(MAX_CARRIED);
        forms.retain(|form| !self.cx.is_tensor(form.ty));
        // What is on the stack inside must not come out.
        forms.iter_mut().for_each(|form| form.lifetime = Lifetime::Program);
        op(OpKind::MemRefAllocaScope)
            .region(self.arm(&forms, OpKind::MemRefAllocaScopeReturn))
            .keep_all(self, &forms);
        Some(())
    }

    /// How often a new loop runs, if there is room for one.
    pub fn trips(&mut self) -> Option<i64> {
        let trips = self.draw.one_of([2, 2, 2, 3, 3, 1, 0]);
        self.require_room(trips).map(|()| trips)
    }

    /// The start of an `scf.for` from 0 to `trips`.
    pub fn counted_loop(&mut self, trips: i64) -> NewOp {
        op(OpKind::ScfFor).operand(self.index(0)).operand(self.size(trips)).operand(self.index(1))
    }

    /// A body whose arguments are a counter and the carried values.
    pub fn loop_body(&mut self, trips: i64, forms: &[Form], terminator: OpKind) -> Region {
        self.region(trips, &[vec![Type::INDEX], types(forms)].concat(), |this, arguments| {
            let counter = Item::new(arguments[0], this.form(Type::INDEX, &[]));
            this.keep(Item { limit: Some(trips), is_affine: terminator == OpKind::AffineYield, ..counter });
            this.keep_merged(&arguments[1..], forms);
            this.fill_region();
            op(terminator).operands(this.next_iteration(&arguments[1..], forms))
        })
    }

    /// The values for the next iteration: updates of the `carried` ones, or any that fit.
    pub fn next_iteration(&mut self, carried: &[Value], forms: &[Form]) -> Values {
        let mut next = Values::new();
        for (position, &form) in forms.iter().enumerate() {
            let old = carried.get(position).copied();
            let latest = self.visible().find(|item| {
                item.form == form && old.is_some() && (item.origin == old || Some(item.value) == old)
            });
            let value = match latest {
                Some(item) if self.carrier_of(form).is_some() && !self.wants(Feature::SwappedYields) => {
                    if Some(item.value) == old && self.draw.flip() {
                        self.update(item).value
                    } else {
                        item.value
                    }
                }
                _ => self.result(form),
            };
            let is_update =
                self.visible().any(|item| item.value == value && old.is_some() && item.origin == old);
            if self.cx.is_tensor(form.ty) && !is_update {
                self.risks |= Risks::LOOP_YIELDS_TENSOR;
            }
            next.push(value);
        }
        next
    }

    /// Values for a region to end with.
    pub fn results(&mut self, forms: &[Form]) -> Values {
        forms.iter().map(|&form| self.result(form)).collect()
    }

    /// `conditional` with a "then" region, and an "else" region unless it can go without.
    pub fn with_two_arms(&mut self, conditional: NewOp, forms: &[Form], terminator: OpKind) -> NewOp {
        let then = self.arm(forms, terminator);
        let otherwise = if forms.is_empty() && self.draw.flip() {
            self.ir.new_region()
        } else {
            self.arm(forms, terminator)
        };
        conditional.region(then).region(otherwise)
    }

    pub fn increment(&mut self, counter: Value) -> Value {
        let one = self.index(1);
        self.sum(counter, one)
    }

    fn result(&mut self, form: Form) -> Value {
        if self.carrier_of(form).is_some() { self.obtain(form).value } else { self.summary(form.ty) }
    }

    fn arm(&mut self, forms: &[Form], terminator: OpKind) -> Region {
        self.region(1, &[], |this, _| {
            if !this.draw.one_in(4) {
                this.fill_region();
            }
            op(terminator).operands(this.results(forms))
        })
    }

    /// Fills one region of a `while`, and gives the values to pass on and the counter.
    fn while_body(
        &mut self,
        arguments: &[Value],
        own: &[Form],
        passed: &[Form],
        limit: i64,
    ) -> (Values, Value) {
        let (carried, counter) = (&arguments[..own.len()], arguments[own.len()]);
        self.keep_index(counter, limit);
        (self.pass_on(carried, own, passed), counter)
    }

    fn pass_on(&mut self, carried: &[Value], own: &[Form], passed: &[Form]) -> Values {
        self.keep_merged(carried, own);
        if !self.draw.one_in(3) {
            self.fill_region();
        }
        self.next_iteration(carried, passed)
    }
}
