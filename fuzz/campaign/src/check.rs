//! Judges the cases of a file, and says how much that showed. `ok` and `fixed` are said only of what was tested.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::meaning::Effort;
use shakedown_engine::oracle::{
    Case, Ending, Flags, Kind, NO_MESSAGE, Options, Promise, Text, Tool, Verdict, judge_pair,
};

use crate::files::{error_in, read_json, read_program};
use crate::store::{RECORD, REPRODUCER, Record};
use crate::target::Target;

/// One case to judge.
pub struct Check {
    file: String,
    line: usize,
    case: Result<Case>,
    /// If a campaign found it, so that it is expected to fail.
    record: Option<Record>,
    /// A file that holds the output, so that no pass is run.
    against: Option<PathBuf>,
    settings: Settings,
}

#[derive(Clone, Copy)]
pub struct Settings {
    /// Whether a case passes on the other oracles if its meaning cannot be compared.
    pub allows_partial: bool,
    pub effort: Effort,
}

/// Of several, the last decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Passed,
    PassedInPart,
    Refused,
    Rejected,
    Fixed,
    OutsideContract,
    NotJudged,
    Failed,
    /// The compiler could not even be asked.
    Trouble,
}

impl Check {
    /// Those in `file`. If there are `flags`, they replace its `RUN` lines.
    pub fn read(file: &Path, target: &dyn Target, flags: &[String], settings: Settings) -> Vec<Self> {
        // A run with other flags says nothing of the finding.
        let is_replay = file.ends_with(REPRODUCER) && flags.is_empty();
        let record = if is_replay { read_json(&file.with_file_name(RECORD)).ok() } else { None };
        let check = |line: usize, case| Self {
            file: file.display().to_string(),
            line,
            case,
            record: record.clone(),
            against: None,
            settings,
        };
        let mut cases = match read_program(file) {
            Ok(text) => Case::read(&text),
            Err(error) => return vec![check(0, Err(error))],
        };
        if !flags.is_empty() {
            cases.dedup_by_key(|(line, _)| *line);
        }
        cases.into_iter().map(|(line, case)| check(line, target.prepare(case, flags))).collect()
    }

    /// The comparison of all of `input` with `output`, which `flags` made of it.
    pub fn of_pair(input: &Path, output: &Path, flags: &[String], settings: Settings) -> Self {
        let case = read_program(input).map(|text| Case::new(text, Flags::parse(flags)));
        Self {
            file: input.display().to_string(),
            line: 1,
            case,
            record: None,
            against: Some(output.into()),
            settings,
        }
    }

    /// The status, and lines that explain it to a person.
    pub fn run(&self, target: &dyn Target) -> (Status, String) {
        let outcome = self.case.clone().and_then(|case| self.try_run(&case, target));
        let (status, text) =
            outcome.unwrap_or_else(|error| (Status::Trouble, format!("not judged: {error}")));
        (status, format!("{}:{}: {text}\n", self.file, self.line))
    }

    fn judge(&self, case: &Case, target: &dyn Target) -> Result<Verdict> {
        let effort = self.settings.effort;
        let Some(output) = &self.against else {
            return target.judge_with(
                case,
                Options { effort, file: &self.file, lines_before: self.line.saturating_sub(1) },
            );
        };
        let (name, text) =
            (output.display().to_string(), read_program(output).map_err(|error| error_in(output, &error))?);
        let tool = (!target.is_in_process()).then(|| target.tool() as &dyn Tool);
        judge_pair(Text::new(&self.file, &case.program), Text::new(&name, &text), &case.flags, tool, effort)
    }

