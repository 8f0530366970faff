//! The passes of a batch of mutants: those of its group, or a change of them.

use shakedown_engine::oracle::{Flags, PassFlag, Tool};

use super::Corpus;
use super::library::Library;
use crate::source::{Dice, Plan};
use crate::target::OPTION_BYTES;

const MOST_OTHER_TESTS: usize = 4;
const LONGEST_STRETCH: usize = 3;

/// Also gives the name under which health counts the change, if there is one.
pub fn choose(
    corpus: &Corpus,
    group: usize,
    library: &Library,
    plan: Plan,
    dice: &mut Dice,
) -> (Flags, Option<&'static str>) {
    let own = corpus.flags_of(&corpus.groups[group]).cloned().unwrap_or_default();
    if !corpus.passes.is_empty() {
        return (plan.choose_passes(&corpus.passes, own), None);
    }
    let (passes, label) = match dice.roll(8) {
        0 | 1 => (with_drawn_options(corpus, &own.passes, dice), "pass-options"),
        2 | 3 => (with_others(corpus, group, library, dice), "pass-chain"),
        4 => (one_part(corpus, &own.passes, dice), "single-pass"),
        _ => return (own, None),
    };
    let changed = passes.and_then(|passes| corpus.target.accept(own.with_passes(&passes)).ok());
    match changed {
        Some(flags) if flags != own && corpus.target.tool().run("", &flags).is_ok() => (flags, Some(label)),
        _ => (own, None),
    }
}

/// One of the passes loses some options, and gets others that `--help` lists.
fn with_drawn_options(corpus: &Corpus, passes: &[PassFlag], dice: &mut Dice) -> Option<Vec<PassFlag>> {
    let mut passes = passes.to_vec();
    let at = dice.roll(passes.len());
    let PassFlag { name, options, .. } = passes.get_mut(at)?;
    let bytes: Vec<u8> = (0..OPTION_BYTES).map(|_| dice.roll(256) as u8).collect();
    let drawn = corpus.target.tool().help().ok()?.passes.get(name)?.draw_options(&bytes);
    let is_drawn = |old: &String| drawn.iter().any(|new| new.split('=').next() == old.split('=').next());
    options.retain(|old| !is_drawn(old) && dice.roll(4) > 0);
    options.extend(drawn);
    Some(passes)
}

/// The group's passes, and then those of a few tests that have some of the same ops. The tool takes longer to read a
/// small program than to run a pass on it, so each further pass is a cheap test.
fn with_others(corpus: &Corpus, group: usize, library: &Library, dice: &mut Dice) -> Option<Vec<PassFlag>> {
    let own = &corpus.groups[group];
    let mut passes = corpus.flags_of(own)?.passes.clone();
    for _ in 0..=dice.roll(MOST_OTHER_TESTS) {
        passes.extend(of_a_relative(corpus, &own.cases, library, dice).unwrap_or_default());
    }
    Some(passes)
}

/// Of a long pipeline, only a stretch.
fn of_a_relative(
    corpus: &Corpus,
    cases: &[usize],
    library: &Library,
    dice: &mut Dice,
) -> Option<Vec<PassFlag>> {
    let relative = library.relative_of(library.choose(cases, dice)?, dice)?;
    let other = corpus.groups.iter().find(|other| other.cases.contains(&relative))?;
    let stages = corpus.target.stages(corpus.flags_of(other)?).ok()?;
    let first = dice.roll(stages.len().saturating_sub(LONGEST_STRETCH) + 1);
    Some(stages.into_iter().skip(first).take(LONGEST_STRETCH).collect())
}

/// One of the passes, or of those that they stand for, which then meets input that nothing has prepared.
fn one_part(corpus: &Corpus, passes: &[PassFlag], dice: &mut Dice) -> Option<Vec<PassFlag>> {
    let stages = corpus.target.stages(&Flags::default().with_passes(passes)).ok()?;
    Some(vec![dice.choose(&stages)?.clone()])
}
