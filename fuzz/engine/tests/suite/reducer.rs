//! The reducer: one fixture for each kind of edit, and how it treats its predicate.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Case, Flags, read_program};
use shakedown_engine::reduce::{Predicate, Reduction, Settings, count_ops, reduce};

const LOOP: &str = "
func.func private @scale(%x: f32, %unused: i1) -> (f32, i1) {
  %0 = math.sqrt %x : f32
  return %0, %unused : f32, i1
}
func.func @entry(%n: index, %x: f32, %flag: i1, %t: tensor<8x4xf32>) -> (f32, tensor<8x4xf32>) {
  %c1 = arith.constant 1 : index
  %0:2 = scf.for %i = %c1 to %n step %c1 iter_args(%a = %x, %b = %t) -> (f32, tensor<8x4xf32>) {
    %1:2 = func.call @scale(%a, %flag) : (f32, i1) -> (f32, i1)
    %2 = tensor.insert %1#0 into %b[%i, %c1] {note = 7} : tensor<8x4xf32>
    scf.yield %1#0, %2 : f32, tensor<8x4xf32>
  }
  return %0#0, %0#1 : f32, tensor<8x4xf32>
}";

fn run(program: &str, predicate: &dyn Predicate, settings: Settings) -> Reduction {
    reduce(&Case::new(program, Flags::default()), predicate, settings).unwrap().unwrap()
}

/// Reduces `program` while it has all the `words`.
fn keeping(program: &str, words: &[&str]) -> String {
    let has_words = |case: &Case| words.iter().all(|word| case.program.contains(word));
    run(program, &has_words, Settings::default()).case.program
}

#[track_caller]
fn check(program: &str, words: &[&str], expected: &str) {
    assert_eq!(keeping(program, words), read_program(expected, true).unwrap().to_string());
}

#[test]
fn loops_calls_and_arguments_go() {
    let reduced = keeping(LOOP, &["math.sqrt"]);
    assert_eq!(count_ops(&reduced), Some(3), "{reduced}");
}

#[test]
fn types_and_attributes_get_simpler() {
    let reduced = keeping(LOOP, &["tensor.insert"]);
    assert!(reduced.contains("[] : tensor<i32>") && count_ops(&reduced) <= Some(4), "{reduced}");
}

#[test]
fn a_loop_loses_the_values_that_it_need_not_carry() {
    let reduced = keeping(LOOP, &["-> (f32", "iter_args"]);
    assert!(reduced.contains(") -> (f32) {") && count_ops(&reduced) <= Some(5), "{reduced}");
}

#[test]
fn a_call_loses_arguments_and_results_with_its_callee() {
    check(LOOP, &["call @"], "func.func private @scale()\nfunc.call @scale() : () -> ()");
}

#[test]
fn symbols_get_short_names() {
    check(LOOP, &["func.func @", "return"], "func.func @f() { return }");
}

#[test]
fn an_implied_body_is_left_alone() {
    let program = "func.func @f(%x: f32, %t: tensor<4xf32>) {
      %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
      return
    }";
    let reduced = keeping(program, &["func.func", "linalg.fill"]);
    assert!(reduced.contains("= linalg.fill ins(") && reduced.contains("tensor<f32>"), "{reduced}");
}

#[test]
fn blocks_merge_and_lose_their_arguments() {
    let program = "func.func @f(%c: i1, %x: f32) -> f32 {
      cf.cond_br %c, ^a(%x : f32), ^b
    ^a(%y: f32):
      %0 = math.sqrt %y : f32
      cf.cond_br %c, ^a(%0 : f32), ^b
    ^b:
      return %x : f32
    ^dead:
      cf.br ^b
    }";
    check(program, &["@f(%", "math.sqrt"], "func.func @f(%x: f32) {\n%0 = math.sqrt %x : f32\nreturn\n}");
}

#[test]
fn unknown_ops_lose_operands_results_and_properties() {
    let program = r#""a.loop"() ({
      %0:2 = "a.source"() : () -> (i32, i64)
      %1 = "a.wanted"(%0#0, %0#1) <{keep, drop = 1}> : (i32, i64) -> i32
      "a.end"(%1) : (i32) -> ()
    }) : () -> ()"#;
    check(program, &["a.wanted", "keep"], r#""a.wanted"() <{keep}> : () -> ()"#);
}

