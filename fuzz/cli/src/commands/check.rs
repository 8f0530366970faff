//! `shakedown check`: applies every oracle to files, and says which could not be applied.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use shakedown_campaign::check::{Check, Settings, Status};
use shakedown_campaign::store::find_programs;
use shakedown_campaign::target::Target;
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::meaning::Effort;

use super::target::TargetArgs;
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    /// `.mlir` files, folders of them, or the findings of a campaign; `-` is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Let a case whose meaning could not be compared pass on the other oracles
    #[arg(long)]
    allow_partial: bool,
    /// Run no pass, and compare the one input with this output of the passes that the flags name
    #[arg(long, value_name = "OUTPUT")]
    against: Option<PathBuf>,
    /// Steps that the interpreter may take in one run [default: 4194304]
    #[arg(long, value_name = "STEPS")]
    fuel: Option<u64>,
    /// Elements that it may hold at one time [default: 2097152]
    #[arg(long, value_name = "N")]
    max_elements: Option<usize>,
    /// Flags to use in place of each file's `RUN` lines
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Arguments {
    fn checks(&self, target: &dyn Target) -> Result<Vec<Check>> {
        let effort = match (self.fuel, self.max_elements) {
            (None, None) => Effort::Thorough,
            (fuel, elements) => Effort::Given {
                fuel: fuel.unwrap_or(Effort::THOROUGH_FUEL),
                elements: elements.unwrap_or(Effort::THOROUGH_ELEMENTS),
            },
        };
        let settings = Settings { allows_partial: self.allow_partial, effort };
        if let Some(output) = &self.against {
            let [input] = &self.paths[..] else {
                return Err(Diagnostic::unplaced("--against takes one input"));
            };
            return Ok(vec![Check::of_pair(input, output, &self.flags, settings)]);
        }
        let mut checks = Vec::new();
        for path in &self.paths {
            let found = find_programs(path).map_err(|error| files::error_in(path, &error))?;
            if found.is_empty() {
                return Err(Diagnostic::unplaced(format!("{} holds no .mlir file", path.display())));
            }
            checks.extend(found.iter().flat_map(|file| Check::read(file, target, &self.flags, settings)));
        }
        Ok(checks)
    }
}

pub fn run(args: &Arguments) -> Result<ExitCode> {
    let target = args.target.start()?;
    let checks = args.checks(&*target)?;
    let (mut tally, mut printing) = (BTreeMap::<Status, usize>::new(), Ok(()));
    for_each_in_order(
        &checks,
        args.target.jobs(),
        |check| check.run(&*target),
        |(status, report)| {
            if printing.is_ok() {
                printing = files::print(&report);
            }
            *tally.entry(status).or_default() += 1;
        },
    );
    let worst = tally.keys().last().copied();
    if let Some(count) = tally.remove(&Status::Trouble) {
        *tally.entry(Status::NotJudged).or_default() += count;
    }
    let counts: Vec<String> =
        tally.iter().map(|(status, count)| format!("{count} {}", status.label())).collect();
    let summary = format!("{} checked: {}\n", checks.len(), counts.join(", "));
    printing
        .and_then(|()| files::print(&summary))
        .map_err(|error| Diagnostic::unplaced(format!("cannot print: {error}")))?;
    Ok(match worst {
        Some(Status::NotJudged | Status::Trouble) => super::TROUBLE.into(),
        Some(Status::Failed) => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    })
}

/// Does `work` on `threads` threads, and hands the results to `consume` in the order of `items`.
fn for_each_in_order<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
    mut consume: impl FnMut(R),
) {
    let (sender, receiver) = mpsc::channel();
    let (next, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        for sender in vec![sender; threads.min(items.len())] {
            scope.spawn(move || {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                numbers.map_while(|number| sender.send((number, work(items.get(number)?))).ok()).count()
            });
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (number, result) in receiver {
            early.insert(number, result);
            while let Some(result) = early.remove(&due) {
                consume(result);
                due += 1;
            }
        }
    });
}
