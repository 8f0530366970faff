//! What the tool has lately printed for a program with no pass.
//!
//! Each judgement has the tool read the input and the output, and triage judges one program many times.

use std::collections::VecDeque;
use std::sync::Mutex;

use shakedown_engine::oracle::{Case, Flags, Run};

use crate::lock;

const MOST_KEPT: usize = 32;

#[derive(Default)]
pub struct Reprints(Mutex<VecDeque<(Case, String)>>);

impl Reprints {
    pub fn recall(&self, program: &str, flags: &Flags) -> Option<String> {
        let kept = lock(&self.0);
        let (_, output) = kept.iter().find(|(case, _)| case.program == program && case.flags == *flags)?;
        Some(output.clone())
    }

    /// A failure is not kept, and neither is what a pass did, so that both are always seen anew.
    pub fn keep(&self, program: &str, flags: &Flags, run: &Run) {
        if let (Run::Output(output), []) = (run, flags.passes.as_slice()) {
            let mut kept = lock(&self.0);
            kept.push_front((Case::new(program, flags.clone()), output.clone()));
            kept.truncate(MOST_KEPT);
        }
    }
}

#[test]
fn only_output_that_needed_no_pass_is_recalled() {
    let (reprints, plain, cse) = (Reprints::default(), Flags::default(), Flags::parse(&["--cse"]));
    reprints.keep("good", &plain, &Run::Output("printed".into()));
    reprints.keep("good", &cse, &Run::Output("optimized".into()));
    reprints.keep("bad", &plain, &Run::Error("no".into()));
    assert_eq!(reprints.recall("good", &plain).as_deref(), Some("printed"));
    assert_eq!([reprints.recall("good", &cse), reprints.recall("bad", &plain)], [None, None]);
}
