//! From a failed refinement to the op at fault: the first on the way to a result that computes what no op of the
//! input does. The fault is sure if one of its reads differs from the input's at a known element.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_core::limits::with_stack;
use shakedown_core::types::element_count;
use shakedown_core::{Op, Traits};

use super::domain::{Head, Refiner, Term, Terms};
use super::machine::{Machine, Read, Site};
use super::{Certainty, Fault, Side, Symptom};
use crate::contract::{self, Freedom};

/// An array with at most this many elements is searched whole, and a larger one at about this many landmarks.
const MOST_PROBES: usize = 256;

/// What a caller sees.
#[derive(Clone, Copy)]
pub(super) enum Observed {
    Events,
    Result(usize),
    Argument(usize),
    Global(Op),
}

pub(super) struct Inquiry<'a, 'm> {
    terms: &'m Terms,
    refiner: Refiner<'a>,
    input: &'a Machine<'m>,
    output: &'a Machine<'m>,
    /// Above the terms that the input made.
    input_end: Term,
    /// For each side, the terms that its ops computed, by outline.
    computed: [FxHashMap<u64, Vec<Term>>; 2],
    /// What [`Self::have_other_origins`] has answered.
    origins: FxHashMap<(Term, Term), bool>,
    may_fold: bool,
    /// Whether other contents than the input's are a fault at all.
    keeps_reads: bool,
}

impl<'a, 'm> Inquiry<'a, 'm> {
    pub fn new(
        refiner: Refiner<'a>,
        input: &'a Machine<'m>,
        input_end: Term,
        output: &'a Machine<'m>,
        passes: &[&str],
    ) -> Self {
        let terms = input.terms;
        let computed = [input, output].map(|machine| {
            let mut by_outline = FxHashMap::<u64, Vec<Term>>::default();
            for &term in machine.trace.sites.keys() {
                by_outline.entry(terms.outline(term)).or_default().push(term);
            }
            by_outline
        });
        let may_fold = contract::any_may(passes, Freedom::FOLD);
        let keeps_reads = !contract::any_may(passes, Freedom::RESTRUCTURE) && !input.trace.shares_results;
        Self {
            terms,
            refiner,
            input,
            output,
            input_end,
            computed,
            origins: FxHashMap::default(),
            may_fold,
            keeps_reads,
        }
    }

    /// The surest fault behind any of these failed observations, of which there is one at least.
    pub fn blame(mut self, failures: &[(Observed, Read, Read)]) -> Box<Fault> {
        let mut fault = self.trace_back(failures[0]);
        for &failure in &failures[1..] {
            if fault.certainty == Certainty::Unsure {
                fault = Some(self.trace_back(failure))
                    .filter(|other| other.certainty > Certainty::Unsure)
                    .unwrap_or(fault);
            }
        }
        if !self.keeps_reads {
            fault.certainty = Certainty::Unsure;
        }
        fault
    }

    fn trace_back(&mut self, (observed, expected, actual): (Observed, Read, Read)) -> Box<Fault> {
        let (terms, input, output, mut suspect) = (self.terms, self.input, self.output, None);
        for (ours, theirs) in self.refiner.causes((expected.contents, actual.contents)).into_iter().rev() {
            let [ours, theirs] = [ours, theirs].map(|term| terms.without_reshape(term));
            let Some((original, site)) = input.trace.sites.get(&ours).zip(output.trace.sites.get(&theirs))
            else {
                continue;
            };
            if !self.are_counterparts(original, site) || self.is_of_the_input(theirs) {
                continue;
            }
            for (&wanted, &found) in original.reads.iter().zip(&site.reads) {
                if !self.refiner.refines(wanted.contents, found.contents) {
                    let subject = if terms.is_array(found.contents) || found.writer.is_none() {
                        format!("reads operand #{}, which", found.operand)
                    } else {
                        "reads an element that".into()
                    };
                    let is_unsure = self.may_be_refolded(original, wanted, found);
                    let certainty =
                        if is_unsure { Certainty::Unsure } else { site.certainty.min(original.certainty) };
                    let fault = self.wrong_read(wanted, found, &subject, certainty);
                    if fault.certainty > Certainty::Unsure {
                        return fault;
                    }
                    suspect = suspect.or(Some(fault));
                }
            }
        }
        let subject = match observed {
            Observed::Events => {
                let fault = output
                    .fault(Symptom::ChangedEffects, "ends a run whose prints and calls are not the input's");
                return suspect.unwrap_or_else(|| Box::new(Fault { certainty: Certainty::Unsure, ..*fault }));
            }
            Observed::Result(number) => format!("gives result {number}, which"),
            Observed::Argument(number) => format!("leaves argument {number}, which"),
            Observed::Global(global) => {
                let name = output.ir.symbol_name(global).and_then(|name| output.ir.as_str(name));
                format!("leaves @{}, which", name.unwrap_or_default())
            }
        };
        let subject = if output.ir.has_trait(actual.reader, Traits::TERMINATOR) {
            &subject
        } else {
            "reads an element that"
        };
        // The output may know a condition that the input has only been taken to meet.
        let fault = self.wrong_read(expected, actual, subject, output.certainty().min(input.certainty()));
        suspect.filter(|_| fault.certainty == Certainty::Unsure).unwrap_or(fault)
    }

