//! Linalg ops on tensors and on buffers. On tensors one value is often both an input and the output.

use shakedown_core::affine::AffineMap;
use shakedown_core::dialects::linalg::{
    Formula, IteratorKind, Named, NewStructured, has_steps, iterators_attr, maps_attr,
};
use shakedown_core::ir::Values;
use shakedown_core::{Attr, Builder, Mixed, NewOp, OpKind, Point, Region, Shape, Type, Value};

use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

/// The functions of named ops that are defined for all operands and give the same bits everywhere.
const EXACT_FUNCTIONS: [&str; 6] = ["add", "sub", "mul", "max_signed", "min_signed", "select"];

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

    /// The named ops that programs use most.
    pub fn common_named(&mut self) -> Step {
        use OpKind::{LinalgAdd, LinalgCopy, LinalgMatmul, LinalgMul, LinalgSub};
        let kind = self.choose_kind(&[LinalgAdd, LinalgCopy, LinalgSub, LinalgMatmul, LinalgMul])?;
        self.named(kind)
    }

    /// Any named op in the table, with the shapes that its indexing maps ask for.
    pub fn any_named(&mut self) -> Step {
        let is_fit = |kind: &OpKind| {
            Named::of(*kind).is_some_and(|named| match named.formula {
                Formula::Apply(function) => self.is_hostile() || EXACT_FUNCTIONS.contains(&function),
                _ => true,
            })
        };
        let kinds: Vec<OpKind> = OpKind::ALL.iter().copied().filter(is_fit).collect();
        let kind = self.choose_kind(&kinds)?;
        self.named(kind)
    }

    pub fn contract(&mut self) -> Step {
        let output = self.output(true)?;
        let (sizes, rank) = (self.sizes(output.form), self.sizes(output.form).len());
        let inputs = [self.input(&[sizes, &[2]].concat(), output), self.input(&[2], output)];
        let maps = [0..rank + 1, rank..rank + 1, 0..rank].map(|loops| AffineMap::selecting(rank + 1, loops));
        self.emit_named(
            OpKind::LinalgContract,
            &inputs,
            output,
            &[("indexing_maps", maps_attr(self.cx, maps))],
        )
        .map(drop)
    }

    /// `linalg.pack` of the last dimension, and perhaps `unpack` again.
    pub fn pack(&mut self) -> Step {
        const TILE: i64 = 2;
        let source =
            self.pick_shaped(Carrier::Tensor, |this, form| this.is_sliceable(form) && this.is_numeric(form))?;
        let source = self.cast(source, self.exact(source.form).ty);
        let (mut sizes, element) = (Shape::from(self.sizes(source.form)), self.element(source.form));
        let last = sizes.pop()?;
        let tiled = self.integer_list([sizes.len()]);
        sizes.extend([(last + TILE - 1) / TILE, TILE]);
        let padding = (last % TILE != 0).then(|| self.scalar(element));
        let target = self.blank(self.static_form(Carrier::Tensor, &sizes, element));
        let cx = self.cx;
        let with_tiles = |new: NewOp| {
            new.mixed(cx, "static_inner_tiles", &[Mixed::Static(TILE)]).attr("inner_dims_pos", tiled)
        };
        let pack = op(OpKind::LinalgPack).operand(source.value).operand(target.value).operands(padding);
        let packed = self.emit_update(with_tiles(pack), target);
        if self.draw.flip() {
            let target = self.obtain(source.form);
            self.emit_update(
                with_tiles(op(OpKind::LinalgUnpack).operand(packed.value).operand(target.value)),
                target,
            );
        }
        Some(())
    }

    pub fn softmax(&mut self) -> Step {
        let (carrier, sizes) = (self.carrier(), self.swarm.sizes);
        require(!sizes.is_empty())?;
        let output = self.obtain(self.static_form(carrier, sizes, Type::F32));
        let softmax = op(OpKind::LinalgSoftmax).operand(self.input(sizes, output)).operand(output.value);
        let dimension = self.cx.integer_attr(self.draw.below(sizes.len()) as i64, Type::I64);
        self.emit_update(softmax.attr("dimension", dimension), output);
        Some(())
    }

    fn named(&mut self, kind: OpKind) -> Step {
        let Named { nest, formula } = Named::of(kind)?;
        let (carrier, element) = (self.carrier(), self.element_for(kind, formula));
        let mut attrs = Vec::new();
        let mut shapes = vec![Shape::from(self.swarm.sizes); formula.input_count() + 1];
        if let Some(nest) = nest {
            let stride = if has_steps(kind) { self.draw.within(1..=2) } else { 1 };
            if has_steps(kind) {
                let ty = self.tensor_type(&[nest.window_count() as i64], Type::I64);
                let steps = |step: i64| self.cx.dense_attr_from_bits(ty, [step as u128]).ok();
                attrs.extend([("strides", steps(stride)?), ("dilations", steps(1)?)]);
            }
            shapes = self.nest_shapes(&nest.maps(|_| (stride, 1)))?;
        }
        let output = self.obtain(self.static_form(carrier, &shapes.pop()?, element));
        let mut inputs = Values::new();
        for (position, sizes) in shapes.iter().enumerate() {
            inputs.push(match formula {
                _ if kind == OpKind::LinalgFill => self.scalar(element),
                Formula::OffsetProduct if position > 1 => self.scalar(element),
                Formula::Apply("select") if position == 0 => self.conditions(sizes, carrier),
                _ => self.input(sizes, output),
            });
        }
        self.emit_named(kind, &inputs, output, &attrs).map(drop)
    }

    /// The sizes of each operand when up to three of the loops run more than once.
    fn nest_shapes(&mut self, maps: &[AffineMap]) -> Option<Vec<Shape>> {
        let mut last = Shape::from_elem(0, maps.first()?.dims);
        let trips = if last.len() > 3 { 2 } else { self.swarm.sizes.first().map_or(2, |&size| size.min(3)) };
        for at in self.draw.permutation(last.len()).into_iter().take(3) {
            last[at] = trips - 1;
        }
        maps.iter().map(|map| Some(map.evaluate(&last)?.iter().map(|index| index + 1).collect())).collect()
    }

    fn element_for(&self, kind: OpKind, formula: Formula) -> Type {
        let usual = self.swarm.element;
        let needs_integers = formula == Formula::OffsetProduct || kind.name().ends_with("unsigned");
        match formula {
            _ if needs_integers || usual == Type::INDEX && !matches!(formula, Formula::Apply(_)) => Type::I32,
            Formula::Apply(function) if !EXACT_FUNCTIONS.contains(&function) || usual == Type::INDEX => {
                Type::F32
            }
            _ => usual,
        }
    }

    fn conditions(&mut self, sizes: &[i64], carrier: Carrier) -> Value {
        let blank = self.blank(self.static_form(carrier, sizes, Type::I1));
        self.fill_with_scalar(blank).value
    }

    /// A value to write to. Unless the op `accumulates`, it may be a blank tensor, new or used before.
    fn output(&mut self, accumulates: bool) -> Option<Item> {
        let usable = |this: &Self, form: Form| this.is_numeric(form) && this.element(form) != Type::INDEX;
        let old = self.destination(usable)?;
        if accumulates || self.cx.is_memref(old.form.ty) || self.draw.flip() {
            return Some(old);
        }
        let shared = self.pick_any(|this, item| !item.is_defined && usable(this, item.form));
        Some(shared.unwrap_or_else(|| self.blank(old.form)))
    }

    /// An input with these sizes for an op that writes to `output`.
    fn input(&mut self, sizes: &[i64], output: Item) -> Value {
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

    fn emit_named(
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
