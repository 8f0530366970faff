//! Holds the symbolic checker to the interpreter: `cross_check COUNT SEED [FOLDER [TOOL]]`.
//!
//! Each generated program goes through its passes, ours or those of `TOOL`. Both oracles judge the output, and then
//! the output with a fault planted in it. Pairs on which they disagree are written to `FOLDER`, with what
//! each oracle says.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use rustc_hash::FxBuildHasher;
use shakedown_core::{Ir, Op, OpKind, Point, verify};
use shakedown_engine::generate::{Program, Settings, generate_seeded};
use shakedown_engine::oracle::meaning::{Comparison, Effort, compare};
use shakedown_engine::oracle::symbolic::{self, Outcome};
use shakedown_engine::oracle::{Symptom, read_program};

const FUEL: u64 = 1 << 14;
/// A tool that hangs gives no output to judge.
const TOOL_SECONDS: &str = "5";
const UNSOUND: &str = "proved, though the interpreter refutes it";
const ALONE: &str = "a difference that only the checker sees";

type Tally = BTreeMap<(&'static str, String), usize>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let number = |position: usize| arguments.get(position).and_then(|text| text.parse().ok());
    let (Some(count), Some(seed)) = (number(0), number(1)) else {
        eprintln!("usage: cross_check COUNT SEED [FOLDER [TOOL]]");
        return ExitCode::FAILURE;
    };
    let tally = cross_check(count, seed, arguments.get(2).map(Path::new), arguments.get(3));
    for ((output, class), count) in &tally {
        println!("{output:8} {count:7}  {class}");
    }
    u8::from(tally.keys().any(|(_, class)| class == UNSOUND)).into()
}

fn cross_check(count: u64, seed: u64, folder: Option<&Path>, tool: Option<&String>) -> Tally {
    let (settings, mut tally) = (Settings::default(), Tally::new());
    for number in 0..count {
        let program = generate_seeded(&settings, seed, number);
        let Some(output) = compile(&program, tool) else { continue };
        let passes: Vec<&str> = program.pipeline.passes.iter().map(|pass| pass.info.name).collect();
        let planted = plant(&output, FxBuildHasher.hash_one((seed, number)) as usize >> 8);
        for (kind, output) in [("as it is", Some(output)), ("planted", planted)] {
            let Some(output) = output else { continue };
            let outcomes = symbolic::check(&program.ir, &output, &passes, FUEL);
            let comparison = compare(&program.ir, &output, &passes, Effort::Brief);
            let class = classify(&outcomes, &comparison);
            if let Some(folder) = folder.filter(|_| [UNSOUND, ALONE].contains(&class.as_str())) {
                let stem =
                    format!("{}-{}-{number}", if class == UNSOUND { "unsound" } else { "alone" }, &kind[..2]);
                let write =
                    |suffix, text: String| std::fs::write(folder.join(format!("{stem}.{suffix}")), text);
                write("in.mlir", program.to_case().to_string())
                    .and(write("out.mlir", output.to_string()))
                    .and(write("txt", describe([&program.ir, &output], &outcomes, &comparison)))
                    .expect("FOLDER");
            }
            *tally.entry((kind, class)).or_default() += 1;
        }
    }
    tally
}

fn compile(program: &Program, tool: Option<&String>) -> Option<Ir> {
    let Some(tool) = tool else {
        let mut output = program.ir.clone();
        return program.pipeline.run(&mut output, true).ok().map(|()| output);
    };
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", TOOL_SECONDS, tool]).args(shlex::split(&program.flags().to_string())?);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("TOOL");
    // A tool that stops reading fails, which its status shows.
    child.stdin.take().map(|mut input| input.write_all(program.ir.to_string().as_bytes()));
    let output = child.wait_with_output().ok().filter(|output| output.status.success())?;
    read_program(str::from_utf8(&output.stdout).ok()?, true).ok()
}

