//! Edits that simplify a type, or shrink a size, everywhere in the program at once.

use indexmap::IndexSet;
use shakedown_core::types::{MemRefType, TensorType, VectorType, element_count};
use shakedown_core::{Attr, AttrData, DYNAMIC, Ir, Op, OpKind, Shape, Type, TypeData};

use super::stand_in::number_attr;
use super::{Edit, attributes, remove_operand};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Substitution {
    Type { from: Type, to: Type },
    Size { from: i64, to: i64 },
}

/// The attributes that repeat the sizes of a type.
const SIZE_LISTS: [&str; 2] = ["static_sizes", "static_output_shape"];

pub fn edits(ir: &Ir) -> Vec<Edit> {
    let mut substitutions = IndexSet::new();
    for from in all_types(ir) {
        substitutions.extend(simpler_types(ir, from).into_iter().map(|to| Substitution::Type { from, to }));
        for &from in ir.shape(from).unwrap_or_default() {
            let smaller = [1, 2, from / 2].into_iter().filter(|&to| to > 0 && (to < from || from == DYNAMIC));
            substitutions.extend(smaller.map(|to| Substitution::Size { from, to }));
        }
    }
    let edit = |substitution: Substitution| {
        let everywhere =
            move |ir: &mut Ir, root| ir.walk(root).into_iter().try_for_each(|op| substitution.apply(ir, op));
        Edit::new(ir.root(), everywhere).pruning()
    };
    substitutions.into_iter().map(edit).collect()
}

/// The types of values and signatures, and their element types.
fn all_types(ir: &Ir) -> IndexSet<Type> {
    let mut types = IndexSet::new();
    for op in ir.walk(ir.root()) {
        types.extend(ir.types_of(&values_of(ir, op)));
        types.extend(ir.signature(op).inputs.iter().chain(&ir.signature(op).results));
        types.extend(attributes::entries(ir, op).iter().filter_map(|entry| ir.as_type(entry.1)));
    }
    let elements: Vec<Type> = types.iter().filter_map(|&ty| ir.element_type(ty)).collect();
    types.extend(elements);
    types
}

fn simpler_types(ir: &Ir, ty: Type) -> Vec<Type> {
    let mut simpler = match ir.type_data(ty) {
        TypeData::Tensor(tensor) => vec![ir.tensor_from(TensorType { encoding: None, ..tensor.clone() })],
        TypeData::MemRef(memref) => vec![
            ir.memref_from(MemRefType { layout: None, ..memref.clone() }),
            ir.memref_from(MemRefType { space: None, ..memref.clone() }),
        ],
        TypeData::Vector(_) => vec![],
        TypeData::Index | TypeData::Function(_) => return Vec::new(),
        TypeData::Integer { .. } => return vec![Type::I32],
        _ => return vec![Type::F32, Type::I32],
    };
    let shape = ir.shape(ty).unwrap_or_default();
    for dim in 0..shape.len() {
        simpler.push(with_shape(ir, ty, &[&shape[..dim], &shape[dim + 1..]].concat()));
        simpler.push(with_shape(ir, ty, &[&shape[..dim], &[1], &shape[dim + 1..]].concat()));
    }
    simpler.into_iter().flatten().filter(|&other| other != ty).collect()
}

impl Substitution {
    fn apply(self, ir: &mut Ir, op: Op) -> Option<()> {
        for value in values_of(ir, op) {
            ir.set_type(value, self.on_type(ir, ir.type_of(value)));
        }
        attributes::rewrite(ir, op, |ir, _, attr| {
            Some(attributes::map_leaves(ir, attr, &|ir, leaf| self.on_attr(ir, leaf)))
        });
        for name in SIZE_LISTS {
            attributes::update(ir, op, name, |ir, sizes| {
                let sizes = ir.as_dense_array(sizes)?.iter();
                Some(ir.dense_array_attr(
                    Type::I64,
                    sizes.map(|&size| if size == DYNAMIC { size } else { self.on_size(size) }),
                ))
            });
        }
        drop_spare_operands(ir, op);
        Some(())
    }

