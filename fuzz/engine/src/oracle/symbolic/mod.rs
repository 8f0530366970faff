//! A checker of bufferization, deallocation and placement whose cost goes with the number of ops, not of elements.
//!
//! # The abstract domain
//!
//! Such passes move data and leave the computing ops as they are. So values need no numbers, only names:
//!
//! ```text
//! term   = undefined | number | argument | op(term, ...)              a result is named by what the op reads
//!        | slice(term, window) | insert(term, term, window)           data that is moved, in a normal form
//!        | reshape(term) | transpose(term) | splat(term) | load(term, indices)
//!        | generate(range, term) | reduce(range, terms)               a structured op, by its body at any point
//!        | carried(range, start, next) | final(carried)               a loop, by any one iteration
//! tensor = a term with a shape, whose sizes are terms too
//! buffer = a term, and whether it is freed or read-only
//! memref = a buffer, and the slices, reshapes and transposes that lead into it
//! ```
//!
//! Each function of the input and of the output runs once over this domain, in one store of interned terms. Terms
//! are ordered by *refinement*: what is undefined may become anything, and every op is monotone. That one rule
//! allows any reuse of dead memory. Copies leave no trace, and dead code is in no result.
//!
//! # What it proves
//!
//! [`Outcome::Proved`]: for all arguments whose memory does not overlap and on which the input has defined behaviour,
//! the output's results, prints, calls, memref arguments and globals refine the input's. It reads nothing that is
//! freed, frees nothing twice, writes nothing read-only, has no race, and stays in bounds, since each such claim of
//! the output is shown from one of the input. After deallocation it leaks nothing.
//!
//! Where one iteration cannot stand for all, loops are unrolled; where sizes must be known, some are picked; and
//! branches on data are followed one path at a time. If that leaves any out, the outcome is [`Outcome::Tried`].
//!
//! # What it reports
//!
//! Two terms that differ may have one value, so a failed proof is no finding. [`Outcome::Differs`] takes an op that
//! surely runs and misuses memory, or one whose result is used and that reads, at a known element, another value of
//! the program than it does in the input. All else is [`Outcome::Undecided`].
//!
//! It reads the ops' records, and shares no analysis with the passes.

mod blame;
mod domain;
mod machine;
mod search;
mod trial;

use std::fmt::Display;

use shakedown_core::{Ir, Op};

use super::Symptom;
use super::meaning::{Pair, Symbols};
use machine::{Fold, Names, folder};

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Proved,
    /// It holds for this many choices of sizes, integer arguments and paths.
    Tried(usize),
    Differs(Box<Fault>),
    /// With the place where the proof fails, if there is one.
    Undecided(String, Option<Box<Fault>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub symptom: Symptom,
    /// The error, at an op of the output, and then the notes.
    pub remarks: Vec<Remark>,
    certainty: Certainty,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub side: Side,
    pub op: Op,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Unsure,
    /// Sure, if any arguments take the branches that this trial took.
    OnThisPath,
    Sure,
}

/// What all trials on two programs share.
struct Programs<'a> {
    before: &'a Ir,
    after: &'a Ir,
    passes: &'a [&'a str],
    globals: &'a [Pair],
    names: Names,
    folders: [&'a dyn Fold; 2],
}

/// Judges each function of `before` that `after` has too. Both verify, and `passes` ran between them.
///
/// One trial may take `fuel` steps, and more in proportion to the size of the programs.
pub fn check(before: &Ir, after: &Ir, passes: &[&str], fuel: u64) -> Vec<(Op, Outcome)> {
    let symbols = Symbols::pair_up(before, after);
    let folders = [before, after].map(folder);
    let (globals, folders) = (&symbols.mutable_globals, [&folders[0] as _, &folders[1] as _]);
    let programs = Programs { before, after, passes, globals, folders, names: Names::default() };
    let mut budget = search::Budget::new(fuel, before.size() + after.size());
    let judge = |&function: &Pair| (function.before, search::judge(&programs, function, &mut budget));
    symbols.functions.iter().map(judge).collect()
}

impl Fault {
    fn new(symptom: Symptom, op: Op, message: impl Display, certainty: Certainty) -> Self {
        Self {
            symptom,
            remarks: vec![Remark { side: Side::Output, op, message: message.to_string() }],
            certainty,
        }
    }

    fn with_note(mut self: Box<Self>, side: Side, op: Op, message: impl Display) -> Box<Self> {
        self.remarks.push(Remark { side, op, message: message.to_string() });
        self
    }
}
