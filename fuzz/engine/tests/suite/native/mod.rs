//! Our passes, the interpreter and the oracle of meaning against `mlir-opt`, native execution and valgrind, which
//! share no mistake with them.
//!
//! `SHAKEDOWN_NATIVE_PROGRAMS` sets how many generated programs a test runs, and `SHAKEDOWN_NATIVE_SEED` which.
//! `mlir-opt` verifies the output for ten times as many.

mod binary;
mod driver;
mod given;
pub mod upstream;
mod views;

use std::collections::BTreeMap;

use binary::{Job, Mode, Native, execute};
use shakedown_core::interpret::{Budget, Cause, Data, Machine, Run};
use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Ir, verify};
use shakedown_engine::generate::{Family, Feature, Settings, generate_seeded};
use shakedown_engine::oracle::meaning::{Effort, Witness, compare};
use shakedown_engine::oracle::native::prints_agree;
use shakedown_engine::oracle::{ALLOW_UNREGISTERED, PRINT_GENERIC, Symptom};
use shakedown_passes::Pipeline;

const USUAL_SAMPLE: u64 = 60;
const BATCH_SIZE: usize = 25;
const PROGRAMS_PER_BINARY: usize = 200;
const CHECKED: Mode = Mode { has_valgrind: true, is_large: false };

const CONFIRMED: &str = "confirmed natively";
const SILENT: &str = "silent natively";

const BUFFERIZE: &str = "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops";
const IDENTITY: &str = "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops \
                        function-boundary-type-conversion=identity-layout-map";
/// Batches take these in turn.
const PIPELINES: [&[&str]; 6] = [
    &[BUFFERIZE],
    &[IDENTITY, "--drop-equivalent-buffer-results", "--buffer-deallocation-pipeline"],
    &["--eliminate-empty-tensors", BUFFERIZE],
    &[BUFFERIZE, "--buffer-hoisting", "--buffer-loop-hoisting", "--promote-buffers-to-stack"],
    &[BUFFERIZE, "--ownership-based-buffer-deallocation=private-function-dynamic-ownership"],
    &[
        IDENTITY,
        "--buffer-results-to-out-params",
        "--buffer-deallocation-pipeline",
        "--optimize-allocation-liveness",
    ],
];

/// How many programs ended each way, and the evidence for those that fail the test.
#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, usize>,
    failures: Vec<String>,
}

#[test]
fn upstream_verifies_all_of_our_output() {
    const PER_CALL: usize = 500;
    if !upstream::is_installed() {
        return;
    }
    let (mut tally, (count, seed)) = (Tally::default(), sample());
    for first in (0..10 * count).step_by(PER_CALL) {
        let (mut programs, mut outputs) = (Vec::new(), Vec::new());
        for number in (first..10 * count).take(PER_CALL) {
            let program = generate_seeded(&Settings::default(), seed, number);
            let mut output = program.ir.clone();
            if program.pipeline.run(&mut output, false).is_ok() {
                programs.push((number, program));
                outputs.push(output.to_string());
            } else {
                tally.count("refused");
            }
        }
        for ((number, program), read) in
            programs.into_iter().zip(upstream::opt(&[ALLOW_UNREGISTERED], &outputs))
        {
            match read {
                Some(_) => tally.count("verified"),
                None => tally.fail("upstream rejects the output", number, format!("{program:?}")),
            }
        }
    }
    tally.conclude("verified");
}

#[test]
fn valgrind_blames_each_fault_on_its_program() {
    if !upstream::is_installed() {
        return;
    }
    let (free, print) =
        ("memref.dealloc %m : memref<i32>", "%v = memref.load %m[] : memref<i32>  vector.print %v : i32");
    let fill = "%k = arith.constant 7 : i32  memref.store %k, %m[] : memref<i32>";
    // The steps after the allocation, whether a leak counts, and what valgrind or the program then prints.
    let cases = [
        ([fill, print, free], true, Ok("7")),
        ([fill, free, print], false, Err("Invalid read")),
        ([fill, print, ""], false, Ok("7")),
        ([fill, print, ""], true, Err("definitely lost")),
        ([print, free, ""], true, Err("uninitialised")),
        ([fill, free, free], false, Err("Invalid free")),
    ];
    let jobs = cases.map(|(steps, must_free_all, _)| Job {
        text: format!(
            "func.func @main() {{ %m = memref.alloc() : memref<i32>  {}  return }}",
            steps.join("  ")
        ),
        must_free_all,
    });
    for ((_, _, expected), native) in cases.into_iter().zip(execute(&jobs, CHECKED)) {
        match (expected, &native) {
            (Ok(expected), Native::Printed(text)) => assert_eq!(text.trim(), expected),
            (Err(expected), Native::Failed(report)) => assert!(report.contains(expected), "{report}"),
            _ => panic!("{expected:?} became {native:?}"),
        }
    }
}

