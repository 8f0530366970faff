//! One function on one path: the run of the input, the run of the output, and their comparison.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_core::interpret::{Origin, Trap};
use shakedown_core::types::element_count;
use shakedown_core::{DYNAMIC, Ir, Op, OpKind, Type, Value};

use super::blame::{Inquiry, Observed};
use super::domain::{Claim, Head, List, Refiner, Term, Terms};
use super::machine::{Assumption, Halt, Machine, Path, Read, Run, Shared, Val, Vals, unknown};
use super::{Certainty, Fault, Pair, Programs, Side, Symptom};
use crate::contract::{self, Freedom};
use crate::oracle::meaning::{gives_result_away, is_managed};

/// By sample: the sizes that dynamic dimensions take in turn, and the same for integer arguments.
const SAMPLE_SIZES: [&[i64]; 4] = [&[4, 3, 5, 2, 6], &[4], &[64], &[1]];
const SAMPLE_INTEGERS: [&[i64]; 4] = [&[1, 2, 0], &[4], &[1], &[0]];

pub(super) struct Trial<'a, 'b> {
    pub programs: &'a Programs<'a>,
    pub function: Pair,
    pub sizes: &'b Sizes,
    /// `None` leaves sizes and integers open.
    pub sample: Option<usize>,
    pub peeled: i64,
}

pub(super) struct Report {
    pub ending: Ending,
    pub has_summary: bool,
    pub equal_sizes: Vec<(u32, Size)>,
    pub fuel_left: u64,
}

pub(super) enum Ending {
    Holds,
    InputTraps(String),
    /// Completes "cannot follow ...".
    Unknown(String),
    Fails(Box<Fault>),
}

/// What the input has been seen to need of the dynamic sizes of its arguments, each by its number.
#[derive(Default)]
pub(super) struct Sizes(FxHashMap<u32, Size>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    Known(i64),
    Open(u32),
}

/// What a caller can see of a run.
struct Observation {
    results: Vec<Read>,
    /// `None` for one that is no memref, or is the function's to overwrite and holds no result.
    arguments: Vec<Option<Read>>,
    globals: Vec<Read>,
    events: Read,
    returned: Vals,
}

impl Sizes {
    /// Says whether any of this is new.
    pub fn learn(&mut self, equalities: &[(u32, Size)]) -> bool {
        let known = self.0.len();
        for &(number, other) in equalities {
            let (first, second) = (self.resolve(Size::Open(number)), self.resolve(other));
            if let (Size::Open(later), true) = (first.max(second), first != second) {
                self.0.insert(later, first.min(second));
            }
        }
        self.0.len() > known
    }

    fn resolve(&self, mut size: Size) -> Size {
        while let Size::Open(number) = size
            && let Some(&other) = self.0.get(&number)
        {
            size = other;
        }
        size
    }
}

/// Whether the function has arguments that a sample fixes.
pub(super) fn has_samples(ir: &Ir, function: Op) -> bool {
    ir.signature(function)
        .inputs
        .iter()
        .any(|&ty| is_sampled(ir, ty) || ir.is_shaped(ty) && !ir.has_static_shape(ty))
}

fn is_sampled(ir: &Ir, ty: Type) -> bool {
    ty == Type::INDEX || ir.is_integer(ty) && ir.bit_width(ty) >= Some(u8::BITS)
}

fn is_storage(ir: &Ir, ty: Type) -> bool {
    ir.is_tensor(ty) || ir.is_memref(ty)
}

