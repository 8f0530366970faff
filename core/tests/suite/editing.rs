//! What a program remembers of its edits.

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Ir, OpKind, Type, verify};

#[test]
fn edits_change_the_revision_and_looking_does_not() {
    let text = "func.func @f(%a: i8, %b: i8) -> i8 {\n%0 = arith.addi %a, %b : i8\nreturn %0 : i8\n}";
    let mut ir = parse(text, Default::default(), &ParseOptions::default()).unwrap();
    let (sum, before) = (ir.find_all(ir.root(), OpKind::ArithAddi)[0], ir.revision());
    assert!(verify(&ir).is_ok() && !ir.to_string().is_empty() && !ir.may_have(OpKind::ArithSubi));
    assert_eq!(ir.revision(), before);
    let edits: [&dyn Fn(&mut Ir); 4] = [
        &|ir| ir.set_operand(sum, 0, ir.operands(sum)[1]),
        &|ir| ir.set_type(ir.results(sum)[0], Type::I16),
        &|ir| ir.set_kind(sum, OpKind::ArithSubi),
        &|ir| ir.set_attr(sum, "note", ir.bool_attr(true)),
    ];
    for edit in edits {
        let before = ir.revision();
        edit(&mut ir);
        assert!(ir.revision() > before);
    }
    assert_eq!(ir.find_all(ir.root(), OpKind::ArithSubi), [sum]);
}
