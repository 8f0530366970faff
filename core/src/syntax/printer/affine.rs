//! Affine expressions, maps and sets, with the brackets that make them read back as the same tree.

use super::Printer;
use super::writer::Writer;
use crate::Value;
use crate::affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};
use crate::limits::with_stack;

/// Writes a dimension or a symbol.
type Leaf<'l> = &'l dyn Fn(&mut Writer, &AffineExpr);

/// The loosest kind of expression that may stand in some place without brackets.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Leaf,
}

impl Printer<'_> {
    /// The results of `map`, with `operands` in place of its dimensions and symbols.
    pub fn affine_map_of_operands(&mut self, map: &AffineMap, operands: &[Value]) -> &mut Self {
        let Some((dims, symbols)) = operands.split_at_checked(map.dims) else { return self.give_up() };
        self.separated(&map.results, |p, result| _ = p.affine_expr_of_operands(result, dims, symbols))
    }

    pub fn affine_expr_of_operands(
        &mut self,
        expr: &AffineExpr,
        dims: &[Value],
        symbols: &[Value],
    ) -> &mut Self {
        let names = &self.names;
        self.writer.affine_expr(expr, Binding::Sum, &|writer, leaf| match *leaf {
            AffineExpr::Dim(at) if let Some(&dim) = dims.get(at) => names.write_value(writer, dim),
            AffineExpr::Symbol(at) if let Some(&symbol) = symbols.get(at) => {
                names.write_value(writer.text("symbol("), symbol);
                writer.text(")");
            }
            _ => numbered_leaf(writer, leaf),
        });
        self
    }

    /// `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self, map: &AffineMap) -> &mut Self {
        self.writer.affine_map(map);
        self
    }
}

impl Writer<'_> {
    pub fn affine_map(&mut self, map: &AffineMap) -> &mut Self {
        self.affine_inputs(map).text(" -> (");
        self.separated(&map.results, |w, result| w.affine_expr(result, Binding::Sum, &numbered_leaf))
            .text(")")
    }

    pub fn integer_set(&mut self, set: &IntegerSet) -> &mut Self {
        self.affine_inputs(&set.constraints).text(" : (");
        self.separated(set.constraints.results.iter().zip(&set.is_equality), |w, (expr, &is_equality)| {
            w.affine_expr(expr, Binding::Sum, &numbered_leaf).text(if is_equality {
                " == 0"
            } else {
                " >= 0"
            })
        });
        self.text(")")
    }

    fn affine_inputs(&mut self, map: &AffineMap) -> &mut Self {
        self.text("(").separated(0..map.dims, |w, at| w.text("d").number(at)).text(")");
        if map.symbols > 0 {
            self.text("[").separated(0..map.symbols, |w, at| w.text("s").number(at)).text("]");
        }
        self
    }

    fn affine_expr(&mut self, expr: &AffineExpr, place: Binding, leaf: Leaf) -> &mut Self {
        match expr {
            // The least number has no literal, since its magnitude does not fit.
            AffineExpr::Constant(i64::MIN) => self.text("(").number(i64::MIN + 1).text(" - 1)"),
            AffineExpr::Constant(value) => self.number(*value),
            AffineExpr::Binary(op, sides) => {
                let binding = if *op == AffineOp::Add { Binding::Sum } else { Binding::Product };
                let (open, close) = if binding < place { ("(", ")") } else { ("", "") };
                with_stack(|| self.text(open).affine_binary(*op, &sides.0, &sides.1, leaf).text(close))
            }
            AffineExpr::Dim(_) | AffineExpr::Symbol(_) => {
                leaf(self, expr);
                self
            }
        }
    }

    fn affine_binary(
        &mut self,
        op: AffineOp,
        left: &AffineExpr,
        right: &AffineExpr,
        leaf: Leaf,
    ) -> &mut Self {
        let operator = match op {
            AffineOp::Add => return self.affine_expr(left, Binding::Sum, leaf).affine_addend(right, leaf),
            AffineOp::Mul if right.as_constant() == Some(-1) => {
                return self.text("-").affine_expr(left, Binding::Leaf, leaf);
            }
            AffineOp::Mul => " * ",
            AffineOp::Mod => " mod ",
            AffineOp::FloorDiv => " floordiv ",
            AffineOp::CeilDiv => " ceildiv ",
        };
        self.affine_expr(left, Binding::Leaf, leaf).text(operator).affine_expr(right, Binding::Leaf, leaf)
    }

    /// ` + term`, or a subtraction if the term has a negative constant or factor.
    fn affine_addend(&mut self, term: &AffineExpr, leaf: Leaf) -> &mut Self {
        let magnitude =
            |expr: &AffineExpr| expr.as_constant()?.checked_neg().filter(|&magnitude| magnitude > 0);
        match term {
            _ if let Some(magnitude) = magnitude(term) => self.text(" - ").number(magnitude),
            AffineExpr::Binary(AffineOp::Mul, sides) if let Some(factor) = magnitude(&sides.1) => {
                match factor {
                    1 => self.text(" - ").affine_expr(&sides.0, Binding::Product, leaf),
                    _ => {
                        self.text(" - ").affine_expr(&sides.0, Binding::Leaf, leaf).text(" * ").number(factor)
                    }
                }
            }
            _ => self.text(" + ").affine_expr(term, Binding::Product, leaf),
        }
    }
}

fn numbered_leaf(writer: &mut Writer, leaf: &AffineExpr) {
    match *leaf {
        AffineExpr::Dim(at) => _ = writer.text("d").number(at),
        AffineExpr::Symbol(at) => _ = writer.text("s").number(at),
        AffineExpr::Constant(_) | AffineExpr::Binary(..) => {}
    }
}
