//! Names every op whose record lacks a piece.

use shakedown_core::ops::OpDef;
use shakedown_core::{OpKind, Traits};

/// Upstream has only the generic form for these.
const GENERIC_ONLY: [OpKind; 1] = [OpKind::TosaConst];

#[track_caller]
fn check_all(piece: &str, has_piece: impl Fn(&OpDef) -> bool) {
    let lacking: Vec<_> =
        OpKind::ALL.iter().filter(|kind| !has_piece(kind.def())).map(|kind| kind.name()).collect();
    assert!(lacking.is_empty(), "these ops have no {piece}: {}", lacking.join(", "));
}

#[test]
fn every_op_has_a_record() {
    check_all("record", |def| {
        let parts = def.operands.len() + def.results.len() + def.attributes.len() + def.regions.len();
        parts > 0 || !def.traits.is_empty() || def.format.is_some()
    });
}

#[test]
fn every_op_has_custom_syntax() {
    check_all("custom syntax", |def| {
        def.format.is_some() || def.syntax.is_some() || GENERIC_ONLY.contains(&def.kind)
    });
}

#[test]
fn every_op_has_an_evaluator() {
    let parent_evaluates = |def: &OpDef| {
        def.traits.contains(Traits::TERMINATOR) && def.successors.is_empty()
            || def.parents == [OpKind::ScfForallInParallel]
    };
    check_all("evaluator", |def| def.evaluator.is_some() || parent_evaluates(def));
}
