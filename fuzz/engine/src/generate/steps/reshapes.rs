//! Casts and reshapes, which give one buffer a second type, and the ops that build a larger tensor.

use shakedown_core::affine::AffineMap;
use shakedown_core::ir::{MixedList, Slice, Values};
use shakedown_core::types::{Strided, add_sizes, multiply_sizes};
use shakedown_core::{Attr, DYNAMIC, Mixed, NewOp, OpKind, Region, Shape, Type, Value};

use crate::generate::form::{Carrier, Form, MAX_ELEMENTS};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

impl Generator<'_> {
    /// A cast that gains or loses static sizes or a layout, or comes from an unranked type.
    pub fn ranked_cast(&mut self) -> Step {
        let source = self.source(|_, _| true)?;
        let hide = |&size: &i64| if self.draw.flip() { DYNAMIC } else { size };
        let shape: Shape = self.cx.shape(source.form.extent)?.iter().map(hide).collect();
        let mut ty = self.reshaped(source.form.ty, Some(&shape));
        if self.cx.is_memref(ty) && (self.has_layout(source.form.ty) || self.draw.flip()) {
            ty = self.with_layout(ty, Strided::fully_dynamic(shape.len()));
        }
        require(self.fits(source.form, Form { ty, ..source.form }))?;
        self.emit_cast(source, ty);
        Some(())
    }

    /// A cast to an unranked type, from a ranked or an unranked one.
    pub fn unranked_cast(&mut self) -> Step {
        let source = self.source(|this, form| !this.has_layout(form.ty))?;
        let ty = self.reshaped(source.form.ty, None);
        require(self.cx.is_tensor(ty) || ty != source.form.ty)?;
        let unranked = self.emit_cast(source, ty);
        if self.draw.one_in(3) {
            let kind = self.carrier_of(unranked.form)?.select(OpKind::TensorRank, OpKind::MemRefRank);
            let rank = op(kind).operand(unranked.value).value(self, Type::INDEX);
            self.keep_index(rank, self.sizes(unranked.form).len() as i64 + 1);
        }
        Some(())
    }

    pub fn collapse(&mut self) -> Step {
        let source = self.source(|this, form| this.is_contiguous(form) && this.sizes(form).len() > 1)?;
        let first = self.draw.below(self.sizes(source.form).len() - 1);
        let join = |sizes: &[i64]| {
            let mut joined = Shape::from_slice(sizes);
            joined[first] = multiply_sizes(joined.remove(first + 1), sizes[first]);
            joined
        };
        let (shape, sizes) = (join(self.shape(source.form)), join(self.sizes(source.form)));
        let form = self.form(self.reshaped(source.form.ty, Some(&shape)), &sizes);
        let kind = self.carrier_of(form)?.select(OpKind::TensorCollapseShape, OpKind::MemRefCollapseShape);
        let collapse =
            op(kind).operand(source.value).attr("reassociation", self.reassociation(sizes.len(), first));
        let value = collapse.value(self, form.ty);
        self.keep_view(value, form, source);
        Some(())
    }

    pub fn expand(&mut self) -> Step {
        let source =
            self.source(|this, form| this.is_contiguous(form) && (1..4).contains(&this.sizes(form).len()))?;
        let (mut shape, mut sizes) =
            (Shape::from(self.shape(source.form)), Shape::from(self.sizes(source.form)));
        let (rank, split) = (sizes.len(), self.draw.below(sizes.len()));
        let inner = self.divisor(sizes[split]);
        sizes[split] /= inner;
        sizes.insert(split + 1, inner);
        let spelled = match shape.remove(split) {
            DYNAMIC => self.draw.one_of([[DYNAMIC, inner], [sizes[split], DYNAMIC], [DYNAMIC, DYNAMIC]]),
            _ => [sizes[split], inner],
        };
        shape.insert_from_slice(split, &spelled);
        let form = self.form(self.reshaped(source.form.ty, Some(&shape)), &sizes);
        let kind = self.carrier_of(form)?.select(OpKind::TensorExpandShape, OpKind::MemRefExpandShape);
        let expand =
            op(kind).operand(source.value).mixed(self.cx, "static_output_shape", &self.mixed_sizes(form));
        let value = expand.attr("reassociation", self.reassociation(rank, split)).value(self, form.ty);
        self.keep_view(value, form, source);
        Some(())
    }

    /// A reshape whose new sizes are the elements of another value.
    pub fn reshape(&mut self) -> Step {
        let source = self.source(Self::is_contiguous)?;
        let (carrier, count) = (self.carrier_of(source.form)?, self.count(source.form));
        let inner = self.divisor(count);
        let sizes: &[i64] = if self.draw.flip() { &[count] } else { &[count / inner, inner] };
        let numbers: Values = sizes.iter().map(|&size| self.size(size)).collect();
        let list_form = self.static_form(carrier, &[sizes.len() as i64], Type::INDEX);
        let list = if carrier == Carrier::Tensor {
            op(OpKind::TensorFromElements).operands(numbers).value(self, list_form.ty)
        } else {
            let list = self.allocate(OpKind::MemRefAlloc, list_form);
            for (position, number) in (0..).zip(numbers) {
                let position = self.index(position);
                self.write_at(number, list, &[position]);
            }
            list.value
        };
        let shape = self.hide_some(sizes);
        let form = self.form(self.reshaped(source.form.ty, Some(&shape)), sizes);
        let kind = carrier.select(OpKind::TensorReshape, OpKind::MemRefReshape);
        let value = op(kind).operand(source.value).operand(list).value(self, form.ty);
        self.keep_view(value, form, source);
        Some(())
    }

    pub fn concat(&mut self) -> Step {
        let first = self.pick_shaped(Carrier::Tensor, Self::is_sliceable)?;
        let (mut shape, mut sizes) =
            (Shape::from(self.shape(first.form)), Shape::from(self.sizes(first.form)));
        let (dimension, count) = (self.draw.below(sizes.len()), self.draw.within(1..=3));
        require(self.count(first.form) * count <= MAX_ELEMENTS)?;
        let mut inputs = self.obtain_all(&vec![first.form; count as usize - 1]);
        inputs.push(first.value);
        sizes[dimension] *= count;
        shape[dimension] = multiply_sizes(shape[dimension], count);
        let form = self.form(self.reshaped(first.form.ty, Some(&shape)), &sizes);
        let dimension = self.cx.integer_attr(dimension as i64, Type::I64);
        op(OpKind::TensorConcat).operands(inputs).attr("dim", dimension).keep(self, form);
        Some(())
    }

    pub fn pad(&mut self) -> Step {
        let source = self.pick_shaped(Carrier::Tensor, Self::is_sliceable)?;
        let (mut shape, mut sizes) =
            (Shape::from(self.shape(source.form)), Shape::from(self.sizes(source.form)));
        let mut sides = [MixedList::new(), MixedList::new()];
        for side in &mut sides {
            for (spelled, size) in shape.iter_mut().zip(&mut sizes) {
                let amount = i64::from(self.draw.one_in(3));
                let entry = self.mixed(amount);
                *size += amount;
                *spelled = add_sizes(*spelled, entry.or_dynamic());
                side.push(entry);
            }
        }
        let form = self.form(self.reshaped(source.form.ty, Some(&shape)), &sizes);
        require(self.is_regular(form))?;
        let pad = op(OpKind::TensorPad)
            .operand(source.value)
            .attr("nofold", self.draw.one_in(4).then_some(Attr::UNIT));
        let pad = pad.mixed(self.cx, "static_low", &sides[0]).mixed(self.cx, "static_high", &sides[1]);
        pad.region(self.element_region(form)).keep(self, form);
        Some(())
    }

    pub fn generate(&mut self) -> Step {
        let form = self.new_form(Carrier::Tensor);
        op(OpKind::TensorGenerate)
            .operands(self.dynamic_sizes(form))
            .region(self.element_region(form))
            .keep(self, form);
        Some(())
    }

    /// Views of a buffer that only memrefs have.
    pub fn reinterpret(&mut self) -> Step {
        use OpKind::{
            MemRefAssumeAlignment, MemRefDistinctObjects, MemRefExtractStridedMetadata,
            MemRefReinterpretCast, MemRefTranspose,
        };
        let source = self.pick_shaped(Carrier::Buffer, Self::is_sliceable)?;
        let kind = self.choose_kind(&[
            MemRefTranspose,
            MemRefReinterpretCast,
            MemRefExtractStridedMetadata,
            MemRefAssumeAlignment,
            MemRefDistinctObjects,
        ])?;
        if kind == MemRefDistinctObjects {
            let pair = [self.private_buffer(), source];
            let views =
                op(kind).operands(pair.map(|it| it.value)).results(pair.map(|it| it.form.ty)).emit(self);
            for (position, source) in pair.into_iter().enumerate() {
                self.keep_view(self.ir.results(views)[position], source.form, source);
            }
            return Some(());
        }
        let view = op(kind).operand(source.value);
        let (view, form) = match kind {
            MemRefTranspose => self.transposed_view(view, source)?,
            MemRefAssumeAlignment => {
                (view.attr("alignment", self.cx.integer_attr(1, Type::I32)), source.form)
            }
            MemRefReinterpretCast => self.flat_view(source, source.value)?,
            _ => {
                let numbers = vec![Type::INDEX; 1 + 2 * self.sizes(source.form).len()];
                let metadata =
                    view.result(self.reshaped(source.form.ty, Some(&[]))).results(numbers).emit(self);
                self.flat_view(source, self.ir.results(metadata)[0])?
            }
        };
        let value = view.value(self, form.ty);
        self.keep_view(value, form, source);
        Some(())
    }

    fn transposed_view(&mut self, view: NewOp, source: Item) -> Option<(NewOp, Form)> {
        let layout = self.cx.strided_layout(source.form.ty)?;
        let order = self.draw.permutation(layout.strides.len());
        let permute = |list: &[i64]| -> Shape { order.iter().map(|&dimension| list[dimension]).collect() };
        let ty = self.reshaped(source.form.ty, Some(&permute(self.shape(source.form))));
        let ty = self.with_layout(ty, Strided { strides: permute(&layout.strides), ..layout });
        let map = self.cx.map_attr(AffineMap::selecting(order.len(), order.iter().copied()));
        Some((view.attr("permutation", map), self.form(ty, &permute(self.sizes(source.form)))))
    }

    /// The last elements of the contiguous `source`, whose memory starts at `base`, as one row.
    fn flat_view(&mut self, source: Item, base: Value) -> Option<(NewOp, Form)> {
        require(self.is_contiguous(source.form))?;
        let offset = self.draw.within(0..=self.count(source.form) - 1);
        let size = self.count(source.form) - offset;
        let one = |number: i64| MixedList::from_elem(Mixed::Static(number), 1);
        let slice = Slice { offsets: one(offset), sizes: one(size), strides: one(1) };
        let ty = self.reshaped(source.form.ty, Some(&[size]));
        let ty = self.with_layout(ty, Strided { offset, ..Strided::contiguous(&[size]) });
        Some((op(OpKind::MemRefReinterpretCast).operand(base).slice(self.cx, &slice), self.form(ty, &[size])))
    }

    /// The body of a `tensor.generate` or `tensor.pad`, which computes one element of `form`.
    fn element_region(&mut self, form: Form) -> Region {
        let (sizes, count) = (self.sizes(form), self.count(form));
        let has_room = self.require_room(count).is_some();
        self.unordered_region(count, &vec![Type::INDEX; sizes.len()], |this, indices| {
            indices.iter().zip(sizes).for_each(|(&index, &size)| this.keep_index(index, size));
            if has_room {
                this.fill_region();
            }
            op(OpKind::TensorYield).operand(this.summary(this.element(form)))
        })
    }

    fn is_contiguous(&self, form: Form) -> bool {
        self.is_regular(form) && !self.has_layout(form.ty)
    }

    fn divisor(&mut self, number: i64) -> i64 {
        let divisors: Shape = (1..=number).filter(|divisor| number % divisor == 0).collect();
        self.draw.choose(&divisors).unwrap_or(1)
    }

    /// `groups` groups of dimensions, of which number `pair` has two and the others one.
    fn reassociation(&self, groups: usize, pair: usize) -> Attr {
        self.cx.array_attr((0..groups).map(|group| {
            let dimensions = group + usize::from(group > pair)..=group + usize::from(group >= pair);
            self.cx.array_attr(dimensions.map(|dimension| self.cx.integer_attr(dimension as i64, Type::I64)))
        }))
    }
}