    fn on_size(self, size: i64) -> i64 {
        if let Self::Size { from, to } = self
            && size == from
        {
            to
        } else {
            size
        }
    }

    fn on_type(self, ir: &Ir, ty: Type) -> Type {
        if let Self::Type { from, to } = self
            && ty == from
        {
            return to;
        }
        if let Some(function) = ir.as_function(ty) {
            let all = |types: &[Type]| types.iter().map(|&ty| self.on_type(ir, ty)).collect::<Vec<_>>();
            return ir.function_type(all(&function.inputs), all(&function.results));
        }
        let Some(element) = ir.element_type(ty) else { return ty };
        let ty = ir.with_element(ty, self.on_type(ir, element)).unwrap_or(ty);
        let shape: Option<Shape> =
            ir.shape(ty).map(|shape| shape.iter().map(|&size| self.on_size(size)).collect());
        shape.and_then(|shape| with_shape(ir, ty, &shape).ok()).unwrap_or(ty)
    }

    fn on_attr(self, ir: &Ir, attr: Attr) -> Attr {
        if let AttrData::Type(ty) = ir.attr_data(attr) {
            return ir.type_attr(self.on_type(ir, *ty));
        }
        let Some(old) = ir.attr_type(attr) else { return attr };
        let new = self.on_type(ir, old);
        let first_elements = || {
            let dense = ir
                .as_dense(attr)
                .filter(|dense| !dense.is_splat() && ir.element_type(old) == ir.element_type(new))?;
            let count = usize::try_from(element_count(ir.shape(new)?)?).ok()?;
            let bytes = dense.bytes().get(..count.checked_mul(dense.element_bytes(0)?.len())?)?;
            ir.dense_attr(new, bytes.into()).ok()
        };
        if new == old { attr } else { first_elements().or_else(|| number_attr(ir, new, 1)).unwrap_or(attr) }
    }
}

/// Drops the sizes, indices and elements that the new type of `op` has no place for.
fn drop_spare_operands(ir: &mut Ir, op: Op) {
    let result = ir.results(op).first().map(|&result| ir.type_of(result));
    let shaped_operand = ir.types_of(ir.operands(op)).into_iter().find_map(|ty| ir.rank(ty));
    for (group, range) in ir.operand_groups(op).collect::<Vec<_>>().into_iter().rev() {
        let wanted = match group.name {
            "dynamicSizes" | "dynamic_sizes" | "dynamicExtents" => {
                result.map(|ty| ir.dynamic_dims(ty).count())
            }
            "indices" => shaped_operand,
            "elements" if ir.kind(op) == OpKind::TensorFromElements => {
                result.and_then(|ty| usize::try_from(element_count(ir.shape(ty)?)?).ok())
            }
            _ => None,
        };
        for index in range.skip(wanted.unwrap_or(usize::MAX)).rev() {
            remove_operand(ir, op, index);
        }
    }
}

fn with_shape(ir: &Ir, ty: Type, shape: &[i64]) -> shakedown_core::Result<Type> {
    match ir.type_data(ty) {
        TypeData::Tensor(tensor) => {
            ir.tensor_from(TensorType { shape: Some(shape.into()), ..tensor.clone() })
        }
        TypeData::MemRef(memref) => {
            ir.memref_from(MemRefType { shape: Some(shape.into()), ..memref.clone() })
        }
        TypeData::Vector(vector) => {
            let scalable = vector.scalable.iter().copied().take(shape.len()).collect();
            ir.vector_from(VectorType { shape: shape.into(), scalable, element: vector.element })
        }
        _ => Ok(ty),
    }
}

fn values_of(ir: &Ir, op: Op) -> Vec<shakedown_core::Value> {
    ir.child_blocks(op).flat_map(|block| ir.arguments(block)).chain(ir.results(op)).copied().collect()
}