#[test]
fn the_original_our_output_and_native_code_print_the_same() {
    if !upstream::is_installed() {
        return;
    }
    let (mut tally, mut compiled) = (Tally::default(), Vec::new());
    for (flags, batch) in batches(&[Family::Tensor, Family::Tensor, Family::MemRef]) {
        for (number, original) in batch {
            // A pass after the first may rightly refuse, as deallocation does when the program frees by hand.
            let compile = |flags| Some((flags, our_output(&original, flags)?));
            let Some((flags, output)) = compile(flags).or_else(|| compile(&[BUFFERIZE])) else {
                tally.count("refused");
                continue;
            };
            match (printed(&original), printed(&output)) {
                (Ok(expected), Ok(actual)) if prints_agree(&expected, &actual) => {
                    let must_free_all = flags.iter().any(|flag| flag.contains("deallocation"));
                    compiled.push((number, flags, Job { text: output.to_string(), must_free_all }, actual));
                }
                (Err(stop), _) if stop.cause == Cause::Unsupported => tally.count(&stop.to_string()),
                both => tally.fail(
                    "the two interpreted runs differ",
                    number,
                    format!("{flags:?}\n{both:?}\n{original}"),
                ),
            }
        }
    }
    for some in compiled.chunks(PROGRAMS_PER_BINARY) {
        let jobs: Vec<Job> = some.iter().map(|(_, _, job, _)| job.clone()).collect();
        for ((number, flags, job, expected), native) in some.iter().zip(execute(&jobs, CHECKED)) {
            match native {
                Native::Printed(actual) if prints_agree(expected, &actual) => tally.count("three runs agree"),
                Native::NotLowered => tally.count("two runs agree; not lowered"),
                Native::Printed(actual) | Native::Failed(actual) => {
                    let evidence =
                        format!("{flags:?}\nexpected:\n{expected}\nnative:\n{actual}\n{}", job.text);
                    tally.fail("the native run differs", *number, evidence);
                }
            }
        }
    }
    tally.conclude("three runs agree");
}

#[test]
fn each_changed_value_in_upstreams_output_shows_natively() {
    if !upstream::is_installed() {
        return;
    }
    let mut tally = Tally::default();
    for (flags, batch) in batches(&[Family::Tensor, Family::Tensor, Family::Tensor, Family::MemRef]) {
        let passes: Vec<&str> =
            flags.iter().filter_map(|flag| flag.trim_start_matches('-').split('=').next()).collect();
        let texts: Vec<String> = batch.iter().map(|(_, original)| original.to_string()).collect();
        for ((number, original), output) in
            batch.iter().zip(upstream::opt(&[flags, &[PRINT_GENERIC]].concat(), &texts))
        {
            let Some(parsed) = output.as_deref().and_then(read) else {
                tally.count(if output.is_some() { "invalid output" } else { "refused or crashed" });
                continue;
            };
            let comparison = compare(original, &parsed, &passes, Effort::Thorough);
            let Some((difference, witness)) = comparison.difference.zip(comparison.witness) else {
                tally.count(if comparison.runs > 0 { "no difference" } else { "not judged" });
                continue;
            };
            let verdict = replay(original, &parsed, &witness);
            let ending = format!("{}: {verdict}", difference.symptom);
            let evidence = format!("{flags:?}\n{}\n{original}", difference.detail);
            // A fault of memory need not show in what is printed.
            if verdict == SILENT && difference.symptom == Symptom::ChangedValue {
                tally.fail(&ending, *number, evidence);
            } else {
                tally.count(&ending);
                if verdict != CONFIRMED {
                    println!("==== program {number}: {ending}\n{evidence}");
                }
            }
        }
    }
    tally.conclude("no difference");
}

