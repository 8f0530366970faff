//! A compiler in another process, as the oracles see it.

use shakedown_core::Result;

use super::{Finding, Flags, PRINT_GENERIC, PassFlag};

pub trait Tool: Sync {
    /// Runs the tool once. An error means that it could not be asked, and says nothing about the program.
    fn run(&self, program: &str, flags: &Flags) -> Result<Run>;

    /// The passes that turn its own dialects into ones that we can run, if the user has named any.
    fn lowering(&self) -> &[PassFlag] {
        &[]
    }

    /// Runs the tool on as many of `programs` as one process gets through, and on one at least. A crash may
    /// owe something to the programs before it.
    fn run_many(&self, programs: &[&str], flags: &Flags) -> Result<Vec<Option<Run>>> {
        programs.iter().map(|program| self.run(program, flags).map(Some)).collect()
    }

    /// Like [`Self::run_many`], going on in a new process until the tool has died or hung `most_deaths` times.
    fn run_until_deaths(
        &self,
        programs: &[&str],
        flags: &Flags,
        most_deaths: usize,
    ) -> Result<Vec<Option<Run>>> {
        let mut runs: Vec<Option<Run>> = vec![None; programs.len()];
        loop {
            let open: Vec<usize> = (0..runs.len()).filter(|&at| runs[at].is_none()).collect();
            let deaths = runs.iter().filter(|run| matches!(run, Some(Run::Failed(_)))).count();
            if open.is_empty() || deaths >= most_deaths {
                return Ok(runs);
            }
            let texts: Vec<&str> = open.iter().map(|&at| programs[at]).collect();
            open.into_iter().zip(self.run_many(&texts, flags)?).for_each(|(at, run)| runs[at] = run);
        }
    }

    fn run_all(&self, programs: &[&str], flags: &Flags) -> Result<Vec<Run>> {
        Ok(self.run_until_deaths(programs, flags, usize::MAX)?.into_iter().flatten().collect())
    }
}

/// How one run of a [`Tool`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    Output(String),
    /// With a diagnostic; this is all of its standard error.
    Error(String),
    /// With a crash or a hang. The pass is not named yet.
    Failed(Finding),
}

impl Run {
    pub fn output(self) -> Option<String> {
        if let Self::Output(text) = self { Some(text) } else { None }
    }
}

/// Stands for the message of a run that gave none.
pub const NO_MESSAGE: &str = "printed no output and no message";

/// The message of the first error in what a tool wrote.
pub fn first_error(errors: &str) -> &str {
    let message = errors.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    // Python ends its account of an exception with the cause.
    let is_traceback = errors.starts_with("Traceback");
    let line = if is_traceback {
        errors.lines().rfind(|line| !line.trim().is_empty())
    } else {
        errors.lines().next()
    };
    message.or(line).unwrap_or(NO_MESSAGE)
}

/// Has the tool parse and verify `program`, and print its generic form.
pub fn reread(program: &str, flags: &Flags, tool: &dyn Tool) -> Result<Run> {
    tool.run(program, &rereading(flags))
}

pub(super) fn rereading(flags: &Flags) -> Flags {
    flags.with_passes(&[]).with_driver_flag(PRINT_GENERIC)
}
