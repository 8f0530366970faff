//! The affine dialect: its loops and conditional, its index arithmetic, and its loads and stores.

use shakedown_core::affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};
use shakedown_core::ir::Values;
use shakedown_core::{Attr, AttrData, Mixed, OpKind, Type, Value};

use super::structured::MAX_CARRIED;
use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pipeline::Risks;

impl Generator<'_> {
    pub fn affine_for(&mut self) -> Step {
        let trips = self.trips()?;
        let forms = self.affine_results();
        let initial = self.obtain_all(&forms);
        let body = self.loop_body(trips, &forms, OpKind::AffineYield);
        let bounds = op(OpKind::AffineFor)
            .attr("lowerBoundMap", self.constant_map(0))
            .attr("upperBoundMap", self.constant_map(trips))
            .attr("step", self.cx.integer_attr(1, Type::INDEX));
        bounds
            .operands(Values::new())
            .operands(Values::new())
            .operands(initial)
            .region(body)
            .keep_all(self, &forms);
        Some(())
    }

    pub fn affine_if(&mut self) -> Step {
        self.require_room(1)?;
        let forms = self.affine_results();
        let shifted = AffineExpr::Dim(0) + AffineExpr::Constant(-1);
        let set = IntegerSet { constraints: one_input(vec![shifted]), is_equality: vec![self.draw.flip()] };
        let conditional = op(OpKind::AffineIf).operand(self.affine_index(3));
        let conditional = conditional.attr("condition", self.cx.intern_attr(AttrData::Set(set)));
        self.with_two_arms(conditional, &forms, OpKind::AffineYield).keep_all(self, &forms);
        Some(())
    }

    pub fn affine_parallel(&mut self) -> Step {
        let trips = self.trips()?.max(1);
        let output = self.lane_buffer(&[trips]);
        let body = self.unordered_region(trips, &[Type::INDEX], |this, counter| {
            this.fill_lane(output, counter);
            op(OpKind::AffineYield)
        });
        let one_group = self.cx.dense_attr_from_bits(self.tensor_type(&[1], Type::I32), [1]).ok();
        op(OpKind::AffineParallel)
            .attr("reductions", self.cx.array_attr([]))
            .attr("lowerBoundsMap", self.constant_map(0))
            .attr("lowerBoundsGroups", one_group)
            .attr("upperBoundsMap", self.constant_map(trips))
            .attr("upperBoundsGroups", one_group)
            .attr("steps", self.cx.array_attr([self.cx.integer_attr(1, Type::I64)]))
            .region(body)
            .emit(self);
        self.keep(output);
        Some(())
    }

    pub fn affine_access(&mut self) -> Step {
        let buffer = self.pick_shaped(Carrier::Buffer, Self::is_regular)?;
        let indices: Values = self.sizes(buffer.form).iter().map(|&size| self.affine_index(size)).collect();
        let (element, map) =
            (self.element(buffer.form), self.cx.map_attr(AffineMap::identity(indices.len())));
        if buffer.form.is_read_only || self.draw.flip() {
            let load = op(OpKind::AffineLoad).operand(buffer.value).operands(indices).attr("map", map);
            load.keep(self, self.form_of_type(element));
        } else {
            let store = op(OpKind::AffineStore).operand(self.scalar(element)).operand(buffer.value);
            store.operands(indices).attr("map", map).emit(self);
        }
        Some(())
    }

    /// A new index, which is under a small limit whichever op makes it.
    pub fn affine_arithmetic(&mut self) -> Step {
        use OpKind::{AffineApply, AffineDelinearizeIndex, AffineLinearizeIndex, AffineMax, AffineMin};
        const LIMIT: i64 = 4;
        let kind = self.choose_kind(&[
            AffineApply,
            AffineMin,
            AffineMax,
            AffineLinearizeIndex,
            AffineDelinearizeIndex,
        ])?;
        let (input, constant) = (AffineExpr::Dim(0), AffineExpr::Constant(self.draw.within(1..=LIMIT - 1)));
        let basis = [Mixed::Static(2); 2];
        let new = match kind {
            AffineLinearizeIndex => op(kind).operands([self.index_below(2), self.index_below(2)]).mixed(
                self.cx,
                "static_basis",
                &basis,
            ),
            AffineDelinearizeIndex => op(kind)
                .operand(self.index_below(LIMIT))
                .mixed(self.cx, "static_basis", &basis)
                .result(Type::INDEX),
            _ => {
                let results = match kind {
                    AffineApply => {
                        vec![AffineExpr::binary(AffineOp::Mod, input + constant, AffineExpr::Constant(LIMIT))]
                    }
                    _ => vec![input, constant],
                };
                op(kind).operand(self.affine_index(LIMIT)).attr("map", self.cx.map_attr(one_input(results)))
            }
        };
        let index = new.value(self, Type::INDEX);
        self.keep_index(index, LIMIT);
        Some(())
    }

    /// Forms for an affine op to carry. Upstream has no bufferization for one that carries a tensor, so few do.
    fn affine_results(&mut self) -> Vec<Form> {
        let mut forms = self.carried_forms(MAX_CARRIED);
        if self.is_hostile() || self.wants(Feature::AffineTensors) {
            self.risks |= Risks::AFFINE_TENSORS;
        } else {
            forms.retain(|form| !self.cx.is_tensor(form.ty));
        }
        forms
    }

    /// An index under `limit` that is a valid affine dimension: the counter of an `affine.for`, or a constant.
    fn affine_index(&mut self, limit: i64) -> Value {
        let found = self.pick(|_, item| item.limit.is_some_and(|own| own <= limit) && item.is_affine);
        let number = self.draw.within(0..=limit - 1);
        found.map_or_else(|| self.index(number), |item| item.value)
    }

    fn constant_map(&self, number: i64) -> Attr {
        self.cx.map_attr(AffineMap { dims: 0, symbols: 0, results: vec![AffineExpr::Constant(number)] })
    }
}

fn one_input(results: Vec<AffineExpr>) -> AffineMap {
    AffineMap { dims: 1, symbols: 0, results }
}
