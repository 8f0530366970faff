//! The oracles of meaning and memory: each function runs before and after the passes, on the same arguments.
//!
//! **A difference proves** that for some arguments the input has defined behaviour and the output does
//! something else: it gives other results, prints or calls, leaves other contents in arguments or globals,
//! traps, leaks after deallocation, or races. What was undefined may become anything.
//!
//! **Agreement proves nothing** about other arguments, or about the functions listed as skipped. Only the
//! interpreter looks at the programs; no analysis is shared with the passes.

mod edge_runs;
mod effects;
mod floats;
mod freedoms;
mod host;
mod lowering;
mod observe;
mod ownership;
mod results;
mod samples;
mod symbols;
mod trial;
mod values;

use shakedown_core::interpret::{Budget, Cause, Data, Stop, Trap};
use shakedown_core::{Ir, Op};
use shakedown_passes::PassInfo;

use super::Symptom;
use crate::contract::{Freedom, any_may};
pub(super) use ownership::{MANUAL, gives_result_away, is_managed};
use symbols::named_symbols;
pub(super) use symbols::{Pair, Symbols};
use trial::{Outcome, Trial};

/// What a run gets however many before it ran out.
const LEAST_FUEL: u64 = 1 << 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// The first one found.
    pub difference: Option<Difference>,
    /// The run that shows it.
    pub witness: Option<Witness>,
    /// How many runs of the input had defined behaviour and were compared with the output's.
    pub runs: usize,
    /// For each function of which no run could be compared, its name and the reason.
    pub skipped: Vec<String>,
    /// The functions among those that no run of got through.
    pub obstacles: Vec<Obstacle>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacle {
    pub function: Op,
    pub cause: Cause,
    /// Its position in [`Comparison::skipped`].
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub symptom: Symptom,
    /// What differs, with the expected and actual values and the arguments.
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// In the input.
    pub function: Op,
    /// A memref is given by its contents.
    pub arguments: Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For a fuzzer, which learns more from another program than from a longer run.
    Quick,
    /// As many runs as [`Self::Thorough`], as short as those of [`Self::Quick`].
    Brief,
    Thorough,
    /// As many runs as [`Self::Thorough`], each with the fuel and the elements of memory that a user gives.
    Given {
        fuel: u64,
        elements: usize,
    },
}

/// Whose documentation says what the passes may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    Mlir,
    /// Ours, which allows less.
    Own,
    /// MLIR's, for programs that were lowered from a dialect whose rules are not known. An argument may stand for a type
    /// that lacks the values at the edges, and a public function may be one that the dialect lets a pass drop.
    Lowered,
}

/// Compares two programs that verify. `passes` are the names of those that ran between them.
pub fn compare(before: &Ir, after: &Ir, passes: &[&str], effort: Effort) -> Comparison {
    compare_by(Standard::Mlir, before, after, passes, effort)
}

pub fn compare_by(
    standard: Standard,
    before: &Ir,
    after: &Ir,
    passes: &[&str],
    effort: Effort,
) -> Comparison {
    let symbols = Symbols::pair_up(before, after);
    let typed = lowering::with_original_types(before, after, &symbols);
    let (after, symbols) =
        typed.as_ref().map_or((after, symbols), |typed| (typed, Symbols::pair_up(before, typed)));
    let mut programs = Programs { standard, before, after, passes, symbols: &symbols, plan: effort.plan() };
    let mut comparison = Comparison::default();
    // Passes on buffers compute with no value, so a fuzzer gains more from another program.
    let only_moves_data =
        effort == Effort::Quick && passes.iter().all(|pass| PassInfo::named(pass).is_some());
    if only_moves_data || standard == Standard::Lowered {
        programs.plan.attempts_at_edges = 0;
    }
    if let Some(&lost) = symbols.lost_functions.first() {
        let detail = format!("the public function @{} is gone", name_of(before, lost));
        if standard == Standard::Lowered {
            comparison.skipped.push(detail);
        } else {
            comparison.difference = Some(Difference { symptom: Symptom::ChangedSignature, detail });
        }
    }
    // A difference is easiest to reproduce in a function that takes no arguments, so those go first.
    let mut functions = symbols.functions.clone();
    functions.sort_by_key(|function| !before.signature(function.before).inputs.is_empty());
    let may_use_callers = standard != Standard::Own && any_may(passes, Freedom::USE_CALLERS);
    let called = if may_use_callers { named_symbols(before) } else { Default::default() };
    for function in functions {
        let is_specialized = may_use_callers && !before.is_public(function.before);
        // Its callers are run in its place.
        if comparison.difference.is_some() || is_specialized && called.contains(&function.before) {
            continue;
        }
        programs.compare_function(function, &mut comparison);
        if is_specialized && comparison.difference.take().is_some() {
            comparison.witness = None;
            let name = name_of(before, function.before);
            comparison.skipped.push(format!(
                "@{name}: it differs, but is private and never called, so a pass may take it for dead"
            ));
        }
    }
    for (function, op_name) in &symbols.foreign_functions {
        comparison.skipped.push(format!("@{}: cannot run a '{op_name}'", name_of(before, *function)));
    }
    if symbols.functions.is_empty() && comparison.skipped.is_empty() {
        comparison.skipped.push("there is no function to run".into());
    }
    comparison
}

