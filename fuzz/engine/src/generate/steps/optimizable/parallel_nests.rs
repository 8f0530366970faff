//! Parallel loops in a row, over one or more dimensions, of which a later one reads what an earlier one wrote.
//!
//! An iteration writes only the element that its counters name, and reads that buffer nowhere else.

use shakedown_core::affine::AffineExpr::{self, Constant, Dim};
use shakedown_core::affine::AffineMap;
use shakedown_core::affine::AffineOp::{Add, Mul};
use shakedown_core::dialects::memref::{ATOMIC_KINDS, atomic_kind};
use shakedown_core::ir::Values;
use shakedown_core::{Mixed, NewOp, OpKind, Type, Value};

use super::expressions::{Span, by};
use super::nests::{Nest, Range};
use crate::generate::feature::Feature;
use crate::generate::generator::{Emit, Generator, Step, op};
use crate::generate::pool::Item;

/// They give the same in every order.
const REDUCTIONS: [&str; 8] = ["addi", "muli", "andi", "ori", "maxs", "mins", "maxu", "minu"];

impl Generator<'_> {
    pub fn parallel_nests(&mut self) -> Step {
        let kind = self.choose_kind(&[
            OpKind::ScfParallel,
            OpKind::ScfParallel,
            OpKind::ScfForall,
            OpKind::AffineParallel,
        ])?;
        let mut nest = self.new_nest(kind == OpKind::AffineParallel)?;
        let form = self.exact(nest.buffers[0].form);
        // New buffers share no memory, whatever the caller passes.
        let outputs = [(); 2].map(|()| self.fresh(form));
        let aliases = outputs.map(|output| self.maybe(Feature::AliasedBuffers, |this| this.alias_of(output)));
        let ranges: Vec<Range> = (self.sizes(form).iter())
            .map(|&size| {
                let [lower, upper, step] = self.range_over(size);
                [lower, upper.min(lower + size), step]
            })
            .collect();
        let bounds =
            [0, 1, 2].map(|part| ranges.iter().map(|range| self.mixed(range[part])).collect::<Vec<_>>());
        let inputs = std::mem::take(&mut nest.buffers);
        for _ in 0..self.draw.one_of([1, 2, 2, 3]) {
            let written = self.draw.below(2);
            nest.buffers = vec![outputs[1 - written]];
            nest.buffers.extend(aliases[1 - written].or(self.draw.choose(&inputs)));
            self.parallel_nest(kind, &ranges, &bounds, outputs[written], &nest);
        }
        Some(())
    }

    fn parallel_nest(
        &mut self,
        kind: OpKind,
        ranges: &[Range],
        bounds: &[Vec<Mixed>; 3],
        output: Item,
        nest: &Nest,
    ) {
        let element = self.element(output.form);
        let reduces =
            kind != OpKind::ScfForall && self.cx.is_signless_integer(element) && self.draw.one_in(3);
        // `affine.parallel` takes minima and maxima only of types that have a sign.
        let name = REDUCTIONS[self.draw.below(if nest.is_affine { 4 } else { REDUCTIONS.len() })];
        let reduction =
            ATOMIC_KINDS.iter().position(|&other| other == name).filter(|_| reduces).map(|at| at as i64);
        let head = self.parallel_head(kind, ranges, bounds, reduction, element);
        let runs = ranges.iter().map(|[lower, upper, _]| (upper - lower).max(1)).product();
        let body = self.unordered_region(runs, &vec![Type::INDEX; ranges.len()], |this, counters| {
            let span = |(&value, &[least, upper, _]): (&Value, &Range)| Span {
                value,
                least,
                most: (upper - 1).max(least),
                is_symbol: false,
            };
            let mut inside =
                Nest { counters: counters.iter().zip(ranges).map(span).collect(), ..nest.clone() };
            let own: Vec<AffineExpr> = (inside.counters.iter().zip(this.sizes(output.form)).enumerate())
                .map(|(at, (span, &size))| match this.draw.below(6) {
                    0 => by(Add, by(Mul, Dim(at), -1), span.most),
                    1 => by(Add, Dim(at), size - 1 - span.most),
                    _ if span.least >= 0 && span.most < size => Dim(at),
                    _ => by(Add, Dim(at), -span.least),
                })
                .collect();
            let mut value = this.element_from(&mut inside);
            if this.draw.one_in(3) {
                let old = this.access(None, output, &own, &inside).value(this, element);
                value = this.combine(old, value);
            }
            this.access(Some(value), output, &own, &inside).emit(this);
            match (kind, reduction.and_then(atomic_kind)) {
                (OpKind::ScfForall, _) => this.in_parallel(Vec::new()),
                (OpKind::AffineParallel, _) => op(OpKind::AffineYield).operands(reduction.map(|_| value)),
                (_, None) => op(OpKind::ScfReduce),
                (_, Some(combiner)) => op(OpKind::ScfReduce).operand(value).region(this.region(
                    1,
                    &[element; 2],
                    |this, terms| {
                        op(OpKind::ScfReduceReturn).operand(this.binary(combiner, terms[0], terms[1]))
                    },
                )),
            }
        });
        let emitted = head.region(body).emit(self);
        if reduction.is_some() {
            let result = self.ir.add_result(emitted, element);
            self.keep_scalar(result);
        }
    }

    fn parallel_head(
        &mut self,
        kind: OpKind,
        ranges: &[Range],
        bounds: &[Vec<Mixed>; 3],
        reduction: Option<i64>,
        element: Type,
    ) -> NewOp {
        if kind == OpKind::ScfForall {
            let names = ["staticLowerBound", "staticUpperBound", "staticStep"];
            return names
                .into_iter()
                .zip(bounds)
                .fold(op(kind), |head, (name, list)| head.mixed(self.cx, name, list));
        }
        if kind == OpKind::ScfParallel {
            let mut head = op(kind);
            for list in bounds {
                let values: Values = list
                    .iter()
                    .map(|entry| entry.value().unwrap_or_else(|| self.index(entry.or_dynamic())))
                    .collect();
                head = head.operands(values);
            }
            return head.operands(reduction.map(|_| self.scalar(element)));
        }
        let cx = self.cx;
        let map = |part: usize| {
            cx.map_attr(AffineMap {
                dims: 0,
                symbols: 0,
                results: ranges.iter().map(|range| Constant(range[part])).collect(),
            })
        };
        let groups = cx.dense_attr_from_bits(self.tensor_type(&[ranges.len() as i64], Type::I32), [1]).ok();
        op(kind)
            .attr("reductions", cx.array_attr(reduction.map(|number| cx.integer_attr(number, Type::I64))))
            .attr("lowerBoundsMap", map(0))
            .attr("lowerBoundsGroups", groups)
            .attr("upperBoundsMap", map(1))
            .attr("upperBoundsGroups", groups)
            .attr("steps", cx.array_attr(ranges.iter().map(|range| cx.integer_attr(range[2], Type::I64))))
    }
}