#[test]
fn text_that_does_not_parse_shrinks_by_lines_and_tokens() {
    assert_eq!(keeping("one {\n  two(3, [4]) five\n}\nsix <seven>\n", &["[4]", "seven"]), "[4]seven");
}

#[test]
fn flags_shrink_to_the_pass_at_fault_and_its_input() {
    struct NeedsRenaming;
    impl Predicate for NeedsRenaming {
        fn holds(&self, case: &Case) -> Result<bool> {
            let flags = case.flags.to_string();
            Ok(flags.contains("eager") && self.compile(case)?.is_some_and(|output| output.contains("a.new")))
        }
        fn compile(&self, case: &Case) -> Result<Option<String>> {
            let renames = case.flags.pass_names().contains(&"rename");
            Ok(Some(if renames { case.program.replace("a.old", "a.new") } else { case.program.clone() }))
        }
    }
    let flags = Flags::from_run_line("--mlir-disable-threading --cse --rename --faulty='x=1 eager' --sccp");
    let reduced = reduce(&Case::new(r#""a.old"() : () -> ()"#, flags), &NeedsRenaming, Settings::default());
    assert_eq!(
        reduced.unwrap().unwrap().case.to_string(),
        "// RUN: --faulty=eager\nmodule {\n  \"a.new\"() : () -> ()\n}\n"
    );
}

#[test]
fn input_that_does_not_fail_is_not_reduced() {
    assert!(
        reduce(&Case::new(LOOP, Flags::default()), &|_: &Case| false, Settings::default()).unwrap().is_none()
    );
}

#[test]
fn no_candidate_is_tried_twice_but_the_last() {
    let asked = Mutex::new(Vec::new());
    let predicate = |case: &Case| {
        asked.lock().unwrap().push(case.clone());
        case.program.contains("scf.for") && case.program.contains("math.sqrt")
    };
    let reduced = run(LOOP, &predicate, Settings { jobs: 3, ..Settings::default() });
    let mut asked = asked.into_inner().unwrap();
    assert_eq!(asked.pop(), Some(reduced.case));
    assert_eq!(asked.iter().collect::<std::collections::HashSet<_>>().len(), asked.len());
}

#[test]
fn a_failure_on_every_third_run_shrinks_as_far() {
    let runs = AtomicUsize::new(1);
    let flaky = |case: &Case| {
        runs.fetch_add(1, Ordering::Relaxed).is_multiple_of(3) && case.program.contains("math.sqrt")
    };
    let reduced = run(LOOP, &flaky, Settings::default());
    assert_eq!((reduced.reproduced, reduced.case.program), ((6, 20), keeping(LOOP, &["math.sqrt"])));
}

#[test]
fn a_wrong_quick_answer_does_not_spoil_the_result() {
    struct Careless;
    impl Predicate for Careless {
        fn holds(&self, case: &Case) -> Result<bool> {
            Ok(case.program.contains("math.sqrt"))
        }
        fn screen(&self, cases: &[Case]) -> Result<Vec<Option<bool>>> {
            Ok(vec![Some(true); cases.len()])
        }
    }
    assert_eq!(run(LOOP, &Careless, Settings::default()).case.program, keeping(LOOP, &["math.sqrt"]));
}

#[test]
fn an_error_leaves_the_best_so_far() {
    struct GivesUp(Mutex<Option<Case>>);
    impl Predicate for GivesUp {
        fn holds(&self, _: &Case) -> Result<bool> {
            self.0.lock().unwrap().as_ref().map_or(Ok(true), |_| Err(Diagnostic::unplaced("stop")))
        }
        fn improved(&self, best: &Case) {
            *self.0.lock().unwrap() = (count_ops(&best.program) < count_ops(LOOP)).then(|| best.clone());
        }
    }
    let predicate = GivesUp(Mutex::default());
    let reduced = run(LOOP, &predicate, Settings::default());
    assert_eq!(reduced.stopped_by, Some(Diagnostic::unplaced("stop")));
    assert_eq!(Some(reduced.case), predicate.0.into_inner().unwrap());
}
