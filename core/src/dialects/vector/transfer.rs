//! `vector.transfer_read` and `vector.transfer_write`: one view of both, and their rules.

use smallvec::SmallVec;

use crate::affine::{AffineExpr, AffineMap};
use crate::dialects::linalg::verify_destinations;
use crate::types::VectorType;
use crate::{Context, Ir, Op, OpKind, Result, Type, TypeData, Value, ensure};

pub struct Transfer<'ir> {
    pub base: Value,
    pub indices: &'ir [Value],
    /// What is read or written.
    pub vector: Value,
    pub mask: Option<Value>,
    /// For each dimension of the vector, the dimension of `base` that it runs along, or 0 for a broadcast.
    pub map: &'ir AffineMap,
    /// For each dimension of the vector, whether the op promises to stay inside `base`.
    pub in_bounds: SmallVec<[bool; 8]>,
}

impl<'ir> Transfer<'ir> {
    pub fn of(ir: &'ir Ir, op: Op) -> Option<Self> {
        let vector = match ir.kind(op) {
            OpKind::VectorTransferRead => ir.results(op).first(),
            OpKind::VectorTransferWrite => ir.operands(op).first(),
            _ => None,
        };
        Some(Self {
            vector: *vector?,
            base: ir.operand(op, "base")?,
            indices: ir.group(op, "indices"),
            mask: ir.operand(op, "mask"),
            map: ir.as_map(ir.attr(op, "permutation_map")?)?,
            in_bounds: ir
                .as_array(ir.attr(op, "in_bounds")?)?
                .iter()
                .filter_map(|&it| ir.as_bool(it))
                .collect(),
        })
    }
}

/// The type of a transfer's mask: the vector's dimensions that are not broadcast, in the order of the base's.
pub fn transfer_mask_type(cx: &Context, vector: Type, map: &AffineMap) -> Option<Type> {
    let vector = cx.as_vector(vector)?;
    let mut mask = VectorType { shape: SmallVec::new(), scalable: SmallVec::new(), element: Type::I1 };
    for dim in mask_dims(map) {
        mask.shape.push(*vector.shape.get(dim)?);
        mask.scalable.push(*vector.scalable.get(dim)?);
    }
    if mask.shape.is_empty() { cx.vector_type(&[1], Type::I1).ok() } else { cx.vector_from(mask).ok() }
}

/// For each dimension of the mask, that of the vector.
pub(super) fn mask_dims(map: &AffineMap) -> impl Iterator<Item = usize> {
    (0..map.dims).filter_map(|dim| map.results.iter().position(|result| result.as_dim() == Some(dim)))
}

pub(super) fn verify(ir: &Ir, op: Op) -> Result<()> {
    let Some(transfer) = Transfer::of(ir, op) else { return Ok(()) };
    let (base, vector, map) = (ir.type_of(transfer.base), ir.type_of(transfer.vector), transfer.map);
    ensure!(ir, op, !ir.has_attr(op, "masked"), "takes 'in_bounds' in place of the old attribute 'masked'");
    let rank = ir.rank(base).unwrap_or_default();
    ensure!(ir, op, transfer.indices.len() == rank, "needs {rank} indices");
    ensure!(
        ir,
        op,
        map.dims == rank && map.symbols == 0,
        "needs a permutation map of {rank} dimensions and no symbols"
    );
    let moved = moved_rank(ir, op, &transfer)?;
    ensure!(ir, op, map.results.len() == moved, "needs a permutation map with {moved} results");
    ensure!(ir, op, transfer.in_bounds.len() == moved, "needs {moved} entries in 'in_bounds'");
    let is_write = ir.kind(op) == OpKind::VectorTransferWrite;
    let broadcasts = map.results.iter().filter(|result| **result == AffineExpr::Constant(0)).count();
    ensure!(ir, op, !is_write || broadcasts == 0, "cannot broadcast");
    let is_projection = mask_dims(map).count() + broadcasts == moved;
    ensure!(ir, op, is_projection, "needs a permutation map whose results are distinct dimensions or 0");
    if let Some(mask) = transfer.mask {
        super::verify::mask_type(ir, op, mask, transfer_mask_type(ir, vector, map))?;
    }
    if is_write { verify_destinations(ir, op, &[transfer.base]) } else { Ok(()) }
}

/// How many dimensions of the vector run along the base; the others are those of the base's elements.
fn moved_rank(ir: &Ir, op: Op, transfer: &Transfer) -> Result<usize> {
    let (element, vector) = (ir.element_or_self(ir.type_of(transfer.base)), ir.type_of(transfer.vector));
    let element_rank = ir.as_vector(element).map(|element| element.shape.len());
    ensure!(
        ir,
        op,
        element_rank.is_none() || transfer.mask.is_none(),
        "cannot mask elements that are vectors"
    );
    let is_read = ir.kind(op) == OpKind::VectorTransferRead;
    let fits_vector = ir.is_vector(element) || ir.vector_type(&[], element).is_ok();
    ensure!(ir, op, fits_vector || !is_read, "cannot read elements of type '{}'", ir.show_type(element));
    let is_whole =
        row_bits(ir, vector).zip(row_bits(ir, element)).and_then(|(row, unit)| row.checked_rem(unit));
    ensure!(
        ir,
        op,
        is_whole == Some(0),
        "needs the vector's rows to be a whole number of the base's elements"
    );
    let moved = ir.rank(vector).unwrap_or_default().checked_sub(element_rank.unwrap_or(0));
    moved.ok_or_else(|| ir.error(op, "needs a vector of at least the rank of the base's elements"))
}

/// The bits in the last dimension of a vector, or in a scalar.
fn row_bits(cx: &Context, ty: Type) -> Option<u128> {
    const POINTER_BITS: u32 = 64;
    match cx.type_data(ty) {
        TypeData::Vector(vector) => {
            Some(row_bits(cx, vector.element)? * u128::try_from(*vector.shape.last().unwrap_or(&1)).ok()?)
        }
        TypeData::Complex(part) => Some(2 * row_bits(cx, *part)?),
        TypeData::Dialect { name, .. } if name.ends_with(".ptr") => Some(POINTER_BITS.into()),
        _ => cx.bit_width(ty).map(u128::from),
    }
}