impl Trial<'_, '_> {
    pub fn run(&self, path: &mut Path, fuel: u64) -> Report {
        let Programs { before, after, ref names, folders, .. } = *self.programs;
        let terms = Terms::new(fuel);
        let shared = Shared { before, terms: &terms, names, folders, peeled: self.peeled };
        let arguments = self.arguments(&terms);
        let mut input =
            Machine::new(Side::Input, before, self.function.before, &shared, std::mem::take(path));
        let expected = self.observe(&mut input, &arguments, Side::Input);
        let size = |term| {
            if let Head::Size(number) = terms.head(term) {
                Size::Open(number)
            } else {
                Size::Known(terms.bounds(term).0)
            }
        };
        let equal_sizes: Vec<_> =
            input.trace.equal_sizes.iter().map(|&(number, other)| (number, size(other))).collect();
        let input_end = terms.end();
        let mut output = Machine::new(Side::Output, after, self.function.after, &shared, input.path.clone());
        let ending = match expected {
            Err(Halt::Fault(fault)) => {
                let remark = &fault.remarks[0];
                Ending::InputTraps(format!(
                    "in the input, '{}' {}",
                    before.op_name(remark.op),
                    remark.message
                ))
            }
            Err(Halt::Unknown(what)) => Ending::Unknown(what),
            Ok(expected) => {
                match self.compare(&terms, (&input, input_end), &mut output, arguments, &expected) {
                    Ok(()) => Ending::Holds,
                    Err(Halt::Unknown(what)) => Ending::Unknown(what),
                    Err(Halt::Fault(mut fault)) => {
                        if input.trace.has_leeway || self.may_be_the_inputs(&fault, &input) {
                            fault.certainty = Certainty::Unsure;
                        }
                        Ending::Fails(fault)
                    }
                }
            }
        };
        *path = std::mem::take(&mut output.path);
        Report {
            ending,
            has_summary: input.trace.has_summary || output.trace.has_summary,
            equal_sizes,
            fuel_left: terms.fuel(),
        }
    }

    /// The input shows no trap on a value that is not known, such as an index, a mask or the counter that stands for all iterations. A
    /// pass that folds or unrolls may make that value known.
    fn may_be_the_inputs(&self, fault: &Fault, input: &Machine) -> bool {
        let may = |freedom| contract::any_may(self.programs.passes, freedom);
        match fault.symptom {
            Symptom::Trap(Trap::InvalidOperand) => may(Freedom::FOLD),
            Symptom::Trap(Trap::ShapeMismatch) => {
                may(Freedom::SPECULATE_ALLOCATIONS) || has_uncountable_value(input.ir)
            }
            Symptom::Trap(Trap::OutOfBounds) => {
                let is_of_bounds = |it: &Assumption| input.terms.head(it.claim) == Head::Claim(Claim::Within);
                let has_open_bounds =
                    input.ir.may_have(OpKind::VectorMask) || input.trace.claims.iter().any(is_of_bounds);
                input.trace.has_summary && may(Freedom::RESTRUCTURE) || has_open_bounds && may(Freedom::FOLD)
            }
            _ => false,
        }
    }

    fn arguments(&self, terms: &Terms) -> List {
        let (ir, mut count) = (self.programs.before, 0);
        let pick = |table: [&[i64]; 4], number: usize| {
            self.sample.map(|sample| terms.int(table[sample][number % table[sample].len()]))
        };
        let mut size = |&size: &i64| {
            count += u32::from(size == DYNAMIC);
            match self.sizes.resolve(if size == DYNAMIC { Size::Open(count - 1) } else { Size::Known(size) })
            {
                Size::Known(size) => terms.int(size),
                Size::Open(number) => pick(SAMPLE_SIZES, number as usize)
                    .unwrap_or_else(|| terms.scalar(Head::Size(number), [])),
            }
        };
        let argument = |(position, &ty): (usize, &Type)| {
            let shape: Option<List> = is_storage(ir, ty)
                .then(|| ir.shape(ty).unwrap_or(&[DYNAMIC]).iter().map(&mut size).collect());
            let sampled = pick(SAMPLE_INTEGERS, position).filter(|_| is_sampled(ir, ty));
            sampled.unwrap_or_else(|| terms.make(Head::Argument(position as u32), [], shape.as_deref()))
        };
        ir.signature(self.function.before).inputs.iter().enumerate().map(argument).collect()
    }

