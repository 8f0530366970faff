//! `vector` ops. A vector is one term, never looked into. An access with a known window touches only that.

use shakedown_core::affine::AffineMap;
use shakedown_core::dialects::vector::Transfer;
use shakedown_core::{Op, OpKind, Value};
use smallvec::smallvec;

use super::super::domain::{Head, List, Span, Term, Window};
use super::{Machine, Run, Vals, part};

impl Machine<'_> {
    pub(super) fn vector_op(&mut self, op: Op) -> Run<Vals> {
        use OpKind::*;
        let (ir, operands) = (self.ir, self.ir.operands(op));
        let (kind, names) = (ir.kind(op), self.shared.names);
        match kind {
            VectorMask => {
                self.mask = self.terms_of(operands)?;
                let results = self.run_region(op, 0, []);
                self.mask.clear();
                results
            }
            VectorPrint => {
                let reads = operands.iter().map(|&operand| self.read(operand)).collect::<Run<Vec<_>>>()?;
                self.event(names.of_op(self.side, ir, op), &reads).map(|_| Vals::new())
            }
            VectorTransferRead | VectorTransferWrite => {
                let transfer = part(Transfer::of(ir, op))?;
                let is_masked = transfer.mask.is_some() || !self.mask.is_empty();
                match self
                    .footprint(transfer.vector, transfer.map, &transfer.in_bounds)?
                    .filter(|_| !is_masked)
                {
                    Some((window, is_full)) => self.transfer(op, &window, is_full),
                    None => self.uninterpreted(op),
                }
            }
            VectorLoad | VectorStore => {
                let vector =
                    *part(if kind == VectorLoad { ir.results(op).first() } else { operands.first() })?;
                let (rank, lanes) =
                    (ir.group(op, "indices").len(), ir.rank(ir.type_of(vector)).unwrap_or_default());
                let map = AffineMap::selecting(rank, rank.saturating_sub(lanes)..rank);
                match self.footprint(vector, &map, &vec![true; lanes])? {
                    Some((window, _)) if kind == VectorStore || self.is_inside(&window)? => {
                        self.transfer(op, &window, true)
                    }
                    // A load may go out of bounds.
                    _ => self.uninterpreted(op),
                }
            }
            _ if operands
                .iter()
                .any(|&operand| ir.is_tensor(ir.type_of(operand)) || ir.is_memref(ir.type_of(operand))) =>
            {
                self.uninterpreted(op)
            }
            _ => self.compute(op),
        }
    }

    fn is_inside(&self, window: &Window) -> Run<bool> {
        let sizes = self.sizes_of(&self.get(self.operand("base")?)?);
        Ok(window.0.iter().zip(sizes).all(|(&span, extent)| self.terms.is_within(span, extent)))
    }

    /// The part of its base that the running op touches, and whether no lane is beyond it.
    fn footprint(
        &mut self,
        vector: Value,
        map: &AffineMap,
        in_bounds: &[bool],
    ) -> Run<Option<(Window, bool)>> {
        let (ir, terms, base) = (self.ir, self.terms, self.operand("base")?);
        let (ty, sizes) = (part(ir.as_vector(ir.type_of(vector)))?, self.sizes_of(&self.get(base)?));
        let is_plain =
            ty.element == ir.element_or_self(ir.type_of(base)) && ty.shape.len() == map.results.len();
        if !is_plain || ty.scalable.contains(&true) {
            return Ok(None);
        }
        let (mut window, mut is_full) = (Window::element(&self.group("indices")?), true);
        for ((result, &lanes), &is_promised) in map.results.iter().zip(&ty.shape).zip(in_bounds) {
            let Some(dim) = result.as_dim() else { continue };
            let (offset, mut size) = (window.0[dim].offset, terms.int(lanes));
            let room = terms.subtract(sizes[dim], offset);
            if !is_promised && !terms.is_at_most(size, room) {
                if terms.bounds(room).0 < 0 || !terms.is_at_most(room, size) {
                    return Ok(None);
                }
                (size, is_full) = (room, false);
            }
            window.0[dim] = Span::new(offset, size);
        }
        Ok(Some((window, is_full)))
    }

    fn transfer(&mut self, op: Op, window: &Window, is_full: bool) -> Run<Vals> {
        let (ir, terms, value) = (self.ir, self.terms, self.operand("base")?);
        let (base, head) = (self.get(value)?, Head::Apply(self.shared.names.of_op(self.side, ir, op), 0));
        self.require_within(window, &self.sizes_of(&base))?;
        if matches!(ir.kind(op), OpKind::VectorTransferWrite | OpKind::VectorStore) {
            let vector = self.read(ir.operands(op)[0])?;
            let contents = terms.array(head, [vector.contents], &window.sizes());
            self.note_site(contents, &[vector]);
            return self.update(&base, Some(window), contents);
        }
        let contents = self.contents(&self.narrow(&base, window))?;
        let padding: List = if is_full { List::new() } else { self.group("padding")? };
        let vector: Term = terms.scalar(head, std::iter::once(contents).chain(padding));
        self.note_site(vector, &[self.describe_read(value, contents)]);
        Ok(smallvec![vector.into()])
    }
}
