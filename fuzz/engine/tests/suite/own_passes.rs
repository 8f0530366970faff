//! The judge of in-process passes, on passes that go wrong in each way.

use shakedown_core::{Code, Diagnostic, Ir, Op, OpKind, Result, Type};
use shakedown_engine::oracle::{Case, Ending, Kind, Promise, judge_ir, judge_quickly, read_program};
use shakedown_passes::pipeline::{Anchor, Options};
use shakedown_passes::{Pass, PassInfo, Pipeline};

const PROGRAM: &str =
    "func.func @f(%a: i32, %b: i32) -> i32 {\n%0 = arith.addi %a, %b : i32\nreturn %0 : i32\n}\n";

type PassBody = fn(&mut Ir, Op, &Options) -> Result<()>;

/// Runs `body` between two passes that do nothing.
fn ending(body: PassBody, promise: Promise) -> Ending {
    let pass = |name, run| {
        Pass::new(Box::leak(Box::new(PassInfo { name, summary: "", anchor: Anchor::Any, options: &[], run })))
    };
    let idle: PassBody = |_, _, _| Ok(());
    let pipeline = Pipeline { passes: vec![pass("before", idle), pass("faulty", body), pass("after", idle)] };
    judge_ir(&read_program(PROGRAM, false).unwrap(), &pipeline, promise).ending
}

fn check(body: PassBody, promise: Promise, kind: Kind, signature: &str) {
    let Ending::Failed(finding) = ending(body, promise) else { panic!("the fault went unseen") };
    assert_eq!((finding.kind, finding.pass.as_str()), (kind, "faulty"));
    assert!(finding.signature.to_string().contains(signature), "{finding}");
}

fn sum(ir: &Ir) -> Op {
    ir.find_all(ir.root(), OpKind::ArithAddi)[0]
}

#[test]
fn a_panic_is_a_crash() {
    check(|_, _, _| panic!("slot 17 is empty"), Promise::None, Kind::Crash, "slot N is empty");
}

#[test]
fn output_must_verify() {
    let retype: PassBody = |ir, _, _| {
        ir.set_type(ir.results(sum(ir))[0], Type::I64);
        Ok(())
    };
    check(retype, Promise::None, Kind::InvalidOutput, "'arith.addi' op");
}

#[test]
fn output_must_read_back() {
    let misspell: PassBody = |ir, _, _| {
        ir.set_attr(sum(ir), "note", ir.dialect_attr("any.note", "("));
        Ok(())
    };
    check(misspell, Promise::None, Kind::InvalidOutput, "does not read back");
}

#[test]
fn output_must_mean_the_same() {
    let subtract: PassBody = |ir, _, _| {
        ir.set_kind(sum(ir), OpKind::ArithSubi);
        Ok(())
    };
    check(subtract, Promise::None, Kind::WrongCode, "changed-value");
}

#[test]
fn a_refusal_needs_a_place_and_must_not_break_a_promise() {
    let refuse: PassBody = |ir, _, _| Err(ir.refuse(sum(ir), Code::LimitExceeded, "is too hard"));
    assert!(matches!(ending(refuse, Promise::Valid), Ending::Refused(_)));
    check(refuse, Promise::MustSucceed, Kind::WronglyRefused, "is too hard");
    let without_code: PassBody = |ir, _, _| Err(ir.error(sum(ir), "is lost"));
    let with_foreign_code: PassBody = |ir, _, _| Err(ir.refuse(sum(ir), Code::NestedLaunch, "is odd"));
    for body in [without_code, with_foreign_code] {
        check(body, Promise::Valid, Kind::WronglyRefused, "not a documented refusal");
    }
    let refuse_nowhere: PassBody = |ir, root, _| {
        ir.set_loc(root, Default::default());
        ir.children(root).next().map_or(Ok(()), |_| Err(Diagnostic::unplaced("no")))
    };
    check(refuse_nowhere, Promise::None, Kind::WronglyRefused, "no location");
}

#[test]
fn the_verifier_is_held_to_promises() {
    let kind = |program: &str, promise| {
        let verdict = judge_quickly(&Case { program: program.into(), promise, ..Case::default() }).unwrap();
        verdict.finding().map(|finding| finding.kind)
    };
    let broken = PROGRAM.replace("-> i32", "-> i64");
    assert_eq!(kind(&broken, Promise::Valid), Some(Kind::WronglyRejected));
    assert_eq!(kind(PROGRAM, Promise::NearValid), Some(Kind::WronglyAccepted));
    assert_eq!((kind(&broken, Promise::NearValid), kind(PROGRAM, Promise::Valid)), (None, None));
}

#[test]
fn work_far_beyond_the_size_of_the_program_is_a_finding() {
    let dawdle: PassBody = |ir, root, _| {
        (0..100_000).for_each(|_| drop(ir.walk(root)));
        Ok(())
    };
    check(dawdle, Promise::None, Kind::Hang, "far more steps");
}
