//! One view of every structured op: a nest of loops whose body turns input elements into output elements.
//!
//! Making the view costs one small allocation for each operand. It never panics on an op that does not verify.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::named::Named;
use crate::affine::AffineMap;
use crate::{Attr, Context, Ir, Op, OpKind, Shape, Traits, Type, Value};

#[derive(Clone, Debug)]
pub struct Structured {
    pub op: Op,
    /// Operand numbers. Result `i`, on tensors, is the new value of operand `outputs.start + i`.
    pub inputs: Range<usize>,
    pub outputs: Range<usize>,
    /// From the loops to the subscripts of each operand; a scalar has none.
    pub indexing_maps: Vec<AffineMap>,
    pub iterators: Iterators,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IteratorKind {
    Parallel,
    Reduction,
}

pub type Iterators = SmallVec<[IteratorKind; 16]>;

impl Structured {
    /// `None` for an op that is not structured, such as `linalg.pack` or `linalg.softmax`.
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        if !is_structured(ir.kind(op)) {
            return None;
        }
        let (_, outputs) = ir.operand_groups(op).last()?;
        let indexing_maps = match ir.attr(op, "indexing_maps") {
            Some(maps) if has_explicit_maps(ir.kind(op)) => {
                ir.as_array(maps)?.iter().map(|&map| ir.as_map(map).cloned()).collect::<Option<_>>()?
            }
            _ => implied_maps(ir, op),
        };
        let iterators = iterators(ir, op, &indexing_maps)?;
        Some(Self { op, inputs: 0..outputs.start, outputs, indexing_maps, iterators })
    }

    /// The argument of the body that holds an element of this operand.
    pub fn body_argument(&self, ir: &Ir, operand_number: usize) -> Option<Value> {
        ir.arguments(ir.body(self.op)?).get(operand_number).copied()
    }

    pub fn is_parallel(&self) -> bool {
        !self.iterators.contains(&IteratorKind::Reduction)
    }

    /// How often each loop runs, given the sizes of each operand: the first subscript that is just that loop
    /// decides. `None` if a loop has no such subscript.
    pub fn loop_sizes<'a>(&self, shapes: impl IntoIterator<Item = &'a [i64]>) -> Option<Shape> {
        let mut sizes: SmallVec<[Option<i64>; 8]> = smallvec![None; self.iterators.len()];
        for (map, shape) in self.indexing_maps.iter().zip(shapes) {
            for (subscript, &size) in map.results.iter().zip(shape) {
                if let Some(dim) = subscript.as_dim() {
                    sizes.get_mut(dim)?.get_or_insert(size);
                }
            }
        }
        sizes.into_iter().collect()
    }
}

impl IteratorKind {
    const ATTR_NAME: &str = "linalg.iterator_type";

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Parallel => "parallel",
            Self::Reduction => "reduction",
        }
    }

    pub fn from_keyword(keyword: &str) -> Option<Self> {
        [Self::Parallel, Self::Reduction].into_iter().find(|kind| kind.keyword() == keyword)
    }

    pub fn to_attr(self, cx: &Context) -> Attr {
        cx.dialect_attr(Self::ATTR_NAME, self.keyword())
    }

    pub fn from_attr(cx: &Context, attr: Attr) -> Option<Self> {
        Self::from_keyword(cx.as_dialect_attr(attr, Self::ATTR_NAME)?.trim())
    }
}

pub fn is_structured(kind: OpKind) -> bool {
    kind.def().traits.contains(Traits::REPEATS) && kind.name().starts_with("linalg.")
}

/// The sizes that the loops run over; none for a scalar, which here is all but a ranked tensor or memref.
pub fn looped_shape(cx: &Context, operand: Type) -> &[i64] {
    cx.shape(operand).filter(|_| !cx.is_vector(operand)).unwrap_or_default()
}

/// The type of the body's argument for an operand of this type.
pub fn body_type(cx: &Context, operand: Type) -> Type {
    if cx.is_vector(operand) || cx.shape(operand).is_none() { operand } else { cx.element_or_self(operand) }
}

