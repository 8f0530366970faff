//! Refinement: a term of the output is right if it equals the input's wherever that one is defined.
//!
//! Every head is monotone, so terms with one head are compared argument by argument. Carried values are compared by
//! induction over their loop. Arrays that are put together in other ways are cut at the edges of an insertion, and
//! small ones into elements. A condition that the path has decided is its truth value. Each pair is compared once.
//! A yes is a proof; a no says nothing by itself.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_core::limits::with_stack;
use shakedown_core::types::element_count;

use super::{Head, Span, Term, Terms, Window};

/// Arrays up to this size are compared element by element when nothing else works.
const MOST_ELEMENTS: i64 = 4096;

/// A term of the input, and one of the output.
pub type Pair = (Term, Term);

pub struct Refiner<'t> {
    terms: &'t Terms,
    /// The conditions that the path has decided.
    choices: &'t [(Term, bool)],
    answers: FxHashMap<Pair, Answer>,
    /// The pairs that were answered with yes, in order, to take back those that rest on a failed induction.
    trail: Vec<Pair>,
    /// The splats that are being held against an array. Its elements may be loads from it, which lead back there.
    open_splats: FxHashSet<Pair>,
}

/// An error holds the pair inside that failed, if there is one.
type Answer = Result<(), Option<Pair>>;

impl<'t> Refiner<'t> {
    pub fn new(terms: &'t Terms, choices: &'t [(Term, bool)]) -> Self {
        Self {
            terms,
            choices,
            answers: FxHashMap::default(),
            trail: Vec::new(),
            open_splats: FxHashSet::default(),
        }
    }

    pub fn refines(&mut self, expected: Term, actual: Term) -> bool {
        let pair = (expected, actual);
        if expected == actual {
            return true;
        } else if let Some(answer) = self.answers.get(&pair) {
            return answer.is_ok();
        } else if !self.terms.burn() {
            return false;
        }
        let answer = with_stack(|| self.compare(expected, actual));
        self.record(pair, answer);
        answer.is_ok()
    }

    /// The pairs through which a comparison failed, from this one inwards.
    pub fn causes(&self, pair: Pair) -> Vec<Pair> {
        let inner = |pair: &Pair| self.answers.get(pair).and_then(|answer| answer.err()?);
        std::iter::successors(Some(pair), inner).take(self.answers.len() + 1).collect()
    }

    /// Whether the path says something of the value of `term`, so that it may equal a term of another form.
    pub fn is_narrowed(&self, term: Term) -> bool {
        let terms = self.terms;
        let is_fixed = |term| {
            self.choices.iter().any(|&(condition, holds)| {
                condition == term
                    || holds && terms.head(condition) == Head::Equal && terms.args(condition).contains(&term)
            })
        };
        let (mut pending, mut seen) = (vec![term], FxHashSet::default());
        while let Some(term) = pending.pop().filter(|_| !self.choices.is_empty()) {
            if !terms.burn() || terms.as_int(term).is_none() && is_fixed(term) {
                return true;
            }
            pending.extend(terms.args(term).iter().filter(|&&arg| !terms.is_array(arg) && seen.insert(arg)));
        }
        false
    }

    /// The truth value that the path gives `term`.
    fn decided(&self, term: Term) -> Option<bool> {
        let terms = self.terms;
        match (terms.head(term), terms.args(term)) {
            (Head::Number(bits @ (0 | 1)), _) => Some(bits == 1),
            (Head::Logic(logic), &[left, right]) if terms.burn() => {
                with_stack(|| Some(logic.apply(self.decided(left)?, self.decided(right)?)))
            }
            _ => self.choices.iter().find(|choice| choice.0 == term).map(|choice| choice.1),
        }
    }

    /// What `term` comes to on the path.
    fn settled(&self, term: Term) -> Term {
        let terms = self.terms;
        match (terms.head(term), terms.args(term)) {
            _ if self.choices.is_empty() => term,
            (Head::Select, &[condition, then, otherwise]) => {
                self.decided(condition).map_or(term, |holds| if holds { then } else { otherwise })
            }
            _ => self.decided(term).map_or(term, |holds| terms.int(holds.into())),
        }
    }

    fn record(&mut self, pair: Pair, answer: Answer) {
        self.answers.insert(pair, answer);
        self.trail.extend(answer.is_ok().then_some(pair));
    }

    fn require(&mut self, expected: Term, actual: Term) -> Answer {
        if self.refines(expected, actual) { Ok(()) } else { Err(Some((expected, actual))) }
    }

    fn require_all(&mut self, expected: &[Term], actual: &[Term]) -> Answer {
        if expected.len() != actual.len() {
            return Err(None);
        }
        expected.iter().zip(actual).try_for_each(|(&expected, &actual)| self.require(expected, actual))
    }

    fn compare(&mut self, expected: Term, actual: Term) -> Answer {
        let terms = self.terms;
        if expected == Term::UNDEFINED {
            return Ok(());
        } else if terms.is_array(expected) != terms.is_array(actual) {
            return Err(None);
        }
        let settled = (self.settled(expected), self.settled(actual));
        if settled != (expected, actual) && self.refines(settled.0, settled.1) {
            return Ok(());
        }
        self.require_all(terms.shape(expected), terms.shape(actual))?;
        let Err(cause) = self.compare_heads(expected, actual) else { return Ok(()) };
        if self.is_any_element_right(expected, actual) {
            return Ok(());
        }
        match self.compare_pieces(expected, actual) {
            Some(answer) => answer.map_err(|piece| piece.or(cause)),
            None => Err(cause),
        }
    }

