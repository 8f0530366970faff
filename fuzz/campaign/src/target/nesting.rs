//! Several programs as the modules of one, since a tool pays as much for a `--split-input-file` chunk as for two
//! small programs. One diagnostic loses the output of all, so each line says whose it is.

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Ir, OpKind, Result, verify};
use shakedown_engine::generate::Program;
use shakedown_engine::oracle::{Flags, Kind, PRINT_GENERIC, Promise, Run, catch_panic};
use shakedown_passes::PassInfo;

use super::{Frames, OutsideTool};

const PROGRAMS_PER_CHUNK: usize = 12;
/// The first round finds the programs that are refused, and the second gets the output of the others.
const ROUNDS: usize = 4;
/// Fewer are not worth a process of their own.
const FEWEST_TO_NEST: usize = 32;
/// Ends each line, before the number of its program. A diagnostic quotes the line, in every release.
const TAG: &str = " //#";

/// What became of the programs that gave no valid output, by position. Those that are in neither list must run apart.
#[derive(Default)]
pub struct Nested {
    /// An error, or output that we cannot read.
    pub runs: Vec<(usize, Run)>,
    /// These wait until the deaths on the way have been looked into.
    pub put_off: Vec<usize>,
}

/// Runs `programs`, which print as `texts`, and hands each valid output to `on_output` with its position.
pub fn run(
    tool: &OutsideTool,
    programs: &[&Program],
    texts: &[String],
    flags: &Flags,
    most_deaths: usize,
    mut on_output: impl FnMut(usize, &Ir),
) -> Result<Nested> {
    let (mut nested, mut deaths) = (Nested::default(), 0);
    // Each pass takes a nested module for its whole program. A mutant may not even parse.
    let flags = nested_flags(flags, tool)?;
    let can_nest =
        |&at: &usize| programs[at].promise != Promise::None && programs[at].ir.resources.is_empty();
    let mut pending: Vec<usize> = (0..programs.len()).filter(can_nest).collect();
    // One refusal loses the output of a whole chunk, so those that are likely go together.
    pending.sort_by_key(|&at| programs[at].promise != Promise::MustSucceed);
    for round in 0..ROUNDS {
        if pending.len() < FEWEST_TO_NEST || deaths >= most_deaths {
            break;
        }
        let members = std::mem::take(&mut pending);
        // After a round with no death, all that are left have got through once.
        let chunks = members.chunks(PROGRAMS_PER_CHUNK * if round > 0 && deaths == 0 { 4 } else { 1 });
        let joined: Vec<String> =
            chunks.clone().map(|chunk| join(chunk.iter().map(|&at| &*texts[at]))).collect();
        let runs =
            tool.classify_many(&Vec::from_iter(joined.iter().map(String::as_str)), &flags, Frames::Bare);
        for (chunk, run) in chunks.zip(runs.unwrap_or_default()) {
            match run {
                Some(Run::Output(text)) => nested.split(&text, chunk, &programs[chunk[0]].ir, &mut on_output),
                Some(Run::Error(errors)) => pending.extend(nested.share_out(chunk, &errors)),
                // Each death is repeated apart, and to wait out a hang twice costs more than nesting saves.
                Some(Run::Failed(finding)) if finding.kind == Kind::Hang => return Ok(nested),
                Some(Run::Failed(_)) => deaths += 1,
                None => pending.extend(chunk),
            }
        }
    }
    if deaths > 0 && pending.len() >= FEWEST_TO_NEST {
        nested.put_off = pending;
    }
    Ok(nested)
}

impl Nested {
    /// Hands on each module of `text` that verifies, read with the types and attributes of `input`. They are read apart,
    /// so that one which we cannot read does not take the others with it.
    fn split(&mut self, text: &str, chunk: &[usize], input: &Ir, mut on_output: impl FnMut(usize, &Ir)) {
        let modules = inner_modules(text);
        if modules.len() != chunk.len() {
            return;
        }
        for (&at, module) in chunk.iter().zip(modules) {
            let read = || {
                let output = parse(&module, input.context(), &ParseOptions { allow_unregistered: true })?;
                verify(&output).map(|()| output)
            };
            match catch_panic(read) {
                Ok(Ok(output)) => on_output(at, &output),
                _ => self.runs.push((at, Run::Output(module))),
            }
        }
    }

