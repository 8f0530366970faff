//! The runs of `--tool`, each from a file to a file, since some passes print on standard output.
//!
//! A program goes back and forth in generic form with its locations. Flags about the look of the output wait for the
//! last run, as some of them lose data.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use shakedown_campaign::target::process::{self, End};
use shakedown_campaign::target::{Limits, OutsideTool};
use shakedown_core::{Context, Diagnostic, Result};
use shakedown_engine::oracle::{ALLOW_UNREGISTERED, PRINT_GENERIC};
use shakedown_passes::PassInfo;
use shakedown_passes::pipeline::split_flag;
use tempfile::TempDir;

use super::flags::Flags;
use crate::files;

/// How the names begin of the flags that ask for an encoding, and of those that change how text is printed.
const ENCODING_FLAGS: [&str; 2] = ["emit-bytecode", "elide-resource-data"];
const PRINTING_FLAGS: [&str; 10] = [
    "mlir-elide-",
    "mlir-pretty-debuginfo",
    "mlir-print-debuginfo",
    "mlir-print-elementsattrs",
    "mlir-print-local-scope",
    "mlir-print-op-generic",
    "mlir-print-skip-regions",
    "mlir-print-unique-ssa-ids",
    "mlir-print-value-users",
    "mlir-use-nameloc",
];
/// Those that report on passes, and would say nothing of a run that has none.
const REPORTING_FLAGS: [&str; 6] = [
    "dump-pass-pipeline",
    "mlir-generate-reproducer",
    "mlir-pass-statistics",
    "mlir-print-ir-",
    "mlir-timing",
    "remark",
];

pub struct Helper {
    tool: OutsideTool,
    /// Each is one argument.
    flags: Vec<String>,
    /// Whether the command line has a flag that only the tool understands.
    pub has_own_flags: bool,
    folder: Option<TempDir>,
}

