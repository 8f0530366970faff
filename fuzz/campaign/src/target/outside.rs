//! Any program that takes `mlir-opt`'s flags, as a target. A batch costs a few processes.

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::{Program, Settings};
use shakedown_engine::oracle::meaning::Effort;
use shakedown_engine::oracle::{
    self, Case, Compiler, Ending, Finding, Flags, Input, Judge, Kind, Oracles, PassFlag, Promise, Run,
    Skipped, Tool, Validity, Verdict,
};
use shakedown_engine::regression::{LitCheck, lit_test};

use super::nesting::{self, Nested};
use super::{Fit, Limits, OutsideTool, Target, split_command, tool_identity};

/// After so many crashes and hangs, the campaign should learn from them before the rest of the batch runs.
const MOST_DEATHS: usize = 3;
const ONE_THREAD: &str = "--mlir-disable-threading";

pub struct Outside {
    tool: OutsideTool,
    batch_judge: Judge,
}

impl Outside {
    /// `command` is split into words as a shell would. An error if the tool is missing or unusable.
    pub fn start(command: &str, limits: Limits) -> Result<Self> {
        OutsideTool::start(command, limits).map(Self::new)
    }

    /// Has programs in the tool's own dialects compared after the passes in `pipeline`, which is flags or a list of passes.
    pub fn lowering_with(mut self, pipeline: &str) -> Result<Self> {
        let passes = if pipeline.trim_start().starts_with('-') {
            self.accept(Flags::parse(&split_command(pipeline)?))?.passes
        } else {
            let list = pipeline.strip_prefix("builtin.module(").and_then(|rest| rest.strip_suffix(')'));
            (&self as &dyn Target).parse_passes(list.unwrap_or(pipeline))?
        };
        if passes.is_empty() {
            return Err(Diagnostic::unplaced(format!("'{pipeline}' names no pass to lower with")));
        }
        (&self as &dyn Target).try_control(&Flags::default().with_passes(&passes))?;
        self.tool.lowering = passes;
        Ok(self)
    }

    fn new(tool: OutsideTool) -> Self {
        Self { tool, batch_judge: Judge::new(Oracles::QUICK) }
    }

    /// Whether the passes write text of their own to standard output, where it passes for a part of the program.
    fn prints_a_report(&self, case: &Case) -> Result<bool> {
        let output = tempfile::NamedTempFile::new()
            .map_err(|error| Diagnostic::unplaced(format!("cannot make a temporary file: {error}")))?;
        let mut arguments = case.flags.arguments();
        arguments.extend(["-o".into(), output.path().display().to_string()]);
        Ok(!self.tool.execute(&arguments, &case.program)?.stdout.trim().is_empty())
    }
}

impl Target for Outside {
    fn name(&self) -> String {
        self.tool.to_string()
    }

    fn version(&self) -> Result<String> {
        self.tool.version()
    }

    fn tool(&self) -> &OutsideTool {
        &self.tool
    }

    fn with_short_timeout(&self) -> Result<Box<dyn Target>> {
        Ok(Box::new(Self::new(self.tool.with_short_timeout()?)))
    }

    fn is_in_process(&self) -> bool {
        false
    }

    fn accept(&self, flags: Flags) -> Result<Flags> {
        self.tool.schedule(flags)
    }

    fn vet(&self, flags: &Flags) -> Result<Flags> {
        self.accept(self.tool.vet(flags)?)
    }

    fn fit(&self, settings: Settings) -> Result<Fit> {
        Fit::probe(&self.tool, settings)
    }

    fn parts_of(&self, pass: &PassFlag) -> Result<Vec<PassFlag>> {
        self.tool.parts_of(pass)
    }

    fn judge_with(&self, case: &Case, options: oracle::Options) -> Result<Verdict> {
        let mut verdict = oracle::judge_with(case, Compiler::Outside(&self.tool), options)?;
        if verdict.finding().is_some_and(Finding::is_on_reading_back) && self.prints_a_report(case)? {
            verdict.ending = Ending::Compiled;
            let reason = "a pass prints more than the program".into();
            verdict.skipped.push(Skipped { oracle: Skipped::MEANING, reason });
        }
        Ok(verdict)
    }

