//! Types.

use super::writer::Writer;
use crate::limits::with_stack;
use crate::types::{FloatKind, QuantizedType, Signedness};
use crate::{Attr, DYNAMIC, Type, TypeData};

impl Writer<'_> {
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        match self.cx.type_data(ty) {
            TypeData::Index => self.text("index"),
            TypeData::None => self.text("none"),
            TypeData::Float(kind) => self.text(kind.keyword()),
            TypeData::Integer { width, signedness: Signedness::Signless } => self.text("i").number(*width),
            TypeData::Integer { width, signedness: Signedness::Signed } => self.text("si").number(*width),
            TypeData::Integer { width, signedness: Signedness::Unsigned } => self.text("ui").number(*width),
            compound => self.remembered_type(ty, |writer| with_stack(|| writer.compound_type(compound))),
        }
    }

    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) -> &mut Self {
        self.separated(types, Self::ty)
    }

    /// `(t, u) -> v`.
    pub fn functional_type(
        &mut self,
        inputs: impl IntoIterator<Item = Type>,
        results: impl ExactSizeIterator<Item = Type> + Clone,
    ) -> &mut Self {
        self.text("(").types(inputs).text(") -> ").result_types(results)
    }

    /// Types in parentheses, unless there is one that can stand without.
    pub fn result_types(&mut self, types: impl ExactSizeIterator<Item = Type> + Clone) -> &mut Self {
        if types.len() == 1 && types.clone().all(|ty| self.cx.as_function(ty).is_none()) {
            return self.types(types);
        }
        self.text("(").types(types).text(")")
    }

    /// A number, or `?` for [`DYNAMIC`].
    pub fn size(&mut self, size: i64) -> &mut Self {
        if size == DYNAMIC { self.text("?") } else { self.number(size) }
    }

    /// A dialect's type or attribute, after its sigil.
    pub fn dialect_symbol(&mut self, name: &str, body: &str) -> &mut Self {
        self.text(name);
        if body.is_empty() && name.contains('.') { self } else { self.text("<").verbatim(body).text(">") }
    }

    fn compound_type(&mut self, data: &TypeData) {
        match data {
            TypeData::Complex(part) => self.text("complex<").ty(*part).text(">"),
            TypeData::Tuple(members) => self.text("tuple<").types(members.iter().copied()).text(">"),
            TypeData::Function(ty) => {
                self.functional_type(ty.inputs.iter().copied(), ty.results.iter().copied())
            }
            TypeData::Tensor(ty) => {
                self.text("tensor<").shaped(ty.shape.as_deref(), ty.element, [ty.encoding, None], false)
            }
            TypeData::MemRef(ty) => {
                self.text("memref<").shaped(ty.shape.as_deref(), ty.element, [ty.layout, ty.space], true)
            }
            TypeData::Vector(ty) => {
                self.text("vector<");
                for (&size, &is_scalable) in ty.shape.iter().zip(&ty.scalable) {
                    if is_scalable {
                        self.text("[").number(size).text("]x")
                    } else {
                        self.number(size).text("x")
                    };
                }
                self.ty(ty.element).text(">")
            }
            TypeData::Quantized(ty) => self.quantized(ty),
            TypeData::Dialect { name, body } => self.text("!").dialect_symbol(name, body),
            TypeData::Index | TypeData::None | TypeData::Float(_) | TypeData::Integer { .. } => self,
        };
    }

    fn shaped(
        &mut self,
        shape: Option<&[i64]>,
        element: Type,
        attrs: [Option<Attr>; 2],
        is_brief: bool,
    ) -> &mut Self {
        match shape {
            Some(shape) => shape.iter().for_each(|&size| _ = self.size(size).text("x")),
            None => _ = self.text("*x"),
        }
        self.ty(element);
        for attr in attrs.into_iter().flatten() {
            if is_brief {
                self.text(", ").brief_attr(attr)
            } else {
                self.text(", ").attr(attr)
            };
        }
        self.text(">")
    }

    fn quantized(&mut self, ty: &QuantizedType) -> &mut Self {
        let width = self.cx.bit_width(ty.storage).unwrap_or(0);
        self.text("!quant.uniform<").text(if ty.is_signed { "i" } else { "u" }).number(width);
        if ty.range != QuantizedType::full_range(width, ty.is_signed) {
            self.text("<").number(ty.range.0).text(":").number(ty.range.1).text(">");
        }
        self.text(":").ty(ty.expressed);
        let per_axis = [ty.parameters.len() as i64];
        let shape: &[i64] = match (&ty.sub_channels, ty.axis) {
            (Some(channels), _) => {
                self.text(":{")
                    .separated(&channels.blocks, |w, &(axis, size)| w.number(axis).text(":").number(size))
                    .text("}");
                &channels.shape
            }
            (None, Some(axis)) => {
                self.text(":").number(axis);
                &per_axis
            }
            (None, None) => &[],
        };
        self.text(", ").nested_lists(("{", "}"), shape, ty.parameters.len(), |w, at| {
            let (scale, zero_point) = ty.parameters[at];
            w.float(scale.into(), FloatKind::F64);
            if zero_point != 0 {
                w.text(":").number(zero_point);
            }
        });
        self.text(">")
    }
}
