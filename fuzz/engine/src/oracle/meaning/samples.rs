//! Made-up values for arguments, and for the results of declared functions.
//!
//! Nothing says which `index` is a size and which a position, so attempts differ in how they choose: the
//! first few follow the patterns that most programs need, and the rest are scattered. Elements differ from
//! their neighbours, so that a value in the wrong place shows. From [`FIRST_AT_EDGES`] on, many numbers are
//! at the edges of their types, or next to the function's own constants.

use shakedown_core::interpret::{Datum, Machine, Number, Run};
use shakedown_core::{AttrData, DYNAMIC, Ir, Op, Shape, Traits, Type, TypeData};

use crate::edges;

/// The rank that an unranked type gets, by attempt.
const RANKS: [usize; 4] = [1, 2, 1, 3];
/// The one size of all dynamic dimensions, by attempt. After these, sizes are scattered half of the time.
const SIZES: [i64; 8] = [4, 3, 5, 2, 16, 8, 1, 0];
/// Elements run from 1 to this prime.
const LARGEST_ELEMENT: u64 = 61;

/// No more attempts than this are tame.
pub(super) const FIRST_AT_EDGES: u64 = 32;

pub(super) struct Sampler {
    attempt: u64,
    draws: u64,
    indices: u64,
    /// The function's scalar constants, as bits.
    constants: Vec<(Number, u128)>,
}

impl Sampler {
    pub fn new(attempt: u64) -> Self {
        Self { attempt, draws: 0, indices: 0, constants: Vec::new() }
    }

    pub fn for_function(mut self, ir: &Ir, function: Op) -> Self {
        let constant = |op: Op| {
            let value = ir.attr(op, "value").filter(|_| ir.has_trait(op, Traits::CONSTANT))?;
            let number = Number::of(ir, ir.attr_type(value)?).ok()?;
            match *ir.attr_data(value) {
                AttrData::Float { bits, .. } => Some((number, bits)),
                _ => Some((number, number.wrap(i128::from(ir.as_integer(value)?).cast_unsigned()))),
            }
        };
        if self.attempt >= FIRST_AT_EDGES {
            self.constants = ir.walk(function).into_iter().filter_map(constant).collect();
        }
        self
    }

    /// A value of type `ty`, in which a memref is given by its contents.
    pub fn sample(&mut self, machine: &mut Machine, ty: Type) -> Run<Datum> {
        let ir = machine.ir;
        let (shape, element) = match (ir.type_data(ty), ir.element_type(ty)) {
            (&TypeData::Complex(part), _) => (Shape::from_slice(&[2]), part),
            (_, Some(element)) => (self.sizes(ir.shape(ty)), element),
            _ if let Some(edge) = self.edge(ir, ty) => return Ok(edge),
            (TypeData::Index, _) => return Ok(self.index().into()),
            _ => return Ok(Number::of(ir, ty).map_or(Datum::Undefined, |number| self.scalar(number))),
        };
        Ok(machine.generate(&shape, |machine, _| self.sample(machine, element))?.into())
    }

    /// In every other attempt half of the numbers stay tame, since some must be in bounds.
    fn edge(&mut self, ir: &Ir, ty: Type) -> Option<Datum> {
        if self.attempt < FIRST_AT_EDGES || self.attempt % 2 == 1 && self.scattered(2) == 0 {
            return None;
        }
        let (number, choice) = (Number::of(ir, ty).ok()?, self.scattered(edges::CHOICES as u64) as usize);
        let at = self.scattered(3 * self.constants.len() as u64 + 1) as usize;
        Some(Datum::from_bits(match self.constants.get(at) {
            Some(&(own, bits)) if own == number => edges::neighbour(number, bits, choice),
            _ => edges::edge(number, choice),
        }))
    }

    fn sizes(&mut self, shape: Option<&[i64]>) -> Shape {
        let unranked = &[DYNAMIC; 3][..RANKS[self.attempt as usize % RANKS.len()]];
        let is_scattered = self.attempt >= SIZES.len() as u64 && self.attempt % 2 == 1;
        let mut size = |size: i64| match size {
            DYNAMIC if is_scattered => 1 + self.scattered(6) as i64,
            DYNAMIC => self.common_size(),
            _ => size,
        };
        shape.unwrap_or(unranked).iter().map(|&known| size(known)).collect()
    }

    fn common_size(&self) -> i64 {
        let round = self.attempt as usize;
        SIZES[if round < SIZES.len() { round } else { round / 2 % (SIZES.len() - 2) }]
    }

    fn index(&mut self) -> i64 {
        self.indices += 1;
        match self.attempt {
            0 => (self.indices % 3) as i64,
            1 => 1,
            2 => 0,
            3 => self.common_size(),
            _ => [0, 1, 1, 2, 3, self.common_size()][self.scattered(6) as usize],
        }
    }

    fn scalar(&mut self, number: Number) -> Datum {
        if number.width == 1 {
            // The first two attempts take opposite sides of every branch.
            self.draws += 1;
            return (mix(self.draws, self.attempt / 2) % 2 != self.attempt % 2).into();
        }
        self.draws += 1;
        // Integers may be used as positions too, so some attempts keep them small.
        let range = if number.float.is_none() && self.attempt % 4 == 3 { 2 } else { LARGEST_ELEMENT };
        number.from_integer((1 + (self.draws + self.attempt * 7) % range).into())
    }

    fn scattered(&mut self, range: u64) -> u64 {
        self.draws += 1;
        mix(self.draws, self.attempt) % range
    }
}

fn mix(draw: u64, attempt: u64) -> u64 {
    use std::hash::BuildHasher;
    rustc_hash::FxBuildHasher.hash_one((draw, attempt, draw * draw)) >> u8::BITS
}
