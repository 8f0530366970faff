//! Nests of `affine.for` or `scf.for` over a few buffers.
//!
//! Neighbouring nests mostly have the same ranges and use the same buffers at slightly different subscripts,
//! which gives dependences of each kind and distance, within a nest and between two.

use shakedown_core::affine::AffineExpr::{self, Constant, Dim};
use shakedown_core::affine::AffineOp::Add;
use shakedown_core::ir::Values;
use shakedown_core::{NewOp, OpKind, Type, Value};

use super::expressions::{Span, bind, by, range_of};
use crate::generate::feature::Feature;
use crate::generate::form::Carrier;
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

/// The sizes of the buffers of a run of nests, which are also about the ranges of its loops.
const SIZES: [&[i64]; 10] = [&[8], &[8], &[6], &[9], &[16], &[4, 4], &[4, 4], &[5, 5], &[6, 4], &[3, 2, 4]];

/// The lower bound, the upper bound and the step of a loop.
pub(super) type Range = [i64; 3];

/// What is in reach at one place in a nest.
#[derive(Clone)]
pub(super) struct Nest {
    pub is_affine: bool,
    pub buffers: Vec<Item>,
    /// If given, the positions of the one buffer that is mostly read, and of the one that is mostly written.
    pub flow: Option<[usize; 2]>,
    /// The counters of the loops around, outermost first.
    pub counters: Vec<Span>,
    /// Loaded, computed and carried elements.
    pub scalars: Values,
}

