//! Paths that look like the one taken and are not: a tensor of other sizes that is never chosen, an insertion
//! that would be out of bounds, a slice of another place, a write that misses elements.

use shakedown_core::affine::{AffineExpr, AffineMap};
use shakedown_core::dialects::linalg::{IteratorKind, iterators_attr, maps_attr};
use shakedown_core::{Mixed, OpKind, Shape, Type};

use super::relays::yielding;
use super::slices::Part;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

impl Generator<'_> {
    /// Computes some rows in a new tensor and inserts them, beside a tensor of another size or an insertion that never runs.
    pub fn decoyed_insertion(&mut self) -> Step {
        let whole = self.pick_shaped(Carrier::Tensor, Self::is_insertable)?;
        let rows = self.sizes(whole.form)[0];
        let count = self.draw.within(1..=rows);
        let offset = self.draw.within(0..=rows - count);
        let mut part = self.rows(whole.form, Mixed::Static(offset), count);
        if self.draw.one_in(3) {
            return self.insert_on_one_path(whole, part, rows - count + 1);
        }
        part.slice.sizes[0] = Mixed::Dynamic(self.index(count));
        let form = self.part_form(whole.form, &part);
        let larger = [&[count + 1], &self.sizes(form)[1..]].concat();
        let [piece, decoy] = [form, self.form(form.ty, &larger)].map(|form| self.filled(form));
        let (right, wrong) = (piece.value, decoy.value);
        let choice = match self.draw.below(4) {
            0 => op(OpKind::ArithSelect).operand(self.known_condition(true)).operand(right).operand(wrong),
            1 => {
                let condition = self.known_condition(false);
                self.either(condition, wrong, right)
            }
            trips => {
                self.risks |= Risks::LOOP_YIELDS_TENSOR;
                let (first, next) = if trips == 2 { (right, wrong) } else { (wrong, right) };
                let body = self.region(1, &[Type::INDEX, form.ty], |_, _| yielding(next));
                self.counted_loop(trips as i64 - 2).operand(first).region(body)
            }
        };
        let chosen = choice.keep(self, form);
        self.insert_part(chosen, whole, &part);
        self.consume(decoy)
    }

    /// Takes a part of a tensor in each arm of a conditional, mostly the same, and puts the result back.
    pub fn slices_in_arms(&mut self) -> Step {
        self.require_room(1)?;
        let whole = self.pick_shaped(Carrier::Tensor, Self::is_insertable)?;
        let part = self.some_part(whole.form);
        let conditional = op(OpKind::ScfIf).operand(self.condition());
        let [then, otherwise] = [(); 2].map(|()| {
            self.region(1, &[], |this, _| {
                let moved = this.draw.one_in(4).then(|| this.moved_part(whole.form, &part));
                let piece = this.extract_part(whole, moved.as_ref().unwrap_or(&part));
                let piece = if this.draw.flip() { this.write_element(piece) } else { piece };
                if this.draw.one_in(4) {
                    this.consume(whole);
                }
                yielding(piece.value)
            })
        });
        let piece = conditional.region(then).region(otherwise).keep(self, self.part_form(whole.form, &part));
        let piece = if self.draw.flip() { self.write_element(piece) } else { piece };
        self.insert_part(piece, whole, &part);
        Some(())
    }

    /// A `linalg.generic` that does not read its output, and may write one row of it, its diagonal, or nothing.
    pub fn partial_write(&mut self) -> Step {
        let output = self.pick_shaped(Carrier::Tensor, Self::is_insertable)?;
        let (mut loops, element) = (Shape::from(self.sizes(output.form)), self.element(output.form));
        let mut written = AffineMap::identity(loops.len());
        let mut iterators = vec![IteratorKind::Parallel; loops.len()];
        match self.draw.below(3) {
            0 if loops.len() > 1 && loops[0] == loops[1] => {
                (written.results[1], loops[1]) = (AffineExpr::Dim(0), 1)
            }
            1 => (written.results[0], loops[0]) = (AffineExpr::Constant(0), 1),
            _ => {
                loops.push(self.draw.within(0..=1));
                iterators.push(IteratorKind::Reduction);
                written.dims += 1;
            }
        }
        // It only gives the loops their sizes.
        let form = self.loose_form(Carrier::Tensor, &loops, element);
        let input = self.allocate(OpKind::TensorEmpty, form);
        let scalar = self.scalar(element);
        let body = self.unordered_region(1, &[element; 2], |_, _| op(OpKind::LinalgYield).operand(scalar));
        let generic = op(OpKind::LinalgGeneric)
            .operand(input.value)
            .operand(output.value)
            .attr("indexing_maps", maps_attr(self.cx, [AffineMap::identity(loops.len()), written]))
            .attr("iterator_types", iterators_attr(self.cx, iterators));
        self.emit_update(generic.region(body), output);
        Some(())
    }

    /// With `beyond` for its first offset, the part would be out of bounds.
    fn insert_on_one_path(&mut self, whole: Item, mut part: Part, beyond: i64) -> Step {
        let runs = self.draw.flip();
        let offset = if runs { part.slice.offsets[0].or_dynamic() } else { self.draw.one_of([beyond, -1]) };
        part.slice.offsets[0] = Mixed::Dynamic(self.index(offset));
        let piece = self.filled(self.part_form(whole.form, &part));
        let then = self.region(1, &[], |this, _| yielding(this.insert_part(piece, whole, &part).value));
        let otherwise = self.region(1, &[], |_, _| yielding(whole.value));
        op(OpKind::ScfIf)
            .operand(self.known_condition(runs))
            .region(then)
            .region(otherwise)
            .keep(self, whole.form);
        Some(())
    }

    fn filled(&mut self, form: Form) -> Item {
        let blank = self.blank(form);
        self.fill_with_scalar(blank)
    }

    fn is_insertable(&self, form: Form) -> bool {
        self.is_sliceable(form) && self.is_numeric(form)
    }
}
