//! `linalg.pack` and `linalg.unpack`: how the tiled layout relates to the plain one, and their rules.

use super::verify::are_distinct_dims;
use crate::affine::AffineOp;
use crate::ir::MixedList;
use crate::{DYNAMIC, Ir, Mixed, Op, OpKind, Result, Shape, ensure};

/// The attributes of a pack or an unpack. The packed side has a dimension for each plain one, counting its
/// tiles, in the order `outer_order`; and then one for each tile.
pub struct Tiling<'ir> {
    /// Empty for the plain order.
    pub outer_order: &'ir [i64],
    pub tiled_dims: &'ir [i64],
    pub tiles: MixedList,
}

impl<'ir> Tiling<'ir> {
    pub fn of(ir: &'ir Ir, op: Op) -> Self {
        Self {
            outer_order: ir.integers(op, "outer_dims_perm"),
            tiled_dims: ir.integers(op, "inner_dims_pos"),
            tiles: ir.mixed(op, "inner_tiles", "static_inner_tiles"),
        }
    }

    /// The plain dimension that packed dimension `outer` walks along.
    pub fn plain_dim(&self, outer: usize) -> usize {
        self.outer_order.get(outer).map_or(outer, |&dim| dim as usize)
    }

    /// For each plain dimension, the packed ones that it is split into: its tiles, and the place in one if it is tiled.
    pub fn splits(&self, plain_rank: usize) -> Vec<Vec<usize>> {
        let mut splits = vec![Vec::new(); plain_rank];
        let outer = (0..plain_rank).map(|outer| self.plain_dim(outer));
        for (packed, plain) in outer.chain(self.tiled_dims.iter().map(|&dim| dim as usize)).enumerate() {
            splits[plain].push(packed);
        }
        splits
    }

    /// The packed sizes for `plain` and tiles of these sizes, any of which may be [`DYNAMIC`].
    pub fn packed_shape(&self, plain: &[i64], tiles: &[i64]) -> Shape {
        let tile_count = |outer: usize| {
            let dim = self.plain_dim(outer);
            let size = plain.get(dim).copied().filter(|&size| size != DYNAMIC)?;
            let tile = self.tiled_dims.iter().zip(tiles).find(|(tiled, _)| **tiled == dim as i64);
            AffineOp::CeilDiv.apply(size, tile.map_or(1, |(_, &tile)| tile))
        };
        (0..plain.len())
            .map(|outer| tile_count(outer).unwrap_or(DYNAMIC))
            .chain(tiles.iter().copied())
            .collect()
    }
}

pub(super) fn verify(ir: &Ir, op: Op) -> Result<()> {
    let shape = |name| ir.operand(op, name).and_then(|value| ir.shape(ir.type_of(value))).unwrap_or_default();
    let is_pack = ir.kind(op) == OpKind::LinalgPack;
    let (plain, packed) =
        if is_pack { (shape("source"), shape("dest")) } else { (shape("dest"), shape("source")) };
    let tiling = Tiling::of(ir, op);
    let (rank, tiles) = (plain.len(), Mixed::statics(&tiling.tiles));
    let dynamic_tiles = tiles.iter().filter(|&&tile| tile == DYNAMIC).count();
    ensure!(
        ir,
        op,
        dynamic_tiles == ir.group(op, "inner_tiles").len(),
        "needs an operand for each dynamic tile"
    );
    let has_empty_tile = tiling.tiles.iter().any(|&tile| ir.fold_mixed(tile) == Mixed::Static(0));
    ensure!(ir, op, !has_empty_tile, "cannot have a tile of size zero");
    ensure!(ir, op, are_distinct_dims(tiling.tiled_dims, rank), "needs distinct inner_dims_pos below {rank}");
    let order = tiling.outer_order;
    let is_order = order.is_empty() || order.len() == rank && are_distinct_dims(order, rank);
    ensure!(ir, op, is_order, "needs outer_dims_perm to be a permutation of {rank} dimensions");
    ensure!(ir, op, tiles.len() == tiling.tiled_dims.len(), "needs one tile for each of its inner_dims_pos");
    let packed_rank = rank + tiles.len();
    ensure!(ir, op, packed.len() == packed_rank, "needs a packed tensor of rank {packed_rank}");
    ensure!(ir, op, packed[rank..] == tiles[..], "needs the last sizes of the packed tensor to be its tiles");
    let holds_tiles = crate::types::sizes_agree(&tiling.packed_shape(plain, &tiles), packed);
    ensure!(ir, op, holds_tiles, "needs the first sizes of the packed tensor to count the tiles");
    if is_pack { padding(ir, op, &tiling, plain, packed) } else { Ok(()) }
}

fn padding(ir: &Ir, op: Op, tiling: &Tiling, plain: &[i64], packed: &[i64]) -> Result<()> {
    if let Some(padding) = ir.operand(op, "padding_value") {
        let element = ir.operand(op, "source").and_then(|source| ir.element_type(ir.type_of(source)));
        ensure!(ir, op, element == Some(ir.type_of(padding)), "needs a padding value of its element type");
        return Ok(());
    }
    for (&dim, &tile) in tiling.tiled_dims.iter().zip(&tiling.tiles) {
        let size = plain[dim as usize];
        let tile_count =
            (0..plain.len()).find(|&outer| tiling.plain_dim(outer) == dim as usize).map(|at| packed[at]);
        let divisor =
            if let Mixed::Static(tile) = ir.fold_mixed(tile) { tile } else { tile_count.unwrap_or(DYNAMIC) };
        let may_divide =
            size == DYNAMIC || divisor == DYNAMIC || size.checked_rem(divisor).unwrap_or(size) == 0;
        ensure!(ir, op, may_divide, "needs a padding value, since its tiles do not divide dimension {dim}");
    }
    Ok(())
}
