//! The generators and the mutator, and the checks of the fuzz targets on seeded input.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakedown_core::interpret::{Budget, Data, Machine, Run};
use shakedown_core::{Builder, Ir, Op, OpKind, verify};
use shakedown_engine::generate::{
    FOREIGN_OPS, Family, Feature, Program, Settings, Theme, generate, generate_seeded, seeded_bytes,
};
use shakedown_engine::oracle::meaning::{Effort, compare};
use shakedown_engine::oracle::{Case, Compiler, Promise, judge};
use shakedown_engine::target::Target;

const SEED: u64 = 1;

fn programs(settings: Settings, count: u64) -> impl Iterator<Item = Program> {
    (0..count).map(move |number| generate_seeded(&settings, SEED, number))
}

fn of_family(family: Family) -> Settings {
    Settings { families: vec![family], ..Settings::default() }
}

fn kinds(ir: &Ir) -> impl Iterator<Item = OpKind> {
    ir.walk(ir.root()).into_iter().map(|op| ir.kind(op))
}

/// The results of `@main`, and what it prints.
fn run_main(ir: &Ir) -> Run<(Data, String)> {
    let main = ir.children(ir.root()).find(|&op| ir.symbol_name(op) == Some(ir.string_attr("main")));
    let mut machine = Machine::new(ir, Budget::default());
    Ok((machine.call(main.unwrap(), Data::new())?, machine.printed_text()))
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(SEED),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..ProptestConfig::default()
    }
}

macro_rules! finds_nothing {
    ($($test:ident: $target:ident,)*) => {
        proptest! {
            #![proptest_config(seeded(64))]
            $(#[test]
            fn $test(bytes in vec(any::<u8>(), 0..1024)) {
                Target::$target.subject(&bytes).check();
            })*
        }
    };
}

finds_nothing! {
    the_bufferize_target_finds_nothing: Bufferize,
    the_outline_target_finds_nothing: Outline,
    the_deallocate_target_finds_nothing: Deallocate,
    the_pipeline_target_finds_nothing: Pipeline,
    the_mutate_target_finds_nothing: Mutate,
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn the_parse_target_finds_nothing_in_damaged_text(number: u64, edits in vec(any::<(prop::sample::Index, u8)>(), 0..3)) {
        let mut text = generate_seeded(&Settings::default(), SEED, number).to_case().program.into_bytes();
        for (place, byte) in edits {
            *place.get_mut(&mut text) = byte;
        }
        Target::Parse.subject(&text).check();
    }

    /// A fuzzer's inputs have long runs of one byte, which random ones never have.
    #[test]
    fn any_bytes_give_a_valid_program(runs in vec((any::<u8>(), 1..200usize), 0..12)) {
        let bytes: Vec<u8> = runs.into_iter().flat_map(|(byte, length)| vec![byte; length]).collect();
        let program = generate(&Settings::default(), &bytes);
        prop_assert_eq!(verify(&program.ir), Ok(()), "{:?}", program);
    }
}

#[test]
fn executable_programs_run_to_their_end() {
    for family in [Family::Tensor, Family::MemRef, Family::Gpu] {
        let mut settings = of_family(family);
        settings.features_off.extend([Feature::LaunchOnDevice]);
        for program in programs(settings, 60) {
            let skipped = compare(&program.ir, &program.ir, &[], Effort::Quick).skipped;
            assert!(skipped.iter().all(|reason| !reason.contains("@main")), "{skipped:?}\n{program:?}");
        }
    }
}

#[test]
fn programs_for_optimizers_verify_and_nearly_all_run_to_their_end() {
    for theme in Theme::ALL {
        let settings = Settings { themes: vec![theme], ..of_family(Family::Optimizer) };
        let mut stops = Vec::new();
        for program in programs(settings, 40) {
            assert_eq!(verify(&program.ir), Ok(()), "{program:?}");
            stops.extend(run_main(&program.ir).err());
        }
        assert!(stops.len() <= 4, "{}: {stops:?}", theme.name);
    }
}

#[test]
fn every_op_and_feature_is_reached() {
    let mut ops: BTreeSet<OpKind> = OpKind::ALL.iter().copied().collect();
    let mut features: BTreeSet<Feature> = Feature::ALL.iter().copied().collect();
    for program in programs(Settings::default(), 20_000) {
        kinds(&program.ir).for_each(|kind| _ = ops.remove(&kind));
        program.features.iter().for_each(|feature| _ = features.remove(&feature));
        if ops.is_empty() && features.is_empty() {
            return;
        }
    }
    panic!("no program has {ops:?} or {features:?}");
}

#[test]
fn the_shapes_of_known_faults_come_about_by_composition() {
    fn is_unranked_cast(ir: &Ir, op: Op) -> bool {
        let is_unranked = |&value| ir.rank(ir.type_of(value)).is_none();
        ir.kind(op) == OpKind::TensorCast && ir.operands(op).iter().chain(ir.results(op)).all(is_unranked)
    }
    fn is_uneven_while(ir: &Ir, op: Op) -> bool {
        ir.kind(op) == OpKind::ScfWhile && ir.operands(op).len() != ir.results(op).len()
    }
    fn is_quantized_constant(ir: &Ir, op: Op) -> bool {
        ir.kind(op) == OpKind::TosaConst && ir.show_type(ir.type_of(ir.results(op)[0])).contains("quant")
    }
    fn is_host_call_in_launch(ir: &Ir, op: Op) -> bool {
        let in_launch = ir.ancestors(op).any(|outer| ir.kind(outer) == OpKind::GpuLaunch);
        let callee = || shakedown_core::analysis::SymbolTables::default().resolve_attr(ir, op, "callee");
        in_launch && callee().is_some_and(|callee| !ir.find_all(callee, OpKind::GpuLaunch).is_empty())
    }
    for shape in [is_unranked_cast, is_uneven_while, is_quantized_constant, is_host_call_in_launch] {
        let has_shape = |Program { ir, .. }: Program| ir.walk(ir.root()).into_iter().any(|op| shape(&ir, op));
        assert!(programs(Settings::default(), 20_000).any(has_shape));
    }
}

