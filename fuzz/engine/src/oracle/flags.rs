//! The flags of one run, as plain words, so that they can name the passes of any tool.
//!
//! A `RUN` line comes from a file that anyone may have written. Only passes and a few harmless driver flags
//! are taken from it: never a program, a path or a plugin.

use std::fmt;

use shakedown_core::{OpKind, Result};
use shakedown_passes::pipeline::{
    Anchor, Listed, listed_passes, split_nested, split_outside_brackets, unwrap_value,
};
use shakedown_passes::{Pass, PassInfo, Pipeline};

pub const ALLOW_UNREGISTERED: &str = "--allow-unregistered-dialect";
pub const PRINT_GENERIC: &str = "--mlir-print-op-generic";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// The arguments that are no passes.
    pub driver: Vec<String>,
    pub passes: Vec<PassFlag>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PassFlag {
    pub name: String,
    /// Each is `name` or `name=value`.
    pub options: Vec<String>,
    /// The ops inside the outermost module that `--pass-pipeline` nests it under.
    pub nesting: Vec<String>,
}

/// The driver flags that are taken from a `RUN` line.
const HARMLESS: [&str; 5] = [
    ALLOW_UNREGISTERED,
    PRINT_GENERIC,
    "--mlir-disable-threading",
    "--mlir-print-debuginfo",
    "--mlir-print-local-scope",
];
/// How the names of `mlir-opt`'s other flags begin.
const DRIVER_PREFIXES: &[&str] = &[
    "allow-unregistered-dialect",
    "color",
    "debug",
    "disable-i2p",
    "dump-pass-pipeline",
    "elide-resource",
    "emit-bytecode",
    "help",
    "info-output",
    "irdl-file",
    "list-passes",
    "load",
    "log-",
    "mlir-",
    "no-implicit-module",
    "output-",
    "profile-actions",
    "remark",
    "run-reproducer",
    "show-dialects",
    "split-input-file",
    "stats",
    "time-passes",
    "verify-diagnostics",
    "verify-each",
    "verify-roundtrip",
    "version",
];
/// A pass option with one of these words in its name may reach outside the process.
const PATH_WORDS: &[&str] = &[
    "cmd",
    "command",
    "dir",
    "directory",
    "file",
    "filename",
    "files",
    "l",
    "lib",
    "libs",
    "library",
    "opts",
    "path",
    "paths",
    "plugin",
    "toolkit",
];
const SHELL_OPERATORS: [char; 5] = ['|', '>', '<', ';', '&'];

impl Flags {
    /// Reads arguments that the user gave. Nothing is left out.
    pub fn parse<S: AsRef<str>>(arguments: &[S]) -> Self {
        let mut flags = Self::default();
        let mut arguments = arguments.iter().map(AsRef::as_ref);
        while let Some(argument) = arguments.next() {
            let Some(flag) = argument.strip_prefix("--").or_else(|| argument.strip_prefix('-')) else {
                flags.driver.push(argument.into());
                continue;
            };
            let (name, value) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            if name == "pass-pipeline" || name == "p" {
                let pipeline = value.or_else(|| arguments.next()).unwrap_or_default().trim();
                let listed = listed_passes(split_nested(pipeline).map_or(pipeline, |(_, inside)| inside));
                let flag =
                    |Listed { name, options, nesting }| PassFlag { nesting, ..PassFlag::new(name, options) };
                flags.passes.extend(listed.into_iter().map(flag));
            } else if name.len() <= 1 || DRIVER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                flags.driver.push(format!("--{flag}"));
            } else {
                flags.passes.push(PassFlag::new(name, value.unwrap_or_default()));
            }
        }
        flags
    }

    /// Takes what is safe to take from the first command of a `RUN` line.
    pub fn from_run_line(line: &str) -> Self {
        let mut words =
            shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(String::from).collect());
        let ends_command = |word: &String| word.trim_start_matches(['1', '2']).starts_with(SHELL_OPERATORS);
        words.truncate(words.iter().position(ends_command).unwrap_or(words.len()));
        let mut flags = Self::parse(&words);
        flags.driver.retain(|flag| HARMLESS.contains(&flag.as_str()));
        for pass in &mut flags.passes {
            pass.options.retain(|option| !may_name_a_path(option));
        }
        flags
    }

    pub fn allowing_unregistered(self) -> Self {
        self.with_driver_flag(ALLOW_UNREGISTERED)
    }

    pub fn with_driver_flag(mut self, flag: &str) -> Self {
        if !self.has_driver_flag(flag) {
            self.driver.push(flag.into());
        }
        self
    }

    pub fn has_driver_flag(&self, flag: &str) -> bool {
        self.driver.iter().any(|given| given == flag)
    }

    /// The same driver flags with other passes.
    pub fn with_passes(&self, passes: &[PassFlag]) -> Self {
        Self { driver: self.driver.clone(), passes: passes.into() }
    }

    pub fn pass_names(&self) -> Vec<&str> {
        self.passes.iter().map(|pass| pass.name.as_str()).collect()
    }

    /// The passes as ours; an error if we lack one of them, or one of their options.
    pub fn pipeline(&self) -> Result<Pipeline> {
        Ok(Pipeline { passes: self.passes.iter().map(PassFlag::to_pass).collect::<Result<_>>()? })
    }

    /// The arguments to give to a tool.
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = self.driver.clone();
        if self.passes.iter().all(|pass| pass.nesting.is_empty()) {
            arguments.extend(self.passes.iter().map(PassFlag::as_argument));
        } else {
            let items: Vec<String> = self.passes.iter().map(PassFlag::as_pipeline_item).collect();
            arguments.push(format!("--pass-pipeline={}({})", OpKind::Module.name(), items.join(",")));
        }
        arguments
    }
}

