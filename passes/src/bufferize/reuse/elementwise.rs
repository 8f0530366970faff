//! An op that reads each element of an input just before it writes that of a new buffer, and is the last to use the
//! input, writes to the input instead.

use shakedown_core::dialects::linalg::Structured;
use shakedown_core::{Ir, Value};
use smallvec::SmallVec;

use super::schedule::{Schedule, size_in_bytes};

impl Schedule<'_> {
    pub fn work_in_place(&mut self, ir: &mut Ir) {
        for guest in 0..self.slots.len() {
            if let Some((host, input)) = self.dying_input(ir, guest) {
                self.move_in(ir, guest, host, input);
                // The input may be born at this very op.
                let slot = &mut self.slots[guest];
                self.late_views.extend(slot.opening.pop().map(|view| (view, slot.birth)));
            }
        }
    }

    /// The input of the op that first writes slot `guest`, and its slot, if the op may overwrite it.
    fn dying_input(&self, ir: &Ir, guest: usize) -> Option<(usize, Value)> {
        let slot = &self.slots[guest];
        let (op, ty) = (self.ops[slot.birth], ir.type_of(slot.buffer));
        let (&output, inputs) = ir.operands(op).split_last()?;
        if output != slot.buffer || slot.opening.len() != 1 || inputs.contains(&output) {
            return None;
        }
        let is_dying = |host: usize| {
            let host = &self.slots[host];
            host.is_ours
                && !host.has_unseen_views
                && host.bytes == slot.bytes
                && host.last_use == self.timeline.op(op).start
        };
        let hosts: SmallVec<[Option<usize>; 4]> = inputs
            .iter()
            .map(|&input| {
                ir.is_memref(ir.type_of(input))
                    .then(|| self.slot_behind(input))?
                    .filter(|&host| is_dying(host))
            })
            .collect();
        hosts.iter().flatten().next()?;
        let structured = Structured::of(ir, op).filter(|it| it.is_parallel() && it.outputs.len() == 1)?;
        structured.indexing_maps.last().filter(|map| map.is_permutation())?;
        let order = loop_order(ir, &structured, inputs.len())?;
        let can_hold = |input: Value, host: usize| {
            let own = ir.type_of(input);
            match ir.as_memref(own).zip(ir.as_memref(ty)) {
                _ if self.outlasts_block(slot) => own == ty && input == self.slots[host].buffer,
                Some((from, to)) if own != ty => {
                    (from.element, from.layout, from.space) == (to.element, None, to.space)
                        && slot.bytes.is_some()
                }
                _ => own == ty,
            }
        };
        hosts.iter().zip(inputs).take(MOST_TRIED).find_map(|(&host, &input)| {
            let is_in_step = |index: usize| {
                inputs[index] == input && loop_order(ir, &structured, index).as_ref() == Some(&order)
            };
            let fits = can_hold(input, host?)
                && size_in_bytes(ir, ir.type_of(input)) == slot.bytes
                && (0..inputs.len()).filter(|&index| hosts[index] == host).all(is_in_step);
            fits.then_some((host?, input))
        })
    }
}

/// Each input is compared with all others, so this keeps an op with very many linear.
const MOST_TRIED: usize = 8;

/// The size and the loop of each dimension of an operand, but for those of size one. Two contiguous operands that
/// agree in this are at the same distance from their starts in each iteration.
fn loop_order(ir: &Ir, structured: &Structured, index: usize) -> Option<SmallVec<[(i64, usize); 6]>> {
    let sizes = ir.shape(ir.type_of(ir.operands(structured.op)[index]))?;
    let dims =
        sizes.iter().zip(&structured.indexing_maps.get(index)?.results).filter(|&(&size, _)| size != 1);
    dims.map(|(&size, subscript)| Some((size, subscript.as_dim()?))).collect()
}
