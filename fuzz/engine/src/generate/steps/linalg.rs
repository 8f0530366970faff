//! Linalg ops on tensors and on buffers. On tensors one value is often both an input and the output.

use shakedown_core::affine::AffineMap;
use shakedown_core::dialects::linalg::{IteratorKind, NewStructured, iterators_attr, maps_attr};
use shakedown_core::ir::Values;
use shakedown_core::{Attr, Builder, NewOp, OpKind, Point, Region, Shape, Type, Value};

use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

impl Generator<'_> {
    pub fn fill(&mut self) -> Step {
        let output = self.output(false)?;
        self.fill_with_scalar(output);
        Some(())
    }

    pub fn fill_with_scalar(&mut self, output: Item) -> Item {
        let scalar = self.scalar(self.element(output.form));
        self.emit_named(OpKind::LinalgFill, &[scalar], output, &[]).expect("any number can fill its own type")
    }

    pub fn generic(&mut self) -> Step {
        let output = self.output(false)?;
        self.generic_into(output).map(drop)
    }

    /// A `linalg.generic` whose inputs are read in place, transposed, broadcast or reduced.
    pub fn generic_into(&mut self, output: Item) -> Option<Item> {
        require(self.is_numeric(output.form))?;
        let mut loops = Shape::from(self.sizes(output.form));
        let rank = loops.len();
        let mut iterators = vec![IteratorKind::Parallel; rank];
        let mut subscripts: Vec<Vec<usize>> = Vec::new();
        if output.is_defined && self.draw.one_in(4) {
            loops.push(self.draw.choose(&loops).unwrap_or(2));
            iterators.push(IteratorKind::Reduction);
            subscripts.push((0..=rank).collect());
        }
        for _ in 0..self.draw.within(0..=2).max(self.draw.within(0..=1)) {
            let mut order =
                if self.draw.flip() { self.draw.permutation(loops.len()) } else { (0..rank).collect() };
            order.truncate(rank.max(1) - usize::from(self.draw.one_in(6)));
            subscripts.push(order);
        }
        let read =
            |order: &Vec<usize>| self.input(&order.iter().map(|&at| loops[at]).collect::<Shape>(), output);
        let inputs: Values = subscripts.iter().map(read).collect();
        subscripts.push((0..rank).collect());
        let maps = subscripts.into_iter().map(|order| AffineMap::selecting(loops.len(), order));
        let generic = op(OpKind::LinalgGeneric)
            .operands(&inputs)
            .operand(output.value)
            .attr("indexing_maps", maps_attr(self.cx, maps))
            .attr("iterator_types", iterators_attr(self.cx, iterators));
        let reads_output = loops.len() > rank || output.is_defined && self.draw.flip();
        let body = self.scalar_body(inputs.len(), output, reads_output, &loops);
        Some(self.emit_update(generic.region(body), output))
    }

    /// A `linalg.generic` that writes to two tensors, which may be one and the same.
    pub fn generic_with_two_outputs(&mut self) -> Step {
        let input = self.pick_shaped(Carrier::Tensor, Self::is_numeric)?;
        let (forms, rank) = ([input.form; 2], self.sizes(input.form).len());
        let body = self.unordered_region(1, &[self.element(input.form); 3], |this, elements| {
            let first = this.sum(elements[0], elements[2]);
            op(OpKind::LinalgYield).operands([first, elements[this.draw.below(2)]])
        });
        op(OpKind::LinalgGeneric)
            .operand(input.value)
            .operands(self.obtain_all(&forms))
            .attr("indexing_maps", maps_attr(self.cx, vec![AffineMap::identity(rank); 3]))
            .attr("iterator_types", iterators_attr(self.cx, vec![IteratorKind::Parallel; rank]))
            .region(body)
            .keep_all(self, &forms);
        Some(())
    }

    /// `linalg.map`, `reduce`, `transpose`, `broadcast` or `elementwise`.
    pub fn rearrange(&mut self) -> Step {
        use OpKind::{LinalgBroadcast, LinalgElementwise, LinalgMap, LinalgReduce, LinalgTranspose};
        let kind = self.choose_kind(&[
            LinalgTranspose,
            LinalgBroadcast,
            LinalgReduce,
            LinalgMap,
            LinalgElementwise,
        ])?;
        let output = self.output(kind == LinalgReduce)?;
        let mut sizes = Shape::from(self.sizes(output.form));
        match kind {
            LinalgTranspose => {
                // MLIR 22 cannot read a transpose of rank 0: its verifier crashes.
                require(!sizes.is_empty())?;
                let order = self.draw.permutation(sizes.len());
                order.iter().zip(self.sizes(output.form)).for_each(|(&from, &size)| sizes[from] = size);
                let input = self.exact_input(&sizes, output)?;
                self.emit_named(kind, &[input], output, &[("permutation", self.integer_list(order))])?;
            }
            LinalgBroadcast => {
                let added = self.draw.below(sizes.len());
                require(!sizes.is_empty())?;
                sizes.remove(added);
                let input = self.exact_input(&sizes, output)?;
                self.emit_named(kind, &[input], output, &[("dimensions", self.integer_list([added]))])?;
            }
            LinalgReduce => {
                let removed = self.draw.below(sizes.len() + 1);
                sizes.insert(removed, 2);
                let reduce = op(kind).operand(self.exact_input(&sizes, output)?).operand(output.value);
                let reduce = reduce.attr("dimensions", self.integer_list([removed]));
                self.emit_with_body(reduce, 1, output, true);
            }
            LinalgMap => {
                let inputs = [self.exact_input(&sizes, output)?, self.exact_input(&sizes, output)?];
                self.emit_with_body(op(kind).operands(inputs).operand(output.value), 2, output, false);
            }
            _ => {
                let inputs = [self.input(&sizes, output), self.input(&sizes, output)];
                let function =
                    self.cx.dialect_attr("linalg.elementwise_kind", self.draw.one_of(["add", "sub"]));
                self.emit_named(kind, &inputs, output, &[("kind", function)])?;
            }
        }
        Some(())
    }

    /// A value to write to. Unless the op `accumulates`, it may be a blank tensor, new or used before.
    pub(super) fn output(&mut self, accumulates: bool) -> Option<Item> {
        let usable = |this: &Self, form: Form| this.is_numeric(form) && this.element(form) != Type::INDEX;
        let old = self.destination(usable)?;
        if accumulates || self.cx.is_memref(old.form.ty) || self.draw.flip() {
            return Some(old);
        }
        let shared = self.pick_any(|this, item| !item.is_defined && usable(this, item.form));
        Some(shared.unwrap_or_else(|| self.blank(old.form)))
    }

    /// An input with these sizes for an op that writes to `output`.
    pub(super) fn input(&mut self, sizes: &[i64], output: Item) -> Value {
        if sizes == self.sizes(output.form)
            && output.is_defined
            && self.cx.is_tensor(output.form.ty)
            && self.draw.one_in(3)
        {
            return output.value;
        }
        let form = self.form(self.reshaped(output.form.ty, Some(sizes)), sizes);
        self.obtain_apart(form, output).value
    }

    /// Like `input`, for an op that wants its operands' types to spell their sizes alike.
    fn exact_input(&mut self, sizes: &[i64], output: Item) -> Option<Value> {
        require(self.cx.has_static_shape(output.form.ty))?;
        let input = self.input(sizes, output);
        self.cx.has_static_shape(self.ir.type_of(input)).then_some(input)
    }

    pub(super) fn emit_named(
        &mut self,
        kind: OpKind,
        inputs: &[Value],
        output: Item,
        attrs: &[(&'static str, Attr)],
    ) -> Option<Item> {
        let loc = self.note_op(kind);
        let mut builder = Builder::new(&mut self.ir, Point::End(self.scope.block), loc);
        let named =
            NewStructured { kind, inputs, outputs: &[output.value], attrs }.build(&mut builder).ok()?;
        let updated = Item { is_defined: true, ..output };
        Some(
            self.ir
                .results(named)
                .first()
                .copied()
                .map_or(updated, |value| self.keep(Item { value, ..updated })),
        )
    }

    fn emit_with_body(&mut self, new: NewOp, inputs: usize, output: Item, reads_output: bool) {
        let body = self.scalar_body(inputs, output, reads_output, self.sizes(output.form));
        self.emit_update(new.region(body), output);
    }

    /// A body that combines the elements of its operands, and may use loop indices and outer tensors.
    fn scalar_body(&mut self, inputs: usize, output: Item, reads_output: bool, loops: &[i64]) -> Region {
        let (element, runs) = (self.element(output.form), loops.iter().product());
        // Only the bodies of ops on tensors look at outer values: an outer buffer may be the output.
        let is_rich =
            self.cx.is_tensor(output.form.ty) && self.require_room(runs).is_some() && self.draw.one_in(3);
        self.unordered_region(runs, &vec![element; inputs + 1], |this, arguments| {
            let mut result = if is_rich {
                this.keep_loop_index(output);
                this.fill_region();
                this.summary(element)
            } else {
                let number = this.next_number();
                this.number(number, element)
            };
            for &argument in &arguments[..inputs + usize::from(reads_output)] {
                result = this.combine(argument, result);
            }
            op(OpKind::LinalgYield).operand(result)
        })
    }

    /// Makes the index of the first loop, which runs over the output's rows, available in a body.
    fn keep_loop_index(&mut self, output: Item) {
        if let Some(&rows) = self.sizes(output.form).first() {
            let index = op(OpKind::LinalgIndex)
                .attr("dim", self.cx.integer_attr(0, Type::I64))
                .value(self, Type::INDEX);
            // A reduction's first loop may be the reduced one, which runs twice.
            self.keep_index(index, rows.max(2));
        }
    }
}
