//! Whatever is printed reads back as the same thing, and no text makes the parser panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakedown_core::affine::{AffineExpr, AffineMap, AffineOp};
use shakedown_core::syntax::parse;
use shakedown_core::types::{FloatKind, Signedness};
use shakedown_core::{Attr, AttrData, Context, Ir, Type};

use crate::support::{ANY_DIALECT, accept, read};
use crate::syntax::{PROGRAM, op_with};

/// Prints `attr`, and reads it back into the same context.
fn reread(ir: &Ir, attr: Attr) -> Attr {
    let text = op_with(&ir.show_attr(attr));
    let ir = parse(&text, ir.context(), &ANY_DIALECT)
        .unwrap_or_else(|error| panic!("{}", error.render("", &text)));
    ir.attr(ir.children(ir.root()).next().unwrap(), "a").unwrap()
}

/// Every float type, and then integer types of odd and common widths.
fn scalar_types(cx: &Context) -> Vec<Type> {
    let signs = [Signedness::Signless, Signedness::Signed, Signedness::Unsigned];
    let integers =
        [1, 3, 8, 33, 64, 128].into_iter().flat_map(|width| signs.map(|sign| cx.integer_type(width, sign)));
    FloatKind::ALL.iter().map(|&kind| cx.float_type(kind)).chain(integers).chain([Type::INDEX]).collect()
}

fn affine_expr() -> impl Strategy<Value = AffineExpr> {
    use AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
    let leaf = prop_oneof![
        Just(AffineExpr::Dim(0)),
        Just(AffineExpr::Symbol(0)),
        (-4..5i64).prop_map(AffineExpr::Constant)
    ];
    leaf.prop_recursive(5, 32, 2, |inner| {
        let op = prop::sample::select(&[Add, Add, Mul, Mod, FloorDiv, CeilDiv]);
        (op, inner.clone(), inner).prop_map(|(op, left, right)| {
            AffineExpr::binary(if right.has_dims() { Add } else { op }, left, right)
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn numbers_keep_their_bits(bits: u128, shift in 0..128u32) {
        let ir = Ir::default();
        for ty in scalar_types(&ir) {
            let attr = match ir.as_float_kind(ty) {
                Some(kind) => ir.intern_attr(AttrData::Float { bits: bits >> (128 - kind.width()), ty }),
                None => ir.integer_attr(bits.cast_signed() >> shift, ty),
            };
            prop_assert_eq!(reread(&ir, attr), attr, "{}", ir.show_attr(attr));
        }
    }

    #[test]
    fn elements_keep_their_bits(shape in prop::collection::vec(0..8i64, 0..4), seed: u128, choice: prop::sample::Index) {
        let ir = Ir::default();
        let ty = ir.tensor_type(&shape, *choice.get(&scalar_types(&ir))).unwrap();
        let elements = (0..shape.iter().product::<i64>() as u32).map(|at| seed.rotate_left(at));
        let attr = ir.dense_attr_from_bits(ty, elements).unwrap();
        prop_assert_eq!(reread(&ir, attr), attr, "{}", ir.show_attr(attr));
    }

    #[test]
    fn strings_and_symbols_keep_their_bytes(bytes: Vec<u8>) {
        let ir = Ir::default();
        let string = ir.intern_attr(AttrData::String(bytes.into()));
        let attr = ir.array_attr([string, ir.symbol_ref_attr(&[string, string])]);
        prop_assert_eq!(reread(&ir, attr), attr);
    }

    #[test]
    fn affine_maps_keep_their_values(result in affine_expr(), dim in -9..10i64, symbol in 1..10i64) {
        let ir = Ir::default();
        let map = AffineMap { dims: 1, symbols: 1, results: vec![result] };
        let once = reread(&ir, ir.map_attr(map.clone()));
        if let Some(value) = map.evaluate(&[dim, symbol]) {
            prop_assert_eq!(ir.as_map(once).unwrap().evaluate(&[dim, symbol]), Some(value));
        }
        prop_assert_eq!(reread(&ir, once), once, "{}", ir.show_attr(once));
    }

    #[test]
    fn a_damaged_program_is_refused_at_a_place_or_prints_stably(
        at in 0..PROGRAM.len(), cut in 0..12usize, from in 0..PROGRAM.len() - 12, pasted in 0..12usize,
    ) {
        let text = [&PROGRAM[..at], &PROGRAM[from..from + pasted], &PROGRAM[PROGRAM.len().min(at + cut)..]].concat();
        match read(&text).map(|ir| ir.to_string()) {
            Ok(printed) => prop_assert_eq!(accept(&printed).to_string(), printed),
            Err(error) => prop_assert!(error.loc.offset().is_some(), "{}", error),
        }
    }
}
