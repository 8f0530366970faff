//! Pipelines as text: `--pass=options`, and `--pass-pipeline=builtin.module(pass{options})`.
//!
//! This is the one reader and writer of that text. It takes any name for a pass, so it serves any tool.

use shakedown_core::{OpKind, Result};

use super::{Anchor, Pass, PassInfo};

/// How many ops deep `--pass-pipeline` may nest a pass.
pub(super) const MAX_NESTING: usize = 64;

/// One pass as it was written, which may be one that we lack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PassFlag {
    pub name: String,
    /// Each is `name` or `name=value`.
    pub options: Vec<String>,
    /// The ops inside the outermost module that `--pass-pipeline` nests it under.
    pub nesting: Vec<String>,
}

/// A command line, taken apart.
#[derive(Default)]
pub struct Arguments {
    pub passes: Vec<PassFlag>,
    /// Those that are no passes, in order.
    pub others: Vec<String>,
    /// Whether `--pass-pipeline` is among them.
    pub has_pipeline: bool,
    /// The first value of `--pass-pipeline` that does not start at a module. Its passes are listed all the same.
    pub unanchored: Option<String>,
}

impl Arguments {
    /// `is_pass` is asked about the name of each flag.
    pub fn read<S: AsRef<str>>(arguments: &[S], is_pass: impl Fn(&str) -> bool) -> Self {
        let mut read = Self::default();
        let mut arguments = arguments.iter().map(AsRef::as_ref);
        while let Some(argument) = arguments.next() {
            let (name, value) = split_flag(argument).unwrap_or_default();
            if name == "pass-pipeline" || name == "p" {
                read.add_pipeline(value.or_else(|| arguments.next()).unwrap_or_default());
            } else if is_pass(name) {
                read.passes.push(PassFlag::new(name, value.unwrap_or_default()));
            } else {
                read.others.push(argument.into());
            }
        }
        read
    }

    fn add_pipeline(&mut self, text: &str) {
        self.has_pipeline = true;
        let (anchor, list) = split_nested(text.trim()).unwrap_or(("", text));
        if anchor != OpKind::Module.name() && anchor != "any" {
            self.unanchored.get_or_insert_with(|| text.into());
        }
        add_list(&mut self.passes, list, &[]);
    }
}

/// The name and value of `--name=value`, with one dash or two; `None` for an argument that is no flag.
pub fn split_flag(argument: &str) -> Option<(&str, Option<&str>)> {
    let flag = argument.strip_prefix("--").or(argument.strip_prefix('-')).filter(|flag| !flag.is_empty())?;
    Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))))
}

/// Adds the passes in `list`, which is like `a{x=1},func.func(b)`. It does not look inside what nests past the limit.
fn add_list(passes: &mut Vec<PassFlag>, list: &str, nesting: &[String]) {
    for item in split_outside_brackets(list, |c| c == ',').into_iter().filter(|item| !item.is_empty()) {
        match split_nested(item) {
            Some((anchor, inside)) if nesting.len() <= MAX_NESTING => {
                add_list(passes, inside, &[nesting, &[anchor.into()]].concat());
            }
            _ => {
                let (name, options) = item.split_at(item.find('{').unwrap_or(item.len()));
                passes.push(PassFlag { nesting: nesting.into(), ..PassFlag::new(name.trim(), options) });
            }
        }
    }
}

/// Arguments that [`Arguments::read`] and `mlir-opt` read as `passes`.
pub fn to_arguments(passes: &[PassFlag]) -> Vec<String> {
    if passes.iter().any(|pass| !pass.nesting.is_empty()) {
        return vec![format!("--pass-pipeline={}", to_pipeline(passes))];
    }
    let flag = |pass: &PassFlag| match pass.options.as_slice() {
        [] => format!("--{}", pass.name),
        options => format!("--{}={}", pass.name, options.join(" ")),
    };
    passes.iter().map(flag).collect()
}

/// The value of `--pass-pipeline` for `passes`.
pub fn to_pipeline(passes: &[PassFlag]) -> String {
    let items: Vec<String> = passes.iter().map(PassFlag::as_pipeline_item).collect();
    format!("{}({})", OpKind::Module.name(), items.join(","))
}

impl PassFlag {
    /// The pass `name` with `options`, which are like `a b=1`.
    pub fn new(name: &str, options: &str) -> Self {
        let options = split_outside_brackets(unwrap_value(options), char::is_whitespace);
        let options = options.into_iter().filter(|option| !option.is_empty()).map(String::from).collect();
        Self { name: name.into(), options, nesting: Vec::new() }
    }

    /// The passes in `list`, which is like `a{x=1},func.func(b)`.
    pub fn list(list: &str) -> Vec<Self> {
        let mut passes = Vec::new();
        add_list(&mut passes, list, &[]);
        passes
    }

    /// Whether the option `name` is given, and not as false.
    pub fn is_on(&self, name: &str) -> bool {
        let mut options = self.options.iter().map(|option| option.split_once('=').unwrap_or((option, "")));
        options
            .rfind(|option| option.0 == name)
            .is_some_and(|(_, value)| value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    /// Our pass of this name; an error if we lack it, or one of its options.
    pub fn to_pass(&self) -> Result<Pass> {
        Ok(Pass { nesting: self.nesting.clone(), ..Pass::parse(&self.name, &self.options.join(" "))? })
    }

    /// Unlike a plain flag, a pipeline must spell out that a pass runs on functions.
    fn as_pipeline_item(&self) -> String {
        let item = match self.options.as_slice() {
            [] => self.name.clone(),
            options => format!("{}{{{}}}", self.name, options.join(" ")),
        };
        let is_implicit = self.nesting.last().is_none_or(|op| op == OpKind::Module.name())
            && PassInfo::named(&self.name).is_some_and(|info| info.anchor == Anchor::Function);
        let anchors =
            self.nesting.iter().map(String::as_str).chain(is_implicit.then_some(OpKind::FuncFunc.name()));
        anchors.rfold(item, |inner, anchor| format!("{anchor}({inner})"))
    }
}

impl From<&Pass> for PassFlag {
    fn from(pass: &Pass) -> Self {
        Self { nesting: pass.nesting.clone(), ..Self::new(pass.info.name, &pass.options.to_string()) }
    }
}

/// `anchor(inside)` as its two parts.
fn split_nested(item: &str) -> Option<(&str, &str)> {
    let (anchor, inside) = item.strip_suffix(')')?.split_once('(')?;
    Some((anchor.trim(), inside))
}

/// The trimmed parts of `text` between separators that stand outside all brackets and quotes.
pub(super) fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let (mut depth, mut quote) = (0usize, None);
    let separates = |c: char| {
        match (quote, c) {
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '{' | '[') => depth += 1,
            (None, ')' | '}' | ']') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0 && is_separator(c),
        }
        false
    };
    text.split(separates).map(str::trim).collect()
}

/// `value` without the braces or quotes around it.
pub(super) fn unwrap_value(value: &str) -> &str {
    let inside = |&(open, close): &(char, char)| value.strip_prefix(open)?.strip_suffix(close);
    [('{', '}'), ('"', '"'), ('\'', '\'')].iter().find_map(inside).unwrap_or(value)
}