impl Generator<'_> {
    pub fn affine_nests(&mut self) -> Step {
        self.nests(true)
    }

    pub fn scf_nests(&mut self) -> Step {
        self.nests(false)
    }

    /// A few affine loads and stores with no loop around them.
    pub fn affine_statements(&mut self) -> Step {
        let buffer = self.destination(|this, form| this.is_numeric(form) && this.cx.is_memref(form.ty))?;
        let mut nest = Nest {
            is_affine: true,
            buffers: vec![buffer],
            flow: None,
            counters: Vec::new(),
            scalars: Values::new(),
        };
        nest.buffers.extend(self.maybe(Feature::AliasedBuffers, |this| this.alias_of(buffer)));
        if self.draw.flip() {
            nest.counters.push(self.symbol_within(0, 1));
        }
        for _ in 0..self.draw.within(1..=2) {
            self.statement(&mut nest);
        }
        let last = self.load(&mut nest);
        self.keep_result(last)
    }

    /// One to three buffers of one shape, some of which other steps have used.
    pub(super) fn new_nest(&mut self, is_affine: bool) -> Option<Nest> {
        require(!self.scope.is_unordered)?;
        self.require_room(self.scope.runs)?;
        let element = self.swarm.element;
        let earlier = self.pick(|this, item| {
            this.cx.is_memref(item.form.ty)
                && this.element(item.form) == element
                && this.is_sliceable(item.form)
                && this.count(item.form) > 4
        });
        let sizes = earlier.map(|item| self.sizes(item.form)).unwrap_or_else(|| self.draw.one_of(SIZES));
        let mut buffers: Vec<Item> = earlier.into_iter().filter(|item| !item.form.is_read_only).collect();
        for _ in buffers.len()..self.draw.one_of([1, 2, 2, 3, 3]) {
            let form = if self.draw.one_in(6) {
                self.loose_form(Carrier::Buffer, sizes, element)
            } else {
                self.static_form(Carrier::Buffer, sizes, element)
            };
            buffers.push(self.any_buffer(form));
        }
        Some(Nest { is_affine, buffers, flow: None, counters: Vec::new(), scalars: Values::new() })
    }

    /// A range that covers most of `size`, and now and then little or nothing.
    pub(super) fn range_over(&mut self, size: i64) -> Range {
        let lower = self.draw.one_of([0, 0, 0, 0, 0, 1, 1, 2, -1]);
        let upper = match self.draw.below(16) {
            0 => lower + self.draw.within(-1..=1),
            1 => size / 2,
            2..=8 => size - self.draw.within(1..=2),
            _ => size + lower.min(0),
        };
        [lower, upper, self.draw.one_of([1, 1, 1, 1, 1, 1, 2, 3])]
    }

    /// Loads an element of one of the buffers.
    pub(super) fn load(&mut self, nest: &mut Nest) -> Value {
        let buffer = self.buffer_of(nest, false);
        let subscripts = self.subscripts(buffer, nest);
        let value = self.access(None, buffer, &subscripts, nest).value(self, self.element(buffer.form));
        nest.scalars.push(value);
        value
    }

    /// A value that depends on loaded elements and on the counters, so that a changed order shows.
    pub(super) fn element_from(&mut self, nest: &mut Nest) -> Value {
        let element = self.element(nest.buffers[0].form);
        let first = match self.draw.choose(&nest.scalars).filter(|_| self.draw.one_in(3)) {
            Some(earlier) => earlier,
            None if self.draw.one_in(5) => return self.plain_element(nest, element),
            None => self.load(nest),
        };
        let second = match self.draw.below(4) {
            0 => return first,
            1 => self.load(nest),
            _ => self.plain_element(nest, element),
        };
        self.combine(first, second)
    }

    /// A load, or a store of `stored`, with no result yet.
    pub(super) fn access(
        &mut self,
        stored: Option<Value>,
        buffer: Item,
        subscripts: &[AffineExpr],
        nest: &Nest,
    ) -> NewOp {
        let is_affine = nest.is_affine && !(self.draw.one_in(3) && self.wants(Feature::MixedAccesses));
        let kinds = if is_affine {
            [OpKind::AffineLoad, OpKind::AffineStore]
        } else {
            [OpKind::MemRefLoad, OpKind::MemRefStore]
        };
        let access = stored
            .into_iter()
            .fold(op(kinds[usize::from(stored.is_some())]), NewOp::operand)
            .operand(buffer.value);
        if is_affine {
            let (map, operands) = bind(subscripts, &nest.counters);
            return access.operands(operands).attr("map", self.cx.map_attr(map));
        }
        let indices: Values =
            subscripts.iter().map(|subscript| self.evaluate(subscript, &nest.counters)).collect();
        access.operands(indices)
    }

    fn nests(&mut self, is_affine: bool) -> Step {
        let mut nest = self.new_nest(is_affine)?;
        let first = nest.buffers[0];
        nest.buffers.extend(self.maybe(Feature::AliasedBuffers, |this| this.alias_of(first)));
        let mut ranges: Vec<Range> =
            self.sizes(first.form).iter().map(|&size| self.range_over(size)).collect();
        if self.draw.one_in(3) && ranges.len() < 3 {
            let extra = self.range_over(4);
            ranges.insert(self.draw.below(ranges.len() + 1), extra);
        }
        // Each nest then consumes what the one before it produced, or reads what that read.
        let (count, is_staged, advance) = (nest.buffers.len(), self.draw.flip(), self.draw.one_of([1, 1, 0]));
        for stage in 0..self.draw.one_of([1, 1, 2, 2, 2, 3]).max(2 * usize::from(is_staged)) {
            nest.flow = is_staged.then_some([stage * advance % count, (stage + 1) % count]);
            let mut own = ranges.clone();
            let at = self.draw.below(own.len());
            match self.draw.below(8) {
                0 => own[at] = self.range_over(own[at][1].max(2)),
                1 if own.len() > 1 => drop(own.remove(at)),
                _ => {}
            }
            let mut inside = Nest { scalars: Values::new(), ..nest.clone() };
            if let Some(result) = self.nest_loop(&own, &mut inside) {
                self.keep_result(result);
            }
            if self.draw.one_in(8) {
                self.statement(&mut nest.clone());
            }
        }
        Some(())
    }

    /// The loop over the first of `ranges`, with the others inside it. Gives its result, if it carries a value.
    fn nest_loop(&mut self, ranges: &[Range], nest: &mut Nest) -> Option<Value> {
        let (&[lower, upper, step], inner) = ranges.split_first()?;
        let mut spans = nest.counters.clone();
        let bounds = [(lower, true), (upper, false)]
            .map(|(bound, is_lower)| self.loop_bound(bound, is_lower, &mut spans));
        let least = bounds[0].iter().map(|bound| range_of(bound, &spans).0).max()?;
        let most = (bounds[1].iter().map(|bound| range_of(bound, &spans).1).min()? - 1).max(least);
        let element = self.element(nest.buffers[0].form);
        // An inner loop mostly goes on with what the one around it carries.
        let outer = nest.scalars.first().copied().filter(|_| !self.draw.one_in(4));
        let initial =
            self.maybe(Feature::CarriedScalars, |this| Some(outer.unwrap_or_else(|| this.scalar(element))));
        let initial = initial.or(outer.filter(|_| self.swarm.features.contains(Feature::CarriedScalars)));
        let head = if nest.is_affine {
            self.affine_loop(&bounds, step, &spans)
        } else {
            self.scf_loop(&bounds, step, &spans)
        };
        let terminator = if nest.is_affine { OpKind::AffineYield } else { OpKind::ScfYield };
        let arguments: Vec<Type> = [Type::INDEX].into_iter().chain(initial.map(|_| element)).collect();
        let body = self.region(most - least + 1, &arguments, |this, arguments| {
            let mut inside = nest.clone();
            inside.counters.push(Span { value: arguments[0], least, most, is_symbol: false });
            inside.scalars.insert_from_slice(0, &arguments[1..]);
            if least >= 0 {
                let counter = Item::new(arguments[0], this.form(Type::INDEX, &[]));
                this.keep(Item { limit: Some(most + 1), is_affine: nest.is_affine, ..counter });
            }
            let next = this.nest_body(inner, &mut inside, arguments.get(1).copied());
            op(terminator).operands(next)
        });
        let emitted = head.operands(initial).region(body).emit(self);
        initial.map(|_| self.ir.add_result(emitted, element))
    }

    /// Gives the next value of what the loop has `carried`.
    fn nest_body(&mut self, inner: &[Range], nest: &mut Nest, carried: Option<Value>) -> Option<Value> {
        if inner.is_empty() {
            for _ in 0..self.draw.one_of([0, 1, 1, 1, 2, 2]).max(usize::from(carried.is_none())) {
                self.statement(nest);
            }
            let (carried, term) = carried.map(|carried| (carried, self.element_from(nest)))?;
            return Some(if self.draw.one_in(8) { term } else { self.combine(carried, term) });
        }
        if self.draw.one_in(5) {
            self.statement(nest);
        }
        let result = self.nest_loop(inner, nest);
        nest.scalars.extend(result);
        if let Some(result) = result.filter(|_| carried.is_none()) {
            self.store(result, nest);
        } else if self.draw.one_in(5) {
            self.statement(nest);
        }
        let next = result.or(carried).filter(|_| carried.is_some())?;
        Some(if self.draw.one_in(4) { self.combine(next, carried?) } else { next })
    }

    fn statement(&mut self, nest: &mut Nest) {
        if !nest.counters.is_empty() && self.draw.one_in(3) && self.wants(Feature::GuardedStatements) {
            return self.guarded_statement(nest);
        }
        match self.draw.below(32) {
            2..=9 if nest.is_affine && self.wants(Feature::VectorAccesses) => self.vector_statement(nest),
            0 => self.fill_region(),
            1 => {
                let value = self.element_from(nest);
                self.show(value);
            }
            _ => {
                let value = self.element_from(nest);
                self.store(value, nest);
            }
        }
    }

    fn buffer_of(&mut self, nest: &Nest, is_written: bool) -> Item {
        let usual = nest.flow.filter(|_| !self.draw.one_in(8)).map(|flow| flow[usize::from(is_written)]);
        nest.buffers[usual.unwrap_or_else(|| self.draw.below(nest.buffers.len()))]
    }

    fn store(&mut self, value: Value, nest: &Nest) {
        let buffer = self.buffer_of(nest, true);
        let subscripts = self.subscripts(buffer, nest);
        self.access(Some(value), buffer, &subscripts, nest).emit(self);
    }

    /// Loads or makes a vector of two neighbouring elements, and stores it.
    fn vector_statement(&mut self, nest: &Nest) {
        let buffer = self.buffer_of(nest, true);
        let Some(&columns) =
            self.sizes(buffer.form).last().filter(|&&size| size > 1 && !self.has_layout(buffer.form.ty))
        else {
            return;
        };
        let ty = self.vector_type(&[2], self.element(buffer.form));
        let place = |this: &mut Self, access: NewOp| {
            let mut subscripts = this.subscripts(buffer, nest);
            subscripts.pop();
            subscripts.push(this.subscript(
                columns - 1,
                nest.counters.len().saturating_sub(1),
                &nest.counters,
            ));
            let (map, operands) = bind(&subscripts, &nest.counters);
            access.operand(buffer.value).operands(operands).attr("map", this.cx.map_attr(map))
        };
        let vector = if self.draw.flip() {
            place(self, op(OpKind::AffineVectorLoad)).value(self, ty)
        } else {
            self.leaf(ty)
        };
        place(self, op(OpKind::AffineVectorStore).operand(vector)).emit(self);
    }

    fn guarded_statement(&mut self, nest: &Nest) {
        let usual = self.draw.below(nest.counters.len());
        let constraint = by(Add, self.subscript(8, usual, &nest.counters), -self.draw.within(0..=3));
        let (test, terminator) = if nest.is_affine && !self.wants(Feature::MixedAccesses) {
            (self.affine_test(&[constraint], &nest.counters), OpKind::AffineYield)
        } else {
            let (index, zero, predicate) =
                (self.evaluate(&constraint, &nest.counters), self.index(0), self.draw.within(0..=5));
            (op(OpKind::ScfIf).operand(self.compare(predicate, index, zero)), OpKind::ScfYield)
        };
        let arm = |this: &mut Self| {
            this.region(1, &[], |this, _| {
                let mut inside = nest.clone();
                let value = this.element_from(&mut inside);
                this.store(value, &inside);
                op(terminator)
            })
        };
        let (then, otherwise) =
            (arm(self), if self.draw.one_in(3) { arm(self) } else { self.ir.new_region() });
        test.region(then).region(otherwise).emit(self);
    }

    /// The last dimension goes with the innermost loop, unless the subscripts are transposed.
    fn subscripts(&mut self, buffer: Item, nest: &Nest) -> Vec<AffineExpr> {
        let (sizes, loops) = (self.sizes(buffer.form), nest.counters.len().max(1));
        let turn = if self.draw.one_in(4) { self.draw.below(loops) } else { 0 };
        let usual = |dimension: usize| (dimension + turn + loops * sizes.len() - sizes.len()) % loops;
        sizes.iter().enumerate().map(|(at, &size)| self.subscript(size, usual(at), &nest.counters)).collect()
    }

    /// A constant, an unknown or a counter.
    fn plain_element(&mut self, nest: &Nest, element: Type) -> Value {
        match self.draw.choose(&nest.counters).filter(|_| self.draw.flip()) {
            Some(counter) if counter.least >= 0 => self.convert(counter.value, element, None),
            _ if self.draw.one_in(4) => self.leaf(element),
            _ => {
                let number = self.next_number();
                self.number(number, element)
            }
        }
    }

    /// Expressions of which the loop takes the tightest. They are mostly just `bound`, and never leave it far.
    fn loop_bound(&mut self, bound: i64, is_lower: bool, spans: &mut Vec<Span>) -> Vec<AffineExpr> {
        if self.draw.flip() || !self.wants(Feature::SymbolicBounds) {
            return vec![Constant(bound)];
        }
        let outer = self.draw.below(spans.len());
        if !spans.is_empty() && self.draw.flip() {
            let moving = by(Add, Dim(outer), self.draw.within(0..=2));
            return if self.draw.flip() { vec![moving] } else { vec![moving, Constant(bound)] };
        }
        let slack = self.draw.one_of([1, 2, bound.abs() + 1]);
        spans.push(if is_lower {
            self.symbol_within(bound, bound + slack)
        } else {
            self.symbol_within(bound - slack, bound)
        });
        vec![Dim(spans.len() - 1)]
    }

    fn affine_loop(&mut self, bounds: &[Vec<AffineExpr>; 2], step: i64, spans: &[Span]) -> NewOp {
        let [(lower, lower_operands), (upper, upper_operands)] =
            bounds.each_ref().map(|bound| bind(bound, spans));
        op(OpKind::AffineFor)
            .operands(lower_operands)
            .operands(upper_operands)
            .attr("lowerBoundMap", self.cx.map_attr(lower))
            .attr("upperBoundMap", self.cx.map_attr(upper))
            .attr("step", self.cx.integer_attr(step, Type::INDEX))
    }

    fn scf_loop(&mut self, bounds: &[Vec<AffineExpr>; 2], step: i64, spans: &[Span]) -> NewOp {
        let mut head = op(OpKind::ScfFor);
        for (bound, tightest) in bounds.iter().zip([OpKind::AffineMax, OpKind::AffineMin]) {
            head = head.operand(match &bound[..] {
                [only] => self.evaluate(only, spans),
                several => self.mapping(tightest, several, spans),
            });
        }
        head.operand(self.size(step))
    }

    fn evaluate(&mut self, expr: &AffineExpr, spans: &[Span]) -> Value {
        match *expr {
            Constant(number) => self.index(number),
            Dim(at) => spans[at].value,
            AffineExpr::Binary(Add, ref sides) if self.draw.flip() => {
                let (left, right) = (self.evaluate(&sides.0, spans), self.evaluate(&sides.1, spans));
                self.sum(left, right)
            }
            _ => self.mapping(OpKind::AffineApply, std::slice::from_ref(expr), spans),
        }
    }
}
