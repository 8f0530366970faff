//! Breaks exactly one rule of a valid program.
//!
//! Each break is known to be one from the op's record or from MLIR's general rules, never by asking the
//! verifier, which is what is being tested.

use shakedown_core::ops::{Arity, Relation};
use shakedown_core::{Attr, Builder, Ir, NewOp, Op, OpKind, Point, Traits, Type, Value};

use super::draw::Draw;

/// The rule that a near-valid program breaks, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Broken {
    pub rule: &'static str,
    /// The verifier must blame this op, or the one around it.
    pub op: Op,
}

/// Breaks its rule at the op and says where it shows, or changes nothing.
type Breaker = fn(&mut Ir, Op, &mut Draw) -> Option<Op>;

const BREAKERS: [(&str, Breaker); 15] = [
    ("passed-value-count", pass_other_count),
    ("passed-value-type", pass_other_type),
    ("operand-type", mistype_operand),
    ("related-types", break_relation),
    ("operand-count", add_operand),
    ("index-count", add_index),
    ("missing-attribute", remove_attribute),
    ("attribute-kind", mistype_attribute),
    ("dominance", use_before_definition),
    ("terminator-position", follow_terminator),
    ("region-count", add_region),
    ("missing-symbol", dangle_reference),
    ("duplicate-symbol", duplicate_symbol),
    ("cast-element", cast_other_element),
    ("result-count", add_result),
];

/// Breaks some rule at some op. Every function can lose its name, so one always applies.
pub(super) fn break_one_rule(ir: &mut Ir, draw: &mut Draw) -> Option<Broken> {
    let mut ops = ir.walk(ir.root());
    ops.retain(|&op| op != ir.root() && ir.kind(op) != OpKind::Opaque && !is_fragile(ir, op));
    let (first_rule, first_op) = (draw.below(BREAKERS.len()), draw.below(ops.len()));
    ops.rotate_left(first_op);
    BREAKERS.iter().cycle().skip(first_rule).take(BREAKERS.len()).find_map(|&(rule, breaker)| {
        ops.iter().find_map(|&op| breaker(ir, op, draw)).map(|op| Broken { rule, op })
    })
}

/// Whether a new op next to `op` would break a second rule, of the op around it.
fn is_fragile(ir: &Ir, op: Op) -> bool {
    ir.parent_op(op).is_some_and(|parent| {
        let is_named_linalg = ir.dialect(parent) == "linalg" && ir.kind(parent) != OpKind::LinalgGeneric;
        is_named_linalg || matches!(ir.kind(parent), OpKind::VectorMask | OpKind::ScfForallInParallel)
    })
}

/// Whether the last operands of `op` must match a list of types elsewhere, as those of a `while`'s yield do.
fn passes_values(ir: &Ir, op: Op) -> bool {
    use OpKind::{AffineYield, CfBr, FuncCall, FuncReturn, ScfCondition, ScfYield};
    matches!(ir.kind(op), ScfYield | ScfCondition | AffineYield | FuncReturn | CfBr | FuncCall)
}

fn pass_other_count(ir: &mut Ir, op: Op, draw: &mut Draw) -> Option<Op> {
    passes_values(ir, op).then_some(())?;
    let mut operands = ir.operands(op).to_vec();
    if operands.len() > 1 && draw.flip() {
        operands.pop();
    } else {
        operands.push(operands.last().copied().unwrap_or_else(|| value_of_type(ir, op, Type::I32)));
    }
    ir.set_operands(op, &operands);
    Some(op)
}

fn pass_other_type(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    let last = ir.operands(op).len().checked_sub(1).filter(|_| passes_values(ir, op))?;
    change_element(ir, op, last)
}

fn mistype_operand(ir: &mut Ir, op: Op, draw: &mut Draw) -> Option<Op> {
    let ty = draw.one_of([
        Type::F16,
        Type::I8,
        ir.tensor_type(&[5], Type::F16).ok()?,
        ir.memref_type(&[5], Type::I8).ok()?,
    ]);
    let (_, range) =
        ir.operand_groups(op).find(|(group, range)| !range.is_empty() && !(group.rule.accepts)(ir, ty))?;
    replace_operand(ir, op, range.start, ty)
}

fn break_relation(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    let def = ir.def(op);
    let is_required = |name: &&str| {
        def.operands.iter().chain(&def.results).any(|group| group.name == *name && group.arity == Arity::One)
    };
    let is_tied = |name: &str| {
        def.relations.iter().any(|relation| match *relation {
            Relation::Same(names) => names.contains(&name) && names.iter().all(is_required),
            Relation::Derived { from, to, .. } => to == name && is_required(&from),
        })
    };
    let (_, range) = ir.operand_groups(op).find(|(group, range)| !range.is_empty() && is_tied(group.name))?;
    change_element(ir, op, range.start)
}

