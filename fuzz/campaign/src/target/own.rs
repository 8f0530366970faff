//! Our own passes, judged in this process.

use shakedown_core::Result;
use shakedown_engine::generate::Program;
use shakedown_engine::oracle::{self, Case, Compiler, Ending, Finding, Flags, Run, Signature, Tool, Verdict};
use shakedown_engine::regression;

use super::{Limits, OutsideTool, Target};

pub struct OwnPasses {
    /// A hang or a stack overflow in the passes would take this process with it, so a case runs in another first.
    guard: OutsideTool,
}

impl OwnPasses {
    pub const NAME: &str = "shakedown opt";

    /// `shakedown` is the path of that program.
    pub fn new(shakedown: &str, limits: Limits) -> Self {
        Self { guard: OutsideTool::new(vec![shakedown.into(), "opt".into()], limits) }
    }

    /// What ends the process that runs the first `count` passes of `case`. A panic would not.
    fn fatal_finding(&self, case: &Case, count: usize) -> Result<Option<Finding>> {
        match self.guard.run(&case.program, &case.flags.with_passes(&case.flags.passes[..count]))? {
            Run::Failed(finding) if !matches!(finding.signature, Signature::Panic { .. }) => {
                Ok(Some(finding))
            }
            _ => Ok(None),
        }
    }
}

impl Target for OwnPasses {
    fn name(&self) -> String {
        Self::NAME.into()
    }

    fn version(&self) -> Result<String> {
        Ok(format!("shakedown {}", env!("CARGO_PKG_VERSION")))
    }

    fn tool(&self) -> &OutsideTool {
        &self.guard
    }

    fn with_short_timeout(&self) -> Result<Box<dyn Target>> {
        Ok(Box::new(Self { guard: self.guard.with_short_timeout()? }))
    }

    fn is_in_process(&self) -> bool {
        true
    }

    fn accept(&self, flags: Flags) -> Result<Flags> {
        flags.pipeline().map(|_| flags)
    }

    fn judge_with(&self, case: &Case, options: oracle::Options) -> Result<Verdict> {
        let passes = &case.flags.passes;
        let Some(mut finding) = self.fatal_finding(case, passes.len())? else {
            return oracle::judge_with(case, Compiler::Own, options);
        };
        let mut count = passes.len();
        for fewer in 0..passes.len() {
            if let Some(earlier) = self.fatal_finding(case, fewer)? {
                (count, finding) = (fewer, earlier);
                break;
            }
        }
        let finding = match passes[..count].last() {
            Some(pass) => finding.in_pass(&pass.name),
            None => Finding { input_valid: false, ..finding },
        };
        Ok(Ending::Failed(finding).into())
    }

    /// More would push each other out of the cache.
    fn batch_size(&self) -> usize {
        64
    }

    fn judge_batch(&self, programs: &[&Program], flags: Option<&Flags>) -> Result<Vec<Option<Verdict>>> {
        let shared = flags.map(Flags::pipeline).transpose()?;
        let inputs = programs
            .iter()
            .map(|program| (&program.ir, shared.as_ref().unwrap_or(&program.pipeline), program.promise));
        Ok(oracle::judge_each(inputs).into_iter().map(Some).collect())
    }

    fn test_file(&self, case: &Case, fault: &str, _message: Option<&str>) -> Result<String> {
        Ok(regression::new_file(case, fault))
    }
}
