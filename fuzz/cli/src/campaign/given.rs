//! The passes and seed programs that a user gives a campaign, checked against the compiler before it starts.

use std::collections::HashMap;
use std::path::Path;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::mutate::Seeds;
use shakedown_engine::oracle::{Case, Flags, PassFlag, Run, Tool, reread};

use crate::files;
use crate::tool::Target;

/// The passes in `list`, each of which the compiler must take.
pub fn read_passes(list: &str, target: &Target) -> Result<Vec<PassFlag>> {
    let mut flags = Flags::parse(&[format!("--pass-pipeline=builtin.module({list})")]);
    if flags.passes.is_empty() {
        return Err(Diagnostic::unplaced("--passes names no pass"));
    }
    if target.is_own {
        flags.pipeline()?;
    } else if let Some(unknown) = {
        let help = target.tool.help()?;
        flags.passes.iter().find(|pass| !help.passes.contains(&pass.name))
    } {
        return Err(Diagnostic::unplaced(format!("`{}` lists no pass '{}'", target.tool, unknown.name)));
    } else {
        flags = target.tool.schedule(flags)?;
        target.tool.run("", &flags)?;
    }
    Ok(flags.passes)
}

/// The cases under `path` that can be mutated, in a form that we read.
pub fn read_seeds(path: &Path, target: &Target, needs_passes: bool) -> Result<Vec<Case>> {
    let (mut seeds, mut usable, mut total) = (Vec::new(), Seeds::default(), 0);
    let (mut vetted, mut first_fault) = (HashMap::new(), None);
    for file in files::find_programs(path).map_err(|error| files::error_in(path, &error))? {
        for (_, case) in
            Case::read(&files::read_program(&file).map_err(|error| files::error_in(&file, &error))?)
        {
            total += 1;
            let flags =
                vetted.entry(case.flags.clone()).or_insert_with(|| usable_flags(&case, target, needs_passes));
            let Some(flags) = flags.clone() else { continue };
            let mut case = Case::new(case.program, flags);
            if let Err(fault) = usable.add(&case) {
                first_fault.get_or_insert_with(|| format!("; in {}: {fault}", file.display()));
                let Run::Output(generic) = reread(&case.program, &case.flags, &target.tool)? else {
                    continue;
                };
                case.program = generic;
                if usable.add(&case).is_err() {
                    continue;
                }
            }
            seeds.push(case);
        }
    }
    if seeds.is_empty() {
        return Err(files::error_in(
            path,
            &format_args!(
                "none of its {total} cases is valid and has passes that can be run{}",
                first_fault.unwrap_or_default()
            ),
        ));
    }
    files::report(&format!(
        "seeds: {} of {total} cases are valid and have passes that can be run\n",
        seeds.len()
    ));
    Ok(seeds)
}

fn usable_flags(case: &Case, target: &Target, needs_passes: bool) -> Option<Flags> {
    let flags = if needs_passes {
        target.prepare(case.clone(), &[]).ok()?.flags
    } else {
        case.flags.with_passes(&[])
    };
    let is_taken = if target.is_own {
        flags.pipeline().is_ok()
    } else {
        matches!(target.tool.run("", &flags), Ok(Run::Output(_)))
    };
    (is_taken && needs_passes != flags.passes.is_empty()).then_some(flags)
}
