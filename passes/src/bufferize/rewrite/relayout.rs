//! Rewrites `linalg.pack` and `linalg.unpack`, which have no form on buffers in MLIR 22.
//!
//! Each is one transpose between the packed buffer and a view of the plain one whose tiled dimensions are split in
//! two. If the last tiles may stick out of the plain buffer, or it has no such view, a new one stands in for it.

use shakedown_core::dialects::linalg::{NewStructured, Tiling};
use shakedown_core::dialects::memref::expanded_type;
use shakedown_core::dialects::tensor::{collapsed_shape, reassociation_attr};
use shakedown_core::ir::MixedList;
use shakedown_core::{Code, DYNAMIC, Ir, Mixed, NewOp, Op, OpKind, Result, Shape, Type, Use, Value};

use super::Rewriter;
use super::producers::{fill, unit_stride};
use crate::bufferize::buffers::Buffers;
use crate::bufferize::types;

/// The plain side, with each tiled dimension split into the number of a tile and the place in it.
struct Split {
    /// The packed dimension that each split one is.
    order: Vec<usize>,
    /// The split dimensions that make up each plain one.
    groups: Vec<Vec<usize>>,
    sizes: MixedList,
    /// The plain shape, rounded up to whole tiles.
    padded_shape: Shape,
}

impl Rewriter<'_> {
    pub(super) fn relayout(&mut self, op: Op) -> Result<()> {
        let (source, target) = (self.operand(Use { op, index: 0 })?, self.operand(Use { op, index: 1 })?);
        let is_pack = self.ir.kind(op) == OpKind::LinalgPack;
        let (plain, packed) = if is_pack { (source, target) } else { (target, source) };
        let plain_type = self.ir.type_of(plain);
        let padding = is_pack.then(|| self.ir.operand(op, "padding_value")).flatten();
        // Without a value to pad with, the tiles of a pack must fit.
        let tiles_fit = is_pack && padding.is_none() || tiles_surely_fit(self.ir, op, plain_type);
        let splits = Tiling::of(self.ir, op).splits(self.ir.rank(plain_type).unwrap_or(0));

        let mut emit = self.before(op);
        let split = Split::new(&splits, &emit.sizes(packed))?;
        let (view, part) = if tiles_fit && split.can_view(emit.b.ir, plain_type) {
            (split.view(&mut emit, plain)?, plain)
        } else {
            split.stand_in(&mut emit, plain, padding.filter(|_| !tiles_fit))?
        };
        if is_pack {
            emit.copy(plain, part);
            let mut inverse = Vec::from_iter(0..split.order.len());
            inverse.sort_unstable_by_key(|&dim| split.order[dim]);
            transpose(&mut emit, view, packed, &inverse)?;
        } else {
            transpose(&mut emit, packed, view, &split.order)?;
            emit.copy(part, plain);
        }
        self.replace_op(op, target);
        Ok(())
    }
}

impl Split {
    fn new(splits: &[Vec<usize>], packed_sizes: &[Mixed]) -> Result<Self> {
        let (order, mut dims) = (splits.concat(), 0..);
        let groups: Vec<Vec<usize>> =
            splits.iter().map(|split| dims.by_ref().take(split.len()).collect()).collect();
        let sizes: MixedList = order.iter().map(|&dim| packed_sizes[dim]).collect();
        let padded_shape = collapsed_shape(&Mixed::statics(&sizes), &groups)
            .map_err(|error| error.with_code(Code::NoViewType))?;
        Ok(Self { order, groups, sizes, padded_shape })
    }

    /// MLIR 22 crashes when it lowers the expansion of one dimension into two of dynamic size.
    fn can_view(&self, ir: &Ir, plain: Type) -> bool {
        let is_lowered =
            |group: &Vec<usize>| group.iter().filter_map(|&dim| self.sizes[dim].value()).count() < 2;
        ir.strided_layout(plain).is_some() && self.groups.iter().all(is_lowered)
    }

    /// `plain`, which holds whole tiles, with its dimensions split.
    fn view(&self, emit: &mut Buffers, plain: Value) -> Result<Value> {
        // The two sides need not agree on which sizes are static.
        let plain = emit.cast(plain, reshaped(emit.b.ir, emit.b.ir.type_of(plain), &self.padded_shape)?);
        if self.groups.len() == self.order.len() {
            return Ok(plain);
        }
        let ir = &*emit.b.ir;
        let ty = expanded_type(ir, ir.type_of(plain), &Mixed::statics(&self.sizes), &self.groups)?;
        let expand = NewOp::new(OpKind::MemRefExpandShape)
            .operand(plain)
            .mixed(ir, "static_output_shape", &self.sizes)
            .attr("reassociation", reassociation_attr(ir, &self.groups));
        Ok(emit.b.value(expand, ty))
    }

    /// A new buffer with split dimensions that holds `padding`, and the part of it that stands for `plain`.
    fn stand_in(&self, emit: &mut Buffers, plain: Value, padding: Option<Value>) -> Result<(Value, Value)> {
        let ir = &*emit.b.ir;
        let contiguous = types::contiguous(ir, ir.type_of(plain))?;
        let (ty, padded_type) = (
            reshaped(ir, contiguous, &Mixed::statics(&self.sizes))?,
            reshaped(ir, contiguous, &self.padded_shape)?,
        );
        let groups = reassociation_attr(ir, &self.groups);
        let tiles = emit.allocate(ty, &self.sizes);
        if let Some(padding) = padding {
            fill(&mut emit.b, tiles, |_| padding);
        }
        let collapse = NewOp::new(OpKind::MemRefCollapseShape).operand(tiles).attr("reassociation", groups);
        let padded = if ty == padded_type { tiles } else { emit.b.value(collapse, padded_type) };
        let sizes = emit.sizes(plain);
        let corner = unit_stride(sizes.iter().map(|_| Mixed::Static(0)).collect(), sizes);
        Ok((tiles, emit.subview(padded, &corner, plain)?))
    }
}

fn reshaped(ir: &Ir, buffer: Type, shape: &[i64]) -> Result<Type> {
    let layout = ir.as_memref(buffer).and_then(|memref| memref.layout);
    let shaped = ir.memref_type(shape, ir.element_or_self(buffer))?;
    types::buffer_type(ir, shaped, layout, types::space_of(ir, buffer))
}

fn tiles_surely_fit(ir: &Ir, op: Op, plain: Type) -> bool {
    let (tiling, shape) = (Tiling::of(ir, op), ir.shape(plain).unwrap_or_default());
    tiling.tiled_dims.iter().zip(&tiling.tiles).all(|(&dim, &tile)| {
        match (shape[dim as usize], ir.fold_mixed(tile)) {
            (_, Mixed::Static(1)) => true,
            (DYNAMIC, _) | (_, Mixed::Dynamic(_)) => false,
            (size, Mixed::Static(tile)) => size.checked_rem(tile) == Some(0),
        }
    })
}

/// Dimension `i` of `to` is dimension `order[i]` of `from`.
fn transpose(emit: &mut Buffers, from: Value, to: Value, order: &[usize]) -> Result<()> {
    let order = emit.b.ir.dense_array_attr(Type::I64, order.iter().map(|&dim| dim as i64));
    NewStructured {
        kind: OpKind::LinalgTranspose,
        inputs: &[from],
        outputs: &[to],
        attrs: &[("permutation", order)],
    }
    .build(&mut emit.b)
    .map(drop)
}
