//! Which slices have no element in common.
//!
//! A tensor and its updates share a *frame*: whichever buffer each gets, an element has the same indices in all. The
//! first few different slices of a frame are compared with each other, so a set of them is one word.

use cranelift_entity::SecondaryMap;
use shakedown_core::tables::IdMap;
use shakedown_core::{Ir, Mixed, OpKind, Slice, Value};

use super::graph::{Node, Part};

/// Some slices of one frame.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct SliceSet {
    frame: Node,
    bits: u32,
}

impl SliceSet {
    pub fn is_empty(self) -> bool {
        self.bits == 0
    }

    pub fn common(self, other: Self) -> Self {
        let bits = if self.frame == other.frame { self.bits & other.bits } else { 0 };
        if bits == 0 { Self::default() } else { Self { bits, ..self } }
    }

    /// Both sets if they are of one frame, and otherwise the first that is not empty.
    pub fn with(self, other: Self) -> Self {
        match self.frame == other.frame {
            _ if self.is_empty() => other,
            true => Self { bits: self.bits | other.bits, ..self },
            false => self,
        }
    }

    pub fn meets(self, other: Self) -> bool {
        !self.common(other).is_empty()
    }

    #[cfg(test)]
    pub fn of_bits(bits: u32) -> Self {
        Self { bits, ..Self::default() }
    }
}

#[derive(Default)]
pub struct Slices {
    /// The slices of each frame, each with the set of those that it is disjoint from.
    frames: IdMap<Node, Vec<(Slice, u32)>>,
    sets: SecondaryMap<Part, SliceSet>,
}

impl Slices {
    pub fn add(&mut self, ir: &Ir, part: Part, frame: Node, slice: &Slice) {
        let known = self.frames.entry(frame).or_default();
        let number = known.iter().position(|(other, _)| other == slice).unwrap_or(known.len());
        let Some(bits) = 1u32.checked_shl(number as u32) else { return };
        if number == known.len() {
            let mut apart = 0;
            for (at, (other, theirs)) in known.iter_mut().enumerate() {
                if are_disjoint(ir, slice, other) {
                    (apart, *theirs) = (apart | 1 << at, *theirs | bits);
                }
            }
            known.push((slice.clone(), apart));
        }
        self.sets[part] = SliceSet { frame, bits };
    }

    /// The set of `part` alone; empty if its frame has too many slices.
    pub fn only(&self, part: Part) -> SliceSet {
        self.sets[part]
    }

    pub fn apart_from(&self, part: Part) -> SliceSet {
        let SliceSet { frame, bits } = self.sets[part];
        let apart = self.frames.get(&frame).and_then(|known| known.get(bits.trailing_zeros() as usize));
        apart.filter(|apart| apart.1 != 0).map(|&(_, bits)| SliceSet { frame, bits }).unwrap_or_default()
    }
}

/// A number, added to a value if there is one.
type Sum = (Option<Value>, i128);

fn are_disjoint(ir: &Ir, a: &Slice, b: &Slice) -> bool {
    (0..a.offsets.len().min(b.offsets.len())).any(|dim| {
        let [(base, first), (other_base, other_first)] = [a, b].map(|slice| sum(ir, slice.offsets[dim]));
        let ends_before = |slice, (base, start): Sum| {
            last_index(ir, slice, dim).is_some_and(|last| last.0 == base && last.1 < start)
        };
        let interleave = match (a.strides[dim], b.strides[dim]) {
            (Mixed::Static(step @ 2..), Mixed::Static(other)) if step == other && base == other_base => {
                (first - other_first) % i128::from(step) != 0
            }
            _ => false,
        };
        let run_forwards = [a, b].iter().all(|slice| matches!(slice.strides[dim], Mixed::Static(1..)));
        interleave
            || run_forwards && (ends_before(a, (other_base, other_first)) || ends_before(b, (base, first)))
    })
}

fn last_index(ir: &Ir, slice: &Slice, dim: usize) -> Option<Sum> {
    let step = i128::from(slice.strides[dim].or_dynamic());
    match (sum(ir, slice.offsets[dim]), sum(ir, slice.sizes[dim])) {
        ((base, first), (None, size)) => Some((base, first + (size - 1) * step)),
        ((None, first), (base, size)) if step == 1 => Some((base, first + size - 1)),
        _ => None,
    }
}

fn sum(ir: &Ir, entry: Mixed) -> Sum {
    let Some(value) = entry.value() else { return (None, entry.or_dynamic().into()) };
    let terms = ir.defined_by(value, OpKind::ArithAddi).map(|op| ir.operands(op)).unwrap_or_default();
    // Only a small number is sure not to wrap around.
    let small = |term| i32::try_from(ir.constant_integer(term)?).ok();
    let shifted = terms
        .iter()
        .zip(terms.iter().rev())
        .find_map(|(&base, &term)| Some((Some(base), small(term)?.into())));
    shifted.unwrap_or((Some(value), 0))
}