pub enum Input<'a> {
    /// The user's file.
    File(&'a Path),
    /// Some or all of the user's input, whose places are to be given under its name.
    Source(&'a [u8]),
    /// A program that has its locations.
    Located(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// What we read.
    Generic,
    /// Leaves the printing flags free for the tool's dumps of the program.
    Bytecode,
    /// What the user asked for.
    Final,
}

pub struct Ran {
    /// `None` if the tool reported an error.
    pub program: Option<Vec<u8>>,
    pub messages: String,
}

impl Helper {
    /// `own_flags` are those that we do not know. The tool also gets those of `shared` that mean something to it.
    pub fn new(tool: OutsideTool, shared: &Flags, own_flags: Vec<String>) -> Self {
        let switches = [
            (shared.allow_unregistered_dialect, ALLOW_UNREGISTERED),
            (shared.mlir_disable_threading, "--mlir-disable-threading"),
            (shared.mlir_print_debuginfo, "--mlir-print-debuginfo"),
            (shared.mlir_print_ir_after_all, "--mlir-print-ir-after-all"),
            (shared.mlir_print_ir_before_all, "--mlir-print-ir-before-all"),
            (shared.mlir_print_op_generic, PRINT_GENERIC),
            (shared.mlir_timing, "--mlir-timing"),
            (!shared.verify_each, "--verify-each=false"),
            // As when the tool checks expectations itself.
            (shared.verify_diagnostics, "--mlir-print-op-on-diagnostic=false"),
        ];
        let mut flags: Vec<String> = switches.iter().filter(|it| it.0).map(|it| it.1.into()).collect();
        for (when, passes) in
            [("before", &shared.mlir_print_ir_before), ("after", &shared.mlir_print_ir_after)]
        {
            let theirs = passes.iter().filter(|pass| PassInfo::named(pass).is_none());
            flags.extend(theirs.map(|pass| format!("--mlir-print-ir-{when}={pass}")));
        }
        Self { tool, has_own_flags: !own_flags.is_empty(), flags: [flags, own_flags].concat(), folder: None }
    }

    /// The form in which a stretch of passes is to hand its program on.
    pub fn intermediate_form(&self) -> Form {
        if self.flags.iter().any(|flag| is_among(flag, &["mlir-print-ir-"])) {
            Form::Bytecode
        } else {
            Form::Generic
        }
    }

    /// Runs `passes` on `input`, whose source goes by `name`. It is an error if the tool ends in any way but the usual two.
    pub fn run(&mut self, input: Input, name: &str, passes: &[String], form: Form) -> Result<Ran> {
        let in_folder = |error| Diagnostic::unplaced(format!("cannot use a temporary file: {error}"));
        let folder = self.folder().map_err(in_folder)?;
        let [source, located, output] = ["source", "located", "output"].map(|name| folder.join(name));
        let write = |path: PathBuf, bytes| std::fs::write(&path, bytes).map(|()| path).map_err(in_folder);
        let path = match input {
            Input::File(path) => path.into(),
            Input::Source(bytes) => write(source.clone(), bytes)?,
            Input::Located(bytes) => write(located.clone(), bytes)?,
        };
        // That of an earlier run must not pass for this one's.
        write(output.clone(), &[])?;

        let mut command = command(&self.tool);
        command.arg(path).args(self.flags_for(passes, form)).args(passes).arg("-o").arg(&output);
        let finished =
            process::run(&mut command, "", Limits::NONE).map_err(|error| cannot_run(&self.tool, &error))?;
        let source = source.to_string_lossy();
        files::print(&finished.stdout.replace(&*source, name)).ok();
        let messages =
            finished.stderr.replace(&*source, name).replace(&*located.to_string_lossy(), "<between passes>");
        let End::Exited(status) = finished.end else {
            return Err(cannot_run(&self.tool, &"it passed a limit"));
        };
        let program = match status.code() {
            Some(0) => Some(std::fs::read(&output).map_err(in_folder)?),
            Some(1) if messages.contains("error: ") => None,
            _ => {
                files::report(&messages);
                let task = if passes.is_empty() {
                    "converting the program".into()
                } else {
                    format!("running {}", passes.join(" "))
                };
                return Err(Diagnostic::unplaced(format!(
                    "`{}` ended with {status} while {task}",
                    self.tool
                )));
            }
        };
        if program.as_ref().is_some_and(Vec::is_empty) {
            files::report(&messages);
            return Err(Diagnostic::unplaced(format!("`{}` wrote no program", self.tool)));
        }
        let rename = |text: Vec<u8>| {
            String::from_utf8_lossy(&text).replace(&escaped(&source), &escaped(name)).into_bytes()
        };
        Ok(Ran { program: if form == Form::Generic { program.map(rename) } else { program }, messages })
    }

    fn flags_for(&self, passes: &[String], form: Form) -> impl Iterator<Item = &str> {
        let (added, left_out): (&[&str], _) = match form {
            Form::Generic => {
                (&[PRINT_GENERIC, "--mlir-print-debuginfo"], [&ENCODING_FLAGS[..], &PRINTING_FLAGS].concat())
            }
            Form::Bytecode => (&["--emit-bytecode"], ENCODING_FLAGS.to_vec()),
            Form::Final => (&[], Vec::new()),
        };
        let is_idle = passes.is_empty();
        let applies =
            move |flag: &&str| !(is_among(flag, &left_out) || is_idle && is_among(flag, &REPORTING_FLAGS));
        self.flags.iter().map(String::as_str).filter(applies).chain(added.iter().copied())
    }

    fn folder(&mut self) -> io::Result<PathBuf> {
        let folder = self.folder.take().map_or_else(|| TempDir::with_prefix("shakedown-opt-"), Ok)?;
        Ok(self.folder.insert(folder).path().into())
    }
}

/// Lets `tool` do all the work, with our standard input and error. Gives its output, and whether it succeeded.
pub fn run_alone(tool: &OutsideTool, arguments: &[String]) -> Result<(Vec<u8>, bool)> {
    let ran = command(tool).args(arguments).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let ran = ran.map_err(|error| cannot_run(tool, &error))?;
    if ran.status.code().is_none() {
        return Err(Diagnostic::unplaced(format!("`{tool}` ended with {}", ran.status)));
    }
    Ok((ran.stdout, ran.status.success()))
}

/// Without the environment that a campaign gives the tool to bring out its faults.
fn command(tool: &OutsideTool) -> Command {
    let mut command = Command::new(&tool.command()[0]);
    command.args(&tool.command()[1..]);
    command
}

fn cannot_run(tool: &OutsideTool, error: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot run `{tool}`: {error}"))
}

fn is_among(flag: &str, prefixes: &[&str]) -> bool {
    split_flag(flag).is_some_and(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}

/// `text` as it stands between the quotes of a string in a program.
fn escaped(text: &str) -> String {
    let cx = Context::default();
    cx.show_attr(cx.string_attr(text)).trim_matches('"').into()
}
