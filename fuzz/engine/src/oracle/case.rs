//! A program with the flags to compile it with, and its form as a file headed by `// RUN:`.

use std::fmt;

use shakedown_core::syntax::split_cases;

use super::Flags;

/// The line between two cases of one file.
pub const CASE_SEPARATOR: &str = "// -----";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Case {
    pub program: String,
    pub flags: Flags,
    pub promise: Promise,
}

/// What the maker of a program knows about it. Only our own passes are held to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Promise {
    #[default]
    None,
    /// It parses and verifies. A pass may still refuse it.
    Valid,
    /// It is valid, and every pass must get through it.
    MustSucceed,
    /// One rule is broken, so the parser or the verifier must reject it.
    NearValid,
}

const RUN: &str = "RUN";
/// Definitions that use each other could otherwise double a command again and again.
const MAX_COMMAND_BYTES: usize = 1 << 16;
const PROMISES: [(Promise, &str); 3] = [
    (Promise::Valid, "MUST-VERIFY"),
    (Promise::MustSucceed, "MUST-SUCCEED"),
    (Promise::NearValid, "MUST-REJECT"),
];

impl Case {
    pub fn new(program: impl Into<String>, flags: Flags) -> Self {
        Self { program: program.into(), flags, promise: Promise::None }
    }

    /// One case for each `RUN` line of each part of a file, with the line on which that part starts.
    ///
    /// A part with no `RUN` line has no flags, unless the file is a lit test that asks for
    /// `--split-input-file`, whose `RUN` lines hold for all parts.
    pub fn read(file: &str) -> Vec<(usize, Self)> {
        let file = &file.replace("\r\n", "\n").replace('\r', "\n");
        let mut for_all_parts = run_lines(file);
        for_all_parts.retain(|command| command.contains("-split-input-file"));
        let mut cases = Vec::new();
        for (line, part) in parts(file) {
            let own = Some(run_lines(part)).filter(|commands| !commands.is_empty());
            let commands = own.as_ref().unwrap_or(&for_all_parts);
            let mut runs: indexmap::IndexSet<Flags> =
                commands.iter().map(|command| Flags::from_run_line(command)).collect();
            if runs.is_empty() {
                runs.insert(Flags::default());
            }
            let promise = Promise::read(part);
            cases.extend(runs.into_iter().map(|flags| (line, Self { program: part.into(), flags, promise })));
        }
        cases
    }

    /// The same flags and promise for another program.
    pub fn with_program(&self, program: impl Into<String>) -> Self {
        Self { program: program.into(), flags: self.flags.clone(), promise: self.promise }
    }

    /// The lines of the program, without those that state flags or a promise.
    pub fn body(&self) -> impl Iterator<Item = &str> {
        let names = || PROMISES.iter().map(|&(_, name)| name).chain([RUN]);
        self.program.lines().filter(move |line| names().all(|name| directive(line, name).is_none()))
    }

    /// The lines that state the flags and the promise.
    pub fn header(&self) -> String {
        let run = format!("// {RUN}: {}", self.flags);
        let promise = PROMISES.iter().find(|(promise, _)| *promise == self.promise);
        format!(
            "{}\n{}",
            run.trim_end(),
            promise.map(|(_, name)| format!("// {name}:\n")).unwrap_or_default()
        )
    }
}

/// A file that [`Case::read`] reads back as this case.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.header())?;
        self.body().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl Promise {
    fn read(text: &str) -> Self {
        let is_stated = |name| text.lines().any(|line| directive(line, name).is_some());
        PROMISES.iter().find(|(_, name)| is_stated(name)).map_or(Self::None, |&(promise, _)| promise)
    }
}

/// What follows `// NAME:`, if `line` is such a comment.
pub fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(line.trim_start().strip_prefix("//")?.trim_start().strip_prefix(name)?.strip_prefix(':')?.trim())
}

/// The texts between separators, each with the number of its first line.
fn parts(file: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next_line = 1;
    split_cases(file).into_iter().map(move |range| {
        let (part, line) = (&file[range], next_line);
        next_line += part.matches('\n').count();
        match part.strip_prefix(CASE_SEPARATOR) {
            Some(rest) => (line + 1, rest.split_once('\n').unwrap_or_default().1),
            None => (line, part),
        }
    })
}

/// The commands of the `RUN` lines, with what `DEFINE` and `REDEFINE` lines have named by then put in, as lit does.
fn run_lines(text: &str) -> Vec<String> {
    let (mut commands, mut definitions) = (Vec::new(), Vec::<(String, String)>::new());
    for (name, mut line) in lit_lines(text) {
        if name == RUN {
            // The last comes first, so that a definition can use earlier ones.
            for (pattern, value) in definitions.iter().rev() {
                if line.len() < MAX_COMMAND_BYTES {
                    line = line.replace(pattern, value);
                }
            }
            commands.push(line);
        } else if let Some((pattern, value)) = line.split_once('=').filter(|_| line.starts_with("%{")) {
            let (pattern, value) = (pattern.trim().into(), value.trim().into());
            match definitions.iter_mut().find(|(defined, _)| *defined == pattern) {
                Some((_, old)) => *old = value,
                None => definitions.push((pattern, value)),
            }
        }
    }
    commands
}

/// The lines that lit reads, each with its name. One that ends in a backslash goes on in the next.
fn lit_lines(text: &str) -> Vec<(&'static str, String)> {
    let mut lines: Vec<(&str, String)> = Vec::new();
    let read =
        |line| [RUN, "DEFINE", "REDEFINE"].into_iter().find_map(|name| Some((name, directive(line, name)?)));
    for (name, line) in text.lines().filter_map(read) {
        match lines.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, last)) => last.replace_range(last.len() - 1.., &format!(" {line}")),
            None => lines.push((name, line.into())),
        }
    }
    lines
}
