//! The flags of one run, as plain words, so that they can name the passes of any tool.
//!
//! A `RUN` line comes from a file that anyone may have written. Only passes and a few harmless driver flags
//! are taken from it: never a program, a path or a plugin.

use std::fmt;

use shakedown_core::Result;
use shakedown_passes::Pipeline;
use shakedown_passes::pipeline::{Arguments, PassFlag, to_arguments};

pub const ALLOW_UNREGISTERED: &str = "--allow-unregistered-dialect";
pub const PRINT_GENERIC: &str = "--mlir-print-op-generic";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// The arguments that are no passes.
    pub driver: Vec<String>,
    pub passes: Vec<PassFlag>,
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

impl Flags {
    /// Reads arguments that the user gave. Nothing is left out.
    pub fn parse<S: AsRef<str>>(arguments: &[S]) -> Self {
        let is_driver_flag =
            |name: &str| name.len() <= 1 || DRIVER_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let is_pass = |name: &str| !is_driver_flag(name) || name.starts_with("mlir-to-");
        let Arguments { passes, others: mut driver, .. } = Arguments::read(arguments, is_pass);
        for flag in driver.iter_mut().filter(|flag| flag.starts_with('-') && !flag.starts_with("--")) {
            flag.insert(0, '-');
        }
        Self { driver, passes }
    }

    /// Takes what is safe to take from the first command of a `RUN` line, and from those of the same program that it is
    /// piped into.
    pub fn from_run_line(line: &str) -> Self {
        let (mut words, mut rest) = first_command(line);
        let mut flags = Self::from_command(words.clone());
        while let Some(piped) = rest.strip_prefix('|') {
            let program = words.iter().find(|word| *word != "not").cloned();
            (words, rest) = first_command(piped);
            if words.first() != program.as_ref() {
                break;
            }
            flags.passes.extend(Self::from_command(words.clone()).passes);
        }
        flags
    }

    fn from_command(mut words: Vec<String>) -> Self {
        // The file of a redirection that stands apart is no flag, and goes with the other paths below.
        words.retain(|word| !word.trim_start_matches(['1', '2']).starts_with(['<', '>']));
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
        [self.driver.clone(), to_arguments(&self.passes)].concat()
    }
}

impl From<&Pipeline> for Flags {
    fn from(pipeline: &Pipeline) -> Self {
        Self { driver: Vec::new(), passes: pipeline.pass_flags() }
    }
}

/// The arguments on one line, quoted for a shell.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.arguments().iter().map(|argument| quote(argument)).collect::<Vec<_>>().join(" "))
    }
}

/// The words of `line` up to the first `|`, `;` or `&` that is neither quoted nor part of a redirection, and the rest.
fn first_command(line: &str) -> (Vec<String>, &str) {
    let (mut quote, mut previous) = (None, ' ');
    let ends_command = |c| {
        match (quote, c) {
            _ if previous == '\\' => {}
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '|' | ';' | '&') if previous != '>' => return true,
            _ => {}
        }
        previous = c;
        false
    };
    let (command, rest) = line.split_at(line.find(ends_command).unwrap_or(line.len()));
    (shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(String::from).collect()), rest)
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