#[test]
fn a_broken_rule_is_reported_at_its_op() {
    for program in programs(Settings { near_valid_odds: Some(1), ..Settings::default() }, 300) {
        let (ir, broken) = (&program.ir, program.broken.unwrap());
        let error = verify(ir).expect_err(broken.rule);
        let places = [Some(broken.op), ir.parent_op(broken.op)].map(|op| op.map(|op| ir.loc(op)));
        assert!(places.contains(&Some(error.loc)), "{error}\n{program:?}");
        assert_eq!(program.promise, Promise::NearValid);
    }
}

#[test]
fn what_is_switched_off_stays_out() {
    let ops_off = [OpKind::ScfForall, OpKind::TensorExtractSlice, OpKind::MemRefCopy];
    let mut settings = Settings::default();
    settings.ops_off.extend(ops_off);
    settings.features_off.extend([Feature::WhileLoops]);
    settings.flags_off.extend(["buffer-hoisting".into(), "bufferize-function-boundaries".into()]);
    for program in programs(settings.clone(), 200) {
        assert!(
            kinds(&program.ir).all(|kind| !ops_off.contains(&kind) && kind != OpKind::ScfWhile),
            "{program:?}"
        );
        assert!(
            settings.flags_off.iter().all(|flag| !program.pipeline.to_string().contains(flag)),
            "{program:?}"
        );
    }
}

#[test]
fn any_op_can_be_left_out() {
    let has_op = |text: &str, name: &str| {
        text.split(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter))
            .any(|word| word == name)
    };
    let texts: Vec<String> =
        programs(Settings::default(), 1000).map(|program| program.ir.to_string()).collect();
    let kinds = OpKind::ALL.iter().filter(|kind| !Settings::ESSENTIAL_OPS.contains(kind));
    let mut tried = 0;
    for name in kinds.map(|kind| kind.name()).chain(FOREIGN_OPS) {
        let mut settings = Settings::default();
        assert!(settings.leave_out(name));
        for (number, _) in
            (0..).zip(&texts).filter(|(_, text)| text.contains(name) && has_op(text, name)).take(4)
        {
            let program = generate_seeded(&settings, SEED, number);
            assert_eq!(verify(&program.ir), Ok(()), "{program:?}");
            assert!(!has_op(&program.ir.to_string(), name), "{name} is in {program:?}");
            tried += 1;
        }
    }
    assert!(tried > 500, "{tried}");
}

#[test]
fn programs_show_their_values_without_the_vector_dialect_or_any_call() {
    for (omitted, are_printed) in [(&["vector"][..], true), (&["vector", "func.call"], false)] {
        let mut settings = of_family(Family::Tensor);
        omitted.iter().for_each(|name| _ = settings.leave_out(name));
        for program in programs(settings, 30) {
            assert!(kinds(&program.ir).all(|kind| !kind.name().starts_with("vector.")), "{program:?}");
            let (results, printed) = run_main(&program.ir).unwrap();
            assert!(if are_printed { !printed.is_empty() } else { !results.is_empty() }, "{program:?}");
        }
    }
}

#[test]
fn what_kernels_do_is_observed() {
    let mut settings = of_family(Family::Gpu);
    settings.features_off.extend([Feature::LaunchOnDevice]);
    for program in programs(settings, 100) {
        let mut idle = program.ir.clone();
        for kind in [OpKind::GpuLaunch, OpKind::GpuLaunchFunc] {
            for launch in idle.find_all(idle.root(), kind) {
                let no_blocks = Builder::before(&mut idle, launch).index(0);
                idle.set_group(launch, "gridSizeX", &[no_blocks]);
            }
        }
        assert_ne!(Ok(run_main(&program.ir).unwrap()), run_main(&idle), "{program:?}");
    }
}

#[test]
fn a_late_byte_changes_little() {
    let settings = Settings { size: Some(60), ..of_family(Family::Tensor) };
    let (mut kept, mut total) = (0, 0);
    for number in 0..40 {
        let mut bytes = seeded_bytes(SEED, number, settings.input_length());
        let before: Vec<OpKind> = kinds(&generate(&settings, &bytes).ir).collect();
        bytes[200] ^= 1;
        let after: Vec<OpKind> = kinds(&generate(&settings, &bytes).ir).collect();
        kept += similar::capture_diff_slices(similar::Algorithm::Myers, &before, &after)
            .iter()
            .filter(|change| change.tag() == similar::DiffTag::Equal)
            .map(|change| change.old_range().len())
            .sum::<usize>();
        total += before.len();
    }
    assert!(kept * 10 > total * 7, "{kept} of {total} ops were kept");
}

#[test]
fn a_written_case_is_judged_as_its_program_is() {
    for program in programs(Target::Pipeline.settings(), 40) {
        let (_, case) = Case::read(&format!("{program:?}")).remove(0);
        let endings = [judge(&case, Compiler::Own).unwrap().ending, program.judge().ending];
        assert_eq!(
            std::mem::discriminant(&endings[0]),
            std::mem::discriminant(&endings[1]),
            "{endings:?}\n{case}"
        );
    }
}