    fn try_run(&self, case: &Case, target: &dyn Target) -> Result<(Status, String)> {
        let mut verdict = self.judge(case, target)?;
        for _ in 1..self.record.as_ref().map_or(1, Record::runs_to_call_fixed) {
            if verdict.finding().is_none() {
                verdict = self.judge(case, target)?;
            }
        }
        if verdict.finding().is_some_and(|finding| finding.kind == Kind::Hang) {
            verdict = self.judge(case, target)?;
        }
        let (status, mut text) = match &verdict.ending {
            Ending::Failed(finding) if let Some(rule) = finding.exemption => {
                let seen = format!("{} gives: {}", finding.pass, finding.signature);
                (Status::OutsideContract, format!("outside the pass's contract: {rule}\n  {seen}"))
            }
            Ending::Failed(finding) if self.record.is_some() => {
                (Status::Failed, format!("still fails: {finding}"))
            }
            Ending::Failed(finding) => (Status::Failed, finding.to_string()),
            Ending::Rejected(error) if self.record.as_ref().is_some_and(|record| !record.input_valid) => {
                self.refused(case, error, target)?
            }
            Ending::Rejected(error) => rejected(case, error),
            Ending::Refused(error) => self.refused(case, error, target)?,
            Ending::Compiled => self.compiled(case, &verdict),
        };
        if status == Status::Failed && !case.flags.passes.is_empty() {
            write!(text, "\n  flags: {}", case.flags).ok();
        }
        if let (Status::Passed | Status::Fixed, Some(evidence)) = (status, verdict.evidence) {
            write!(text, "\n  meaning: {evidence}").ok();
        }
        for skipped in &verdict.skipped {
            write!(text, "\n  not applied: {}: {}", skipped.oracle, skipped.reason).ok();
        }
        Ok((status, text))
    }

    fn refused(&self, case: &Case, error: &Diagnostic, target: &dyn Target) -> Result<(Status, String)> {
        if !expects(case, error) {
            target.try_control(&case.flags)?;
        }
        Ok(if error.message == NO_MESSAGE {
            (Status::NotJudged, format!("not judged: the tool {error}"))
        } else if self.record.is_some() {
            (Status::Fixed, format!("fixed, now refused: {error}"))
        } else {
            (Status::Refused, format!("refused: {error}\n  not applied: all oracles on the output"))
        })
    }

    fn compiled(&self, case: &Case, verdict: &Verdict) -> (Status, String) {
        let needs_no_pass = self.record.is_some() || self.against.is_some() || case.promise != Promise::None;
        let gap = if case.flags.passes.is_empty() && !needs_no_pass {
            "no pass was asked for"
        } else if !verdict.skipped.is_empty() {
            "its meaning was not compared"
        } else if self.record.is_some() {
            return (Status::Fixed, "fixed".into());
        } else {
            return (Status::Passed, "ok".into());
        };
        if self.settings.allows_partial {
            (Status::PassedInPart, format!("ok, in part: {gap}"))
        } else {
            (Status::NotJudged, format!("not judged: {gap}; --allow-partial accepts the other oracles alone"))
        }
    }
}

fn rejected(case: &Case, error: &Diagnostic) -> (Status, String) {
    if case.promise == Promise::NearValid || expects(case, error) {
        (Status::Rejected, format!("invalid input, as the case expects: {error}"))
    } else {
        (Status::NotJudged, format!("not judged: invalid input: {error}"))
    }
}

/// Whether an `expected-error` comment of `case` quotes a part of `error`.
fn expects(case: &Case, error: &Diagnostic) -> bool {
    let comments = case.program.lines().filter_map(|line| Some(line.split_once("expected-error")?.1));
    let mut quotes = comments.filter_map(|comment| Some(comment.split_once("{{")?.1.rsplit_once("}}")?.0));
    quotes.any(|quote| error.message.contains(quote))
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::PassedInPart => "ok in part",
            Self::Refused => "refused",
            Self::Rejected => "invalid input",
            Self::Fixed => "fixed",
            Self::OutsideContract => "outside the pass's contract",
            Self::Failed => "with a finding",
            Self::NotJudged | Self::Trouble => "not judged",
        }
    }
}