    /// A fold may swap the operands of an op, or skip the ops that compute one, as in `(x + 1) + 2`.
    fn may_be_refolded(&mut self, original: &Site, wanted: Read, found: Read) -> bool {
        if !self.may_fold || self.terms.is_array(found.contents) || found.contents == Term::UNDEFINED {
            return false;
        }
        let is_loaded = wanted.reader != original.op;
        !is_loaded || original.reads.iter().any(|other| self.refiner.refines(other.contents, found.contents))
    }

    fn are_counterparts(&self, original: &Site, site: &Site) -> bool {
        self.input.ir.op_name(original.op) == self.output.ir.op_name(site.op)
            && original.reads.len() == site.reads.len()
            || original.reads.len() == site.reads.len()
                && self.output.ir.dialect(site.op) == "linalg"
                && self.input.ir.dialect(original.op) == "tensor"
    }

    fn wrong_read(&mut self, wanted: Read, found: Read, subject: &str, certainty: Certainty) -> Box<Fault> {
        let (terms, witness) = (self.terms, self.witness(wanted.contents, found.contents));
        let (expected, actual) = witness.unwrap_or((wanted.contents, found.contents));
        let (symptom, state) = match terms.head(actual) {
            Head::Undefined => (Symptom::UndefinedValue, "is undefined"),
            Head::Clobbered => (Symptom::ChangedValue, "it overwrites while it still needs it"),
            _ => (Symptom::ChangedValue, "does not hold what it does in the input"),
        };
        let certainty = if witness.is_some() { certainty } else { Certainty::Unsure };
        let mut fault =
            Box::new(Fault::new(symptom, found.reader, format_args!("{subject} {state}"), certainty));
        let producer =
            self.output.trace.sites.get(&actual).map(|site| site.op).filter(|&op| Some(op) != found.writer);
        match (found.writer, terms.head(actual)) {
            (None, _) | (_, Head::Clobbered) => {}
            (Some(writer), Head::Undefined) => {
                fault = fault.with_note(Side::Output, writer, "the buffer was made or last written here")
            }
            (Some(writer), _) => {
                fault = fault.with_note(Side::Output, writer, "the buffer was last written here")
            }
        }
        if let Some(producer) = producer {
            fault = fault.with_note(Side::Output, producer, "what it holds was computed here");
        }
        fault = fault.with_note(Side::Input, wanted.reader, "the op in the input");
        match self.input.trace.sites.get(&expected) {
            Some(site) => fault.with_note(Side::Input, site.op, "what it should find is computed here"),
            None => fault,
        }
    }

    /// Two different values of the program that `expected` and `actual` hold in one place.
    fn witness(&mut self, expected: Term, actual: Term) -> Option<(Term, Term)> {
        let terms = self.terms;
        if !terms.is_array(expected) || !terms.is_array(actual) {
            return self.sources(expected, actual).filter(|&(_, actual)| {
                !self.may_fold || actual == Term::UNDEFINED || terms.is_array(actual)
            });
        }
        let [ours, theirs] = [expected, actual].map(|array| terms.without_reshape(array));
        let is_whole =
            |array| self.is_opaque(array) || matches!(terms.head(array), Head::Splat | Head::Elements);
        // What a loop leaves is a value of its own only as a whole, and only beside what it started from.
        if let (Head::Final, true) = (terms.head(theirs), is_whole(ours))
            && let Head::Carried(number) = terms.head(terms.args(theirs)[0])
            && terms.trip_count(terms.args(terms.args(theirs)[0])[0]).is_some()
            && self.refiner.refines(ours, terms.without_reshape(terms.recurrence(number)[0]))
        {
            return self.is_of_the_input(theirs).then_some((ours, theirs));
        }
        let sizes =
            terms.as_ints(terms.shape(expected)).filter(|_| terms.shape(expected) == terms.shape(actual))?;
        let positions: Vec<i64> = match element_count(&sizes)? {
            count if count <= MOST_PROBES as i64 => (0..count).collect(),
            _ => {
                [expected, actual].into_iter().flat_map(|array| terms.landmarks(array, MOST_PROBES)).collect()
            }
        };
        positions.into_iter().find_map(|position| {
            let [ours, theirs] = [expected, actual].map(|array| terms.element_at(array, &sizes, position));
            self.sources(ours, theirs)
        })
    }

