//! Control flow on scalars in which values and conditions come again, which is what its simplifications look for.

use shakedown_core::ir::Values;
use shakedown_core::{OpKind, Type, Value};

use crate::generate::feature::Feature;
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::steps::scalars::LESS_THAN;

impl Generator<'_> {
    /// An `i1` that is unknown, or that something has tested before.
    pub fn familiar_condition(&mut self) -> Option<Value> {
        match self.draw.below(4) {
            0 => Some(self.new_leaf(Type::I1)),
            1 => {
                let (earlier, truth) = (self.leaf(Type::I1), self.number(1, Type::I1));
                Some(self.binary(OpKind::ArithXori, earlier, truth))
            }
            2 => self.pick(|_, item| item.form.ty == Type::I1).map(|item| item.value),
            _ => None,
        }
    }

    /// An `scf.while` that tests its counter first, and passes on values in any order and number.
    pub fn guarded_while(&mut self) -> Step {
        require(!self.settings.features_off.contains(Feature::WhileLoops))?;
        let (trips, ty) = (self.trips()?, self.integer_element());
        let ty = if self.is_number(ty) { ty } else { Type::I32 };
        let counts = [(); 2].map(|()| 1 + self.draw.within(0..=3) as usize);
        let mut initial: Values = (0..counts[0]).map(|_| self.leaf(ty)).collect();
        initial[0] = self.number(0, ty);
        let bound =
            if self.draw.flip() { self.unknown_within(0..=trips, ty) } else { self.number(trips, ty) };
        let outer = initial.clone();
        let before = self.region(trips + 1, &vec![ty; counts[0]], |this, arguments| {
            let goes_on = this.compare(LESS_THAN, arguments[0], bound);
            this.keep_scalar(goes_on);
            let mut reach = [arguments, &outer].concat();
            if this.draw.flip() {
                let arms = [(); 2].map(|()| {
                    this.region(1, &[], |this, _| op(OpKind::ScfYield).operand(this.derived(&reach)))
                });
                let chosen =
                    op(OpKind::ScfIf).operand(goes_on).region(arms[0]).region(arms[1]).value(this, ty);
                reach.extend([chosen; 4]);
            }
            op(OpKind::ScfCondition).operand(goes_on).operands(this.passed_on(
                arguments[0],
                counts[1],
                &reach,
            ))
        });
        let after = self.region(trips, &vec![ty; counts[1]], |this, arguments| {
            if this.draw.flip() {
                let test = this.compare(LESS_THAN, arguments[0], bound);
                this.keep_scalar(test);
            }
            let one = this.number(1, ty);
            let next = this.sum(arguments[0], one);
            op(OpKind::ScfYield).operands(this.passed_on(
                next,
                counts[0],
                &[arguments, arguments, &outer].concat(),
            ))
        });
        let forms = vec![self.form(ty, &[]); counts[1]];
        op(OpKind::ScfWhile).operands(initial).region(before).region(after).keep_all(self, &forms);
        Some(())
    }

    /// An `scf.index_switch` whose cases are negative or past 32 bits, on an index that agrees with one in its low bits.
    pub fn wide_switch(&mut self) -> Step {
        self.require_room(1)?;
        let offsets = [0, 0, 1 << 16, 1 << 32, -(1 << 32), i64::MIN + 2];
        let low = self.draw.within(-1..=2);
        let mut cases: Vec<i64> = (0..2).map(|more| low + more + self.draw.one_of(offsets)).collect();
        cases.truncate(self.draw.within(1..=2) as usize);
        let near = low + self.draw.one_of(offsets);
        let chosen = if self.draw.one_in(4) {
            self.index(near)
        } else {
            self.unknown_within(near..=near + 1, Type::INDEX)
        };
        let mut switch = op(OpKind::ScfIndexSwitch).operand(chosen);
        for _ in 0..=cases.len() {
            let number = self.next_number();
            switch = switch.region(
                self.region(1, &[], |this, _| op(OpKind::ScfYield).operand(this.number(number, Type::I32))),
            );
        }
        let result = switch.attr("cases", self.integer_list(cases)).value(self, Type::I32);
        self.keep_result(result)
    }

    /// `first`, and then values from `reach` up to `count`, after some statements.
    fn passed_on(&mut self, first: Value, count: usize, reach: &[Value]) -> Values {
        if self.draw.one_in(3) {
            reach.iter().take(3).for_each(|&value| _ = self.keep_scalar(value));
            self.fill_region();
        }
        let others: Values = (1..count).map(|_| self.derived(reach)).collect();
        std::iter::once(first).chain(others).collect()
    }

    /// One of `reach`, or a function of it.
    fn derived(&mut self, reach: &[Value]) -> Value {
        let value = reach[self.draw.below(reach.len())];
        if !self.draw.one_in(3) {
            return value;
        }
        let other = self.scalar(self.ir.type_of(value));
        self.combine(value, other)
    }
}