    fn observe(&self, machine: &mut Machine, arguments: &[Term], side: Side) -> Run<Observation> {
        let (ir, before, terms) = (machine.ir, self.programs.before, machine.terms);
        let of_side = |pair: &Pair| if side == Side::Input { pair.before } else { pair.after };
        let (function, old) = (of_side(&self.function), before.signature(self.function.before));
        let mut placed = Vals::new();
        for (position, (&ty, &argument)) in ir.signature(function).inputs.iter().zip(arguments).enumerate() {
            if is_storage(ir, ty)
                && ir.shape(ty).is_none()
                && (self.sample.is_none() || ir.is_memref(ty) && side == Side::Input)
            {
                return unknown("an argument whose rank is not known");
            } else if !ir.is_memref(ty) {
                placed.push(argument.into());
                continue;
            }
            let key = self.programs.names.of_text("layout of an argument");
            let open =
                |number| Some(terms.scalar(Head::Apply(key, number as u32), [terms.int(position as i64)]));
            let view = machine.allocate(argument, Origin::External, ty, open)?;
            let is_writable = before.argument_attr(self.function.before, position, "bufferization.writable");
            machine.memory.buffers[view.buffer].is_read_only =
                old.inputs.get(position).is_some_and(|&ty| before.is_tensor(ty))
                    && is_writable.and_then(|it| before.as_bool(it)) == Some(false);
            placed.push(view.into());
        }
        let returned = machine.call(function, placed.clone())?;
        let results = returned
            .iter()
            .enumerate()
            .map(|(number, val)| machine.observe(val, Some(number)))
            .collect::<Run<_>>()?;
        let is_seen = |position: usize| {
            old.inputs.get(position).is_none_or(|&ty| before.is_memref(ty))
                || returned.len() < old.results.len()
        };
        let argument = |(position, val): (usize, &Val)| {
            (matches!(val, Val::View(_)) && is_seen(position)).then(|| machine.observe(val, None)).transpose()
        };
        let arguments = placed.iter().enumerate().map(argument).collect::<Run<_>>()?;
        let global =
            |pair| machine.global(of_side(pair)).and_then(|view| machine.observe(&Val::View(view), None));
        let globals = self.programs.globals.iter().map(global).collect::<Run<_>>()?;
        Ok(Observation { results, arguments, globals, events: machine.events(), returned })
    }

    fn compare<'m>(
        &self,
        terms: &Terms,
        (input, input_end): (&Machine<'m>, Term),
        output: &mut Machine<'m>,
        mut arguments: List,
        expected: &Observation,
    ) -> Run<()> {
        let old_count = arguments.len();
        arguments.extend(self.out_params(terms, expected)?);
        let actual = self.observe(output, &arguments, Side::Output)?;
        let mut refiner = Refiner::new(terms, output.path.choices());
        let mut pairs = vec![(Observed::Events, expected.events, actual.events)];
        if actual.results.len() == expected.results.len() && old_count == arguments.len() {
            let results = expected.results.iter().zip(&actual.results).enumerate();
            pairs.extend(
                results.map(|(number, (&expected, &actual))| (Observed::Result(number), expected, actual)),
            );
        } else {
            pairs.extend(find_results(&mut refiner, expected, &actual, old_count)?);
        }
        let held = expected.arguments.iter().zip(&actual.arguments).enumerate();
        pairs.extend(held.filter_map(|(number, (&expected, &actual))| {
            Some((Observed::Argument(number), expected?, actual?))
        }));
        let globals = self.programs.globals.iter().zip(expected.globals.iter().zip(&actual.globals));
        pairs.extend(
            globals.map(|(pair, (&expected, &actual))| (Observed::Global(pair.after), expected, actual)),
        );

        pairs.retain(|(_, expected, actual)| !refiner.refines(expected.contents, actual.contents));
        if !pairs.is_empty() {
            let passes = self.programs.passes;
            return Err(Halt::Fault(Inquiry::new(refiner, input, input_end, output, passes).blame(&pairs)));
        }
        self.check_ownership(input, expected, output, &actual)?;
        if output.trace.repeated_allocas.len() > input.trace.repeated_allocas.len() {
            return unknown("how much stack a loop of the output piles up");
        }
        match unproved_claim(terms, &mut refiner, &input.trace.claims, &output.trace.claims) {
            Some(op) => unknown(format_args!("why a '{}' of the output cannot trap", output.ir.op_name(op))),
            None => Ok(()),
        }
    }

