//! Affine expressions, maps and integer sets. All arithmetic is checked.

use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Dim(usize),
    Symbol(usize),
    Constant(i64),
    Binary(AffineOp, Rc<(AffineExpr, AffineExpr)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: usize,
    pub symbols: usize,
    pub results: Vec<AffineExpr>,
}

/// The points at which each result of `constraints` is zero (where `is_equality`) or not negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    pub constraints: AffineMap,
    pub is_equality: Vec<bool>,
}

impl AffineOp {
    /// `None` on overflow, and for a divisor that is not positive.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Mul => left.checked_mul(right),
            _ if right <= 0 => None,
            Self::Mod => Some(left.rem_euclid(right)),
            Self::FloorDiv => Some(left.div_euclid(right)),
            Self::CeilDiv => Some(left.div_euclid(right) + i64::from(left.rem_euclid(right) != 0)),
        }
    }
}

impl AffineExpr {
    /// `left op right`, with constants folded and moved to the right, and neutral ones dropped.
    pub fn binary(op: AffineOp, left: Self, right: Self) -> Self {
        use AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
        match (op, left.as_constant(), right.as_constant()) {
            (_, Some(a), Some(b)) if let Some(folded) = op.apply(a, b) => Self::Constant(folded),
            (Add | Mul, Some(_), None) => Self::binary(op, right, left),
            (Add, _, Some(0)) | (Mul | FloorDiv | CeilDiv, _, Some(1)) => left,
            (Mul, _, Some(0)) | (Mod, _, Some(1)) => Self::Constant(0),
            _ => Self::Binary(op, Rc::new((left, right))),
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        if let Self::Constant(value) = self { Some(*value) } else { None }
    }

    pub fn as_dim(&self) -> Option<usize> {
        if let Self::Dim(position) = self { Some(*position) } else { None }
    }

    /// Whether this expression or any part of it passes `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || matches!(self, Self::Binary(_, sides) if sides.0.any(test) || sides.1.any(test))
    }

    pub fn has_dims(&self) -> bool {
        self.any(&|part| part.as_dim().is_some())
    }

    pub fn evaluate(&self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        match self {
            Self::Dim(position) => dims.get(*position).copied(),
            Self::Symbol(position) => symbols.get(*position).copied(),
            Self::Constant(value) => Some(*value),
            Self::Binary(op, sides) => {
                op.apply(sides.0.evaluate(dims, symbols)?, sides.1.evaluate(dims, symbols)?)
            }
        }
    }
}

impl std::ops::Add for AffineExpr {
    type Output = Self;

    fn add(self, right: Self) -> Self {
        Self::binary(AffineOp::Add, self, right)
    }
}

impl std::ops::Mul for AffineExpr {
    type Output = Self;

    fn mul(self, right: Self) -> Self {
        Self::binary(AffineOp::Mul, self, right)
    }
}

impl AffineMap {
    pub fn identity(rank: usize) -> Self {
        Self::selecting(rank, 0..rank)
    }

    /// The map that picks the dimensions at `positions` out of `dims` of them.
    pub fn selecting(dims: usize, positions: impl IntoIterator<Item = usize>) -> Self {
        Self { dims, symbols: 0, results: positions.into_iter().map(AffineExpr::Dim).collect() }
    }

    pub fn input_count(&self) -> usize {
        self.dims + self.symbols
    }

    /// Whether a divisor or modulus depends on an input whose position passes `test`.
    pub fn divides_by(&self, test: impl Fn(usize) -> bool) -> bool {
        let is_chosen = |expr: &AffineExpr| match *expr {
            AffineExpr::Dim(position) => test(position),
            AffineExpr::Symbol(position) => test(self.dims + position),
            _ => false,
        };
        let divides = |expr: &AffineExpr| match expr {
            AffineExpr::Binary(op, sides) => {
                !matches!(op, AffineOp::Add | AffineOp::Mul) && sides.1.any(&is_chosen)
            }
            _ => false,
        };
        self.results.iter().any(|result| result.any(&divides))
    }

    pub fn is_identity(&self) -> bool {
        self.results.len() == self.dims
            && self.results.iter().enumerate().all(|(at, r)| r.as_dim() == Some(at))
    }

    /// Whether the results are distinct dimensions.
    pub fn is_projected_permutation(&self) -> bool {
        let mut seen = vec![false; self.dims];
        let mut is_new = |dim: usize| seen.get_mut(dim).is_some_and(|slot| !std::mem::replace(slot, true));
        self.symbols == 0 && self.results.iter().all(|result| result.as_dim().is_some_and(&mut is_new))
    }

    pub fn is_permutation(&self) -> bool {
        self.results.len() == self.dims && self.is_projected_permutation()
    }

    /// The results for `inputs`, which are the dimensions and then the symbols.
    pub fn evaluate(&self, inputs: &[i64]) -> Option<crate::Shape> {
        let (dims, symbols) = inputs.split_at_checked(self.dims)?;
        self.results.iter().map(|result| result.evaluate(dims, symbols)).collect()
    }
}
