//! `linalg.generic` ops that are a named op, or differ from one in a single way: swapped or repeated operands,
//! another map, another cast, or another element type.

use shakedown_core::OpKind::{self, *};
use shakedown_core::affine::AffineExpr::{self, Constant, Dim};
use shakedown_core::affine::AffineMap;
use shakedown_core::affine::AffineOp::Mul;
use shakedown_core::dialects::linalg::{IteratorKind, iterators_attr, maps_attr};
use shakedown_core::ir::Values;
use shakedown_core::{NewOp, Shape, Type, Value};

use super::expressions::by;
use crate::generate::form::{Carrier, Form, MAX_ELEMENTS};
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pool::Item;

const ON_INTEGERS: [OpKind; 10] = [
    ArithAddi, ArithSubi, ArithMuli, ArithSubi, ArithMaxsi, ArithMinsi, ArithMaxui, ArithMinui, ArithAndi,
    ArithOri,
];
const ON_FLOATS: [OpKind; 10] = [
    ArithAddf,
    ArithSubf,
    ArithMulf,
    ArithDivf,
    ArithMaximumf,
    ArithMinimumf,
    ArithMaxnumf,
    ArithNegf,
    MathAbsf,
    MathCeil,
];

/// The loops of an op, and how its operands are subscripted, the output last.
struct Layout {
    loops: Shape,
    subscripts: Vec<Vec<AffineExpr>>,
}