    /// Undefined contents for each argument that the output adds, if all else in its signature fits the input's.
    fn out_params(&self, terms: &Terms, expected: &Observation) -> Run<List> {
        let Programs { before, after, .. } = *self.programs;
        let (old, new) = (before.signature(self.function.before), after.signature(self.function.after));
        let has_same_elements = |(&old, &new): (&Type, &Type)| {
            let element =
                |ir: &Ir, ty| ir.show_type(if is_storage(ir, ty) { ir.element_or_self(ty) } else { ty });
            is_storage(before, old) == is_storage(after, new) && element(before, old) == element(after, new)
        };
        let fits = |pair @ (&old, &new): (&Type, &Type)| match before.is_tensor(old) && after.is_memref(new) {
            true => has_same_elements(pair) && before.shape(old) == after.shape(new),
            false => before.show_type(old) == after.show_type(new),
        };
        let added =
            new.inputs.get(old.inputs.len()..).filter(|added| added.iter().all(|&ty| after.is_memref(ty)));
        let keeps_results = old.results.len() != new.results.len()
            || old.results.iter().zip(&new.results).all(has_same_elements);
        let Some(added) = added.filter(|_| keeps_results && old.inputs.iter().zip(&new.inputs).all(fits))
        else {
            return unknown("this change of a signature");
        };
        let arrays: Vec<Term> =
            expected.results.iter().map(|read| read.contents).filter(|&term| terms.is_array(term)).collect();
        let contents = |(number, &ty): (usize, &Type)| match after.shape(ty) {
            Some(shape) if after.has_static_shape(ty) => Ok(terms.undefined(&terms.ints(shape))),
            Some(shape)
                if arrays.len() == added.len() && terms.shape(arrays[number]).len() == shape.len() =>
            {
                Ok(terms.undefined(terms.shape(arrays[number])))
            }
            _ => unknown("an out-parameter whose size is not known"),
        };
        added.iter().enumerate().map(contents).collect()
    }

    fn check_ownership(
        &self,
        input: &Machine,
        expected: &Observation,
        output: &Machine,
        actual: &Observation,
    ) -> Run<()> {
        let unbalancing = self
            .programs
            .passes
            .iter()
            .map(|pass| contract::of(pass))
            .rfind(|it| it.may(Freedom::LEAK | Freedom::DEALLOCATE));
        let is_deallocated = unbalancing.is_some_and(|contract| contract.may(Freedom::DEALLOCATE));
        let (old, new) = (leaks(input, &expected.returned), leaks(output, &actual.returned));
        // One buffer in a loop stands for any number.
        let are_counted = !input.trace.has_summary && !output.trace.has_summary;
        if let Some(&(source, is_sure)) = new.last().filter(|_| is_deallocated || unbalancing.is_none()) {
            if is_deallocated && gives_result_away(output.ir) {
                return unknown("a call's result that is left to whoever has its address");
            } else if is_deallocated || old.is_empty() || are_counted && new.len() > old.len() {
                let certainty = if is_sure && (is_deallocated || old.is_empty()) {
                    output.certainty()
                } else {
                    Certainty::Unsure
                };
                let fault = Box::new(Fault::new(
                    Symptom::Leak,
                    source,
                    "makes a buffer that is neither freed nor returned",
                    certainty,
                ));
                return Err(Halt::Fault(fault.with_note(
                    Side::Output,
                    actual.events.reader,
                    "it is lost here",
                )));
            } else if !are_counted
                && !output.ir.is_same_program(input.ir)
                && sources(input, &old) != sources(output, &new)
            {
                return unknown("whether the output leaks more than the input");
            }
        }
        for (number, val) in actual.returned.iter().enumerate().filter(|_| is_deallocated) {
            if let Val::View(view) = val
                && let buffer = &output.memory.buffers[view.buffer]
                && buffer.origin != Origin::Heap
            {
                let message = format_args!(
                    "gives the caller result {number} to free, which is not heap memory of its own"
                );
                let fault = output.fault(Symptom::UnownedResult, message);
                return Err(Halt::Fault(fault.with_note(
                    Side::Output,
                    buffer.source,
                    "the memory comes from here",
                )));
            }
        }
        Ok(())
    }
}