fn add_operand(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    let last = *ir
        .operands(op)
        .last()
        .filter(|_| ir.def(op).operands.iter().all(|group| group.arity == Arity::One))?;
    ir.set_operands(op, &[ir.operands(op), &[last]].concat());
    Some(op)
}

fn add_index(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    ir.def(op).operands.iter().find(|group| group.name == "indices" && group.arity == Arity::Variadic)?;
    let extra = Builder::before(ir, op).index(0);
    ir.set_group(op, "indices", &[ir.group(op, "indices"), &[extra]].concat());
    Some(op)
}

fn add_result(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    ir.def(op).results.iter().all(|group| group.arity == Arity::One).then_some(())?;
    ir.add_result(op, Type::I32);
    Some(op)
}

fn remove_attribute(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    ir.remove_attr(op, ir.def(op).attributes.iter().find(|spec| spec.is_required)?.name).map(|_| op)
}

fn mistype_attribute(ir: &mut Ir, op: Op, draw: &mut Draw) -> Option<Op> {
    let attr = draw.one_of([Attr::UNIT, ir.type_attr(Type::NONE)]);
    let spec = ir
        .def(op)
        .attributes
        .iter()
        .find(|spec| ir.has_attr(op, spec.name) && !spec.rule.accepts(ir, attr))?;
    ir.set_attr(op, spec.name, attr);
    Some(op)
}

fn use_before_definition(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    let definition = ir
        .previous_op(op)
        .filter(|&previous| ir.operands(op).iter().any(|&value| ir.defining_op(value) == Some(previous)))?;
    // Order counts only in blocks that are reached, of regions that are known to have control flow.
    let is_checked = |op: Op| {
        let (block, parent) = (ir.parent_block(op), ir.parent_op(op));
        parent.is_none_or(|parent| ir.kind(parent) != OpKind::Opaque && ir.body(parent) == block)
    };
    let is_ordered = !ir.has_trait(ir.parent_op(op)?, Traits::GRAPH_REGIONS)
        && is_checked(op)
        && ir.ancestors(op).all(is_checked);
    (is_ordered && !ir.has_trait(op, Traits::TERMINATOR)).then_some(())?;
    ir.place(op, Point::Before(definition));
    Some(op)
}

fn follow_terminator(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    (ir.has_trait(op, Traits::TERMINATOR) && ir.regions(op).is_empty()).then_some(())?;
    let copy = ir.clone_op(op, &mut Default::default());
    ir.place(copy, Point::After(op));
    Some(op)
}

fn add_region(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    ir.def(op).regions.iter().all(|region| !region.is_variadic).then_some(())?;
    let region = ir.new_region();
    ir.add_region(op, region);
    Some(op)
}

fn dangle_reference(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    let name = match ir.kind(op) {
        OpKind::FuncCall => "callee",
        OpKind::FuncConstant => "value",
        OpKind::MemRefGetGlobal => "name",
        _ => return None,
    };
    ir.set_attr(op, name, ir.symbol_ref_attr(&[ir.string_attr("nowhere")]));
    Some(op)
}

fn duplicate_symbol(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    ir.symbol_name(op)?;
    let copy = ir.clone_op(op, &mut Default::default());
    ir.place(copy, Point::After(op));
    Some(copy)
}

fn cast_other_element(ir: &mut Ir, op: Op, _: &mut Draw) -> Option<Op> {
    use OpKind::{
        MemRefCast, MemRefCopy, MemRefSubview, TensorCast, TensorCollapseShape, TensorExtractSlice,
        TensorInsertSlice,
    };
    let keeps_element = [
        TensorCast,
        MemRefCast,
        TensorExtractSlice,
        TensorInsertSlice,
        MemRefSubview,
        MemRefCopy,
        TensorCollapseShape,
    ];
    keeps_element.contains(&ir.kind(op)).then(|| change_element(ir, op, 0))?
}

/// Gives an operand another element type, and keeps its shape.
fn change_element(ir: &mut Ir, op: Op, operand: usize) -> Option<Op> {
    let old = ir.type_of(ir.operands(op)[operand]);
    let element = match ir.element_or_self(old) {
        Type::F32 => Type::F64,
        Type::I32 => Type::I64,
        float if ir.is_float(float) => Type::F32,
        _ => Type::I32,
    };
    replace_operand(ir, op, operand, ir.with_element(old, element).ok()?)
}

fn replace_operand(ir: &mut Ir, op: Op, operand: usize, ty: Type) -> Option<Op> {
    let value = value_of_type(ir, op, ty);
    ir.set_operand(op, operand, value);
    Some(op)
}

fn value_of_type(ir: &mut Ir, before: Op, ty: Type) -> Value {
    Builder::before(ir, before).value(NewOp::new(OpKind::UnrealizedConversionCast), ty)
}
