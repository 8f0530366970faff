//! The table of named linalg ops, judged by what `mlir-opt` 22 generalizes each op to.

use shakedown_core::dialects::linalg::{FUNCTIONS, Formula, Named, Structured, has_steps};

use shakedown_core::{Ir, Op, OpKind};

use crate::support::{accept, read, upstream_generic, upstream_generic_after};

/// The types of input and of output elements.
const ELEMENTS: [(&str, &str); 7] = [
    ("f32", "f32"),
    ("i32", "i32"),
    ("i1", "i1"),
    ("i8", "i32"),
    ("i16", "f32"),
    ("f32", "f16"),
    ("f32", "complex<f64>"),
];

#[test]
fn maps_iterators_and_bodies_are_upstreams() {
    let functions: Vec<_> = OpKind::ALL.iter().flat_map(|&kind| valid_uses(kind)).enumerate().collect();
    let program: String =
        functions.iter().map(|(number, rest)| format!("func.func @f{number}{rest}\n")).collect();
    let Some(generalized) = upstream_generic_after(&["--linalg-generalize-named-ops"], &program) else {
        return;
    };
    let (ours, theirs) = (meanings(&accept(&program)), meanings(&accept(&generalized.unwrap())));
    assert_eq!((ours.len(), theirs.len()), (functions.len(), functions.len()));
    for ((ours, theirs), (_, function)) in ours.iter().zip(&theirs).zip(&functions) {
        assert_eq!(ours, theirs, "{function}");
    }
    // The generic form carries upstream's cache of each op's maps, which our verifier compares with the table.
    accept(&upstream_generic(&program).unwrap().unwrap());
}

/// Functions, from their argument lists on, that each hold one op of this kind.
fn valid_uses(kind: OpKind) -> Vec<String> {
    let forms: Vec<(Named, String)> = match Named::of(kind) {
        Some(named) => vec![(named, steps(kind, named))],
        None if kind == OpKind::LinalgElementwise => (FUNCTIONS.iter())
            .map(|name| {
                (
                    Named { nest: None, formula: Formula::Apply(name) },
                    format!("kind=#linalg.elementwise_kind<{name}>"),
                )
            })
            .collect(),
        None => Vec::new(),
    };
    let uses_of = |(named, attrs): &(Named, String)| {
        let mut uses = ELEMENTS.map(|elements| function(kind, *named, attrs, elements)).to_vec();
        uses.retain(|rest| read(&format!("func.func @f{rest}")).is_ok());
        assert!(!uses.is_empty(), "no use of {} {attrs} is accepted", kind.name());
        uses
    };
    forms.iter().flat_map(uses_of).collect()
}

/// A different stride and dilation for each window.
fn steps(kind: OpKind, named: Named) -> String {
    let Some(count) = named.nest.filter(|_| has_steps(kind)).map(|nest| nest.window_count()) else {
        return String::new();
    };
    let list = |steps: [i64; 3]| format!("dense<{:?}> : tensor<{count}xi64>", &steps[..count]);
    format!("{{strides = {}, dilations = {}}}", list([2, 3, 4]), list([5, 6, 7]))
}

fn function(kind: OpKind, named: Named, attrs: &str, (input, output): (&str, &str)) -> String {
    let count = named.formula.input_count();
    let ranks: Vec<_> = match named.nest {
        Some(nest) => nest.operands.split(',').map(str::len).collect(),
        None if kind == OpKind::LinalgFill => vec![0, 2],
        None => vec![2; count + 1],
    };
    let ty = |number: usize| match ranks[number] {
        0 if named.formula == Formula::Random => ["f64", "f64", "i32"][number].into(),
        0 if number < count => input.to_string(),
        rank => format!("memref<{}{}>", "?x".repeat(rank), if number < count { input } else { output }),
    };
    let list = |end: usize, item: &dyn Fn(usize) -> String| (0..end).map(item).collect::<Vec<_>>().join(", ");
    let arguments = list(count + 1, &|number| format!("%a{number}: {}", ty(number)));
    let (inputs, input_types) = (list(count, &|number| format!("%a{number}")), list(count, &ty));
    let name = kind.name();
    format!(
        "({arguments}) {{ {name} {attrs} ins({inputs} : {input_types}) outs(%a{count} : {})\n return }}",
        ty(count)
    )
}

/// The maps, iterators and yielded expression of each structured op.
fn meanings(ir: &Ir) -> Vec<String> {
    let views = ir.walk(ir.root()).into_iter().filter_map(|op| Structured::of(ir, op));
    let body = |op| expression(ir, ir.children(op).last().unwrap());
    views.map(|view| format!("{:?} {:?} {}", view.indexing_maps, view.iterators, body(view.op))).collect()
}

fn expression(ir: &Ir, op: Op) -> String {
    let operand = |&value| match ir.defining_op(value) {
        Some(producer) => format!("{}: {}", expression(ir, producer), ir.show_type(ir.type_of(value))),
        None => format!("argument {}", ir.position(value)),
    };
    let constant = ir.attr(op, "value").map(|value| ir.show_attr(value));
    let operands: Vec<_> = ir.operands(op).iter().map(operand).chain(constant).collect();
    format!("{}({})", ir.op_name(op), operands.join(", "))
}
