//! Shrinks a case while a predicate keeps holding.
//!
//! The flags shrink first, then the program: as IR if we can read it (with the compiler's help, in generic
//! form), else as lines and tokens. Every accepted step makes the case strictly smaller, and the reducer ends
//! where no single step is accepted. IR that verifies is only ever replaced by IR that verifies, and whose
//! [`crate::standing::Standing`] is no worse.

mod edits;
mod flags;
mod program;
mod search;
mod text;

use shakedown_core::{Diagnostic, Result};

use crate::oracle::Case;
pub use program::count_ops;
use search::Search;

/// What a reduction must keep. An error from any method stops it.
pub trait Predicate: Sync {
    /// The last word on one case.
    fn holds(&self, case: &Case) -> Result<bool>;

    /// Quick answers for cases that share their flags: `None` for one that must be asked again, but not for
    /// all. If a wrong yes spoils the result, the reduction is done again with [`Predicate::holds`] alone.
    fn screen(&self, cases: &[Case]) -> Result<Vec<Option<bool>>> {
        cases.iter().map(|case| self.holds(case).map(Some)).collect()
    }

    /// How many cases [`Predicate::screen`] likes to get at once.
    fn batch_size(&self) -> usize {
        1
    }

    /// What the compiler prints for `case`. With it, early passes can be applied for good, and dialects that
    /// we do not know can be reduced.
    fn compile(&self, _case: &Case) -> Result<Option<String>> {
        Ok(None)
    }

    /// Hears of each smaller case.
    fn improved(&self, _best: &Case) {}
}

impl<F: Fn(&Case) -> bool + Sync> Predicate for F {
    fn holds(&self, case: &Case) -> Result<bool> {
        Ok(self(case))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How many threads ask the predicate.
    pub jobs: usize,
    /// How often the input is tried, to notice a failure that comes only on some runs.
    pub trials: usize,
    /// Off for a predicate that does not look at the flags.
    pub shrinks_flags: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { jobs: 1, trials: 1, shrinks_flags: true }
    }
}

#[derive(Debug)]
pub struct Reduction {
    pub case: Case,
    /// How many candidates got an answer.
    pub candidates: usize,
    /// On how many runs of the input the predicate held, and how many there were.
    pub reproduced: (usize, usize),
    /// The error that ended the reduction early; `case` is then the best so far.
    pub stopped_by: Option<Diagnostic>,
}

/// How often an input is tried before it counts as not failing, and the most tries that a candidate gets.
pub const MAX_TRIALS: usize = 20;
/// The accepted chance of dropping a good candidate because it did not fail on any of its tries.
const MISS_CHANCE: f64 = 0.05;

/// Shrinks `case`; `None` if the predicate does not hold for it.
pub fn reduce(case: &Case, predicate: &dyn Predicate, settings: Settings) -> Result<Option<Reduction>> {
    let reproduced = measure(case, predicate, settings.trials)?;
    if reproduced.0 == 0 {
        return Ok(None);
    }
    let attempts = attempts_needed(reproduced);
    let mut search = Search::new(case.clone(), predicate, settings.jobs, attempts);
    let outcome = shrink(&mut search, settings).and_then(|()| {
        if search.is_confirmed()? {
            return Ok(());
        }
        search.start_over_strictly(case.clone());
        shrink(&mut search, settings)
    });
    Ok(Some(Reduction {
        candidates: search.answered,
        case: search.best,
        reproduced,
        stopped_by: outcome.err(),
    }))
}

fn shrink(search: &mut Search, settings: Settings) -> Result<()> {
    let shrink_flags =
        |search: &mut Search| if settings.shrinks_flags { flags::shrink(search) } else { Ok(false) };
    shrink_flags(search)?;
    loop {
        // Text that has shrunk may have become readable.
        let may_go_on = !program::shrink(search)? && text::shrink(search)?;
        if !shrink_flags(search)? && !may_go_on {
            return Ok(());
        }
    }
}

/// Tries `case` `trials` times, or [`MAX_TRIALS`] times once it has passed on some run.
fn measure(case: &Case, predicate: &dyn Predicate, trials: usize) -> Result<(usize, usize)> {
    let (mut held, mut tried) = (0, 0);
    while tried < if held == tried { trials.max(1) } else { MAX_TRIALS } {
        held += usize::from(predicate.holds(case)?);
        tried += 1;
    }
    Ok((held, tried))
}

fn attempts_needed((held, tried): (usize, usize)) -> usize {
    if held == tried {
        return 1;
    }
    let pass_rate = 1.0 - held as f64 / tried as f64;
    (MISS_CHANCE.log(pass_rate).ceil() as usize).clamp(2, MAX_TRIALS)
}
