//! Index arithmetic: polynomials in one normal form, the bounds of a term, ranges and conditions.
//!
//! Polynomials wrap as `index` does. Bounds that would overflow are given up.

use shakedown_core::affine::{AffineExpr, AffineMap, AffineOp};
use smallvec::SmallVec;

use super::terms::Node;
use super::{Head, List, Logic, Term, Terms};

/// The least and the greatest value.
pub type Bounds = (i64, i64);

const ANY: Bounds = (i64::MIN, i64::MAX);
/// No address space holds a dimension longer than this.
const LARGEST_SIZE: i64 = 1 << 56;
/// Longer sums and products are not multiplied out.
const MOST_SUMMANDS: usize = 16;

/// Monomials with their coefficients; the constant's monomial is one.
type Summands = SmallVec<[(Term, i64); 4]>;

impl Terms {
    pub fn add(&self, left: Term, right: Term) -> Term {
        self.add_scaled(left, right, 1)
    }

    pub fn subtract(&self, left: Term, right: Term) -> Term {
        self.add_scaled(left, right, -1)
    }

    pub fn multiply(&self, left: Term, right: Term) -> Term {
        match (self.as_int(left), self.as_int(right)) {
            (Some(factor), _) => self.add_scaled(Term::ZERO, right, factor),
            (_, Some(factor)) => self.add_scaled(Term::ZERO, left, factor),
            _ => {
                let mut products = Summands::new();
                for (a, a_factor) in self.summands(left) {
                    for (b, b_factor) in self.summands(right) {
                        products.push((self.monomial(a, b), a_factor.wrapping_mul(b_factor)));
                    }
                }
                self.sum(products)
            }
        }
    }

    pub fn product(&self, factors: &[Term]) -> Term {
        factors.iter().fold(Term::ONE, |product, &factor| self.multiply(product, factor))
    }

    /// The factor of `atom` in the linear part of `term`.
    pub fn coefficient(&self, term: Term, atom: Term) -> i64 {
        self.summands(term).iter().find(|summand| summand.0 == atom).map_or(0, |summand| summand.1)
    }

    /// `head` is [`Head::Min`] or [`Head::Max`].
    pub fn extremum(&self, head: Head, terms: &[Term]) -> Term {
        let wins = |a, b| if head == Head::Min { self.is_at_most(a, b) } else { self.is_at_most(b, a) };
        let winner = terms.iter().find(|&&a| terms.iter().all(|&b| wins(a, b)));
        winner.copied().unwrap_or_else(|| self.scalar(head, terms.iter().copied()))
    }

    /// `inputs` are the dimensions, then the symbols.
    pub fn apply_map(&self, map: &AffineMap, inputs: &[Term]) -> List {
        map.results.iter().map(|result| self.apply_expr(result, inputs.split_at(map.dims))).collect()
    }

    /// False if it is not known.
    pub fn is_at_most(&self, left: Term, right: Term) -> bool {
        let is_bounded = |term| self.bounds(term) != ANY;
        left == right
            || self.bounds(left).1 <= self.bounds(right).0
            || is_bounded(left) && is_bounded(right) && self.bounds(self.subtract(left, right)).1 <= 0
    }

    pub fn equal(&self, left: Term, right: Term) -> Term {
        match (self.as_int(left), self.as_int(right)) {
            (Some(a), Some(b)) => self.int((a == b).into()),
            _ if self.are_addresses(left, right) => self.int((left == right).into()),
            _ if left == right && self.bounds(left) != ANY => Term::TRUE,
            _ => self.scalar(Head::Equal, [left.min(right), left.max(right)]),
        }
    }

    pub fn are_addresses(&self, left: Term, right: Term) -> bool {
        matches!((self.head(left), self.head(right)), (Head::Address(_), Head::Address(_)))
    }

    pub fn logic(&self, logic: Logic, left: Term, right: Term) -> Term {
        let neutral = if logic == Logic::And { Term::TRUE } else { Term::FALSE };
        match (left == neutral, right == neutral) {
            (true, _) => right,
            (_, true) => left,
            _ => self.scalar(Head::Logic(logic), [left, right]),
        }
    }

    pub fn select(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        match condition {
            Term::TRUE => then,
            Term::FALSE => otherwise,
            _ => self.make(Head::Select, [condition, then, otherwise], self.node(then).shape.as_deref()),
        }
    }

    /// How often each dimension of `range` runs, as far as that is known.
    pub fn trip_counts(&self, range: Term) -> impl Iterator<Item = Option<i64>> {
        self.args(range).chunks(3).map(|dim| {
            let (length, step) =
                (self.as_int(dim[1])?.checked_sub(self.as_int(dim[0])?)?, self.as_int(dim[2])?);
            AffineOp::CeilDiv.apply(length.max(0), step)
        })
    }

    /// How many points `range` has, if that is known.
    pub fn trip_count(&self, range: Term) -> Option<i64> {
        self.trip_counts(range).try_fold(1i64, |total, count| Some(total.saturating_mul(count?)))
    }

    /// The position in each dimension of `range`.
    pub fn counters(&self, range: Term) -> List {
        let counter = |(dim, count)| match count {
            Some(1) => self.args(range)[3 * dim],
            _ => self.scalar(Head::Counter(dim as u32), [range]),
        };
        self.trip_counts(range).enumerate().map(counter).collect()
    }

