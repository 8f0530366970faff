//! The oracle for flags: a pipeline reads back from each of its spellings, and a mistake in one is refused.

use shakedown_core::OpKind;
use shakedown_passes::pipeline::OptionKind;
use shakedown_passes::{Pass, Pipeline};

use super::{Finding, Kind};

pub fn check_spelling(pipeline: &Pipeline) -> Result<(), Finding> {
    let nest = |pass: &Pass| Pass {
        nesting: [OpKind::Module, OpKind::FuncFunc].map(|op| op.name().into()).into(),
        ..pass.clone()
    };
    for pipeline in [pipeline, &Pipeline { passes: pipeline.passes.iter().map(nest).collect() }] {
        let flags = pipeline.to_flags();
        let is_same = |read: &Pipeline| parts(read).eq(parts(pipeline));
        if !Pipeline::from_flags(&flags).is_ok_and(|(read, others)| others.is_empty() && is_same(&read)) {
            return Err(Finding::new(Kind::WronglyRejected, "the flags do not read back", flags.join(" ")));
        }
    }
    for pass in &pipeline.passes {
        let flags =
            || pass.info.options.iter().filter(|spec| matches!(spec.kind, OptionKind::Flag { .. })).take(2);
        let both: Vec<&str> = flags().map(|spec| spec.name).collect();
        if !Pass::parse(pass.info.name, &both.join(" "))
            .is_ok_and(|pass| both.iter().all(|name| pass.options.flag(name)))
        {
            return Err(Finding::new(Kind::WronglyRejected, "an option is lost", both.join(" ")));
        }
        for spec in pass
            .info
            .options
            .iter()
            .filter(|spec| pass.options.given().iter().any(|(name, _)| *name == spec.name))
        {
            let takes_any_value = matches!(spec.kind, OptionKind::List | OptionKind::Text);
            let mistake = format!("{}{}", spec.name, if takes_any_value { "x" } else { "=x" });
            if Pass::parse(pass.info.name, &mistake).is_ok() {
                return Err(Finding::new(Kind::WronglyAccepted, "a wrong option is taken", mistake));
            }
        }
    }
    Ok(())
}

fn parts(pipeline: &Pipeline) -> impl Iterator<Item = impl PartialEq> {
    pipeline.passes.iter().map(|pass| (pass.info.name, pass.options.given(), &pass.nesting))
}
