//! Affine maps and integer sets, over declared names or over SSA values.

use super::{Operand, Parser};
use crate::affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};
use crate::limits::{AFFINE_NESTING, with_stack};
use crate::tables::IdMap;
use crate::{Diagnostic, Loc, Result};

/// The SSA values that affine expressions have named so far. Each becomes one dimension or symbol.
#[derive(Default)]
pub struct AffineOperands {
    dims: Vec<Operand>,
    symbols: Vec<Operand>,
    by_name: IdMap<(Box<str>, u32), AffineExpr>,
}

impl AffineOperands {
    /// The map with these `results`, and its operands: dimensions, and then symbols.
    pub fn into_map(self, results: Vec<AffineExpr>) -> (AffineMap, Vec<Operand>) {
        let map = AffineMap { dims: self.dims.len(), symbols: self.symbols.len(), results };
        (map, [self.dims, self.symbols].concat())
    }
}

/// What the leaves of an expression name.
enum Names<'s, 'a> {
    Declared(IdMap<&'a str, AffineExpr>),
    Operands(&'s mut AffineOperands),
}

/// An expression, with what would otherwise take a walk over it.
struct Term {
    expr: AffineExpr,
    depth: usize,
    has_dims: bool,
}

impl<'a> Parser<'a> {
    /// `[%i + 1, symbol(%n)]` as a map and its operands.
    pub fn affine_map_of_operands(&mut self, open: &str, close: &str) -> Result<(AffineMap, Vec<Operand>)> {
        let mut operands = AffineOperands::default();
        let results = self.affine_exprs_of_operands(&mut operands, open, close)?;
        Ok(operands.into_map(results))
    }

    pub fn affine_exprs_of_operands(
        &mut self,
        operands: &mut AffineOperands,
        open: &str,
        close: &str,
    ) -> Result<Vec<AffineExpr>> {
        self.delimited(open, close, |p| p.affine_expr_of_operands(operands))
    }

    pub fn affine_expr_of_operands(&mut self, operands: &mut AffineOperands) -> Result<AffineExpr> {
        Ok(self.affine_sum(&mut Names::Operands(operands), 1)?.expr)
    }

    /// `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self) -> Result<AffineMap> {
        let (mut map, mut names) = self.affine_inputs()?;
        self.expect("->")?;
        map.results = self.delimited("(", ")", |p| Ok(p.affine_sum(&mut names, 1)?.expr))?;
        Ok(map)
    }

    /// `(d0)[s0] : (d0 >= s0)`.
    pub(super) fn integer_set(&mut self) -> Result<IntegerSet> {
        let (mut map, mut names) = self.affine_inputs()?;
        self.expect(":")?;
        let mut constraints = self.delimited("(", ")", |p| p.affine_constraint(&mut names))?;
        if constraints.is_empty() {
            constraints.push((AffineExpr::Constant(0), true));
        }
        let is_equality;
        (map.results, is_equality) = constraints.into_iter().unzip();
        Ok(IntegerSet { constraints: map, is_equality })
    }

    fn affine_inputs(&mut self) -> Result<(AffineMap, Names<'static, 'a>)> {
        let mut names = IdMap::default();
        let mut declare = |p: &mut Self, open, close, input: fn(usize) -> AffineExpr| {
            let first = names.len();
            let declare_one = |p: &mut Self| {
                let (loc, name) = (p.loc(), p.keyword()?);
                match names.insert(name, input(names.len() - first)) {
                    Some(_) => Err(Diagnostic::new(loc, format!("'{name}' is declared twice"))),
                    None => Ok(()),
                }
            };
            p.delimited(open, close, declare_one).map(|declared| declared.len())
        };
        let dims = declare(self, "(", ")", AffineExpr::Dim)?;
        let symbols = if self.at("[") { declare(self, "[", "]", AffineExpr::Symbol)? } else { 0 };
        Ok((AffineMap { dims, symbols, results: Vec::new() }, Names::Declared(names)))
    }

    /// The expression that is zero or not negative, and whether it is zero.
    fn affine_constraint(&mut self, names: &mut Names<'_, 'a>) -> Result<(AffineExpr, bool)> {
        let left = self.affine_sum(names, 1)?;
        let (loc, relation) = (self.loc(), self.peek());
        if !((self.eat(">") || self.eat("<") || self.eat("=")) && self.eat("=")) {
            return Err(self.expected("'>=', '<=' or '=='"));
        }
        let right = self.affine_sum(names, 1)?;
        let (greater, less) = if relation == b'<' { (right, left) } else { (left, right) };
        Ok((Term::binary(AffineOp::Add, greater, less.negated(loc)?, loc)?.expr, relation == b'='))
    }

    fn affine_sum(&mut self, names: &mut Names<'_, 'a>, level: usize) -> Result<Term> {
        let mut sum = self.affine_product(names, level)?;
        loop {
            let (loc, is_subtraction) = (self.loc(), self.eat("-"));
            if !is_subtraction && !self.eat("+") {
                return Ok(sum);
            }
            let term = self.affine_product(names, level)?;
            sum = Term::binary(
                AffineOp::Add,
                sum,
                if is_subtraction { term.negated(loc)? } else { term },
                loc,
            )?;
        }
    }

    fn affine_product(&mut self, names: &mut Names<'_, 'a>, level: usize) -> Result<Term> {
        use AffineOp::{CeilDiv, FloorDiv, Mod, Mul};
        let mut product = self.affine_factor(names, level)?;
        loop {
            let loc = self.loc();
            let operators = [("*", Mul), ("mod", Mod), ("floordiv", FloorDiv), ("ceildiv", CeilDiv)];
            let Some((token, op)) = operators.into_iter().find(|(token, _)| self.eat(token)) else {
                return Ok(product);
            };
            let factor = self.affine_factor(names, level)?;
            if factor.has_dims && (op != Mul || product.has_dims) {
                let side = if op == Mul { "one side" } else { "the right side" };
                return Err(Diagnostic::new(
                    loc,
                    format!("not affine: {side} of '{token}' must be free of dimensions"),
                ));
            }
            product = Term::binary(op, product, factor, loc)?;
        }
    }

    fn affine_factor(&mut self, names: &mut Names<'_, 'a>, level: usize) -> Result<Term> {
        self.within(AFFINE_NESTING, level)?;
        let loc = self.loc();
        if self.at("(") {
            return with_stack(|| self.enclosed("(", ")", |p| p.affine_sum(names, level + 1)));
        }
        if self.eat("-") {
            return with_stack(|| self.affine_factor(names, level + 1))?.negated(loc);
        }
        Ok(Term::leaf(match names {
            _ if self.at_integer() => AffineExpr::Constant(self.integer()?),
            Names::Operands(operands) => self.affine_operand(operands)?,
            Names::Declared(declared) => {
                let name = self.keyword().map_err(|_| self.expected("an affine expression"))?;
                let input = declared.get(name).cloned();
                input.ok_or_else(|| {
                    Diagnostic::new(loc, format!("'{name}' is not a declared dimension or symbol"))
                })?
            }
        }))
    }

    fn affine_operand(&mut self, operands: &mut AffineOperands) -> Result<AffineExpr> {
        let is_symbol = self.eat("symbol");
        let operand = if is_symbol { self.enclosed("(", ")", Self::operand)? } else { self.operand()? };
        let declare = || {
            let (list, input): (_, fn(usize) -> AffineExpr) = match is_symbol {
                true => (&mut operands.symbols, AffineExpr::Symbol),
                false => (&mut operands.dims, AffineExpr::Dim),
            };
            list.push(operand);
            input(list.len() - 1)
        };
        Ok(operands
            .by_name
            .entry((self.name_of(operand).into(), operand.index))
            .or_insert_with(declare)
            .clone())
    }
}

impl Term {
    fn leaf(expr: AffineExpr) -> Self {
        Self { has_dims: expr.as_dim().is_some(), expr, depth: 1 }
    }