/// Makes the witness's call in the interpreted original and in the native output, and compares what they print.
fn replay(original: &Ir, output: &Ir, witness: &Witness) -> &'static str {
    let counterpart = driver::find(output, &driver::name(original, witness.function));
    let count = original.signature(witness.function).results.len();
    // Once a result is dropped the others no longer line up, and would differ for that reason alone.
    let shown_results = if output.signature(counterpart).results.len() < count { 0 } else { count };
    let driven = |ir| driver::with_main_for(ir, original, witness, shown_results);
    let expected = printed(&read(&driven(original)).unwrap()).unwrap();
    let job = Job { text: driven(output), must_free_all: false };
    match execute(&[job], Mode { has_valgrind: false, ..CHECKED }).remove(0) {
        Native::NotLowered => "not lowered",
        Native::Printed(actual) if prints_agree(&expected, &actual) => SILENT,
        Native::Printed(_) | Native::Failed(_) => CONFIRMED,
    }
}

impl Tally {
    fn count(&mut self, ending: &str) {
        *self.counts.entry(ending.into()).or_default() += 1;
    }

    fn fail(&mut self, ending: &str, number: u64, evidence: String) {
        self.count(ending);
        self.failures.push(format!("==== program {number}: {ending}\n{evidence}"));
    }

    /// Most programs must have had the ending `usual`, or the test would show nothing.
    fn conclude(&self, usual: &str) {
        println!("{:#?}", self.counts);
        assert!(self.failures.is_empty(), "{}", self.failures.join("\n"));
        assert!(2 * self.counts[usual] > self.counts.values().sum());
    }
}

/// How many programs to take, and their seed.
fn sample() -> (u64, u64) {
    let setting =
        |name: &str, usual: u64| std::env::var(name).map_or(usual, |text| text.parse().expect(name));
    (setting("SHAKEDOWN_NATIVE_PROGRAMS", USUAL_SAMPLE), setting("SHAKEDOWN_NATIVE_SEED", 1))
}

/// Numbered programs, in batches that each have their flags.
fn batches(families: &[Family]) -> impl Iterator<Item = (&'static [&'static str], Vec<(u64, Ir)>)> {
    let (count, seed) = sample();
    // Deallocation may return a copy in place of an alias, which changes what such a program prints.
    let mut settings = Settings { families: families.into(), ..Settings::default() };
    settings.features_off.extend([Feature::AliasedResults]);
    // These need a GPU, a DMA engine, OpenMP or a C compiler's loop.
    use Feature::{AsyncCopies, DeviceCopies, Dmas, ForeignLoops, ForeignTeams};
    settings.features_off.extend([AsyncCopies, DeviceCopies, Dmas, ForeignLoops, ForeignTeams]);
    let size = BATCH_SIZE.min((count as usize).div_ceil(PIPELINES.len()));
    PIPELINES.into_iter().cycle().zip((0..count).step_by(size)).map(move |(flags, first)| {
        let numbers = (first..count).take(size);
        (flags, numbers.map(|number| (number, generate_seeded(&settings, seed, number).ir)).collect())
    })
}

fn our_output(original: &Ir, flags: &[&str]) -> Option<Ir> {
    let (pipeline, _) =
        Pipeline::from_flags(&Vec::from_iter(flags.iter().map(|&flag| flag.to_owned()))).unwrap();
    let mut output = original.clone();
    pipeline.run(&mut output, false).ok()?;
    verify(&output).unwrap_or_else(|error| panic!("{flags:?}: {error}\n{original}"));
    Some(output)
}

fn read(text: &str) -> Option<Ir> {
    parse(text, Default::default(), &ParseOptions::default()).ok().filter(|ir| verify(ir).is_ok())
}

fn printed(ir: &Ir) -> Run<String> {
    let mut machine = Machine::new(ir, Budget { fuel: 1 << 26, ..Budget::default() });
    machine.call(driver::find(ir, "@main"), Data::new())?;
    Ok(machine.printed_text())
}
