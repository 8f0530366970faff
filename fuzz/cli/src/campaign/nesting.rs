//! Several programs as the modules of one, since a tool pays as much for a `--split-input-file` chunk as for two
//! small programs. One diagnostic loses the output of all, so each line says whose it is.

use shakedown_core::{OpKind, Result};
use shakedown_engine::oracle::Flags;

use crate::tool::OutsideTool;

/// Ends each line, before the number of its program. A diagnostic quotes the line, in every release.
const TAG: &str = " //#";

/// `flags` for modules one level down.
pub fn flags(flags: &Flags, tool: &OutsideTool) -> Result<Flags> {
    let mut flags = flags.clone();
    for pass in &mut flags.passes {
        if pass.nesting.is_empty() {
            pass.nesting = tool.nesting_of(&pass.name)?;
        }
        pass.nesting.insert(0, OpKind::Module.name().into());
    }
    Ok(flags)
}

/// Printed modules as one, with the aliases of each renamed apart.
pub fn join<'t>(texts: impl Iterator<Item = &'t str>) -> String {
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
pub fn error_of(errors: &str, number: usize) -> Option<&str> {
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