/// Whether `indexing_maps` is one of the op's own attributes.
pub(super) fn has_explicit_maps(kind: OpKind) -> bool {
    kind.def().attributes.iter().any(|spec| spec.name == "indexing_maps")
}

/// The maps of a matmul or a `linalg.elementwise` that names none.
pub(super) fn default_maps(kind: OpKind, operand_count: usize, output_rank: usize) -> Vec<AffineMap> {
    match Named::of(kind).and_then(|named| named.nest) {
        Some(nest) => nest.maps(|_| (1, 1)),
        None => vec![AffineMap::identity(output_rank); operand_count],
    }
}

/// Entry number `window` of the attribute `strides` or `dilations`.
pub(super) fn window_step(ir: &Ir, op: Op, name: &str, window: usize) -> i64 {
    let bits = ir.attr(op, name).and_then(|steps| ir.as_dense(steps)?.element_bits(window));
    bits.map_or(1, |bits| bits as i64)
}

fn rank_of(ir: &Ir, operand: Option<&Value>) -> usize {
    operand.map_or(0, |&operand| looped_shape(ir, ir.type_of(operand)).len())
}

fn implied_maps(ir: &Ir, op: Op) -> Vec<AffineMap> {
    let (kind, operands) = (ir.kind(op), ir.operands(op));
    let rank = rank_of(ir, operands.last());
    let without_dimensions = |rank: usize| {
        let dropped = ir.integers(op, "dimensions");
        AffineMap::selecting(rank, (0..rank).filter(|&dim| !dropped.contains(&(dim as i64))))
    };
    match (kind, Named::of(kind)) {
        (_, Some(Named { nest: Some(nest), .. })) => nest.maps(|window| {
            (window_step(ir, op, "strides", window), window_step(ir, op, "dilations", window))
        }),
        (_, Some(_)) => {
            let subscripts = |operand| if rank_of(ir, Some(operand)) == 0 { 0 } else { rank };
            operands.iter().map(|operand| AffineMap::selecting(rank, 0..subscripts(operand))).collect()
        }
        (OpKind::LinalgTranspose, _) => {
            let permutation = ir.integers(op, "permutation");
            let loops = (0..rank as i64).filter_map(|dim| permutation.iter().position(|&from| from == dim));
            vec![AffineMap::selecting(rank, loops), AffineMap::identity(rank)]
        }
        (OpKind::LinalgBroadcast, _) => vec![without_dimensions(rank), AffineMap::identity(rank)],
        (OpKind::LinalgReduce, _) => {
            let rank = rank_of(ir, operands.first());
            let mut maps = vec![AffineMap::identity(rank); operands.len() / 2];
            maps.resize(operands.len(), without_dimensions(rank));
            maps
        }
        _ => default_maps(kind, operands.len(), rank),
    }
}

fn iterators(ir: &Ir, op: Op, maps: &[AffineMap]) -> Option<Iterators> {
    let kind = ir.kind(op);
    let kind_of = |in_output| if in_output { IteratorKind::Parallel } else { IteratorKind::Reduction };
    if let Some(nest) = Named::of(kind).and_then(|named| named.nest) {
        let output = nest.operands.rsplit(',').next()?;
        return Some(nest.loops.chars().map(|letter| kind_of(output.contains(letter))).collect());
    }
    match kind {
        OpKind::LinalgGeneric => {
            let kinds = ir.as_array(ir.attr(op, "iterator_types")?)?;
            kinds.iter().map(|&kind| IteratorKind::from_attr(ir, kind)).collect()
        }
        OpKind::LinalgContract | OpKind::LinalgReduce => {
            let output = maps.last()?;
            let in_output = |dim| output.results.iter().any(|subscript| subscript.as_dim() == Some(dim));
            Some((0..output.dims).map(|dim| kind_of(in_output(dim))).collect())
        }
        _ => Some(smallvec![IteratorKind::Parallel; rank_of(ir, ir.operands(op).last())]),
    }
}