    /// Returns the programs of a chunk that lost their output through no fault of their own.
    fn share_out(&mut self, chunk: &[usize], errors: &str) -> Vec<usize> {
        let mut blameless = Vec::new();
        for (number, &at) in chunk.iter().enumerate() {
            match error_of(errors, number) {
                Some(error) => self.runs.push((at, Run::Error(error.into()))),
                None => blameless.push(at),
            }
        }
        if blameless.len() < chunk.len() { blameless } else { Vec::new() }
    }
}

/// The modules that are printed one level down, each after the aliases that it may use.
fn inner_modules(text: &str) -> Vec<String> {
    let (mut aliases, mut modules) = (Vec::new(), Vec::<String>::new());
    for line in text.split_inclusive('\n') {
        if line.starts_with("  module") || line.starts_with("  \"builtin.module\"") {
            modules.push(line.into());
        } else if let Some(module) = modules.last_mut().filter(|_| line.starts_with("  ")) {
            module.push_str(line);
        } else if let Some((name, _)) = line.split_once(" = ").filter(|_| line.starts_with(['#', '!'])) {
            aliases.push((name, line));
        }
    }
    let with_aliases = |module: &String| {
        let used = aliases.iter().filter(|(name, _)| module.contains(name));
        used.map(|&(_, line)| line).chain([module.as_str()]).collect()
    };
    modules.iter().map(with_aliases).collect()
}

/// `flags` for modules one level down.
fn nested_flags(flags: &Flags, tool: &OutsideTool) -> Result<Flags> {
    let mut flags = flags.clone();
    // A conversion may lead to a dialect whose own syntax we cannot read.
    if flags.passes.iter().any(|pass| pass.name.contains("-to-") && PassInfo::named(&pass.name).is_none()) {
        flags = flags.with_driver_flag(PRINT_GENERIC);
    }
    for pass in &mut flags.passes {
        if pass.nesting.is_empty() {
            pass.nesting = tool.nesting_of(&pass.name)?;
        }
        pass.nesting.insert(0, OpKind::Module.name().into());
    }
    Ok(flags)
}

/// Printed modules as one, with the aliases of each renamed apart.
fn join<'t>(texts: impl Iterator<Item = &'t str>) -> String {
    let (mut aliases, mut modules) = (String::new(), String::new());
    for (number, text) in texts.enumerate() {
        let text = text.replace("#map", &format!("#p{number}map")).replace("#set", &format!("#p{number}set"));
        let end = format!("{TAG}{number}\n");
        for line in text.lines() {
            if line.starts_with('#') { &mut aliases } else { &mut modules }.extend([line, &end]);
        }
    }
    format!("{aliases}module {{\n{modules}}}\n")
}

/// The first error about program `number` of a chunk.
fn error_of(errors: &str, number: usize) -> Option<&str> {
    let end = format!("{TAG}{number}");
    let mut pairs = errors.lines().zip(errors.lines().skip(1));
    pairs
        .find(|(message, quote)| message.contains("error: ") && quote.ends_with(&end))
        .map(|(message, _)| message)
}

#[test]
fn an_error_is_traced_to_its_program() {
    let joined = join(["module {\n}\n", "#map = 1\nmodule {\n  odd #map\n}\n"].into_iter());
    assert!(joined.starts_with("#p1map = 1"));
    let errors = format!(
        "<stdin>:6:3: error: no\n{}\n  ^\n",
        joined.lines().find(|line| line.contains("odd")).unwrap()
    );
    assert_eq!([0, 1].map(|number| error_of(&errors, number)), [None, Some("<stdin>:6:3: error: no")]);
}

#[test]
fn an_output_that_cannot_be_read_leaves_the_others() {
    let text = "#map = affine_map<(d0) -> (d0)>\nmodule {\n  module {\n    odd syntax\n  }\n\
                \x20 module attributes {a.b = #map} {\n    module {\n    }\n  }\n}\n";
    let (input, mut outputs) = (parse("", Default::default(), &ParseOptions::default()).unwrap(), Vec::new());
    let mut nested = Nested::default();
    nested.split(text, &[7, 8], &input, |at, output| outputs.push((at, output.walk(output.root()).len())));
    assert_eq!(outputs, [(8, 2)]);
    assert_eq!(nested.runs, [(7, Run::Output("  module {\n    odd syntax\n  }\n".into()))]);
}
