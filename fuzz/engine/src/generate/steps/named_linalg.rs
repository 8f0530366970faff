//! Linalg's named ops. Their operands get the shapes that their indexing maps ask for.

use shakedown_core::affine::AffineMap;
use shakedown_core::dialects::linalg::{Formula, Named, has_steps, maps_attr};
use shakedown_core::ir::Values;
use shakedown_core::{Mixed, NewOp, OpKind, Shape, Type, Value};

use crate::generate::form::Carrier;
use crate::generate::generator::{Generator, Step, op, require};

/// The functions of named ops that are defined for all operands and give the same bits everywhere.
const EXACT_FUNCTIONS: [&str; 6] = ["add", "sub", "mul", "max_signed", "min_signed", "select"];

impl Generator<'_> {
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
                Formula::Random => {
                    let (number, ty) =
                        [(-4, Type::F64), (4, Type::F64), (self.next_number(), Type::I32)][position];
                    self.number(number, ty)
                }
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
            Formula::Random => Type::F32,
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
}
