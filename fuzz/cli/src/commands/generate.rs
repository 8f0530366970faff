//! `shakedown gen`: writes the fuzzer's programs to files, and measures how well they do their job.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shakedown_core::OpKind;
use shakedown_engine::generate::{
    FOREIGN_OPS, Family, Feature, Health, OLDEST_MLIR, Program, Settings, Theme, generate, seeded_bytes,
};
use shakedown_engine::mutate::mutant_of_bytes;
use shakedown_engine::oracle::CASE_SEPARATOR;
use shakedown_engine::target::Target;
use shakedown_passes::pipeline::suggestion;

use crate::files;

/// The largest `--ops`.
const MAX_OPS: i64 = 1_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write NUMBER.mlir files to. Without it or --stats, programs go to standard output
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many programs to make
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// The same seed gives the same programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Make only programs of this kind
    #[arg(long, value_parser = one_of(Family::ALL.map(Family::name), Family::named))]
    family: Option<Family>,
    /// Make only programs for optimizers, about this
    #[arg(long, conflicts_with = "family", value_parser = one_of(Theme::ALL.each_ref().map(|theme| theme.name), Theme::named))]
    theme: Option<&'static Theme>,
    /// Make the programs of this fuzz target
    #[arg(long, value_parser = one_of(Target::ALL.map(Target::name), Target::named))]
    target: Option<Target>,
    /// About how many ops a program has before it prints its results
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_OPS))]
    ops: Option<u32>,
    /// Break exactly one rule of each program
    #[arg(long)]
    near_valid: bool,
    /// Use only the ops, spellings and flags that this release of MLIR has
    #[arg(long, value_name = "VERSION", value_parser = parse_version)]
    mlir: Option<u32>,
    /// Leave out these features, ops and dialects
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = parse_omission)]
    without: Vec<String>,
    /// Run our passes on each program under every oracle, and report health and findings; exits 1 on a finding
    #[arg(long)]
    stats: bool,
    /// With --stats, the folder for the smallest program that shows each finding
    #[arg(long, value_name = "DIR", requires = "stats")]
    findings: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    match arguments.write_and_judge() {
        Ok(health) if health.findings.is_empty() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            files::report(&format!("error: {error}\n"));
            ExitCode::from(2)
        }
    }
}

impl Arguments {
    fn write_and_judge(&self) -> io::Result<Health> {
        let (settings, mut health) = (self.settings(), Health::default());
        for number in 0..self.count {
            let program = self.program(&settings, number);
            match &self.out {
                Some(folder) => write_file(folder, &format!("{number:05}"), &program.to_case().to_string())?,
                None if self.stats => {}
                None if number == 0 => files::print(&program.to_case().to_string())?,
                None => files::print(&format!("\n{CASE_SEPARATOR}\n\n{}", program.to_case()))?,
            }
            if self.stats {
                health.record(&program, &program.judge());
            }
        }
        if self.stats {
            files::print(&health.to_string())?;
        }
        if let Some(folder) = &self.findings {
            write_findings(folder, &health)?;
        }
        Ok(health)
    }

    fn settings(&self) -> Settings {
        let mut settings = self.target.map(Target::settings).unwrap_or_default();
        settings.size = self.ops.map(|ops| ops as usize);
        if let Some(family) = self.family {
            settings.families = vec![family];
        }
        if let Some(theme) = self.theme {
            (settings.families, settings.themes) = (vec![Family::Optimizer], vec![theme]);
        }
        if self.near_valid {
            settings.near_valid_odds = Some(1);
        }
        if let Some(version) = self.mlir {
            settings.fit_mlir(version);
        }
        self.without.iter().for_each(|name| _ = settings.leave_out(name));
        settings
    }

    fn program(&self, settings: &Settings, number: u64) -> Program {
        let bytes = seeded_bytes(self.seed, number, settings.input_length());
        if self.target == Some(Target::Mutate) {
            mutant_of_bytes(settings, &bytes)
        } else {
            generate(settings, &bytes)
        }
    }
}

/// Numbers the findings in the order of the report, and heads each with its evidence.
fn write_findings(folder: &Path, health: &Health) -> io::Result<()> {
    health.findings.values().zip(1..).try_for_each(|(sighting, number)| {
        let evidence: String =
            sighting.finding.to_string().lines().map(|line| format!("// {line}\n")).collect();
        write_file(folder, &format!("finding-{number}"), &format!("{evidence}{}", sighting.case))
    })
}

fn write_file(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let path = folder.join(format!("{name}.mlir"));
    let written = fs::create_dir_all(folder).and_then(|()| files::write_atomically(&path, text.as_bytes()));
    written.map_err(|error| io::Error::other(format!("cannot write {}: {error}", path.display())))
}

pub(super) fn one_of<T: Clone + Send + Sync + 'static, const N: usize>(
    names: [&'static str; N],
    named: fn(&str) -> Option<T>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(move |name| named(&name).ok_or("unknown name"))
}

/// Takes `19` and `19.1.7` alike.
fn parse_version(text: &str) -> Result<u32, String> {
    let major = text.split('.').next().and_then(|major| major.parse().ok());
    major
        .filter(|&major| major >= OLDEST_MLIR)
        .ok_or_else(|| format!("expected a release of MLIR from {OLDEST_MLIR} on"))
}

fn parse_omission(name: &str) -> Result<String, String> {
    let mut trial = Settings::default();
    if !trial.leave_out(name) {
        let features = Feature::ALL.iter().map(|feature| feature.name());
        let known = features.chain(OpKind::ALL.iter().map(|kind| kind.name())).chain(FOREIGN_OPS);
        return Err(format!("no such feature or op{}", suggestion(name, known)));
    }
    match Settings::ESSENTIAL_OPS.into_iter().find(|&kind| !trial.allows(kind)) {
        Some(kind) => Err(format!("every program needs '{}'", kind.name())),
        None => Ok(name.into()),
    }
}