    /// Also merges the constants of `(x + 1) + 2` and `(x * 2) * 3`, as MLIR does.
    fn binary(op: AffineOp, left: Self, right: Self, loc: Loc) -> Result<Self> {
        let merged = match (&left.expr, right.expr.as_constant()) {
            (AffineExpr::Binary(inner @ (AffineOp::Add | AffineOp::Mul), sides), Some(second))
                if *inner == op =>
            {
                sides
                    .1
                    .as_constant()
                    .and_then(|first| op.apply(first, second))
                    .map(|both| (sides.0.clone(), both))
            }
            _ => None,
        };
        let (depth, expr) = match merged {
            Some((inner, both)) => (left.depth, AffineExpr::binary(op, inner, AffineExpr::Constant(both))),
            None => (left.depth.max(right.depth) + 1, AffineExpr::binary(op, left.expr, right.expr)),
        };
        if !matches!(expr, AffineExpr::Binary(..)) {
            return Ok(Self::leaf(expr));
        }
        AFFINE_NESTING.check(depth).map_err(|error| error.or_at(loc))?;
        Ok(Self { expr, depth, has_dims: left.has_dims || right.has_dims })
    }

    fn negated(self, loc: Loc) -> Result<Self> {
        Self::binary(AffineOp::Mul, self, Self::leaf(AffineExpr::Constant(-1)), loc)
    }
}
