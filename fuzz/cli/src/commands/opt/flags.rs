//! The driver's own flags, spelled as `mlir-opt` spells them, and its help.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches};
use shakedown_core::syntax::CASE_SEPARATOR;
use shakedown_core::{Diagnostic, Result};
use shakedown_passes::pipeline::{OptionKind, PASSES, advice_on_flag, split_flag};

const EXAMPLE: &str = "Examples:
  shakedown opt model.mlir --one-shot-bufferize=bufferize-function-boundaries -o out.mlir
  shakedown opt --tool mlir-opt model.mlir --cse --one-shot-bufferize --convert-linalg-to-loops";

/// Runs passes on a file, and exits with 1 after a diagnostic. Flags take one dash or two.
#[derive(clap::Parser)]
#[command(name = "shakedown opt", version, no_binary_name = true, args_override_self = true)]
#[command(override_usage = "shakedown opt [FILE] [FLAGS] [--PASS[=OPTIONS]]...")]
pub struct Flags {
    /// The input; '-' is standard input
    #[arg(default_value = "-")]
    pub file: PathBuf,
    /// The output, written only if all went well; '-' is standard output
    #[arg(short, default_value = "-", value_name = "FILE")]
    pub output: PathBuf,
    /// Passes as 'builtin.module(pass{options},func.func(pass))'
    #[arg(short, long = "pass-pipeline", value_name = "PIPELINE")]
    _pass_pipeline: Option<String>,
    /// Hand other passes and flags, and input that cannot be read, to this program, such as `mlir-opt`
    #[arg(long = "tool", value_name = "CMD")]
    _tool: Option<String>,
    /// Accept ops, types and attributes of dialects that upstream does not have
    #[arg(long)]
    pub allow_unregistered_dialect: bool,
    /// Treat each part between markers, by default '// -----', as a file of its own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    split_input_file: Option<String>,
    /// What stands between the outputs of those parts
    #[arg(long, value_name = "MARKER", default_value = CASE_SEPARATOR)]
    pub output_split_marker: String,
    /// Succeed if the diagnostics are those that 'expected-error' and 'expected-note' comments name
    #[arg(long)]
    pub verify_diagnostics: bool,
    /// Verify after each pass (the default); turn off with --verify-each=false
    #[arg(long, default_value = "true")]
    pub verify_each: bool,
    /// Print every op in generic form
    #[arg(long)]
    pub mlir_print_op_generic: bool,
    /// Print the location of every op and argument
    #[arg(long)]
    pub mlir_print_debuginfo: bool,
    /// Print the program on standard error before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub mlir_print_ir_before: Vec<String>,
    /// The same, after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub mlir_print_ir_after: Vec<String>,
    /// The same, before each pass
    #[arg(long)]
    pub mlir_print_ir_before_all: bool,
    /// The same, after each pass
    #[arg(long)]
    pub mlir_print_ir_after_all: bool,
    /// Report the time of each step on standard error
    #[arg(long)]
    pub mlir_timing: bool,
    /// For the tool; our passes have only one thread
    #[arg(long)]
    pub mlir_disable_threading: bool,
}

impl Flags {
    /// Reads the `arguments` that are not passes. Exits after `--help` or `--version`.
    pub fn read(arguments: &[String]) -> Result<Self> {
        let mut command = Self::built_command();
        let spelled =
            arguments.iter().map(|argument| respell(argument, &command)).collect::<Result<Vec<_>>>()?;
        if spelled.iter().any(|argument| argument == "--help" || argument == "-h") {
            command = command.after_help(format!("{}\n{EXAMPLE}", describe_passes()));
        }
        let flags =
            command.try_get_matches_from(spelled).and_then(|matches| Self::from_arg_matches(&matches));
        flags.map_err(|error| {
            if !error.use_stderr() {
                error.exit();
            }
            let message = error.to_string();
            Diagnostic::unplaced(message.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })
    }

    /// The name of each flag, with whether the next argument may be its value.
    pub fn names() -> HashMap<String, bool> {
        let mut names = HashMap::new();
        for flag in Self::built_command().get_arguments() {
            let takes_next = flag.get_action().takes_values() && !flag.is_require_equals_set();
            let spellings =
                flag.get_long().map(String::from).into_iter().chain(flag.get_short().map(String::from));
            names.extend(spellings.map(|name| (name, takes_next)));
        }
        names
    }

    /// Where the input is to be split, if at all.
    pub fn split_marker(&self) -> Option<&str> {
        match self.split_input_file.as_deref()? {
            "false" | "0" => None,
            "" | "true" | "1" => Some(CASE_SEPARATOR),
            marker => Some(marker),
        }
    }

    fn built_command() -> clap::Command {
        let mut command = Self::command().mut_args(with_optional_value);
        command.build();
        command
    }
}

/// The argument that most likely names the input, for errors about the other arguments.
pub fn likely_input(arguments: &[String]) -> PathBuf {
    let names = Flags::names();
    let takes_value =
        |flag: &str| matches!(split_flag(flag), Some((name, None)) if names.get(name) == Some(&true));
    let is_input =
        |&at: &usize| !arguments[at].starts_with('-') && (at == 0 || !takes_value(&arguments[at - 1]));
    (0..arguments.len()).find(is_input).map_or("-", |at| &arguments[at]).into()
}

/// Lets a switch be written `--name`, `--name=true` or `--name=0`.
fn with_optional_value(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    let default = if flag.get_default_values().is_empty() { "false" } else { "true" };
    (flag.action(ArgAction::Set).value_parser(BoolishValueParser::new()).value_name("BOOL"))
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .default_value(default)
        .hide_default_value(true)
        .hide_possible_values(true)
}

/// `argument` with as many dashes as clap wants.
fn respell(argument: &str, command: &clap::Command) -> Result<String> {
    let Some((name, _)) = split_flag(argument) else { return Ok(argument.into()) };
    let flag = argument.trim_start_matches('-');
    let long_names = || command.get_arguments().filter_map(Arg::get_long);
    if long_names().any(|long| long == name) {
        Ok(format!("--{flag}"))
    } else if command.get_arguments().filter_map(Arg::get_short).any(|short| name.chars().eq([short])) {
        Ok(format!("-{flag}"))
    } else {
        let hint = advice_on_flag(name, long_names());
        Err(Diagnostic::unplaced(format!("unknown flag or pass '{name}'{hint}")))
    }
}

fn describe_passes() -> String {
    let mut text = String::from("Passes, each with its options, which are given as --PASS=\"a b=1\":\n");
    for pass in PASSES {
        _ = writeln!(text, "  --{}\n      {}", pass.name, pass.summary);
        for option in pass.options {
            let value = match option.kind {
                OptionKind::Flag { default: false } => String::new(),
                OptionKind::Flag { default: true } => "=<true|false> (default true)".into(),
                OptionKind::Number { default } => format!("=<number> (default {default})"),
                OptionKind::Choice(words) => format!("=<{}>", words.join("|")),
                OptionKind::List => "=<a,b,...>".into(),
                OptionKind::Text => "=<text>".into(),
            };
            _ = writeln!(text, "        {}{value}: {}", option.name, option.summary);
        }
    }
    text
}
