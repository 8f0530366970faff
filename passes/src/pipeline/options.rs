//! The options of a pass. A value is checked when it is set, so reading one cannot fail.

use std::fmt;
use std::sync::OnceLock;

use shakedown_core::{Diagnostic, Ir, Result};

use crate::analysis::Callees;

use super::flags::suggestion;
use super::text::{split_outside_brackets, unwrap_value};

pub struct OptionSpec {
    pub name: &'static str,
    pub kind: OptionKind,
    pub summary: &'static str,
}

#[derive(Clone, Copy)]
pub enum OptionKind {
    Flag {
        default: bool,
    },
    Number {
        default: u64,
    },
    /// One of these words; the first is the default.
    Choice(&'static [&'static str]),
    /// Words separated by commas.
    List,
    Text,
}

impl OptionSpec {
    pub const fn new(name: &'static str, kind: OptionKind, summary: &'static str) -> Self {
        Self { name, kind, summary }
    }

    /// A flag that is off by default.
    pub const fn flag(name: &'static str, summary: &'static str) -> Self {
        Self::new(name, OptionKind::Flag { default: false }, summary)
    }
}

/// The options that were given for one pass. It displays as `mlir-opt` would take it: `a b=1`.
#[derive(Clone)]
pub struct Options {
    specs: &'static [OptionSpec],
    given: Vec<(&'static str, String)>,
    /// Found once for each [`super::Pass::run`], which may visit many functions of one program.
    callees: OnceLock<Callees>,
}

impl Options {
    pub fn new(specs: &'static [OptionSpec]) -> Self {
        Self { specs, given: Vec::new(), callees: OnceLock::new() }
    }

    /// The summaries of the program that the pass runs on, from before it changed anything.
    pub(crate) fn callees(&self, ir: &Ir) -> &Callees {
        self.callees.get_or_init(|| Callees::new(ir))
    }

    /// Sets each option in `text`, which is like `a b=1 c={x,y}`.
    pub fn set_all(&mut self, text: &str) -> Result<()> {
        for item in
            split_outside_brackets(text, char::is_whitespace).into_iter().filter(|item| !item.is_empty())
        {
            let (name, value) = item.split_once('=').unwrap_or((item, ""));
            self.set(name, unwrap_value(value))?;
        }
        Ok(())
    }

    /// Sets one option. For a flag, an empty value means true.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let Some(spec) = self.specs.iter().find(|spec| spec.name == name) else {
            let hint = suggestion(name, self.specs.iter().map(|spec| spec.name));
            return Err(Diagnostic::unplaced(format!("no such option '{name}'{hint}")));
        };
        let refuse = |wanted: &str| {
            Err(Diagnostic::unplaced(format!("option '{name}' takes {wanted}, not '{value}'")))
        };
        let value = match (spec.kind, value) {
            (OptionKind::Flag { .. }, "" | "1" | "true" | "True" | "TRUE") => "true",
            (OptionKind::Flag { .. }, "0" | "false" | "False" | "FALSE") => "false",
            (OptionKind::Flag { .. }, _) => return refuse("true or false"),
            (OptionKind::Number { .. }, _) if value.parse::<u64>().is_err() => {
                return refuse("a whole number");
            }
            (OptionKind::Choice(words), _) if !words.contains(&value) => return refuse(&words.join(" or ")),
            _ => value,
        };
        self.unset(name);
        self.given.push((spec.name, value.into()));
        Ok(())
    }

    pub fn unset(&mut self, name: &str) {
        self.given.retain(|(given, _)| *given != name);
    }

    /// The names and values that were set, in order.
    pub fn given(&self) -> &[(&'static str, String)] {
        &self.given
    }

    pub fn flag(&self, name: &str) -> bool {
        let default = matches!(self.kind(name), Some(OptionKind::Flag { default: true }));
        self.value(name).map_or(default, |value| value == "true")
    }

    pub fn number(&self, name: &str) -> u64 {
        let default = if let Some(OptionKind::Number { default }) = self.kind(name) { default } else { 0 };
        self.value(name).and_then(|value| value.parse().ok()).unwrap_or(default)
    }

    /// The value of a choice or of a text option.
    pub fn text(&self, name: &str) -> &str {
        let default = if let Some(OptionKind::Choice([first, ..])) = self.kind(name) { first } else { "" };
        self.value(name).unwrap_or(default)
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.text(name).split(',').map(str::trim).filter(|word| !word.is_empty()).map(String::from).collect()
    }

    fn kind(&self, name: &str) -> Option<OptionKind> {
        self.specs.iter().find(|spec| spec.name == name).map(|spec| spec.kind)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.given.iter().find(|(given, _)| *given == name).map(|(_, value)| value.as_str())
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, (name, value)) in self.given.iter().enumerate() {
            write!(f, "{}{name}", if at > 0 { " " } else { "" })?;
            match self.kind(name) {
                Some(OptionKind::Flag { .. }) if value == "true" => {}
                _ if value.contains(char::is_whitespace) => write!(f, "={{{value}}}")?,
                _ => write!(f, "={value}")?,
            }
        }
        Ok(())
    }
}