    fn compare_heads(&mut self, expected: Term, actual: Term) -> Answer {
        let terms = self.terms;
        let (ours, theirs) = (terms.args(expected), terms.args(actual));
        match (terms.head(expected), terms.head(actual)) {
            (Head::Undefined, _) => Ok(()),
            (Head::Carried(first), Head::Carried(second)) => {
                self.require_all(ours, theirs)?;
                let height = self.trail.len();
                self.record((expected, actual), Ok(()));
                let answer = self.require_all(&terms.recurrence(first), &terms.recurrence(second));
                if answer.is_err() {
                    self.trail.drain(height..).for_each(|pair| _ = self.answers.remove(&pair));
                }
                answer
            }
            // A loop that surely runs need not start from the same value, if it never looks at that.
            (Head::Final, Head::Final)
                if let (Head::Carried(first), Head::Carried(second)) =
                    (terms.head(ours[0]), terms.head(theirs[0]))
                    && terms.trip_count(terms.args(ours[0])[0]).is_some_and(|count| count > 0) =>
            {
                self.require_all(terms.args(ours[0]), terms.args(theirs[0]))?;
                self.require(terms.recurrence(first)[1], terms.recurrence(second)[1])
            }
            (Head::Insert, Head::Insert) => self.compare_insertions(expected, actual),
            (first, second) if first == second => self.require_all(ours, theirs),
            _ => Err(None),
        }
    }

    /// Whether `actual` is a load from an array that was put together from `expected` alone, as a splat may be in memory.
    fn is_any_element_right(&mut self, expected: Term, actual: Term) -> bool {
        let terms = self.terms;
        let (Head::Load, &[array, ..]) = (terms.head(actual), terms.args(actual)) else { return false };
        if terms.head(terms.without_reshape(array)) != Head::Insert {
            return false;
        }
        let splat = terms.splat(expected, terms.shape(array));
        if !self.open_splats.insert((splat, array)) {
            return false;
        }
        let is_right = self.refines(splat, array);
        self.open_splats.remove(&(splat, array));
        is_right
    }

    /// Takes off insertions at the same places for as long as there are any, without recursion.
    fn compare_insertions(&mut self, expected: Term, actual: Term) -> Answer {
        let terms = self.terms;
        let mut rest = (expected, actual);
        while rest.0 != rest.1
            && let (Head::Insert, Head::Insert) = (terms.head(rest.0), terms.head(rest.1))
            && let (ours, theirs) = (terms.args(rest.0), terms.args(rest.1))
            && terms.burn()
            && self.require_all(&ours[2..], &theirs[2..]).is_ok()
        {
            self.require(ours[1], theirs[1])?;
            rest = (ours[0], theirs[0]);
        }
        if rest == (expected, actual) { Err(None) } else { self.require(rest.0, rest.1) }
    }

    /// `None` if the arrays cannot be cut.
    fn compare_pieces(&mut self, expected: Term, actual: Term) -> Option<Answer> {
        let terms = self.terms;
        let moves_data = |array| {
            matches!(
                terms.head(array),
                Head::Slice | Head::Insert | Head::Reshape | Head::Transpose | Head::Elements
            )
        };
        if !moves_data(expected) && !moves_data(actual) {
            return None;
        }
        let sizes = terms.as_ints(terms.shape(expected))?;
        let cut = [expected, actual].into_iter().find_map(|array| self.cut(array, &sizes));
        let by_pieces = cut.map(|pieces| {
            pieces
                .iter()
                .try_for_each(|piece| self.require(terms.slice(expected, piece), terms.slice(actual, piece)))
        });
        if by_pieces.is_some() {
            return by_pieces;
        }
        // An insertion shows once both are seen in its shape.
        if let Some(inner) = [expected, actual].into_iter().find_map(|array| {
            let inner = terms.without_reshape(array);
            self.cut(inner, &terms.as_ints(terms.shape(inner))?).map(|_| terms.shape(inner))
        }) {
            return Some(self.require(terms.reshape(expected, inner), terms.reshape(actual, inner)));
        }
        let count = element_count(&sizes).filter(|&count| count <= MOST_ELEMENTS)?;
        Some((0..count).try_for_each(|position| {
            let [ours, theirs] = [expected, actual].map(|array| terms.element_at(array, &sizes, position));
            let is_stuck =
                |element, array| terms.head(element) == Head::Load && terms.args(element)[0] == array;
            if is_stuck(ours, expected) && is_stuck(theirs, actual) {
                Err(None)
            } else {
                self.require(ours, theirs)
            }
        }))
    }

    /// The window of the last insertion into `array`, and boxes that make up the rest.
    fn cut(&self, array: Term, sizes: &[i64]) -> Option<Vec<Window>> {
        let terms = self.terms;
        let (_, _, place) = terms.as_insert(array)?;
        let (mut pieces, mut rest) = (vec![place.clone()], Window::whole(terms.shape(array)));
        for (dim, (&span, &extent)) in place.0.iter().zip(sizes).enumerate() {
            let [offset, size, 1] = terms.known_span(span)? else { return None };
            for (start, end) in [(0, offset), (offset.saturating_add(size), extent)] {
                if start < end {
                    rest.0[dim] = Span::new(terms.int(start), terms.int(end - start));
                    pieces.push(rest.clone());
                }
            }
            rest.0[dim] = span;
        }
        (pieces.len() > 1).then_some(pieces)
    }
}

#[test]
fn an_element_that_leads_back_to_its_array_does_not_use_up_the_fuel() {
    let terms = Terms::new(1000);
    let [index, old, new] = [0, 1, 2].map(|position| terms.scalar(Head::Argument(position), []));
    let (filled, element) = (terms.splat(old, &[Term::ONE]), terms.splat(new, &[Term::ONE]));
    let written = terms.insert(filled, element, &Window::element(&[index]));
    assert!(!Refiner::new(&terms, &[]).refines(filled, written));
    assert!(terms.fuel() > 900);
}