    pub(super) fn find_bounds(&self, node: &Node) -> Bounds {
        let mut of_args = node.args.iter().map(|&arg| self.bounds(arg));
        let bounds = match node.head {
            Head::Number(bits) => Some((bits as i64, bits as i64)),
            Head::Size(_) => Some((0, LARGEST_SIZE)),
            Head::Sum => node.args[1..].chunks(2).try_fold(self.bounds(node.args[0]), |total, pair| {
                let (low, high) = product_bounds(self.bounds(pair[0]), self.bounds(pair[1]))?;
                Some((total.0.checked_add(low)?, total.1.checked_add(high)?))
            }),
            Head::Product => of_args.try_fold((1, 1), product_bounds),
            Head::Min => of_args.reduce(|a, b| (a.0.min(b.0), a.1.min(b.1))),
            Head::Max => of_args.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))),
            Head::Divide(op) => self.quotient_bounds(op, node.args[0], node.args[1]),
            Head::Counter(dim) => self.counter_bounds(node.args[0], dim as usize),
            _ => None,
        };
        bounds.unwrap_or(ANY)
    }

    fn quotient_bounds(&self, op: AffineOp, dividend: Term, divisor: Term) -> Option<Bounds> {
        let (bounds, divisor) = (Some(self.bounds(dividend)).filter(|&it| it != ANY)?, self.as_int(divisor)?);
        match op {
            AffineOp::Mod => (divisor > 0).then(|| (0, divisor - 1)),
            _ => op.apply(bounds.0, divisor).zip(op.apply(bounds.1, divisor)),
        }
    }

    fn counter_bounds(&self, range: Term, dim: usize) -> Option<Bounds> {
        let &[start, end, step] = &self.args(range)[3 * dim..3 * dim + 3] else { return None };
        let first = self.bounds(start).0;
        match self.trip_counts(range).nth(dim)? {
            Some(count) => Some((first, first + (count - 1).max(0) * self.as_int(step)?)),
            None => Some((first, self.bounds(end).1.saturating_sub(1).max(first))),
        }
    }

    fn apply_expr(&self, expr: &AffineExpr, inputs: (&[Term], &[Term])) -> Term {
        let (op, left, right) = match expr {
            AffineExpr::Dim(dim) => return inputs.0[*dim],
            AffineExpr::Symbol(symbol) => return inputs.1[*symbol],
            AffineExpr::Constant(number) => return self.int(*number),
            AffineExpr::Binary(op, sides) => {
                (*op, self.apply_expr(&sides.0, inputs), self.apply_expr(&sides.1, inputs))
            }
        };
        match op {
            AffineOp::Add => self.add(left, right),
            AffineOp::Mul => self.multiply(left, right),
            _ => match self.as_int(left).zip(self.as_int(right)).and_then(|(a, b)| op.apply(a, b)) {
                Some(number) => self.int(number),
                None => self.scalar(Head::Divide(op), [left, right]),
            },
        }
    }

    fn add_scaled(&self, left: Term, right: Term, factor: i64) -> Term {
        if let (Some(a), Some(b)) = (self.as_int(left), self.as_int(right)) {
            return self.int(a.wrapping_add(b.wrapping_mul(factor)));
        }
        let mut summands = self.summands(left);
        summands.extend(self.summands(right).iter().map(|&(atom, own)| (atom, own.wrapping_mul(factor))));
        self.sum(summands)
    }

    fn summands(&self, term: Term) -> Summands {
        let (node, number) = (self.node(term), |term| self.as_int(term).unwrap_or_default());
        match node.head {
            Head::Number(_) => [(Term::ONE, number(term))].into_iter().collect(),
            Head::Sum if node.args.len() <= 2 * MOST_SUMMANDS => {
                let rest = node.args[1..].chunks(2).map(|pair| (pair[1], number(pair[0])));
                rest.chain([(Term::ONE, number(node.args[0]))]).collect()
            }
            _ => [(term, 1)].into_iter().collect(),
        }
    }

    fn monomial(&self, left: Term, right: Term) -> Term {
        let factors = |term| match self.node(term) {
            _ if term == Term::ONE => List::new(),
            Node { head: Head::Product, args, .. } if args.len() < MOST_SUMMANDS => args.clone(),
            _ => [term].into_iter().collect(),
        };
        let mut all: List = factors(left).into_iter().chain(factors(right)).collect();
        all.sort_unstable();
        match all[..] {
            [] => Term::ONE,
            [only] => only,
            _ => self.scalar(Head::Product, all),
        }
    }

    /// A monomial that may be undefined stays though it cancels, since it makes the sum undefined.
    fn sum(&self, mut summands: Summands) -> Term {
        summands.sort_unstable();
        summands.dedup_by(|next, kept| {
            let is_alike = next.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if is_alike { next.1 } else { 0 });
            is_alike
        });
        summands.retain(|&mut (atom, factor)| factor != 0 || self.may_be_undefined(atom));
        let constant =
            if summands.first().is_some_and(|it| it.0 == Term::ONE) { summands.remove(0).1 } else { 0 };
        match summands[..] {
            [] => self.int(constant),
            [(atom, 1)] if constant == 0 => atom,
            _ => {
                let pairs = summands.iter().flat_map(|&(atom, factor)| [self.int(factor), atom]);
                self.scalar(Head::Sum, std::iter::once(self.int(constant)).chain(pairs))
            }
        }
    }

    fn may_be_undefined(&self, atom: Term) -> bool {
        matches!(self.head(atom), Head::Undefined | Head::Load)
    }
}

fn product_bounds(left: Bounds, right: Bounds) -> Option<Bounds> {
    let corners = [(left.0, right.0), (left.0, right.1), (left.1, right.0), (left.1, right.1)];
    corners.into_iter().try_fold((i64::MAX, i64::MIN), |(low, high), (a, b)| {
        a.checked_mul(b).map(|corner| (low.min(corner), high.max(corner)))
    })
}
