//! What the seeds show of their dialects: examples of each op, the values of each attribute, and types of each kind.

use std::hash::Hash;
use std::mem::{Discriminant, discriminant};

use indexmap::{IndexMap, IndexSet};
use shakedown_core::{Attr, Ir, Name, Op, Traits, Type, TypeData};

use super::{attributes, statements};
use crate::generate::Draw;

#[derive(Default)]
pub(super) struct Vocabulary {
    /// By the kind of one of their operands or results.
    users: Index<TypeKind, Examples>,
    shapes: Index<OpShape, Examples>,
    attribute_values: Index<Name, IndexSet<Attr>>,
    /// By the name of the op that has them.
    attributes: Index<Box<str>, IndexSet<(Name, Attr, attributes::Place)>>,
    types: Index<TypeKind, IndexSet<Type>>,
}

type Index<Key, Entries> = IndexMap<Key, Entries, rustc_hash::FxBuildHasher>;
/// By the name of the op, so that a rare op is chosen as often as a common one.
type Examples = Index<Box<str>, Vec<Example>>;

/// An op in a seed.
#[derive(Clone, Copy)]
pub(super) struct Example {
    pub seed: usize,
    pub op: Op,
}

/// A type without its parameters, such as any `tensor` or any `!torch.vtensor`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum TypeKind {
    Builtin(Discriminant<TypeData>),
    Dialect(Box<str>),
}

/// Ops of one shape can often stand in for each other.
#[derive(PartialEq, Eq, Hash)]
struct OpShape {
    operands: Vec<TypeKind>,
    results: Vec<TypeKind>,
    regions: usize,
}

impl Vocabulary {
    pub fn learn(&mut self, seed: usize, ir: &Ir) {
        for op in ir.walk(ir.root()) {
            for (name, value, place) in attributes::entries(ir, op) {
                self.attribute_values.entry(name).or_default().insert(value);
                self.attributes.entry(ir.op_name(op).into()).or_default().insert((name, value, place));
            }
        }
        for op in statements(ir) {
            let mut kinds = IndexSet::new();
            for &value in ir.operands(op).iter().chain(ir.results(op)) {
                let (ty, kind) = (ir.type_of(value), TypeKind::of(ir, ir.type_of(value)));
                self.types.entry(kind.clone()).or_default().insert(ty);
                kinds.insert(kind);
            }
            if ir.next_op(op).is_none() || ir.has_trait(op, Traits::SYMBOL) {
                continue;
            }
            let add = |examples: &mut Examples| {
                examples.entry(ir.op_name(op).into()).or_default().push(Example { seed, op });
            };
            add(self.shapes.entry(OpShape::of(ir, op)).or_default());
            kinds.into_iter().for_each(|kind| add(self.users.entry(kind).or_default()));
        }
    }

    /// An op that takes or gives a type of this kind.
    pub fn user_of(&self, kind: &TypeKind, draw: &mut Draw) -> Option<Example> {
        some_example(self.users.get(kind)?, draw)
    }

    /// An op with the same kinds of operands and results as `op`.
    pub fn op_like(&self, ir: &Ir, op: Op, draw: &mut Draw) -> Option<Example> {
        some_example(self.shapes.get(&OpShape::of(ir, op))?, draw)
    }

    pub fn value_of(&self, attribute: Name, draw: &mut Draw) -> Option<Attr> {
        some_member(self.attribute_values.get(&attribute)?, draw)
    }

    pub fn attribute_of(&self, op: &str, draw: &mut Draw) -> Option<(Name, Attr, attributes::Place)> {
        some_member(self.attributes.get(op)?, draw)
    }

    pub fn type_like(&self, ir: &Ir, ty: Type, draw: &mut Draw) -> Option<Type> {
        some_member(self.types.get(&TypeKind::of(ir, ty))?, draw)
    }
}

impl TypeKind {
    pub fn of(ir: &Ir, ty: Type) -> Self {
        match ir.type_data(ty) {
            TypeData::Dialect { name, .. } => Self::Dialect(name.clone()),
            builtin => Self::Builtin(discriminant(builtin)),
        }
    }
}

impl OpShape {
    fn of(ir: &Ir, op: Op) -> Self {
        let kinds = |values| ir.types_of(values).into_iter().map(|ty| TypeKind::of(ir, ty)).collect();
        Self {
            operands: kinds(ir.operands(op)),
            results: kinds(ir.results(op)),
            regions: ir.regions(op).len(),
        }
    }
}

/// Half of the draws are by example and not by name, since one name may stand for many ops, told by an attribute.
fn some_example(examples: &Examples, draw: &mut Draw) -> Option<Example> {
    if draw.flip() {
        let total = examples.values().map(Vec::len).sum();
        return examples.values().flatten().nth(draw.below(total)).copied();
    }
    let (_, of_one_name) = examples.get_index(draw.below(examples.len()))?;
    draw.choose(of_one_name)
}

fn some_member<T: Copy + Hash>(set: &IndexSet<T>, draw: &mut Draw) -> Option<T> {
    set.get_index(draw.below(set.len())).copied()
}
