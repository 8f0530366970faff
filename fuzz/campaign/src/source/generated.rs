//! Programs from the engine's generators, fitted to a target.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::contract::upstream::keeps_meaning;
use shakedown_engine::generate::{Family, Passes, Program, Settings, generate_in};
use shakedown_engine::oracle::{Flags, PassFlag};
use shakedown_passes::PassInfo;
use shakedown_passes::pipeline::PASSES;

use super::{Aim, BATCH_SIZE, Batch, Menu, Plan, Source, Subject};
use crate::target::{Fit, OPTION_BYTES, PassHelp, Target};

/// Small programs find as much for each op, and reduce faster.
const PROGRAM_SIZE: usize = 14;

#[derive(Clone)]
pub struct Generated {
    fit: Fit,
    /// If any, each batch runs some of these, in this order.
    passes: Vec<PassFlag>,
    menu: Menu,
    /// What the tool says of the passes on the menu.
    help: BTreeMap<String, PassHelp>,
    is_in_process: bool,
}

impl Generated {
    /// With no `passes`, it runs the bufferization and GPU passes, or all if the target has none of those. An error if
    /// one of `passes` fails on all input, or with none named, if all the usual ones do.
    pub fn new(target: &dyn Target, passes: Vec<PassFlag>) -> Result<Self> {
        let try_pass =
            |pass: &PassFlag| target.try_control(&Flags::default().with_passes(std::slice::from_ref(pass)));
        passes.iter().try_for_each(try_pass)?;
        let mut generated = Self::fitted(target)?;
        if passes.is_empty() && !generated.menu.has_usual {
            return generated.with_all_passes(target);
        }
        if passes.is_empty() {
            let mut tries = generated.usual_passes().map(|pass| try_pass(&PassFlag::new(pass.name, "")));
            if let Some(Err(error)) = tries.next()
                && tries.all(|outcome| outcome.is_err())
            {
                return Err(error);
            }
        }
        generated.menu.passes = passes.iter().map(|pass| pass.name.clone()).collect();
        Ok(Self { passes, ..generated })
    }

    /// Runs every pass of the target that keeps a program's meaning.
    pub fn for_all_passes(target: &dyn Target) -> Result<Self> {
        let generated = Self::fitted(target)?;
        // Each program then draws from all our passes.
        if generated.is_in_process { Ok(generated) } else { generated.with_all_passes(target) }
    }

    fn fitted(target: &dyn Target) -> Result<Self> {
        let settings =
            Settings { size: Some(PROGRAM_SIZE), flags_off: Default::default(), ..Settings::default() };
        let (fit, is_in_process) = (target.fit(settings)?, target.is_in_process());
        let help = if is_in_process { BTreeMap::new() } else { target.tool().help()?.passes.clone() };
        let mut generated = Self { fit, passes: Vec::new(), menu: Menu::default(), help, is_in_process };
        generated.menu.has_usual = generated.usual_passes().count() > 0;
        Ok(generated)
    }

    fn usual_passes(&self) -> impl Iterator<Item = &'static PassInfo> {
        PASSES.iter().copied().filter(|pass| !self.fit.settings.flags_off.contains(pass.name))
    }

    fn with_all_passes(mut self, target: &dyn Target) -> Result<Self> {
        // A pipeline's passes are listed by themselves too.
        let fit =
            self.help.iter().filter(|(name, help)| !help.is_pipeline && keeps_meaning(name, &help.summary));
        self.menu = Menu { passes: fit.map(|(name, _)| name.clone()).collect(), is_open: true, ..self.menu };
        if self.menu.passes.is_empty() {
            let name = target.name();
            return Err(Diagnostic::unplaced(format!(
                "`{name} --help` lists no pass to run; name some with --passes"
            )));
        }
        Ok(self)
    }

    /// A batch for passes that we do not have, with the programs that steering asks for.
    fn aimed_batch(&self, plan: Plan, aim: Aim) -> Batch {
        let chain = aim.feeders.into_iter().flatten().chain([aim.pass]);
        let chain: Vec<PassFlag> = chain.map(|at| PassFlag::new(&self.menu.passes[at], "")).collect();
        let mut flags = plan.choose_passes(&self.passes, Flags::default().with_passes(&chain));
        let dice = plan.shared_bytes(OPTION_BYTES * (flags.passes.len() + 1));
        for (pass, dice) in flags.passes.iter_mut().zip(dice.chunks(OPTION_BYTES).skip(1)) {
            if let Some(help) = self.help.get(&pass.name).filter(|_| pass.options.is_empty()) {
                // The generator knows which options of our own passes go together, and draws those in other batches.
                let dice = if PassInfo::named(&pass.name).is_some() { &[0] } else { dice };
                pass.options = help.draw_options(dice);
            }
        }
        let (context, mut programs) = (Rc::default(), Vec::new());
        for (Subject { family, theme }, count) in Subject::all().zip(aim.counts) {
            let settings = Settings {
                families: vec![family],
                themes: theme.into_iter().collect(),
                size: self.fit.settings.size.filter(|_| family != Family::Optimizer),
                passes: Passes::Fixed(Default::default()),
                ..self.fit.settings.clone()
            };
            for _ in 0..count {
                let bytes = plan.bytes(programs.len() as u64, settings.input_length());
                programs.push(generate_in(&context, &settings, &bytes));
            }
        }
        batch_of(programs, flags)
    }
}

impl Source for Generated {
    fn batch(&mut self, plan: Plan) -> Result<Batch> {
        if let Some(aim) = plan.aim {
            return Ok(self.aimed_batch(plan, aim));
        }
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
        let settings = Settings {
            families: vec![first.family],
            themes: first.theme.into_iter().collect(),
            passes: Passes::Fixed(pipeline),
            ..settings
        };
        Ok(batch_of((0..BATCH_SIZE).map(|index| generate(&settings, index)).collect(), flags))
    }

    fn menu(&self) -> Menu {
        self.menu.clone()
    }

    fn switched_off(&self) -> BTreeSet<String> {
        let mut off = self.fit.switched_off();
        // Passes that the user has not named would not run anyway.
        off.retain(|name| self.passes.is_empty() || !name.starts_with("--"));
        off
    }
}

fn batch_of(programs: Vec<Program>, flags: Flags) -> Batch {
    let has_unregistered_ops = programs.iter().any(|program| program.has_unregistered_ops);
    Batch {
        programs: Box::new(programs.into_iter()),
        flags: Some(if has_unregistered_ops { flags.allowing_unregistered() } else { flags }),
    }
}
