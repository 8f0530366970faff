//! How far the programs of this run got, in all and in each pass that their batch named.

use std::collections::BTreeMap;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Ending, Flags, PassFlag, Verdict};

use crate::store::Record;

#[derive(Default)]
pub struct Yields {
    all: Yield,
    passes: BTreeMap<String, Yield>,
}

#[derive(Default)]
struct Yield {
    valid: u64,
    compiled: u64,
    /// What stopped the first program that did not get through.
    obstacle: Option<String>,
}

impl Yields {
    pub fn record<'a>(&mut self, flags: Option<&Flags>, verdicts: impl Iterator<Item = &'a Verdict> + Clone) {
        for pass in flags.iter().flat_map(|flags| &flags.passes) {
            self.passes.entry(pass.name.clone()).or_default().record(verdicts.clone());
        }
        self.all.record(verdicts);
    }

    /// An error if no program got through, or none through one of `passes`, unless a finding is the reason.
    pub fn check_tested(&self, passes: &[PassFlag], records: &[Record]) -> Result<()> {
        // A reproducer that is an empty module shows only that the tool fails on all input.
        let at_fault = records.iter().filter(|record| record.ops != 1).map(|record| &record.cause.pass);
        if self.all.valid == 0 {
            return Err(self.all.untested("no valid program was run, so nothing was tested"));
        }
        if self.all.compiled == 0 && at_fault.clone().next().is_none() {
            return Err(self.all.untested("no program got through its passes, so nothing was tested"));
        }
        let unused = Yield::default();
        for PassFlag { name, .. } in passes {
            let of_pass = self.passes.get(name).unwrap_or(&unused);
            if of_pass.compiled == 0 && (of_pass.valid == 0 || !at_fault.clone().any(|pass| pass == name)) {
                return Err(
                    of_pass.untested(&format!("no program got through '{name}', so it was not tested"))
                );
            }
        }
        Ok(())
    }
}

impl Yield {
    fn record<'a>(&mut self, verdicts: impl Iterator<Item = &'a Verdict>) {
        for Verdict { ending, .. } in verdicts {
            let (is_valid, obstacle): (bool, &dyn ToString) = match ending {
                Ending::Rejected(error) => (false, error),
                Ending::Refused(error) => (true, error),
                Ending::Failed(finding) => (finding.input_valid, &finding.signature),
                Ending::Compiled => {
                    (self.valid, self.compiled) = (self.valid + 1, self.compiled + 1);
                    continue;
                }
            };
            self.valid += u64::from(is_valid);
            self.obstacle.get_or_insert_with(|| obstacle.to_string());
        }
    }

    fn untested(&self, what: &str) -> Diagnostic {
        Diagnostic::unplaced(format!("{what}: {}", self.obstacle.as_deref().unwrap_or("the run ended first")))
    }
}
