//! What a reduction keeps: a finding, a message, or the approval of a script.

use std::process::Command;
use std::time::Instant;
use std::{fs, io};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::meaning::Effort;
use shakedown_engine::oracle::{Case, Finding, Kind, Promise};
use shakedown_engine::reduce::{Predicate, Settings};

use super::premise::Premise;
use crate::target::process::{self, End, Finished, Limits};
use crate::target::{Frames, Target, split_command};

pub enum Goal {
    /// The same kind, pass and signature.
    Finding(Finding),
    /// Text in what the compiler prints.
    Message(String),
    Script(Script),
}

/// A test as C-Reduce has it: exit 0 means that the candidate still fails.
pub struct Script {
    command: Vec<String>,
    file_name: String,
    limits: Limits,
}

/// A goal, asked of one compiler: the reducer's test of whether a candidate still fails.
pub struct Interestingness<'a> {
    goal: &'a Goal,
    target: &'a dyn Target,
    premise: Premise,
    effort: Effort,
    /// When to give up, which leaves the best result so far.
    pub deadline: Option<Instant>,
    pub on_improvement: &'a (dyn Fn(&Case) + Sync),
}

/// Candidates for one run of an outside tool. More would mostly be made stale by the first that succeeds.
const BATCH_SIZE: usize = 16;
/// Runs of the input that it takes to notice a crash that comes only now and then.
const TRIALS_OF_A_CRASH: usize = 6;

impl Goal {
    /// What it means that an input does not meet this goal.
    pub fn absence(&self) -> String {
        match self {
            Self::Finding(finding) => format!("it showed this once, but not again: {}", finding.title()),
            Self::Message(text) => format!("the compiler does not print \"{text}\""),
            Self::Script(_) => "the script does not exit 0 on it".into(),
        }
    }
}

impl<'a> Interestingness<'a> {
    pub fn new(goal: &'a Goal, target: &'a dyn Target, input: &Case) -> Result<Self> {
        let premise = match goal {
            Goal::Finding(finding) if finding.kind.rests_on_promise() && input.promise != Promise::None => {
                Premise::of_promise(input, target)?
            }
            // A finding in a pass implies valid input.
            Goal::Finding(_) => Premise::None,
            Goal::Message(_) | Goal::Script(_) => Premise::Valid.or(Premise::None, input, target)?,
        };
        // Many candidates loop for ever, so they get long runs only if the input needs those to show its wrong code.
        let shows_briefly = match goal {
            Goal::Finding(wanted) if wanted.kind == Kind::WrongCode => {
                target.screen(std::slice::from_ref(input), wanted, Effort::Brief)? == [Some(true)]
            }
            _ => false,
        };
        let effort = if shows_briefly { Effort::Brief } else { Effort::Thorough };
        Ok(Self { goal, target, premise, effort, deadline: None, on_improvement: &|_| {} })
    }

    pub(crate) fn check_time(&self) -> Result<()> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(Diagnostic::unplaced("out of time"));
        }
        Ok(())
    }

    /// Whether the program must stay as it is, for want of a judge of the promise.
    pub fn is_frozen(&self) -> bool {
        matches!(self.premise, Premise::Unchanged(_))
    }

    pub fn settings(&self, jobs: usize) -> Settings {
        let trials = match self.goal {
            Goal::Finding(finding) if finding.kind != Kind::Crash => 1,
            _ => TRIALS_OF_A_CRASH,
        };
        Settings { jobs, trials, shrinks_flags: !matches!(self.goal, Goal::Script(_)) }
    }
}

impl Predicate for Interestingness<'_> {
    fn holds(&self, case: &Case) -> Result<bool> {
        self.check_time()?;
        let holds = match self.goal {
            Goal::Finding(wanted) => self.target.shows(case, wanted)?,
            Goal::Message(text) => {
                says(&self.target.tool().execute(&case.flags.arguments(), &case.program)?, text)
            }
            Goal::Script(script) => script.approves(case)?,
        };
        Ok(holds && self.premise.holds(case, self.target)?)
    }

    fn screen(&self, cases: &[Case]) -> Result<Vec<Option<bool>>> {
        self.check_time()?;
        match (self.goal, cases.first().map(|case| &case.flags)) {
            (Goal::Finding(wanted), Some(flags))
                if wanted.pass != Finding::NO_PASS && !flags.pass_names().contains(&wanted.pass.as_str()) =>
            {
                Ok(vec![Some(false); cases.len()])
            }
            (Goal::Finding(wanted), _) if !wanted.kind.rests_on_promise() => {
                self.target.screen(cases, wanted, self.effort)
            }
            (Goal::Message(text), Some(flags)) => {
                let programs: Vec<&str> = cases.iter().map(|case| case.program.as_str()).collect();
                let runs = self.target.tool().execute_many(&flags.arguments(), &programs, Frames::Named)?;
                Ok(runs.iter().map(|run| Some(says(run.as_ref()?, text))).collect())
            }
            _ => cases.iter().map(|case| self.holds(case).map(Some)).collect(),
        }
    }

    fn batch_size(&self) -> usize {
        if matches!(self.goal, Goal::Script(_)) || self.target.is_in_process() { 1 } else { BATCH_SIZE }
    }

    fn compile(&self, case: &Case) -> Result<Option<String>> {
        self.target.compile(case)
    }

    fn improved(&self, best: &Case) {
        (self.on_improvement)(best);
    }
}

impl Script {
    /// `line` is the path of a script, or a command. Candidates will be in a file named `file_name`.
    pub fn new(line: &str, file_name: &str, limits: Limits) -> Result<Self> {
        let is_file = |word: &str| std::path::Path::new(word).is_file();
        let mut command = if is_file(line) { vec![line.into()] } else { split_command(line)? };
        // It runs in another folder.
        for word in command.iter_mut().filter(|word| is_file(word)) {
            *word = std::path::absolute(&word).map_or(word.clone(), |path| path.to_string_lossy().into());
        }
        Ok(Self { command, file_name: file_name.into(), limits })
    }

    fn approves(&self, case: &Case) -> Result<bool> {
        let cannot_run =
            |error| Diagnostic::unplaced(format!("cannot run the script {}: {error}", self.command[0]));
        Ok(
            matches!(self.run(&case.to_string()).map_err(cannot_run)?.end, End::Exited(status) if status.success()),
        )
    }

    /// The candidate is in the script's folder, in its last argument and on its standard input.
    fn run(&self, text: &str) -> io::Result<Finished> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join(&self.file_name);
        fs::write(&file, text)?;
        let mut command = Command::new(&self.command[0]);
        process::run(command.args(&self.command[1..]).arg(&file).current_dir(&folder), text, self.limits)
    }
}

fn says(run: &Finished, text: &str) -> bool {
    run.stderr.contains(text) || run.stdout.contains(text)
}
