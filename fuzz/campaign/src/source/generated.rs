//! Programs from the engine's generators, fitted to a target.

use std::collections::BTreeSet;
use std::rc::Rc;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::{Passes, Program, Settings, generate_in};
use shakedown_engine::oracle::{Flags, PassFlag};
use shakedown_passes::pipeline::PASSES;

use super::{BATCH_SIZE, Batch, Plan, Source};
use crate::target::{Fit, Target};

/// Small programs find as much for each op, and reduce faster.
const PROGRAM_SIZE: usize = 14;

#[derive(Clone)]
pub struct Generated {
    fit: Fit,
    /// If any, each batch runs some of these, in this order.
    passes: Vec<PassFlag>,
    is_in_process: bool,
}

impl Generated {
    /// An error if one of `passes` fails on all input, or with none named, if all the usual ones do.
    pub fn new(target: &dyn Target, passes: Vec<PassFlag>) -> Result<Self> {
        let try_pass =
            |pass: &PassFlag| target.try_control(&Flags::default().with_passes(std::slice::from_ref(pass)));
        passes.iter().try_for_each(try_pass)?;
        let settings =
            Settings { size: Some(PROGRAM_SIZE), flags_off: Default::default(), ..Settings::default() };
        let fit = target.fit(settings)?;
        if passes.is_empty() {
            let advice = format!("`{}` has none of the usual passes; name some with --passes", target.name());
            let usual = PASSES.iter().filter(|pass| !fit.settings.flags_off.contains(pass.name));
            let mut tries = usual.map(|pass| try_pass(&PassFlag::new(pass.name, "")));
            let first = tries.next().ok_or_else(|| Diagnostic::unplaced(advice))?;
            if first.is_err() && tries.all(|outcome| outcome.is_err()) {
                first?;
            }
        }
        Ok(Self { fit, passes, is_in_process: target.is_in_process() })
    }
}

impl Source for Generated {
    fn batch(&mut self, plan: Plan) -> Result<Batch> {
        let (context, settings) = (Rc::default(), self.fit.settings.clone());
        let generate = move |settings: &Settings, index| {
            generate_in(&context, settings, &plan.bytes(index, settings.input_length()))
        };
        if self.is_in_process && self.passes.is_empty() {
            let programs = (0..BATCH_SIZE).map(move |index| generate(&settings, index));
            return Ok(Batch { programs: Box::new(programs), flags: None });
        }
        // The first program draws the passes, and the others are of its kind.
        let first = generate(&settings, 0);
        let flags = plan.choose_passes(&self.passes, self.fit.respell(Flags::from(&first.pipeline)));
        let pipeline = if self.is_in_process { flags.pipeline()? } else { first.pipeline };
        let settings = Settings { families: vec![first.family], passes: Passes::Fixed(pipeline), ..settings };
        let programs: Vec<Program> = (0..BATCH_SIZE).map(|index| generate(&settings, index)).collect();
        let has_unregistered_ops = programs.iter().any(|program| program.has_unregistered_ops);
        Ok(Batch {
            programs: Box::new(programs.into_iter()),
            flags: Some(if has_unregistered_ops { flags.allowing_unregistered() } else { flags }),
        })
    }

    fn switched_off(&self) -> BTreeSet<String> {
        self.fit.switched_off()
    }
}