    /// The arrays or scalars that two elements come from, if they surely stand for different values.
    fn sources(&mut self, expected: Term, actual: Term) -> Option<(Term, Term)> {
        let terms = self.terms;
        if self.refiner.refines(expected, actual)
            || terms.free_slots(expected) | terms.free_slots(actual) != 0
        {
            return None;
        }
        let source = |element| match (terms.head(element), terms.args(element)) {
            (Head::Load, [array, indices @ ..]) => terms.as_ints(indices).map(|_| *array),
            _ => Some(element),
        };
        let (ours, theirs) = (source(expected)?, source(actual)?);
        let is_clobbered = |term| terms.head(term) == Head::Clobbered;
        if !self.is_opaque(ours) || self.is_tainted(ours) {
            return None;
        } else if theirs == Term::UNDEFINED || is_clobbered(theirs) {
            return Some((ours, theirs));
        }
        let may_be_evaluated = matches!(terms.head(theirs), Head::Number(_)) && self.may_be_a_number(ours);
        if may_be_evaluated || self.refiner.is_narrowed(expected) || self.refiner.is_narrowed(actual) {
            return None;
        }
        let site = self.output.trace.sites.get(&theirs);
        let is_spoiled = site.is_some_and(|site| site.reads.iter().any(|read| is_clobbered(read.contents)));
        // In a loop, the result that is found in the wrong place may itself come from such a read, one iteration earlier.
        let is_like_the_inputs = matches!(terms.head(theirs), Head::Reduce(_))
            && self.computed[Side::Input as usize].contains_key(&terms.outline(theirs));
        let is_another = (is_spoiled || is_like_the_inputs) && terms.outline(ours) != terms.outline(theirs)
            || self.is_opaque(theirs) && self.is_of_the_input(theirs);
        // A pass that folds may put an equal value in the place of one that it no longer computes.
        let is_folded = self.may_fold && !self.is_still_computed(ours);
        (is_another && !is_folded && self.have_other_origins(ours, theirs)).then_some((ours, theirs))
    }

    /// Two results of one computation are different values only if something that it reads is.
    fn have_other_origins(&mut self, ours: Term, theirs: Term) -> bool {
        let (terms, input, output) = (self.terms, self.input, self.output);
        if ours == theirs || terms.head(ours) != terms.head(theirs) {
            return true;
        } else if let Some(&known) = self.origins.get(&(ours, theirs)) {
            return known;
        }
        let sites = input.trace.sites.get(&ours).zip(output.trace.sites.get(&theirs));
        // An operand that was put together in another way changes the outline, though not the result.
        let is_recomputed =
            |(original, site)| self.are_counterparts(original, site) && !self.is_of_the_input(theirs);
        let has_other_outline = terms.is_array(ours) && terms.outline(ours) != terms.outline(theirs);
        if has_other_outline && !sites.is_some_and(is_recomputed) {
            return true;
        }
        let mut reads = sites.into_iter().flat_map(|(original, site)| original.reads.iter().zip(&site.reads));
        let differ = reads.any(|(wanted, found)| {
            terms.burn()
                && !self.refiner.refines(wanted.contents, found.contents)
                && with_stack(|| self.witness(wanted.contents, found.contents)).is_some()
        });
        self.origins.insert((ours, theirs), differ);
        differ
    }

    /// Whether `term` is computed from nothing surely unknown. Where one side has a loop that the other has dropped or
    /// unrolled, only one may get as far as the number.
    fn may_be_a_number(&self, term: Term) -> bool {
        let terms = self.terms;
        let (mut pending, mut seen) = (vec![term], FxHashSet::default());
        while let Some(term) = pending.pop() {
            let sources = match terms.head(term) {
                Head::Argument(_) => return false,
                Head::Apply(..) if terms.is_array(term) => return false,
                Head::Apply(..) | Head::Generate | Head::Reduce(_) => terms.args(term),
                Head::Load | Head::Slice | Head::Reshape | Head::Transpose => &terms.args(term)[..1],
                _ => &[],
            };
            pending.extend(sources.iter().filter(|&&source| seen.insert(source)));
        }
        terms.as_int(term).is_none()
    }

    /// Whether nothing but the op that made it can tell what it holds.
    fn is_opaque(&self, term: Term) -> bool {
        matches!(
            self.terms.head(term),
            Head::Number(_) | Head::Argument(_) | Head::Apply(..) | Head::Generate | Head::Reduce(_)
        )
    }

    /// Whether its op read an operand that is undefined, so that it may be undefined too.
    fn is_tainted(&self, term: Term) -> bool {
        let reads = self.input.trace.sites.get(&term).map_or(&[][..], |site| &site.reads);
        reads.iter().any(|read| self.terms.head(read.contents) == Head::Undefined)
    }

    fn is_of_the_input(&mut self, actual: Term) -> bool {
        let candidates = self.computed[Side::Input as usize].get(&self.terms.outline(actual));
        actual < self.input_end
            || candidates.into_iter().flatten().any(|&candidate| self.refiner.refines(candidate, actual))
    }

    fn is_still_computed(&mut self, expected: Term) -> bool {
        let candidates = self.computed[Side::Output as usize].get(&self.terms.outline(expected));
        !self.input.trace.sites.contains_key(&expected)
            || candidates.into_iter().flatten().any(|&candidate| self.refiner.refines(expected, candidate))
    }
}
