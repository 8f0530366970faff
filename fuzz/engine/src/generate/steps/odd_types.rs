//! Types that verify but that passes seldom expect. Each step adds a value of such a type to the pool,
//! and the ordinary steps then slice it, carry it through loops, and pass it to functions.

use std::num::NonZeroU8;

use shakedown_core::affine::{AffineExpr, AffineMap, AffineOp};
use shakedown_core::ir::Values;
use shakedown_core::types::{FloatKind, MemRefType, Signedness, Strided, TensorType, VectorType};
use shakedown_core::{Attr, AttrData, DYNAMIC, OpKind, Shape, Type};

use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form};
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

impl Generator<'_> {
    /// A value of any form, from outside or from nowhere.
    pub fn conjure(&mut self, form: Form) -> Item {
        let is_plain = self.cx.rank(form.ty).is_some() && !self.has_layout(form.ty);
        let value = match (self.draw.below(5), self.carrier_of(form)) {
            (0 | 1, _) if self.frame.is_open => self.ir.add_argument(self.frame.entry, form.ty),
            (2, Some(_)) if is_plain => self.blank(form).value,
            (3, _) if self.settings.allows(OpKind::UbPoison) => {
                if self.cx.is_tensor(form.ty) && !self.cx.has_static_shape(form.ty) {
                    self.risks |= Risks::UNSIZED_POISON;
                }
                op(OpKind::UbPoison).value(self, form.ty)
            }
            _ => {
                let name = self.new_name("source");
                self.declare(name, self.cx.function_type([], [form.ty]));
                self.call_of(name, &[]).value(self, form.ty)
            }
        };
        self.keep(Item::new(value, form))
    }

    /// A plain tensor or buffer that comes from outside.
    pub fn input_value(&mut self) -> Step {
        let carrier = self.carrier();
        let form = self.new_form(carrier);
        self.conjure(form);
        Some(())
    }

    /// A form for a function to return, which may be odd in its element type or have no rank.
    pub fn odd_form(&mut self) -> Form {
        let carrier = self.carrier();
        let form = self.new_form(carrier);
        let odd = (self.maybe(Feature::OddElements, |this| this.with_odd_element(form)))
            .or_else(|| self.maybe(Feature::UnrankedCasts, |this| Some(this.reshaped(form.ty, None))));
        Form { ty: odd.unwrap_or(form.ty), ..form }
    }

    pub fn odd_element_value(&mut self) -> Step {
        self.conjure_variant(Self::with_odd_element)
    }

    pub fn unranked_value(&mut self) -> Step {
        self.conjure_variant(|this, form| Some(this.reshaped(form.ty, None)))
    }

    /// A tensor with an encoding, or a buffer in another memory space.
    pub fn placed_value(&mut self) -> Step {
        self.conjure_variant(|this, form| {
            let place = Some(this.odd_attribute());
            match (this.cx.as_tensor(form.ty), this.cx.as_memref(form.ty)) {
                (Some(tensor), _) => {
                    this.cx.tensor_from(TensorType { encoding: place, ..tensor.clone() }).ok()
                }
                (_, memref) => this.cx.memref_from(MemRefType { space: place, ..memref?.clone() }).ok(),
            }
        })
    }

    /// A tensor that is allocated in another memory space, or a buffer that is cast to one.
    pub fn change_space(&mut self) -> Step {
        let source = self.source(Self::is_regular)?;
        let space = self.cx.integer_attr(self.draw.within(1..=2), Type::I64);
        if let Some(memref) = self.cx.as_memref(source.form.ty) {
            let ty = self.cx.memref_from(MemRefType { space: Some(space), ..memref.clone() }).ok()?;
            let value = op(OpKind::MemRefMemorySpaceCast).operand(source.value).value(self, ty);
            self.keep_view(value, Form { ty, ..source.form }, source);
        } else {
            let copy = op(OpKind::BufferizationAllocTensor).operands(Values::new()).operand(source.value);
            copy.attr("memory_space", space).keep(self, source.form);
        }
        Some(())
    }

    /// A buffer with an unusual layout, which a tensor program then sees through `to_tensor`.
    pub fn odd_layout_value(&mut self) -> Step {
        let form = self.new_form(Carrier::Buffer);
        let layout = Some(self.odd_layout(self.sizes(form).len()));
        let ty = self.cx.memref_from(MemRefType { layout, ..self.cx.as_memref(form.ty)?.clone() }).ok()?;
        let form = Form { ty, ..form };
        let needs_symbols =
            self.cx.strided_layout(ty).is_some_and(|layout| layout.numbers().any(|number| number == DYNAMIC));
        let buffer = if needs_symbols || self.draw.flip() {
            self.conjure(form)
        } else {
            self.allocate(OpKind::MemRefAlloc, form)
        };
        self.frame.pool.retain(|item| item.value != buffer.value);
        if self.is_number(self.element(form)) {
            self.initialize(buffer);
        }
        if self.swarm.carrier == Carrier::Buffer {
            self.keep(buffer);
            return Some(());
        }
        let tensor = Form { ty: self.tensor_type(self.shape(form), self.element(form)), ..form };
        let tensor = op(OpKind::BufferizationToTensor)
            .operand(buffer.value)
            .attr("restrict", Attr::UNIT)
            .attr("writable", self.draw.flip().then_some(Attr::UNIT))
            .keep(self, tensor);
        if self.draw.flip() {
            self.update(tensor);
        }
        Some(())
    }

    /// A value with no elements, or with more than can be counted.
    pub fn extreme_value(&mut self) -> Step {
        const SIZES: [&[i64]; 6] =
            [&[0], &[2, 0], &[0, 3], &[1 << 31], &[1 << 22, 1 << 22, 1 << 20], &[i64::MAX, 2]];
        let (carrier, sizes) = (self.carrier(), self.draw.one_of(SIZES));
        self.conjure(self.static_form(carrier, sizes, self.swarm.element));
        Some(())
    }

    /// A quantized tensor from `tosa.const` or from a cast, and perhaps a cast back.
    pub fn quantized_value(&mut self) -> Step {
        let of = |this: &Self, element| this.static_form(Carrier::Tensor, this.swarm.sizes, element);
        let element = self.quantized_element()?;
        let (stored, real, quantized) = (of(self, Type::I8), of(self, Type::F32), of(self, element));
        let kind = self.choose_kind(&[OpKind::TosaConst, OpKind::QuantQcast, OpKind::QuantScast])?;
        let source = match kind {
            OpKind::TosaConst => op(kind).attr("values", self.dense_elements(stored.ty)),
            OpKind::QuantQcast => op(kind).operand(self.obtain(real).value),
            _ => op(kind).operand(self.obtain(stored).value),
        };
        let value = source.keep(self, quantized).value;
        if self.draw.one_in(3) {
            op(OpKind::QuantDcast).operand(value).keep(self, real);
        }
        Some(())
    }

    pub fn odd_layout(&mut self, rank: usize) -> Attr {
        let mut map = AffineMap::identity(rank);
        let number = AffineExpr::Constant(self.draw.within(2..=5));
        match (self.draw.below(5), map.results.pop()) {
            (0, Some(last)) => map.results.push(AffineExpr::binary(AffineOp::Mod, last, number)),
            (1, Some(last)) => map.results.insert(0, last),
            (2, Some(last)) => {
                map.results = vec![
                    map.results.drain(..).fold(last + number.clone(), |sum, dim| sum + dim * number.clone()),
                ]
            }
            _ => {
                let mut number = || self.draw.one_of([1, 1, 2, 2, 7, -1, DYNAMIC]);
                let strides: Shape = (0..rank).map(|_| number()).collect();
                let offset = self.draw.one_of([0, 3, DYNAMIC]);
                return self.cx.intern_attr(AttrData::Strided(Strided { offset, strides }));
            }
        }
        self.cx.map_attr(map)
    }

    /// An attribute of some kind, for places that take any.
    pub fn odd_attribute(&mut self) -> Attr {
        let number = self.cx.integer_attr(self.draw.within(1..=3), self.draw.one_of([Type::I64, Type::I32]));
        match self.draw.below(8) {
            0 => self.cx.string_attr("far"),
            1 => self.cx.array_attr([number, number]),
            2 => self.cx.dictionary_attr([(self.cx.intern_name("bank"), number)]),
            3 => self.cx.dialect_attr("gpu.address_space", "global"),
            4 => self.cx.array_attr([]),
            _ => number,
        }
    }

    fn quantized_element(&mut self) -> Option<Type> {
        let steps_per_unit = NonZeroU8::new(self.draw.one_of([1, 2, 8]))?;
        Some(self.cx.quantized_byte_type(steps_per_unit, self.draw.one_of([0, -128, 3])))
    }

    fn conjure_variant(&mut self, vary: impl FnOnce(&mut Self, Form) -> Option<Type>) -> Step {
        let carrier = self.carrier();
        let form = self.new_form(carrier);
        let ty = vary(self, form)?;
        self.conjure(Form { ty, ..form });
        Some(())
    }

    /// The type of `form` with an unusual element, if that type exists.
    fn with_odd_element(&mut self, form: Form) -> Option<Type> {
        let cx = self.cx;
        let element = match self.draw.below(10) {
            0 | 1 if cx.is_tensor(form.ty) => self.quantized_element()?,
            2 if cx.is_tensor(form.ty) => cx.dialect_type("llvm.array", "2 x i8"),
            0..=2 => cx.memref_type(self.swarm.sizes, self.swarm.element).ok()?,
            3 => cx.complex_type(Type::F32).ok()?,
            4 => {
                let scalable = [self.draw.flip()].into_iter().collect();
                cx.vector_from(VectorType { shape: Shape::from_elem(4, 1), scalable, element: Type::F32 })
                    .ok()?
            }
            5 => cx.integer_type(self.draw.one_of([1, 4, 24, 128]), Signedness::Signless),
            6 => cx.integer_type(8, self.draw.one_of([Signedness::Signed, Signedness::Unsigned])),
            7 => cx.float_type(self.draw.one_of([
                FloatKind::F16,
                FloatKind::BF16,
                FloatKind::F8E5M2,
                FloatKind::F80,
            ])),
            8 => cx.dialect_type("llvm.ptr", ""),
            _ => Type::I1,
        };
        cx.with_element(form.ty, element).ok()
    }
}