/// The undefined behaviour of each function that nothing calls, and that has some whatever arguments it is given.
pub fn certain_traps(ir: &Ir) -> Vec<Trap> {
    let (symbols, called) = (Symbols::pair_up(ir, ir), named_symbols(ir));
    let plan = Effort::Brief.plan();
    let programs =
        Programs { standard: Standard::Mlir, before: ir, after: ir, passes: &[], symbols: &symbols, plan };
    let certain_trap = |&function: &Pair| {
        let (mut first, mut owns_arguments) = (None, false);
        let attempts =
            if ir.signature(function.before).inputs.is_empty() { 1 } else { programs.plan.attempts };
        for attempt in 0..attempts {
            let trap =
                Trial { programs: &programs, function, attempt, owns_arguments }.run_alone().err()?.trap()?;
            owns_arguments |= trap == Trap::InvalidFree;
            first.get_or_insert(trap);
        }
        first.filter(|&trap| trap != Trap::Assertion)
    };
    symbols
        .functions
        .iter()
        .filter(|function| !called.contains(&function.before))
        .filter_map(certain_trap)
        .collect()
}

struct Programs<'a> {
    standard: Standard,
    before: &'a Ir,
    after: &'a Ir,
    passes: &'a [&'a str],
    symbols: &'a Symbols,
    plan: Plan,
}

struct Plan {
    /// For one run of the input.
    budget: Budget,
    /// What is left for all runs of the input together.
    total_fuel: u64,
    /// How many argument sets are tried on a function, at most, and how many good ones are enough.
    attempts: u64,
    enough: usize,
    /// How many more are tried, with numbers at the edges of their types.
    attempts_at_edges: u64,
}

impl Effort {
    pub const THOROUGH_FUEL: u64 = 1 << 22;
    pub const THOROUGH_ELEMENTS: usize = 1 << 21;

    fn plan(self) -> Plan {
        let (fuel, elements, attempts, enough) = match self {
            Self::Quick => (1 << 15, 1 << 15, 4, 2),
            Self::Brief => (1 << 15, 1 << 15, 32, 6),
            Self::Thorough => (Self::THOROUGH_FUEL, Self::THOROUGH_ELEMENTS, 32, 6),
            Self::Given { fuel, elements } => (fuel, elements, 32, 6),
        };
        Plan {
            budget: Budget { fuel, elements, ..Budget::default() },
            total_fuel: fuel.saturating_mul(8),
            attempts,
            enough,
            attempts_at_edges: if self == Self::Quick { 3 } else { 64 },
        }
    }
}

impl Programs<'_> {
    fn compare_function(&mut self, function: Pair, comparison: &mut Comparison) {
        let has_arguments = !self.before.signature(function.before).inputs.is_empty();
        let (mut runs, mut obstacle, mut owns_arguments) = (0, None, false);
        let mut most_fuel = 0;
        for attempt in 0..if has_arguments { self.plan.attempts } else { 1 } {
            let (outcome, fuel) = Trial { programs: self, function, attempt, owns_arguments }.run();
            self.plan.total_fuel = self.plan.total_fuel.saturating_sub(fuel);
            most_fuel = fuel.max(most_fuel);
            match outcome {
                Outcome::Agrees => runs += 1,
                Outcome::Differs(difference, witness) => {
                    (comparison.difference, comparison.witness) = (Some(difference), Some(witness));
                    runs += 1;
                }
                Outcome::Skipped(stop) => {
                    owns_arguments |= stop.trap() == Some(Trap::InvalidFree);
                    obstacle = Some(stop);
                }
            }
            // Other arguments may avoid a trap or an unknown op, but a long run is not worth a second try.
            let is_costly =
                obstacle.as_ref().is_some_and(|stop| matches!(stop.cause, Cause::Fuel | Cause::Limit));
            if runs == self.plan.enough || is_costly || comparison.difference.is_some() {
                break;
            }
        }
        if has_arguments && runs > 0 {
            runs += self.compare_at_edges(function, most_fuel, comparison);
        }
        if obstacle.as_ref().is_some_and(|stop| stop.cause == Cause::Fuel) {
            // The callers of a function that never ends do not end either.
            self.plan.budget.fuel = (self.plan.budget.fuel / 8).max(LEAST_FUEL);
        }
        comparison.runs += runs;
        if let Some(stop) = obstacle.filter(|_| runs == 0) {
            let line = comparison.skipped.len();
            comparison.obstacles.push(Obstacle { function: function.before, cause: stop.cause, line });
            comparison.skipped.push(format!("@{}: {}", name_of(self.before, function.before), reason(&stop)));
        }
    }
}

fn reason(stop: &Stop) -> String {
    if stop.trap().is_some() { format!("the input traps ({stop})") } else { stop.to_string() }
}

fn name_of(ir: &Ir, symbol: Op) -> &str {
    ir.symbol_name(symbol).and_then(|name| ir.as_str(name)).unwrap_or_default()
}