/// The ops that made the heap buffers which nobody can free any more, and whether each surely did.
fn leaks(machine: &Machine, returned: &[Val]) -> Vec<(Op, bool)> {
    let kept: FxHashSet<usize> = returned
        .iter()
        .filter_map(|val| if let Val::View(view) = val { Some(view.buffer) } else { None })
        .collect();
    // A tensor that is returned takes the memory behind it along.
    let returns_tensor =
        returned.iter().any(|val| matches!(*val, Val::Term(term) if machine.terms.is_array(term)));
    let live = machine.memory.buffers.iter().enumerate().filter(|(id, buffer)| {
        let is_kept = kept.contains(id) || returns_tensor && buffer.loan.is_some();
        buffer.origin == Origin::Heap
            && buffer.freed_by.is_none()
            && !is_kept
            && is_managed(machine.ir, buffer.source)
    });
    live.map(|(_, buffer)| (buffer.source, buffer.is_sure)).collect()
}

/// For each leak, the names of its op and of those around that.
fn sources<'a>(machine: &Machine<'a>, leaks: &[(Op, bool)]) -> Vec<Vec<&'a str>> {
    let ir = machine.ir;
    leaks.iter().map(|&(source, _)| ir.ancestors(source).map(|op| ir.op_name(op)).collect()).collect()
}

/// Each result is the next result, or the next out-parameter, or was dropped since an argument holds it.
fn find_results(
    refiner: &mut Refiner,
    expected: &Observation,
    actual: &Observation,
    old_count: usize,
) -> Run<Vec<(Observed, Read, Read)>> {
    let (kept, added) = actual.arguments.split_at(old_count);
    let (mut results, mut added) = (actual.results.iter().peekable(), added.iter().flatten().peekable());
    let drops_none = expected.results.len() == actual.results.len() + actual.arguments.len() - old_count;
    for (number, wanted) in expected.results.iter().enumerate() {
        let mut holds = |read: &&Read| refiner.refines(wanted.contents, read.contents);
        if results.next_if(&mut holds).or_else(|| added.next_if(&mut holds)).is_some()
            || !drops_none && kept.iter().flatten().any(|read| holds(&read))
        {
            continue;
        }
        return match (results.next(), added.next()) {
            (Some(&only), None) | (None, Some(&only)) if drops_none => {
                Ok(vec![(Observed::Result(number), *wanted, only)])
            }
            _ => unknown("where a result has gone"),
        };
    }
    if results.next().or(added.next()).is_some() {
        unknown("this change of a signature")
    } else {
        Ok(Vec::new())
    }
}

/// The op of a claim that follows from no fact. A fact serves if it is reached whenever the claim is.
fn unproved_claim(
    terms: &Terms,
    refiner: &mut Refiner,
    facts: &[Assumption],
    claims: &[Assumption],
) -> Option<Op> {
    let guards = |guard| std::iter::successors(Some(guard), |&guard| terms.args(guard).first().copied());
    let exact: FxHashSet<(Term, Term)> = facts.iter().map(|fact| (fact.guard, fact.claim)).collect();
    // Claims mostly come in the order of their facts, so each search goes on from the last find.
    let mut alike = FxHashMap::<u64, (Vec<&Assumption>, usize)>::default();
    for fact in facts {
        alike.entry(terms.outline(fact.claim)).or_default().0.push(fact);
    }
    let mut follows = |claim: &Assumption| {
        if guards(claim.guard).any(|guard| exact.contains(&(guard, claim.claim))) {
            return true;
        }
        let Some((facts, last)) = alike.get_mut(&terms.outline(claim.claim)) else { return false };
        let found = (*last..facts.len()).chain(0..*last).find(|&at| {
            refiner.refines(facts[at].claim, claim.claim)
                && guards(claim.guard).any(|guard| refiner.refines(facts[at].guard, guard))
        });
        found.inspect(|&at| *last = at).is_some()
    };
    claims.iter().find(|claim| !follows(claim)).map(|claim| claim.op)
}

/// Whether the static sizes of some value multiply to more than an index holds, so that it cannot exist.
fn has_uncountable_value(ir: &Ir) -> bool {
    let overflows = |&value: &Value| {
        let sizes = ir.shape(ir.type_of(value)).unwrap_or_default().iter().filter(|&&size| size != DYNAMIC);
        element_count(&sizes.copied().collect::<Vec<_>>()).is_none()
    };
    ir.walk(ir.root()).into_iter().any(|op| ir.operands(op).iter().any(overflows))
}
