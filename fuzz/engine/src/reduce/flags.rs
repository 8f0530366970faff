//! Shrinks the flags: down to the one pass at fault, with the program as that pass received it.

use shakedown_core::Result;

use super::search::Search;
use crate::oracle::{Case, Flags};

/// Returns whether anything was dropped.
pub fn shrink(search: &mut Search) -> Result<bool> {
    let mut has_shrunk = false;
    while drop_one(search) || apply_early_passes(search)? {
        has_shrunk = true;
    }
    Ok(has_shrunk)
}

/// A tool may turn down a set of flags altogether, which here only means no.
fn drop_one(search: &mut Search) -> bool {
    let mut candidates = simpler_flags(&search.best.flags).into_iter();
    candidates.any(|flags| search.adopt(Case { flags, ..search.best.clone() }).unwrap_or(false))
}

fn apply_early_passes(search: &mut Search) -> Result<bool> {
    let case = search.best.clone();
    for count in (1..case.flags.passes.len()).rev() {
        let (early, late) = case.flags.passes.split_at(count);
        let output =
            search.predicate.compile(&Case { flags: case.flags.with_passes(early), ..case.clone() })?;
        if let Some(program) = output
            && search.adopt(Case { program, flags: case.flags.with_passes(late), promise: case.promise })?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `flags` without one pass, one nesting, one option or one driver flag.
fn simpler_flags(flags: &Flags) -> Vec<Flags> {
    let mut simpler = Vec::new();
    let mut add = |change: &dyn Fn(&mut Flags)| {
        let mut copy = flags.clone();
        change(&mut copy);
        simpler.extend((copy != *flags).then_some(copy));
    };
    for pass in (0..flags.passes.len()).rev() {
        add(&|flags| drop(flags.passes.remove(pass)));
    }
    for (pass, given) in flags.passes.iter().enumerate() {
        add(&|flags| flags.passes[pass].nesting.clear());
        for option in 0..given.options.len() {
            add(&|flags| drop(flags.passes[pass].options.remove(option)));
        }
    }
    for flag in 0..flags.driver.len() {
        add(&|flags| drop(flags.driver.remove(flag)));
    }
    simpler
}
