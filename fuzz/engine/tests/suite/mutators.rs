//! Mutants of seeds in a dialect that we do not know.

use std::collections::BTreeSet;

use shakedown_core::verify;
use shakedown_engine::generate::seeded_bytes;
use shakedown_engine::mutate::{Acceptance, MUTATION_BYTES, Mutant, Mutator, Seeds};

const SEED: &str = r#"func.func @f(%a: !my.poly<[4, 8], f32>, %t: tensor<4xi8>) -> !my.poly<[4, 8], f32> {
  %n = "my.count"() <{value = 5 : i64}> : () -> i32
  %0 = "my.rotate"(%a, %n) <{mode = "left"}> : (!my.poly<[4, 8], f32>, i32) -> !my.poly<[4, 8], f32>
  %1 = "my.add"(%a, %0) : (!my.poly<[4, 8], f32>, !my.poly<[4, 8], f32>) -> !my.poly<[4, 8], f32>
  "my.use"(%t) {ring = #my.ring<modulus = 17>} : (tensor<4xi8>) -> ()
  return %1 : !my.poly<[4, 8], f32>
}"#;
const OTHER: &str = r#"func.func @g(%a: !my.poly<[2], f16>, %n: i32) {
  %0 = "my.rotate"(%a, %n) <{mode = "right", wraps}> : (!my.poly<[2], f16>, i32) -> !my.poly<[2], f16>
  %1 = "my.mul"(%a, %0) : (!my.poly<[2], f16>, !my.poly<[2], f16>) -> !my.poly<[2], f16>
  %2 = "my.negate"(%1) : (!my.poly<[2], f16>) -> !my.poly<[2], f16>
  return
}"#;

fn seeds(dialects: Option<&[&str]>) -> Seeds {
    let mut seeds =
        Seeds::for_dialects(dialects.map(|names| names.iter().map(|&name| name.into()).collect()));
    assert_eq!((seeds.add(SEED), seeds.add(OTHER)), (Ok(0), Ok(1)));
    seeds
}

fn mutant(seeds: &Seeds, acceptance: &Acceptance, number: u64) -> Mutant {
    seeds.mutant(0, acceptance, &seeded_bytes(1, number, MUTATION_BYTES))
}

#[test]
fn every_mutator_applies_and_reaches_inside_the_dialect() {
    let (seeds, mut used, mut texts) = (seeds(None), BTreeSet::new(), BTreeSet::new());
    for number in 0..2000 {
        let Mutant { ir, edits } = mutant(&seeds, &Acceptance::default(), number);
        assert_eq!(verify(&ir), Ok(()));
        used.extend(edits.iter().map(|edit| edit.mutator));
        texts.insert(ir.to_string());
    }
    assert_eq!(used, Mutator::all().collect());
    let marks = [
        "value = 0 : i64",
        "modulus = 0",
        "poly<[4, ?], f32>",
        "poly<[4], f32>",
        "poly<[4, 8], f64>",
        "tensor<i8>",
        "mode = \"right\"",
        "wraps",
        "my.mul",
        "my.negate",
        "scf.for",
    ];
    for mark in marks {
        assert!(texts.iter().any(|text| text.contains(mark)), "no mutant has {mark}");
    }
}

#[test]
fn no_mutant_gets_an_op_of_a_dialect_that_the_tool_lacks() {
    let (seeds, mut dialects) = (seeds(Some(&["builtin", "func", "my", "cf"])), BTreeSet::new());
    for number in 0..500 {
        let Mutant { ir, .. } = mutant(&seeds, &Acceptance::default(), number);
        dialects.extend(ir.walk(ir.root()).into_iter().map(|op| ir.dialect(op).to_string()));
    }
    assert_eq!(Vec::from_iter(dialects), ["builtin", "cf", "func", "my"]);
}

#[test]
fn edits_that_the_tool_rejects_become_rare() {
    let (seeds, mut acceptance) = (seeds(None), Acceptance::default());
    let mut rejections = |numbers: std::ops::Range<u64>| {
        let is_rejected = |&number: &u64| {
            let Mutant { ir, edits } = mutant(&seeds, &acceptance, number);
            let text = ir.to_string();
            let is_valid = text.contains("mode = \"left\"") && text.contains("value = 5");
            acceptance.record(&edits, is_valid);
            !is_valid
        };
        numbers.filter(is_rejected).count()
    };
    let (early, _, late) = (rejections(0..100), rejections(100..900), rejections(900..1000));
    assert!(3 * late < 2 * early, "{early} and then {late} of 100");
}