/// Drops a write or a free, frees early, or puts one buffer in the place of another. It may do no harm.
fn plant(output: &Ir, choice: usize) -> Option<Ir> {
    let mut ir = output.clone();
    let ops = ir.walk(ir.root());
    let pick = |is_wanted: &dyn Fn(Op) -> bool, choice: usize| {
        let wanted: Vec<Op> = ops.iter().copied().filter(|&op| is_wanted(op)).collect();
        wanted.get(choice.checked_rem(wanted.len())?).copied()
    };
    let takes_memref =
        |op| output.operands(op).iter().any(|&operand| output.is_memref(output.type_of(operand)));
    match choice % 4 {
        0 | 1 => {
            let has_effect =
                |op| output.results(op).is_empty() && output.next_op(op).is_some() && takes_memref(op);
            ir.erase(pick(&has_effect, choice / 4)?);
        }
        2 => {
            let free = pick(&|op| output.kind(op) == OpKind::MemRefDealloc, choice / 4)?;
            let earlier = std::iter::successors(Some(free), |&op| output.previous_op(op))
                .take(2 + choice / 64 % 8)
                .last()?;
            ir.detach(Some(free).filter(|&free| free != earlier)?);
            ir.place(free, Point::Before(earlier));
        }
        _ => {
            let gone = pick(&|op| output.kind(op) == OpKind::MemRefAlloc, choice / 4)?;
            let ty = |op| output.types_of(output.results(op));
            let kept = pick(&|op| op != gone && ty(op) == ty(gone), choice / 64)?;
            ir.replace_op(gone, output.results(kept));
        }
    }
    verify(&ir).ok().map(|()| ir)
}

/// `programs` are the input and the output.
fn describe(programs: [&Ir; 2], outcomes: &[(Op, Outcome)], comparison: &Comparison) -> String {
    let mut lines = Vec::new();
    for (function, outcome) in outcomes {
        let Outcome::Differs(fault) = outcome else { continue };
        let name = programs[0].symbol_name(*function).and_then(|name| programs[0].as_str(name));
        lines.push(format!("checker: @{}: {}", name.unwrap_or_default(), fault.symptom));
        for remark in &fault.remarks {
            let op = programs[remark.side as usize].op_name(remark.op);
            lines.push(format!("  {:?}: '{op}': {}", remark.side, remark.message));
        }
    }
    let seen = comparison.difference.iter().map(|difference| &difference.detail).chain(&comparison.skipped);
    lines.extend(seen.map(|line| format!("interpreter: {line}")));
    lines.join("\n") + "\n"
}

fn classify(outcomes: &[(Op, Outcome)], comparison: &Comparison) -> String {
    let all = |test: fn(&Outcome) -> bool| {
        !outcomes.is_empty() && outcomes.iter().all(|(_, outcome)| test(outcome))
    };
    let differs = outcomes.iter().any(|(_, outcome)| matches!(outcome, Outcome::Differs(_)));
    // The checker judges functions, and a lost one is none.
    if comparison
        .difference
        .as_ref()
        .is_some_and(|difference| difference.symptom != Symptom::ChangedSignature)
    {
        let refuted = comparison.witness.as_ref().map(|witness| witness.function);
        return match outcomes.iter().find(|(function, _)| Some(*function) == refuted) {
            Some((_, Outcome::Proved)) => UNSOUND,
            _ if differs => "a difference that both see",
            Some((_, Outcome::Undecided(_, Some(_)))) => {
                "a difference that the interpreter sees and the checker locates"
            }
            _ => "a difference that only the interpreter sees",
        }
        .into();
    }
    match outcomes
        .iter()
        .find_map(|(_, outcome)| if let Outcome::Undecided(why, _) = outcome { Some(why) } else { None })
    {
        _ if differs => ALONE.into(),
        Some(why) if std::env::var_os("REASONS").is_some() => format!("undecided: {why}"),
        _ if all(|outcome| *outcome == Outcome::Proved) => "proved".into(),
        _ if all(|outcome| matches!(outcome, Outcome::Proved | Outcome::Tried(_))) => {
            "holds for what was tried".into()
        }
        _ => "undecided".into(),
    }
}

#[test]
fn the_checker_agrees_with_the_interpreter() {
    let tally = cross_check(300, 1, None, None);
    let count = |output, class: &str| tally.get(&(output, class.to_owned())).copied().unwrap_or(0);
    assert_eq!([count("as it is", UNSOUND), count("planted", UNSOUND), count("as it is", ALONE)], [0; 3]);
    assert!(
        count("as it is", "proved") >= 60 && count("planted", "a difference that both see") >= 20,
        "{tally:#?}"
    );
}
