//! What the tool has lately printed for a program with no pass.
//!
//! Each judgement has the tool read the input and the output, and triage judges one program many times.

use std::collections::VecDeque;
use std::sync::Mutex;

use shakedown_core::Result;
use shakedown_engine::oracle::{Case, Flags, Run};

use crate::lock;

const MOST_KEPT: usize = 32;

#[derive(Default)]
pub struct Reprints(Mutex<VecDeque<(Case, String)>>);

impl Reprints {
    /// Only output is kept, so a failure is always seen anew.
    pub fn recall_or(&self, program: &str, flags: &Flags, run: impl FnOnce() -> Result<Run>) -> Result<Run> {
        let case = Case::new(program, flags.clone());
        if let Some((_, output)) = lock(&self.0).iter().find(|(known, _)| *known == case) {
            return Ok(Run::Output(output.clone()));
        }
        let run = run()?;
        if let Run::Output(output) = &run {
            let mut kept = lock(&self.0);
            kept.push_front((case, output.clone()));
            kept.truncate(MOST_KEPT);
        }
        Ok(run)
    }
}

#[test]
fn output_is_recalled_for_the_same_program_and_flags() {
    let reprints = Reprints::default();
    let ask = |program, flags: &[&str], answer: &Run| {
        reprints.recall_or(program, &Flags::parse(flags), || Ok(answer.clone())).unwrap()
    };
    let (error, first, second) = (Run::Error("no".into()), Run::Output("1".into()), Run::Output("2".into()));
    assert_eq!(ask("a", &[], &error), error);
    assert_eq!(ask("a", &[], &first), first);
    assert_eq!(ask("a", &[], &second), first);
    assert_eq!(ask("b", &[], &second), second);
    assert_eq!(ask("a", &["--mlir-print-op-generic"], &second), second);
}
