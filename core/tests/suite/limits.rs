//! At each limit the input is read, verified and printed on a small stack; past it, the limit is named.

use shakedown_core::limits::*;
use shakedown_core::syntax::{PrintOptions, print};

use crate::support::{accept, refuse};
use crate::syntax::op_with;

const SMALL_STACK: usize = 256 << 10;

/// `program` gives an input that uses the amount it is given of `limit`.
#[track_caller]
fn check(limit: Limit, program: impl Fn(usize) -> String + Sync) {
    let at_and_past = || {
        let ir = accept(&program(limit.most));
        print(&ir, &PrintOptions { generic: true, debug_info: true });
        let printed = ir.to_string();
        assert!(accept(&printed).to_string() == printed);
        refuse(&program(limit.most + 1), limit.name);
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(SMALL_STACK).spawn_scoped(scope, at_and_past).unwrap();
    });
}

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

#[test]
fn regions() {
    check(REGION_NESTING, |depth| nest("\"user.op\"() ({", "", "}) : () -> ()", depth));
    check(REGION_NESTING, |depth| {
        format!("func.func @f(%c: i1) {{ {} return }}", nest("scf.if %c {", "", "}", depth - 1))
    });
}

#[test]
fn types_and_attributes() {
    // The op's own dictionary is one level.
    check(ATTRIBUTE_NESTING, |depth| op_with(&nest("[", "", "]", depth - 1)));
    check(ATTRIBUTE_NESTING, |depth| op_with(&nest("{a = ", "1", "}", depth - 1)));
    check(ATTRIBUTE_NESTING, |depth| op_with(&nest("memref<", "f32", ">", depth - 1)));
    check(ATTRIBUTE_NESTING, |depth| op_with(&nest("(", "i1", ") -> ()", depth - 1)));
    check(ATTRIBUTE_NESTING, |depth| op_with(&format!("loc({})", nest("\"a\"(", "unknown", ")", depth - 2))));
}

#[test]
fn nesting_is_counted_through_aliases() {
    check(ATTRIBUTE_NESTING, |depth| {
        let chain: String = (1..depth).map(|level| format!("!t{level} = tuple<!t{}>\n", level - 1)).collect();
        format!("!t0 = i1\n{chain}{}", op_with(&format!("!t{}", depth - 1)))
    });
}

#[test]
fn affine_expressions() {
    let map = |result: String| op_with(&format!("affine_map<(i)[n] -> ({result})>"));
    check(AFFINE_NESTING, |depth| map(nest("(", "i", ")", depth - 1)));
    check(AFFINE_NESTING, |terms| map(nest("i + ", "n", "", terms - 1)));
    check(AFFINE_NESTING, |depth| map(nest("i + (", "n", ")", depth - 1)));
}

#[test]
fn rank() {
    check(RANK, |rank| {
        op_with(&format!("dense<{}> : tensor<{}2xi8>", nest("[", "1, 2", "]", rank), "1x".repeat(rank - 1)))
    });
}

#[test]
fn integers() {
    check(INTEGER_WIDTH, |width| op_with(&format!("i{width}")));
    check(INTEGER_DIGITS, |digits| op_with(&format!("{} : i20000", "7".repeat(digits))));
}

#[test]
fn alias_bombs_are_refused_unexpanded() {
    let doubling = |first: &str, next: fn(String) -> String| {
        let chain: String =
            (1..200).map(|level| format!("#a{level} = {}\n", next(format!("#a{}", level - 1)))).collect();
        format!("#a0 = {first}\n{chain}")
    };
    refuse(&doubling("1", |last| format!("[{last}, {last}]")), ALIAS_EXPANSION.name);
    let locations = doubling("loc(unknown)", |last| format!("loc(fused[{last}, {last}])"));
    refuse(&format!("{locations}{}", op_with("loc(#a199)")), ALIAS_EXPANSION.name);
    let ir = accept(&format!("{locations}module {{}} loc(#a199)"));
    assert_eq!(print(&ir, &PrintOptions { generic: false, debug_info: true }).lines().count(), 202);
}

#[test]
fn wide_elements_cannot_fill_memory() {
    let ones = vec!["1"; 1000].join(", ");
    refuse(&op_with(&format!("dense<[{ones}]> : tensor<1000xi16777215>")), CONSTANT_SIZE.name);
}

#[test]
fn a_huge_splat_stays_one_element() {
    let splat = "dense<7> : tensor<1000000000x1000000000x1000000000xi32>";
    assert!(accept(&op_with(splat)).to_string().contains(splat));
}

#[test]
fn the_manual_states_each_limit() {
    let manual = include_str!("../../../docs/limits.md").replace(',', "");
    let limits = [
        FILE_SIZE,
        REGION_NESTING,
        ATTRIBUTE_NESTING,
        AFFINE_NESTING,
        RANK,
        ALIAS_EXPANSION,
        CONSTANT_SIZE,
        INTEGER_DIGITS,
        INTEGER_WIDTH,
        KERNEL_COPIES,
    ];
    for Limit { name, most } in limits {
        assert!(manual.contains(&format!("| {name} | {most} |")), "{name}");
    }
}
