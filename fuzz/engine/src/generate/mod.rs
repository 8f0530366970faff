//! Structure-aware generation: from any bytes, a program with its passes and a promise about the outcome.
//!
//! ```
//! use shakedown_engine::generate::{Settings, generate_seeded};
//!
//! let program = generate_seeded(&Settings::default(), 7, 0);
//! assert_eq!(program.judge().finding(), None);
//! ```

mod draw;
mod feature;
mod form;
mod generator;
mod health;
mod near_valid;
mod pipeline;
mod pool;
mod settings;
mod steps;
mod swarm;
mod theme;
mod versions;

use std::fmt;
use std::rc::Rc;

use shakedown_core::syntax::{PrintOptions, print};
use shakedown_core::{Context, Ir};
use shakedown_passes::Pipeline;

pub use draw::seeded_bytes;
pub(crate) use draw::{Draw, WINDOW};
pub use feature::{Family, Feature, Features};
pub use health::{Health, Sighting, most_common};
pub use near_valid::Broken;
pub use settings::{Passes, Settings};
pub use steps::FOREIGN_OPS;
pub use theme::Theme;
pub use versions::OLDEST_MLIR;

use crate::oracle::{Case, Flags, Promise, Verdict, judge_ir};
use generator::{Generator, Scope};
use pipeline::{Outline, Risks};
use swarm::Swarm;

/// The windows of the input that are set aside for the swarm, the pipeline and the rule to break.
const SWARM_WINDOWS: usize = 3;
const PIPELINE_WINDOWS: usize = 4;
const BREAK_WINDOWS: usize = 1;

/// A generated program. `Debug` shows it as a runnable file.
#[derive(Clone)]
pub struct Program {
    pub ir: Ir,
    pub pipeline: Pipeline,
    pub promise: Promise,
    pub family: Family,
    /// What it is about, if it is for optimizers.
    pub theme: Option<&'static Theme>,
    /// The features that took part in it.
    pub features: Features,
    /// What is wrong with a near-valid program.
    pub broken: Option<Broken>,
    /// Whether it has ops of a dialect that MLIR does not know.
    pub has_unregistered_ops: bool,
}

/// The program that `bytes` stand for. Any bytes will do, and the same ones give the same program.
pub fn generate(settings: &Settings, bytes: &[u8]) -> Program {
    generate_in(&Rc::default(), settings, bytes)
}

/// Like [`generate`], with types and attributes in `context`.
pub fn generate_in(context: &Rc<Context>, settings: &Settings, bytes: &[u8]) -> Program {
    let mut off = settings.features_off;
    loop {
        // Each further round has more features off, and without `ops_off` there is just one.
        let (program, blocked) = generate_without(off, context, settings, bytes);
        if blocked.iter().all(|feature| off.contains(feature)) {
            return program;
        }
        off.extend(blocked.iter());
    }
}

/// Program `number` of the series that `seed` stands for.
pub fn generate_seeded(settings: &Settings, seed: u64, number: u64) -> Program {
    generate(settings, &seeded_bytes(seed, number, settings.input_length()))
}

impl Program {
    /// Runs the passes in this process, under every oracle.
    pub fn judge(&self) -> Verdict {
        judge_ir(&self.ir, &self.pipeline, self.promise)
    }

    /// The program as text, with its flags.
    pub fn to_case(&self) -> Case {
        // Custom syntax cannot spell most broken rules.
        let text =
            print(&self.ir, &PrintOptions { generic: self.broken.is_some(), ..PrintOptions::default() });
        let note = self
            .broken
            .map(|broken| format!("// Broken: {}, at a {}\n", broken.rule, self.ir.op_name(broken.op)));
        Case { program: note.unwrap_or_default() + &text, flags: self.flags(), promise: self.promise }
    }

    pub fn flags(&self) -> Flags {
        let flags = Flags::from(&self.pipeline);
        if self.has_unregistered_ops { flags.allowing_unregistered() } else { flags }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.to_case())
    }
}

/// A program that has none of the features in `off`, and the features in it that made a forbidden op.
fn generate_without(
    off: Features,
    context: &Rc<Context>,
    settings: &Settings,
    bytes: &[u8],
) -> (Program, Features) {
    let mut draw = Draw::new(bytes);
    let swarm = Swarm::new(&mut draw.reserve(SWARM_WINDOWS), settings, off);
    let (for_pipeline, mut for_break) = (draw.reserve(PIPELINE_WINDOWS), draw.reserve(BREAK_WINDOWS));
    let mut generator = Generator::new(context, draw, settings, swarm);
    generator.entry_function(Scope::new(generator.module.body), Generator::fill_program);
    let Generator {
        mut ir, swarm: Swarm { family, theme, carrier, .. }, used: features, risks, blocked, ..
    } = generator;
    let outline = Outline { family, carrier, features, risks };
    let pipeline = pipeline::draw_pipeline(for_pipeline, settings, outline);
    let is_near_valid = settings.near_valid_odds.is_some_and(|odds| for_break.one_in(odds));
    let broken = is_near_valid.then(|| near_valid::break_one_rule(&mut ir, &mut for_break)).flatten();
    let promise = match broken {
        Some(_) => Promise::NearValid,
        None if pipeline::must_succeed(&pipeline, outline) => Promise::MustSucceed,
        None => Promise::Valid,
    };
    let has_unregistered_ops = risks.contains(Risks::UNREGISTERED);
    (Program { ir, pipeline, promise, family, theme, features, broken, has_unregistered_ops }, blocked)
}