    fn shows(&self, case: &Case, wanted: &Finding) -> Result<bool> {
        // The tool verifies its input before a pass can die, and with one pass there is no other to blame.
        if wanted.kind == Kind::Crash
            && !wanted.is_on_reading_back()
            && case.flags.pass_names() == [&wanted.pass]
        {
            let Run::Failed(found) = self.tool.run(&case.program, &case.flags)? else { return Ok(false) };
            return Ok(found.in_pass(&wanted.pass).is_same_as(wanted));
        }
        Ok(self.judge_for(case, wanted.kind)?.finding().is_some_and(|found| found.is_same_as(wanted)))
    }

    fn batch_size(&self) -> usize {
        usize::MAX
    }

    fn judge_batch(&self, programs: &[&Program], flags: Option<&Flags>) -> Result<Vec<Option<Verdict>>> {
        let flags =
            flags.ok_or_else(|| Diagnostic::unplaced("a batch for an outside tool must have flags"))?;
        let flags = &flags.clone().with_driver_flag(ONE_THREAD);
        let texts: Vec<String> = programs.iter().map(|program| program.ir.to_string()).collect();
        let mut inputs = Vec::new();
        for (program, text) in programs.iter().zip(&texts) {
            let validity =
                if program.promise == Promise::None { Validity::Unknown } else { Validity::Promised };
            inputs.push(Input { text, validity, ir: Ok(&program.ir), passes: &flags.passes });
        }
        let mut verdicts = vec![None; programs.len()];
        let compare =
            |at: usize, output: &_| verdicts[at] = Some(self.batch_judge.compare(&inputs[at], Ok(output)));
        let Nested { runs: nested_runs, put_off } =
            nesting::run(&self.tool, programs, &texts, flags, MOST_DEATHS, compare)?;

        let mut runs = vec![None; programs.len()];
        nested_runs.into_iter().for_each(|(at, run)| runs[at] = Some(run));
        let is_open = |&at: &usize| verdicts[at].is_none() && runs[at].is_none() && !put_off.contains(&at);
        let open: Vec<usize> = (0..programs.len()).filter(is_open).collect();
        let open_texts: Vec<&str> = open.iter().map(|&at| inputs[at].text).collect();
        for (at, run) in open.into_iter().zip(self.tool.run_until_deaths(&open_texts, flags, MOST_DEATHS)?) {
            runs[at] = run;
        }
        let others = self.batch_judge.judge(&self.tool, &inputs, runs, flags)?;
        Ok(verdicts.into_iter().zip(others).map(|(nested, other)| nested.or(other)).collect())
    }

    fn screen(&self, cases: &[Case], wanted: &Finding, effort: Effort) -> Result<Vec<Option<bool>>> {
        match cases.first().map(|case| &case.flags) {
            Some(flags) if flags.passes.last().is_some_and(|last| last.name == wanted.pass) => {
                let programs: Vec<&str> = cases.iter().map(|case| case.program.as_str()).collect();
                oracle::screen(&programs, flags, &self.tool, wanted, effort)
            }
            _ => cases.iter().map(|case| self.shows(case, wanted).map(Some)).collect(),
        }
    }

    fn test_file(&self, case: &Case, fault: &str, message: Option<&str>) -> Result<String> {
        let output = self.tool.run(&case.program, &case.flags)?.output().unwrap_or_default();
        let verdict = self.judge(case)?;
        let check = match (message, verdict.finding()) {
            (Some(text), _) => LitCheck::LacksMessage(text),
            (_, Some(found)) if found.kind == Kind::WrongCode => {
                LitCheck::OutputChanges { output: &output, reason: &found.detail }
            }
            _ => LitCheck::Survives,
        };
        Ok(lit_test(case, fault, &tool_identity(&self.name()), &check))
    }
}
