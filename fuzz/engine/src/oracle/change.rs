//! How much passes did to a program, which tells a campaign where they act. It costs a walk over both programs.
//!
//! Only ops, their nesting, their result types and what feeds them are compared, since a tool respells attributes as
//! it reads them. Constants do not count, since most passes move and merge them.

use shakedown_core::ops::KindSet;
use shakedown_core::{Ir, Op, OpKind, Traits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    None,
    /// Ops are gone, and the others are in their order. Many passes fold and drop ops besides their real work.
    Removal,
    /// Ops are new or have moved. The output has more ops of these kinds than the input.
    Rewrite(KindSet),
}

impl Change {
    /// Both programs must have their types from one context.
    pub fn between(before: &Ir, after: &Ir) -> Self {
        let [old, new] = [before, after].map(|ir| {
            let mut ops = ir.walk(ir.root());
            ops.retain(|&op| !ir.has_trait(op, Traits::CONSTANT));
            ops
        });
        let mut rest = old.iter();
        if new.iter().all(|&op| rest.any(|&earlier| is_alike(before, earlier, after, op))) {
            let has_same_sources = |(&a, &b): (&Op, &Op)| sources(before, a).eq(sources(after, b));
            let is_same = old.len() == new.len() && old.iter().zip(&new).all(has_same_sources);
            return if is_same { Self::None } else { Self::Removal };
        }
        let mut surplus = vec![0i32; OpKind::Opaque as usize + OpKind::ALL.len()];
        old.iter().for_each(|&op| surplus[before.kind(op) as usize] -= 1);
        let mut gained = KindSet::default();
        for &op in &new {
            surplus[after.kind(op) as usize] += 1;
            if surplus[after.kind(op) as usize] > 0 {
                gained.insert(after.kind(op));
            }
        }
        Self::Rewrite(gained)
    }
}

fn is_alike(before: &Ir, old: Op, after: &Ir, new: Op) -> bool {
    let parent = |ir: &Ir, op| ir.parent_op(op).filter(|_| op != ir.root()).map(|parent| ir.kind(parent));
    before.kind(old) == after.kind(new)
        && parent(before, old) == parent(after, new)
        && before.types_of(before.results(old)) == after.types_of(after.results(new))
}

/// The kind of op that gives each operand; `None` for a block's argument.
fn sources(ir: &Ir, op: Op) -> impl Iterator<Item = Option<OpKind>> {
    ir.operands(op).iter().map(|&operand| ir.defining_op(operand).map(|source| ir.kind(source)))
}

#[test]
fn moving_an_op_is_a_rewrite_and_moving_a_constant_is_nothing() {
    use shakedown_core::syntax::{ParseOptions, parse};
    let context = std::rc::Rc::<shakedown_core::Context>::default();
    let read = |outside: &str, inside: &str| {
        let text =
            format!("func.func @f(%a: i32, %c: i1) {{\n{outside}\nscf.if %c {{\n{inside}\n}}\nreturn\n}}");
        parse(&text, context.clone(), &ParseOptions::default()).unwrap()
    };
    let (one, sum) = ("%1 = arith.constant 1 : i32", "%2 = arith.addi %a, %a : i32");
    assert_eq!(Change::between(&read(sum, one), &read(&format!("{one}\n{sum}"), "")), Change::None);
    assert_eq!(Change::between(&read(sum, one), &read("", one)), Change::Removal);
    assert_eq!(Change::between(&read("", sum), &read(sum, "")), Change::Rewrite(KindSet::default()));
    let Change::Rewrite(gained) = Change::between(&read(one, ""), &read(sum, "")) else { panic!() };
    assert_eq!(Vec::from_iter(gained.iter()), [OpKind::ArithAddi]);
}
