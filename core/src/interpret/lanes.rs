//! Lanes in another grouping: casts of their bits, shuffles, and memory that is seen as vectors of another shape.

use super::{Array, Datum, Machine, MemRef, Number, Run, Stop};
use crate::{Context, Shape, Type, TypeData};

impl Datum {
    /// The elements of a vector, or the parts of a complex number; a scalar is its own.
    pub fn lanes(&self) -> &[Self] {
        if let Self::Array(array) = self { array.elements() } else { std::slice::from_ref(self) }
    }
}

/// The shape of a vector or complex number, none for a scalar; and the type of its lanes.
fn grouping(cx: &Context, ty: Type) -> (Option<&[i64]>, Type) {
    match cx.type_data(ty) {
        TypeData::Complex(part) => (Some(&[2]), *part),
        TypeData::Vector(vector) => (Some(&vector.shape), vector.element),
        _ => (None, ty),
    }
}

fn lane_count(cx: &Context, ty: Type) -> i64 {
    grouping(cx, ty).0.unwrap_or_default().iter().fold(1, |count, &size| count.saturating_mul(size))
}

impl Machine<'_> {
    /// The same bits as another scalar, vector or complex type. The first lane holds the lowest bits, and a lane with
    /// an undefined bit is undefined.
    pub fn bitcast(&mut self, value: &Datum, from: Type, to: Type) -> Run<Datum> {
        let ir = self.ir;
        let width = |ty| Number::of(ir, grouping(ir, ty).1).map(|number| number.width as usize);
        let (old_width, new_width, lanes) = (width(from)?, width(to)?, value.lanes());
        self.grouped(to, |_, lane| {
            let (start, mut bits, mut filled) = (lane as usize * new_width, 0, 0);
            while filled < new_width {
                let (old_lane, shift) = ((start + filled) / old_width, (start + filled) % old_width);
                let Some(old) = lanes.get(old_lane).and_then(Datum::as_bits) else {
                    return Ok(Datum::Undefined);
                };
                bits |= old >> shift << filled;
                filled += old_width - shift;
            }
            Ok(Datum::from_bits(bits & u128::MAX >> (u128::BITS as usize - new_width)))
        })
    }

    /// The rows of two vectors that `mask` names; any other number gives an undefined row.
    pub fn shuffle(&mut self, sources: [&Array; 2], mask: &[i64]) -> Run<Datum> {
        let row = sources[0].shape().get(1..).unwrap_or_default();
        let shape: Shape = [mask.len() as i64].into_iter().chain(row.iter().copied()).collect();
        let (length, all) =
            (self.reserve(&shape)? / mask.len().max(1), sources.map(Array::elements).concat());
        self.burn(all.len() as u64)?;
        let lane =
            |row: i64, at: usize| all.get(usize::try_from(row).ok()?.checked_mul(length)? + at).cloned();
        let rows = mask.iter().flat_map(|&row| (0..length).map(move |at| lane(row, at).unwrap_or_default()));
        Ok(Array::new(&shape, rows.collect())?.into())
    }

    /// Whether `vector.type_cast` has grouped the lanes of the buffer in another way.
    pub(super) fn is_regrouped(&self, memref: &MemRef) -> bool {
        let stored = self.buffer(memref.buffer).element;
        stored != memref.element
            && memref.byte_shift == 0
            && self.ir.element_or_self(stored) == self.ir.element_or_self(memref.element)
    }

    pub(super) fn load_regrouped(&mut self, memref: &MemRef, address: i64) -> Run<Datum> {
        self.grouped(memref.element, |machine, lane| {
            let (cell, lane) = machine.locate_lane(memref, address, lane);
            Ok(machine.load_cell(memref.buffer, cell)?.lanes().get(lane).cloned().unwrap_or_default())
        })
    }

    pub(super) fn store_regrouped(&mut self, memref: &MemRef, address: i64, value: &Datum) -> Run<()> {
        let stored = self.buffer(memref.buffer).element;
        let (mut next, count) = (0, lane_count(self.ir, memref.element));
        while next < count {
            let (cell, first) = self.locate_lane(memref, address, next);
            let old = self.load_cell(memref.buffer, cell)?;
            let new = self.grouped(stored, |_, lane| {
                let is_written = lane as usize >= first && next < count;
                let (source, lane) = if is_written { (value, next) } else { (&old, lane) };
                next += i64::from(is_written);
                Ok(source.lanes().get(lane as usize).cloned().unwrap_or_default())
            })?;
            self.store_cell(memref.buffer, cell, new)?;
        }
        Ok(())
    }

    /// The cell that holds a lane of the element at `address`, and which of that cell's lanes it is.
    fn locate_lane(&self, memref: &MemRef, address: i64, lane: i64) -> (i64, usize) {
        let position = address.saturating_mul(lane_count(self.ir, memref.element)).saturating_add(lane);
        let per_cell = lane_count(self.ir, self.buffer(memref.buffer).element).max(1);
        (position.div_euclid(per_cell), position.rem_euclid(per_cell) as usize)
    }

    /// A scalar, vector or complex number of type `ty`, whose lanes are asked for by their number.
    pub fn grouped(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, i64) -> Run<Datum>) -> Run<Datum> {
        let Some(shape) = grouping(self.ir, ty).0 else { return lane(self, 0) };
        let mut numbers = 0..;
        Ok(self
            .generate(shape, |machine, _| lane(machine, numbers.next().ok_or_else(Stop::malformed)?))?
            .into())
    }
}
