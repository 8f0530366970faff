//! Fits the generator to a tool by asking it: which passes and options it has, and which ops it reads as we print them.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_core::syntax::UPSTREAM_DIALECTS;
use shakedown_core::{OpKind, Result};
use shakedown_engine::contract::pass::{EMPTY_TENSOR_TO_ALLOC_TENSOR, ONE_SHOT_BUFFERIZE};
use shakedown_engine::generate::{Feature, Program, Settings, generate_seeded};
use shakedown_engine::oracle::{Flags, PassFlag, Run, Tool};
use shakedown_passes::pipeline::PASSES;

use super::OutsideTool;

/// Our name for an option, and the name that older releases have for it.
const FORMER_NAMES: [(&str, &str); 1] = [("allow-return-allocs-from-loops", "allow-return-allocs")];
const EMPTY_TENSOR: &str = "func.func @f() -> i8 {
  %t = tensor.empty() : tensor<i8>
  %x = tensor.extract %t[] : tensor<i8>
  return %x : i8
}";
/// Probes are the same in every campaign, so that a seed gives the same programs.
const PROBE_SEED: u64 = 0;
const PROBES_PER_ROUND: u64 = 160;
const PROBE_SIZE: usize = 10;
const MAX_ROUNDS: u64 = 10;
/// Probing ends with a round in which no more programs than this are rejected.
const TOLERATED_REJECTIONS: usize = 2;

#[derive(Clone)]
pub struct Fit {
    pub settings: Settings,
    renamed: Vec<(&'static str, &'static str)>,
    /// Whether the tool bufferizes `tensor.empty` only after another pass has replaced it.
    lowers_empty_first: bool,
}

/// How the probes with some op or feature fared.
#[derive(Default)]
struct Votes {
    accepted: usize,
    blamed: usize,
}

impl Fit {
    /// For our own passes, which take everything.
    pub fn exact(settings: Settings) -> Self {
        Self { settings, renamed: Vec::new(), lowers_empty_first: false }
    }

    pub fn probe(tool: &OutsideTool, settings: Settings) -> Result<Self> {
        let mut fit = Self::exact(settings);
        fit.probe_flags(tool)?;
        let refuses_empty = || {
            matches!(
                tool.run(EMPTY_TENSOR, &Flags::parse(&[format!("--{ONE_SHOT_BUFFERIZE}")])),
                Ok(Run::Error(_))
            )
        };
        fit.lowers_empty_first =
            !fit.settings.flags_off.contains(EMPTY_TENSOR_TO_ALLOC_TENSOR) && refuses_empty();
        let (mut ops, mut features) = (BTreeMap::new(), BTreeMap::new());
        for round in 0..MAX_ROUNDS {
            if fit.probe_programs(tool, round, &mut ops, &mut features)? <= TOLERATED_REJECTIONS {
                break;
            }
        }
        Ok(fit)
    }

    /// `flags` as the tool spells them.
    pub fn respell(&self, mut flags: Flags) -> Flags {
        for option in flags.passes.iter_mut().flat_map(|pass| &mut pass.options) {
            if let Some(&(ours, theirs)) = self.renamed.iter().find(|(ours, _)| option.starts_with(ours)) {
                *option = option.replacen(ours, theirs, 1);
            }
        }
        if let Some(at) =
            flags.passes.iter().position(|pass| self.lowers_empty_first && pass.name == ONE_SHOT_BUFFERIZE)
        {
            flags.passes.insert(at, PassFlag::new(EMPTY_TENSOR_TO_ALLOC_TENSOR, ""));
        }
        flags
    }

    pub fn switched_off(&self) -> BTreeSet<String> {
        let Settings { flags_off, ops_off, features_off, .. } = &self.settings;
        let flags = flags_off.iter().map(|flag| format!("--{flag}"));
        flags
            .chain(ops_off.iter().map(|op| op.name().into()))
            .chain(features_off.iter().map(|feature| feature.name().into()))
            .collect()
    }

    fn probe_flags(&mut self, tool: &OutsideTool) -> Result<()> {
        let help = tool.help()?;
        if let Some(dialects) = &help.dialects {
            for dialect in UPSTREAM_DIALECTS.into_iter().filter(|&dialect| !dialects.contains(dialect)) {
                self.settings.leave_out(dialect);
            }
        }
        for info in PASSES {
            if !help.passes.contains_key(info.name) {
                self.settings.flags_off.insert(info.name.into());
                continue;
            }
            let has = |option: &str| help.has_option(info.name, option);
            for spec in info.options.iter().filter(|spec| !has(spec.name)) {
                match FORMER_NAMES.iter().find(|&&(ours, theirs)| ours == spec.name && has(theirs)) {
                    Some(&pair) => self.renamed.push(pair),
                    None => self.settings.flags_off.extend([spec.name.into()]),
                }
            }
        }
        Ok(())
    }

    /// Has the tool verify some programs, switches off what it rejects, and returns how many it did.
    fn probe_programs(
        &mut self,
        tool: &OutsideTool,
        round: u64,
        ops: &mut BTreeMap<OpKind, Votes>,
        features: &mut BTreeMap<Feature, Votes>,
    ) -> Result<usize> {
        let settings = Settings { size: Some(PROBE_SIZE), ..self.settings.clone() };
        let numbers = round * PROBES_PER_ROUND..(round + 1) * PROBES_PER_ROUND;
        let programs: Vec<Program> =
            numbers.map(|number| generate_seeded(&settings, PROBE_SEED, number)).collect();
        let texts: Vec<String> = programs.iter().map(|program| program.ir.to_string()).collect();
        let flags = Flags::default().allowing_unregistered();
        let mut rejections = 0;
        for (program, run) in
            programs.iter().zip(tool.run_all(&Vec::from_iter(texts.iter().map(String::as_str)), &flags)?)
        {
            let Run::Error(errors) = run else {
                let kinds: BTreeSet<OpKind> =
                    program.ir.walk(program.ir.root()).into_iter().map(|op| program.ir.kind(op)).collect();
                kinds.into_iter().for_each(|kind| ops.entry(kind).or_default().accepted += 1);
                program
                    .features
                    .iter()
                    .for_each(|feature| features.entry(feature).or_default().accepted += 1);
                continue;
            };
            rejections += 1;
            match blamed_op(&errors).filter(|kind| ops.get(kind).is_none_or(|votes| !votes.is_trusted())) {
                Some(kind) => ops.entry(kind).or_default().blamed += 1,
                None => program
                    .features
                    .iter()
                    .for_each(|feature| features.entry(feature).or_default().blamed += 1),
            }
        }
        self.settings
            .ops_off
            .extend(ops.iter().filter(|(_, votes)| votes.blamed > votes.accepted / 2).map(|(&kind, _)| kind));
        // A feature is only ever blamed along with the others in its program, so it takes more to convict one.
        let convicted = features.iter().filter(|(_, votes)| votes.blamed > 2 + 3 * votes.accepted);
        self.settings.features_off.extend(convicted.map(|(&feature, _)| feature));
        Ok(rejections)
    }
}

impl Votes {
    /// Whether the op is read so often that an error at it must be due to something else, such as a type.
    fn is_trusted(&self) -> bool {
        self.accepted > 8 + 4 * self.blamed
    }
}

/// The first op on the source line that an error shows.
fn blamed_op(errors: &str) -> Option<OpKind> {
    let line = errors.lines().skip_while(|line| !line.contains("error: ")).nth(1)?;
    line.split(|c: char| !(c.is_alphanumeric() || c == '.' || c == '_')).find_map(OpKind::from_name)
}
