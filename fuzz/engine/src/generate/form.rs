//! What the generator knows about a value beyond its type, and the types that it asks for.
//!
//! The sizes that a value has at run time are always known, even when its type hides them. That is how
//! every index and slice stays in bounds without a check in the program.

use shakedown_core::types::{MemRefType, Strided, TensorType, element_count};
use shakedown_core::{DYNAMIC, Shape, Type, TypeData};

use super::feature::{Family, Feature};
use super::generator::Generator;

/// The most elements in a value that is computed with.
pub(super) const MAX_ELEMENTS: i64 = 36;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Form {
    pub ty: Type,
    /// A static tensor type with the run-time sizes. Only its shape counts; a scalar has rank 0.
    pub extent: Type,
    /// A buffer that must not be written.
    pub is_read_only: bool,
    pub lifetime: Lifetime,
}

/// How long a buffer lives, longest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lifetime {
    Program,
    Function,
    Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Carrier {
    Tensor,
    Buffer,
}

impl Carrier {
    /// The one of two things that goes with this carrier.
    pub fn select<T>(self, for_tensor: T, for_buffer: T) -> T {
        if self == Self::Tensor { for_tensor } else { for_buffer }
    }
}

impl<'a> Generator<'a> {
    /// The form of a value of type `ty` that has these sizes at run time.
    pub fn form(&self, ty: Type, sizes: &[i64]) -> Form {
        let extent = self.tensor_type(sizes, Type::I1);
        Form { ty, extent, is_read_only: false, lifetime: Lifetime::Program }
    }

    /// The form of a value about which only the type is known.
    pub fn form_of_type(&self, ty: Type) -> Form {
        const GUESS: i64 = 2;
        let unranked: &[i64] = if self.cx.is_shaped(ty) { &[GUESS] } else { &[] };
        let guess = |&size: &i64| if size == DYNAMIC { GUESS } else { size };
        self.form(ty, &self.cx.shape(ty).unwrap_or(unranked).iter().map(guess).collect::<Shape>())
    }

    /// The form of a plain tensor or buffer with a static type.
    pub fn static_form(&self, carrier: Carrier, sizes: &[i64], element: Type) -> Form {
        let ty = match carrier {
            Carrier::Buffer if let Ok(ty) = self.cx.memref_type(sizes, element) => ty,
            _ => self.tensor_type(sizes, element),
        };
        self.form(ty, sizes)
    }

    /// Like [`Generator::static_form`], perhaps with some sizes hidden.
    pub fn loose_form(&mut self, carrier: Carrier, sizes: &[i64], element: Type) -> Form {
        let form = self.static_form(carrier, sizes, element);
        let shape = self.hide_some(sizes);
        Form { ty: self.reshaped(form.ty, Some(&shape)), ..form }
    }

    /// The form for a new value, most often of the program's favourite shape and element type.
    pub fn new_form(&mut self, carrier: Carrier) -> Form {
        let sizes =
            if self.draw.one_in(4) { super::swarm::draw_sizes(&mut self.draw) } else { self.swarm.sizes };
        let element = self.new_element();
        self.loose_form(carrier, sizes, element)
    }

    pub fn new_element(&mut self) -> Type {
        let other = |this: &mut Self| Some(super::swarm::draw_element(&mut this.draw));
        self.maybe(Feature::MixedElements, other).unwrap_or(self.swarm.element)
    }

    /// `form`, widened so that other values can take its place in a loop, branch or call.
    pub fn portable(&self, form: Form) -> Form {
        let ty = match self.cx.strided_layout(form.ty) {
            Some(layout) if self.has_layout(form.ty) => {
                self.with_layout(form.ty, Strided::fully_dynamic(layout.strides.len()))
            }
            _ => form.ty,
        };
        Form { ty, lifetime: form.lifetime.min(Lifetime::Function), ..form }
    }

    /// `sizes`, some of them dynamic if the program has dynamic shapes.
    pub fn hide_some(&mut self, sizes: &[i64]) -> Shape {
        sizes.iter().map(|&size| if self.wants(Feature::DynamicShapes) { DYNAMIC } else { size }).collect()
    }

    /// Whether the next step works on tensors or on buffers.
    pub fn carrier(&mut self) -> Carrier {
        let usual = self.swarm.carrier;
        let is_other = self.swarm.family == Family::Hostile && self.wants(Feature::MixedCarriers);
        if is_other { usual.select(Carrier::Buffer, Carrier::Tensor) } else { usual }
    }

    pub fn carrier_of(&self, form: Form) -> Option<Carrier> {
        match self.cx.type_data(form.ty) {
            TypeData::Tensor(_) => Some(Carrier::Tensor),
            TypeData::MemRef(_) => Some(Carrier::Buffer),
            _ => None,
        }
    }

    pub fn sizes(&self, form: Form) -> &'a [i64] {
        self.cx.shape(form.extent).unwrap_or_default()
    }

    /// The sizes as the type spells them.
    pub fn shape(&self, form: Form) -> &'a [i64] {
        self.cx.shape(form.ty).unwrap_or_default()
    }

    pub fn element(&self, form: Form) -> Type {
        self.cx.element_or_self(form.ty)
    }

    /// The number of elements; the largest number if that overflows.
    pub fn count(&self, form: Form) -> i64 {
        element_count(self.sizes(form)).unwrap_or(i64::MAX)
    }

    /// Ranked, strided, and neither empty nor large: fit to be sliced and reshaped.
    pub fn is_regular(&self, form: Form) -> bool {
        let is_strided = !self.has_layout(form.ty) || self.cx.strided_layout(form.ty).is_some();
        self.cx.rank(form.ty).is_some() && is_strided && (1..=MAX_ELEMENTS).contains(&self.count(form))
    }

    /// Regular, with elements that arithmetic works on.
    pub fn is_numeric(&self, form: Form) -> bool {
        self.is_regular(form) && self.is_number(self.element(form))
    }

    pub fn is_number(&self, ty: Type) -> bool {
        [Type::I8, Type::I16, Type::I32, Type::I64, Type::INDEX, Type::F32, Type::F64].contains(&ty)
    }

    pub fn has_layout(&self, ty: Type) -> bool {
        self.cx.as_memref(ty).is_some_and(|memref| memref.layout.is_some())
    }

    pub fn tensor_type(&self, shape: &[i64], element: Type) -> Type {
        self.cx.tensor_type(shape, element).expect("steps ask only for tensors that exist")
    }

    pub fn vector_type(&self, shape: &[i64], element: Type) -> Type {
        self.cx.vector_type(shape, element).expect("steps ask only for vectors that exist")
    }

    /// The tensor or memref `ty` with another shape, or with none, and no layout.
    pub fn reshaped(&self, ty: Type, shape: Option<&[i64]>) -> Type {
        let shape = shape.map(Shape::from_slice);
        let reshaped = match self.cx.type_data(ty) {
            TypeData::Tensor(tensor) => {
                let encoding = tensor.encoding.filter(|_| shape.is_some());
                self.cx.tensor_from(TensorType { shape, encoding, ..*tensor })
            }
            TypeData::MemRef(memref) => self.cx.memref_from(MemRefType { shape, layout: None, ..*memref }),
            _ => Ok(ty),
        };
        reshaped.expect("a valid type stays valid with other sizes")
    }

    pub fn with_layout(&self, ty: Type, layout: Strided) -> Type {
        self.cx.with_layout(ty, Some(layout)).expect("steps give a layout the rank of its memref")
    }
}

pub(super) fn types(forms: &[Form]) -> Vec<Type> {
    forms.iter().map(|form| form.ty).collect()
}
