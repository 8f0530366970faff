//! Ops that only compute. Known operands are folded, index arithmetic is kept in normal form, and any other result
//! is named by its op and operands.

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::interpret::{Datum, Evaluator, Number, Trap};
use shakedown_core::ops::Effects;
use shakedown_core::types::element_count;
use shakedown_core::{Attr, AttrData, Op, OpKind, Traits, Type, Value};
use smallvec::smallvec;

use super::super::Side;
use super::super::domain::{Claim, Head, List, Logic, Term};
use super::view::Sharing;
use super::{Machine, Read, Reads, Run, Val, Vals, part, unknown};

/// A constant with more elements is known only by its bytes.
const MOST_ELEMENTS: i64 = 64;
/// A resource starts with its alignment.
const RESOURCE_HEADER: usize = 4;
/// Their ops have no effect but on the memrefs that they are given.
const COMPUTING_DIALECTS: [&str; 7] = ["arith", "complex", "index", "math", "tensor", "tosa", "vector"];

impl Machine<'_> {
    pub(super) fn scalar_op(&mut self, op: Op) -> Run<Vals> {
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        let on_tensors = || ir.results(op).iter().any(|&result| ir.is_tensor(ir.type_of(result)));
        let result: Val = match ir.kind(op) {
            OpKind::ArithConstant | OpKind::IndexConstant => {
                self.constant(part(ir.attr(op, "value"))?)?.into()
            }
            OpKind::UbPoison => match self.result_type()? {
                ty if ir.is_tensor(ty) && ir.has_static_shape(ty) => {
                    terms.undefined(&terms.ints(part(ir.shape(ty))?)).into()
                }
                ty if ir.is_tensor(ty) || ir.is_memref(ty) => {
                    return unknown("a buffer or a shape that is undefined");
                }
                _ => Term::UNDEFINED.into(),
            },
            OpKind::CfAssert => {
                return self.require(self.term(operands[0])?, Trap::Assertion, "fails").map(|()| Vals::new());
            }
            OpKind::ArithSelect if ir.type_of(operands[0]) == Type::I1 => {
                let (condition, then, otherwise) =
                    (self.term(operands[0])?, self.get(operands[1])?, self.get(operands[2])?);
                match (&then, &otherwise) {
                    (&Val::Term(then), &Val::Term(otherwise)) if !terms.is_array(then) => {
                        self.computed(op, &[condition, then, otherwise])?[0].into()
                    }
                    _ if self.decide(condition)? => then,
                    _ => otherwise,
                }
            }
            _ if ir.has_trait(op, Traits::ELEMENTWISE) && on_tensors() => return self.elementwise(op),
            _ if on_tensors() => return self.uninterpreted(op),
            _ => return self.compute(op),
        };
        Ok(smallvec![result])
    }

    /// An op on scalars and vectors alone.
    pub(super) fn compute(&mut self, op: Op) -> Run<Vals> {
        let operands = self.terms_of(self.ir.operands(op))?;
        Ok(self.computed(op, &operands)?.into_iter().map(Val::from).collect())
    }

    pub(super) fn constant(&mut self, attr: Attr) -> Run<Term> {
        let (ir, terms, names) = (self.ir, self.terms, self.shared.names);
        let number = |bits| terms.scalar(Head::Number(bits), []);
        let (ty, bytes): (Type, Option<&[u8]>) = match ir.attr_data(attr) {
            &AttrData::Integer { value, ty } => {
                return Number::of(ir, ty).map_or_else(
                    |_| unknown("an integer this wide"),
                    |it| Ok(number(it.wrap(value.cast_unsigned()))),
                );
            }
            &AttrData::Float { bits, .. } => return Ok(number(bits)),
            AttrData::Dense(dense) => (dense.ty(), Some(dense.bytes())),
            AttrData::Resource { key, ty } => {
                (*ty, ir.resources.get(key).and_then(|blob| blob.get(RESOURCE_HEADER..)))
            }
            _ => (part(ir.attr_type(attr))?, None),
        };
        let sizes = ir.shape(ty).filter(|_| ir.has_static_shape(ty));
        let shape = sizes.map(|sizes| terms.ints(sizes));
        if let (Some(dense), Some(shape), true) = (ir.as_dense(attr), &shape, ir.is_tensor(ty)) {
            let count = if dense.is_splat() { Some(1) } else { sizes.and_then(element_count) };
            let count = count
                .filter(|&count| count <= MOST_ELEMENTS && Number::of(ir, ir.element_or_self(ty)).is_ok());
            let elements = count.and_then(|count| {
                (0..count as usize).map(|at| dense.element_bits(at).map(number)).collect::<Option<List>>()
            });
            if let Some(elements) = elements {
                return Ok(terms.elements(&elements, shape));
            }
        }
        let key = match bytes {
            Some(bytes) => names.of_constant(self.side, ir, attr, bytes),
            None => names.of_text(ir.show_attr(attr)),
        };
        Ok(match shape {
            Some(shape) if ir.is_vector(ty) => terms.scalar(Head::Apply(key, 0), shape),
            None if ir.is_shaped(ty) => return unknown("a constant with no static shape"),
            _ => terms.make(Head::Apply(key, 0), [], shape.as_deref()),
        })
    }

    /// An op of which only its record is known: each result, and each operand that it writes, depends on all operands.
    pub(super) fn uninterpreted(&mut self, op: Op) -> Run<Vals> {
        let (ir, terms, operands) = (self.ir, self.terms, self.ir.operands(op));
        let groups = ir.operand_groups(op).filter(|_| ir.kind(op) != OpKind::Opaque);
        let effects: Vec<Effects> = groups.flat_map(|(group, range)| range.map(|_| group.effects)).collect();
        let effects = |number: usize| effects.get(number).copied().unwrap_or(Effects::empty());
        let is_memref = |&value: &Value| ir.is_memref(ir.type_of(value));
        let is_plain = |number| {
            !effects(number).is_empty() && (Effects::READ | Effects::WRITE).contains(effects(number))
        };
        let is_followed = (0..operands.len()).all(|number| !is_memref(&operands[number]) || is_plain(number));
        let written: Vec<Value> = (0..operands.len())
            .filter(|&number| effects(number).contains(Effects::WRITE))
            .map(|number| operands[number])
            .collect();
        let memrefs = operands.iter().filter(|operand| is_memref(operand)).count();
        let is_known = ir.kind(op) != OpKind::Opaque || COMPUTING_DIALECTS.contains(&ir.dialect(op));
        if !is_known
            || !is_followed
            || !ir.regions(op).is_empty()
            || ir.results(op).iter().any(is_memref)
            || !written.is_empty() && memrefs > 1
        {
            return self.unsupported();
        }
        let mut reads: Reads = operands.iter().map(|&operand| self.read(operand)).collect::<Run<_>>()?;
        let args: List = reads.iter().map(|read| read.contents).chain(self.mask.iter().copied()).collect();
        let key = self.shared.names.of_op(self.side, ir, op);

        if !ir.has_trait(op, Traits::PURE) || args.iter().any(|&arg| terms.is_array(arg)) {
            self.claim(Claim::Runs, [terms.scalar(Head::Apply(key, u32::MAX), args.iter().copied())])?;
        }
        // It may look at any part of an array.
        reads.retain(|read| !terms.is_array(read.contents));
        let mut destinations = Vec::new();
        for (number, &destination) in written.iter().enumerate() {
            let destination = self.get(destination)?;
            let contents = terms.array(
                Head::Apply(key, !(number as u32)),
                args.iter().copied(),
                &self.sizes_of(&destination),
            );
            self.note_site(contents, &reads);
            destinations.extend(self.update(&destination, None, contents)?);
        }
        let (mut destinations, mut results) = (destinations.into_iter(), Vals::new());
        for (number, &result) in ir.results(op).iter().enumerate() {
            let ty = ir.type_of(result);
            results.push(match ir.is_tensor(ty).then(|| destinations.next()).flatten() {
                Some(destination) => destination,
                None => self
                    .made_up(Head::Apply(key, number as u32), &args, ty)
                    .inspect(|&term| self.note_site(term, &reads))?
                    .into(),
            });
        }
        Ok(results)
    }

    /// A value of type `ty` that is known only by `head` and `args`, and so are its dynamic sizes.
    pub(super) fn made_up(&mut self, head: Head, args: &[Term], ty: Type) -> Run<Term> {
        let (ir, terms) = (self.ir, self.terms);
        if !ir.is_tensor(ty) && !ir.is_memref(ty) {
            return Ok(terms.scalar(head, args.iter().copied()));
        }
        let Some(shape) = ir.shape(ty) else { return unknown("a result whose rank is not known") };
        let mut sizes = terms.ints(shape);
        for dim in ir.dynamic_dims(ty) {
            sizes[dim] = terms.scalar(head, args.iter().copied().chain([terms.int(dim as i64)]));
            self.claim(Claim::NotNegative, [sizes[dim]])?;
        }
        Ok(terms.array(head, args.iter().copied(), &sizes))
    }

    /// What an op that writes `target` finds in `source`, given what that held before.
    pub(super) fn unless_clobbered(
        &self,
        contents: Term,
        source: &super::View,
        target: &super::View,
    ) -> Run<Term> {
        match source.sharing(self.terms, target) {
            Sharing::Nothing => Ok(contents),
            Sharing::All | Sharing::Something if self.side == Side::Output => {
                Ok(self.terms.array(Head::Clobbered, [], self.terms.shape(contents)))
            }
            _ => unknown("an op that may read what it is overwriting"),
        }
    }

    fn elementwise(&mut self, op: Op) -> Run<Vals> {
        let (terms, operands) = (self.terms, self.ir.operands(op));
        let reads: Reads = operands.iter().map(|&operand| self.read(operand)).collect::<Run<_>>()?;
        let mut arrays = reads.iter().map(|read| read.contents).filter(|&term| terms.is_array(term));
        let sizes = terms.shape(part(arrays.next())?);
        arrays.try_for_each(|array| self.require_sizes(terms.shape(array), sizes, Trap::ShapeMismatch))?;
        let range = self.body_range(sizes)?;
        let element = |&Read { contents, .. }: &Read| {
            if terms.is_array(contents) { terms.load(contents, &terms.counters(range)) } else { contents }
        };
        let elements: List = reads.iter().map(element).collect();
        let (mut results, _) = self.run_body(range, |machine| {
            Ok(machine.computed(op, &elements)?.into_iter().map(Val::from).collect())
        })?;
        results.resize(self.ir.results(op).len(), Term::UNDEFINED);
        let arrays = results.into_iter().map(|element| terms.generate(range, element));
        Ok(arrays.inspect(|&array| self.note_site(array, &reads)).map(Val::from).collect())
    }

    fn computed(&mut self, op: Op, operands: &[Term]) -> Run<List> {
        let (ir, terms) = (self.ir, self.terms);
        if let Some(simple) = self.simplified(op, operands) {
            return Ok(smallvec![simple]);
        } else if let Some(folded) = self.folded(op, operands)? {
            return Ok(folded);
        }
        let key = self.shared.names.of_op(self.side, ir, op);
        let args = || operands.iter().chain(&self.mask).copied();
        let results: List = (0..ir.results(op).len())
            .map(|number| terms.scalar(Head::Apply(key, number as u32), args()))
            .collect();
        if may_trap(self, op, operands) {
            // The input has no meaning if some value in the place of an undefined one would make it trap.
            let undefined =
                (self.side == Side::Input && operands.contains(&Term::UNDEFINED)).then_some(Term::UNDEFINED);
            self.claim(Claim::Runs, results.iter().copied().chain(undefined))?;
        }
        let is_poisoned =
            matches!(ir.def(op).evaluator, Some(Evaluator::Scalar(_))) && operands.contains(&Term::UNDEFINED);
        // In the output it stays a term, by which the op that first reads something undefined is found.
        if is_poisoned && self.side == Side::Input {
            return Ok(smallvec![Term::UNDEFINED; results.len()]);
        }
        if !self.in_body() {
            let reads: Reads = ir
                .operands(op)
                .iter()
                .zip(operands)
                .map(|(&value, &term)| self.describe_read(value, term))
                .collect();
            results.iter().for_each(|&result| self.note_site(result, &reads));
        }
        Ok(results)
    }

    fn simplified(&self, op: Op, operands: &[Term]) -> Option<Term> {
        use OpKind::*;
        let (ir, terms) = (self.ir, self.terms);
        let ty = ir.type_of(*ir.operands(op).first()?);
        let ty = if ir.is_tensor(ty) { ir.element_or_self(ty) } else { ty };
        let is_known = || operands.iter().all(|&operand| matches!(terms.head(operand), Head::Number(_)));
        // A flag that makes an overflow poison is beyond polynomials.
        let wraps = || {
            ir.attr(op, "overflowFlags")
                .is_none_or(|flags| ir.as_dialect_attr(flags, "arith.overflow") == Some("none"))
        };
        Some(match (ir.kind(op), ty, operands) {
            (ArithSelect, Type::I1, &[condition, then, otherwise]) => {
                terms.select(condition, then, otherwise)
            }
            _ if operands.contains(&Term::UNDEFINED) => return None,
            (ArithAddi, Type::INDEX, &[left, right]) if wraps() => terms.add(left, right),
            (ArithSubi, Type::INDEX, &[left, right]) if wraps() => terms.subtract(left, right),
            (ArithMuli, Type::INDEX, &[left, right]) if wraps() => terms.multiply(left, right),
            (ArithMinsi, Type::INDEX, _) => terms.extremum(Head::Min, operands),
            (ArithMaxsi, Type::INDEX, _) => terms.extremum(Head::Max, operands),
            (ArithCmpi, Type::INDEX, &[left, right])
                if ir.integer(op, "predicate") == Some(IntegerPredicate::Equal as i64) =>
            {
                terms.equal(left, right)
            }
            (ArithCmpi, Type::INDEX, &[left, right])
                if ir.integer(op, "predicate") == Some(IntegerPredicate::Unequal as i64)
                    && terms.are_addresses(left, right) =>
            {
                terms.int((left != right).into())
            }
            (ArithAndi, Type::I1, &[left, right]) if !is_known() => terms.logic(Logic::And, left, right),
            (ArithOri, Type::I1, &[left, right]) if !is_known() => terms.logic(Logic::Or, left, right),
            (ArithXori, Type::I1, &[left, right]) if !is_known() => terms.logic(Logic::Xor, left, right),
            _ => return None,
        })
    }

    /// Has the interpreter run an op whose operands are known scalars.
    fn folded(&mut self, op: Op, operands: &[Term]) -> Run<Option<List>> {
        let (ir, terms) = (self.ir, self.terms);
        if !ir.results(op).iter().all(|&result| ir.is_scalar(ir.type_of(result))) {
            return Ok(None);
        }
        let datum = |&operand: &Term| match terms.head(operand) {
            Head::Number(bits) => Some(Datum::from_bits(bits)),
            _ => None,
        };
        let Some(operands) = operands.iter().map(datum).collect() else { return Ok(None) };
        let term = |result: &Datum| {
            result.as_bits().map_or(Term::UNDEFINED, |bits| terms.scalar(Head::Number(bits), []))
        };
        match self.shared.folders[self.side as usize].fold(op, operands) {
            Ok(results) => Ok(Some(results.iter().map(term).collect())),
            Err(stop) => {
                stop.trap().map_or(Ok(None), |trap| self.trap(trap, format_args!("traps: {}", stop.message)))
            }
        }
    }
}

fn may_trap(machine: &Machine, op: Op, operands: &[Term]) -> bool {
    use OpKind::*;
    match machine.ir.kind(op) {
        ArithDivsi | ArithDivui | ArithRemsi | ArithRemui | ArithCeildivsi | ArithCeildivui
        | ArithFloordivsi => {
            // Neither zero nor, in any width, minus one.
            let is_safe = |bits: u128| bits != 0 && !bits.wrapping_add(1).is_power_of_two();
            !matches!(machine.terms.head(operands[1]), Head::Number(bits) if is_safe(bits))
        }
        MathIpowi | AffineDelinearizeIndex => true,
        _ => false,
    }
}