impl Generator<'_> {
    pub fn lookalike(&mut self) -> Step {
        let carrier = self.carrier();
        let earlier =
            self.pick(|this, item| this.carrier_of(item.form) == Some(carrier) && this.is_numeric(item.form));
        let element = match self.swarm.element {
            _ if self.draw.one_in(10) => Type::I1,
            Type::INDEX => Type::I32,
            usual => usual,
        };
        let mut layout = match self.draw.below(8) {
            0 | 1 => self.contraction(),
            2 => self.windowed(),
            _ => self.elementwise(earlier.map_or(self.swarm.sizes, |item| self.sizes(item.form))),
        };
        if self.draw.one_in(4) {
            let changed = self.draw.below(layout.subscripts.len());
            layout.subscripts[changed].reverse();
        }
        let last: Shape = layout.loops.iter().map(|size| size - 1).collect();
        let sizes =
            |list: &Vec<AffineExpr>| list.iter().map(|expr| Some(expr.evaluate(&last, &[])? + 1)).collect();
        let mut sizes: Vec<Shape> = layout.subscripts.iter().map(sizes).collect::<Option<_>>()?;
        require(sizes.iter().all(|sizes| sizes.iter().product::<i64>() <= MAX_ELEMENTS))?;
        let written = layout.subscripts.last()?.clone();
        let is_parallel = |at: usize| written.contains(&Dim(at));
        let reduces = !(0..layout.loops.len()).all(is_parallel);
        let reads_output = reduces || self.draw.one_in(4);
        let form = self.static_form(carrier, &sizes.pop()?, element);
        let output = match carrier {
            Carrier::Tensor if !reads_output && self.draw.flip() => self.blank(form),
            _ => self.operand_like(form, None),
        };
        let narrow = if self.cx.is_float(element) { [Type::F32, Type::I8] } else { [Type::I8, Type::I16] };
        let read =
            if element != Type::I1 && self.draw.one_in(4) { self.draw.one_of(narrow) } else { element };
        let inputs: Values = (sizes.iter())
            .map(|sizes| self.operand_like(self.static_form(carrier, sizes, read), Some(output)).value)
            .collect();
        let arguments = [vec![read; inputs.len()], vec![element]].concat();
        let body = self.unordered_region(1, &arguments, |this, arguments| {
            op(LinalgYield).operand(this.lookalike_body(arguments, reduces, reads_output, layout.loops.len()))
        });
        let dims = layout.loops.len();
        let iterators = (0..dims)
            .map(|at| if is_parallel(at) { IteratorKind::Parallel } else { IteratorKind::Reduction });
        let maps = layout.subscripts.into_iter().map(|results| AffineMap { dims, symbols: 0, results });
        let generic = op(LinalgGeneric).operands(inputs).operand(output.value).region(body);
        let generic = generic
            .attr("indexing_maps", maps_attr(self.cx, maps))
            .attr("iterator_types", iterators_attr(self.cx, iterators));
        if element != Type::I1 {
            self.emit_update(generic, output);
            return Some(());
        }
        // No other step works on truth values, so they are printed here, one by one.
        let visible = self.frame.pool.len();
        let result = self.emit_update(generic, output);
        self.frame.pool.truncate(visible);
        require(!self.scope.is_unordered)?;
        self.print_elements(result, Values::new());
        Some(())
    }

    fn elementwise(&mut self, sizes: &[i64]) -> Layout {
        let mut loops = Shape::from_slice(sizes);
        if self.draw.one_in(4) {
            loops.insert(self.draw.below(loops.len() + 1), self.draw.one_of([1, 1, 2]));
        }
        let all: Vec<AffineExpr> = (0..loops.len()).map(Dim).collect();
        let mut subscripts = vec![all; self.draw.one_of([1, 2, 2, 3, 3, 3])];
        // An operand that lacks a dimension is broadcast, or reduced into. The first keeps them all.
        let (operand, at) = (1 + self.draw.below(subscripts.len()), self.draw.below(loops.len()));
        let (is_input, is_unary) = (operand + 1 < subscripts.len(), subscripts.len() == 2);
        match (self.draw.below(6), subscripts.get_mut(operand)) {
            (0, Some(list)) if !list.is_empty() => drop(list.remove(at)),
            (1, Some(list)) if is_input && !list.is_empty() => list[at] = Constant(0),
            (2, Some(list)) => *list = self.draw.permutation(loops.len()).into_iter().map(Dim).collect(),
            (3, _) if is_unary && !loops.is_empty() => drop(subscripts[0].remove(at)),
            _ => {}
        }
        Layout { loops, subscripts }
    }

    /// A product of matrices or vectors, perhaps in batches, with its loops in any order.
    fn contraction(&mut self) -> Layout {
        // For each loop, whether the left operand, the right one and the output have it.
        let mut roles = vec![[true, false, true], [false, true, true], [true, true, false]];
        match self.draw.below(6) {
            0 => roles.insert(0, [true; 3]),
            1 => drop(roles.remove(self.draw.below(2))),
            _ => {}
        }
        let square = self.draw.one_in(2).then(|| self.draw.within(2..=3));
        let loops: Shape = roles.iter().map(|_| square.unwrap_or_else(|| self.draw.within(1..=3))).collect();
        let order =
            if self.draw.one_in(4) { self.draw.permutation(roles.len()) } else { (0..roles.len()).collect() };
        let mut subscripts: Vec<Vec<AffineExpr>> = (0..3)
            .map(|operand| {
                (0..roles.len()).filter(|&at| roles[at][operand]).map(|at| Dim(order[at])).collect()
            })
            .collect();
        if let [.., columns, reduced] = &mut subscripts[1][..] {
            std::mem::swap(columns, reduced);
        }
        Layout { loops, subscripts }
    }

    /// A convolution or pooling over one or two dimensions, with strides and dilations.
    fn windowed(&mut self) -> Layout {
        let rank = self.draw.within(1..=2) as usize;
        let loops = (0..2 * rank).map(|_| self.draw.within(1..=4 - rank as i64)).collect();
        let mut scaled = |at| by(Mul, Dim(at), self.draw.one_of([1, 1, 1, 2]));
        let image = (0..rank).map(|at| scaled(at) + scaled(rank + at)).collect();
        Layout {
            loops,
            subscripts: vec![image, (rank..2 * rank).map(Dim).collect(), (0..rank).map(Dim).collect()],
        }
    }

    /// A value of this static form. A buffer that is `beside` an output shares no memory with it.
    fn operand_like(&mut self, form: Form, beside: Option<Item>) -> Item {
        let is_tensor = self.cx.is_tensor(form.ty);
        if self.element(form) == Type::I1 {
            let bits: Vec<u128> = (0..self.count(form)).map(|_| self.draw.flip().into()).collect();
            let value = if is_tensor {
                self.constant_of_bits(&bits, form.ty)
            } else {
                self.buffer_of_bits(&bits, form)
            };
            return Item::new(value, form);
        }
        match beside {
            _ if is_tensor => self.obtain(form),
            Some(output) => self.obtain_apart(form, output),
            _ => self.fresh(form),
        }
    }

    fn buffer_of_bits(&mut self, bits: &[u128], form: Form) -> Value {
        let (buffer, sizes) = (self.allocate(MemRefAlloc, form), self.sizes(form));
        for (position, &bit) in (0..).zip(bits) {
            let inner = |at: usize| sizes[at + 1..].iter().product::<i64>();
            let indices: Values =
                (0..sizes.len()).map(|at| self.index(position / inner(at) % sizes[at])).collect();
            let value = self.constant_of_bits(&[bit], Type::I1);
            self.write_at(value, buffer, &indices);
        }
        buffer.value
    }

    fn lookalike_body(
        &mut self,
        arguments: &[Value],
        reduces: bool,
        reads_output: bool,
        loops: usize,
    ) -> Value {
        let (&old, inputs) = arguments.split_last().expect("the output has an argument");
        let element = self.ir.type_of(old);
        let is_float = self.cx.is_float(element);
        let mut terms: Values = inputs.iter().map(|&input| self.convert(input, element, None)).collect();
        if loops > 0 && self.draw.one_in(8) {
            let dimension = self.cx.integer_attr(self.draw.below(loops) as i64, Type::I64);
            let index = op(LinalgIndex).attr("dim", dimension).value(self, Type::INDEX);
            terms.push(self.convert(index, element, None));
        }
        if terms.is_empty() || terms.len() == 1 && !reduces && self.draw.one_in(3) {
            terms.push(self.leaf(element));
        }
        terms.extend((reads_output && !reduces).then_some(old));
        let reach = terms.clone();
        self.disturb(&mut terms, &reach);
        let any = |this: &mut Self| this.draw.one_of(if is_float { ON_FLOATS } else { ON_INTEGERS });
        let [product, sum] = if is_float { [ArithMulf, ArithAddf] } else { [ArithMuli, ArithAddi] };
        let first = if reduces && !self.draw.one_in(4) { product } else { any(self) };
        let count = first.def().operands.len();
        let value = match terms.get(..count) {
            Some(operands) if !self.draw.one_in(8) => {
                operands.iter().copied().fold(op(first), NewOp::operand).value(self, element)
            }
            _ => terms[0],
        };
        if !reduces {
            return value;
        }
        // Loops may be reordered, so only what is associative and commutative accumulates.
        let others =
            if is_float { [ArithMaximumf, ArithMinimumf, sum] } else { [ArithMaxsi, ArithMinui, ArithOri] };
        let kind = if self.draw.one_in(4) { self.draw.one_of(others) } else { sum };
        if self.draw.flip() { self.binary(kind, old, value) } else { self.binary(kind, value, old) }
    }
}