impl From<&Pipeline> for Flags {
    fn from(pipeline: &Pipeline) -> Self {
        Self::parse(&pipeline.to_flags())
    }
}

/// The arguments on one line, quoted for a shell.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.arguments().iter().map(|argument| quote(argument)).collect::<Vec<_>>().join(" "))
    }
}

impl PassFlag {
    /// The pass `name` with `options`, which are like `a b=1`.
    pub fn new(name: &str, options: &str) -> Self {
        let options = split_outside_brackets(unwrap_value(options), char::is_whitespace);
        let options = options.into_iter().filter(|option| !option.is_empty()).map(String::from).collect();
        Self { name: name.into(), options, nesting: Vec::new() }
    }

    pub(super) fn to_pass(&self) -> Result<Pass> {
        Ok(Pass { nesting: self.nesting.clone(), ..Pass::parse(&self.name, &self.options.join(" "))? })
    }

    fn as_argument(&self) -> String {
        match self.options.as_slice() {
            [] => format!("--{}", self.name),
            options => format!("--{}={}", self.name, options.join(" ")),
        }
    }

    /// Unlike a plain flag, a pipeline must spell out that a pass runs on functions.
    fn as_pipeline_item(&self) -> String {
        let item = match self.options.as_slice() {
            [] => self.name.clone(),
            options => format!("{}{{{}}}", self.name, options.join(" ")),
        };
        let function = OpKind::FuncFunc.name();
        let is_implicit = self.nesting.is_empty()
            && PassInfo::named(&self.name).is_some_and(|info| info.anchor == Anchor::Function);
        let anchors = self.nesting.iter().map(String::as_str).chain(is_implicit.then_some(function));
        anchors.rfold(item, |inner, anchor| format!("{anchor}({inner})"))
    }
}

/// One word for a shell. Of a flag only the value is quoted, as people write it.
pub fn quote(argument: &str) -> String {
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_=,./:+".contains(c));
    let (name, value) = match argument.split_inclusive('=').next() {
        Some(name) if is_plain(name) => argument.split_at(name.len()),
        _ => ("", argument),
    };
    if is_plain(value) && !argument.is_empty() {
        argument.into()
    } else if value.contains(['"', '$', '`', '\\', '!']) || value.contains(char::is_control) {
        format!("{name}'{}'", value.replace('\'', r"'\''").replace(char::is_control, " "))
    } else {
        format!("{name}\"{value}\"")
    }
}

/// Looks at every name before an `=`, since an option can hold a whole pipeline.
fn may_name_a_path(option: &str) -> bool {
    let is_name_char = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let names = option.rsplit('=').skip(1).filter_map(|before| before.rsplit(|c| !is_name_char(c)).next());
    option.contains(['/', '%'])
        || names.flat_map(|name| name.split(['-', '_'])).any(|word| PATH_WORDS.contains(&word))
}
