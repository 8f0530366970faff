//! What an op's record says of its operands, results and attributes.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ir::SEGMENT_SIZES;
use crate::ops::{Arity, AttrRule, Relation, ValueGroup};
use crate::{DYNAMIC, Ir, Op, OpKind, Result, Shape, Traits, Type, Value, ensure};

/// The name and type of each operand and result. A name stands once for each value in its group.
type NamedTypes = SmallVec<[(&'static str, Type); 8]>;

pub(super) fn check(ir: &Ir, op: Op) -> Result<()> {
    let def = ir.def(op);
    if def.kind == OpKind::Opaque {
        return Ok(());
    }
    if def.traits.contains(Traits::SEGMENTED) {
        check_segments(ir, op)?;
    }
    let mut types = NamedTypes::new();
    check_groups(ir, op, "operand", ir.operands(op), ir.operand_groups(op), &mut types)?;
    check_groups(ir, op, "result", ir.results(op), ir.result_groups(op), &mut types)?;
    check_attributes(ir, op, &mut types)?;
    for relation in &def.relations {
        check_relation(ir, op, relation, &types)?;
    }
    if def.traits.contains(Traits::ELEMENTWISE) {
        check_elementwise(ir, op)?;
    }
    Ok(())
}

fn check_segments(ir: &Ir, op: Op) -> Result<()> {
    if ir.operands(op).is_empty() && !ir.has_attr(op, SEGMENT_SIZES) {
        return Ok(());
    }
    let is_array =
        ir.attr(op, SEGMENT_SIZES).is_some_and(|attr| AttrRule::DenseArray(Type::I32).accepts(ir, attr));
    ensure!(ir, op, is_array, "needs the attribute '{SEGMENT_SIZES}', an array<i32>");
    let (sizes, groups) = (ir.integers(op, SEGMENT_SIZES), ir.def(op).operands.len());
    ensure!(
        ir,
        op,
        sizes.len() == groups,
        "needs {groups} numbers in '{SEGMENT_SIZES}', but has {}",
        sizes.len()
    );
    ensure!(ir, op, sizes.iter().all(|&size| size >= 0), "has a negative number in '{SEGMENT_SIZES}'");
    let (total, count) = (sizes.iter().copied().fold(0, i64::saturating_add), ir.operands(op).len());
    ensure!(ir, op, total == count as i64, "has {count} operands, but '{SEGMENT_SIZES}' adds up to {total}");
    Ok(())
}

fn check_groups(
    ir: &Ir,
    op: Op,
    role: &str,
    values: &[Value],
    groups: impl Iterator<Item = (&'static ValueGroup, Range<usize>)>,
    types: &mut NamedTypes,
) -> Result<()> {
    let mut covered = 0;
    for (ValueGroup { name, arity, rule, .. }, range) in groups {
        ensure!(ir, op, *arity != Arity::One || !range.is_empty(), "lacks its {role} '{name}'");
        let count = range.len();
        ensure!(
            ir,
            op,
            *arity == Arity::Variadic || count <= 1,
            "takes one {role} '{name}', but has {count}"
        );
        covered = range.end;
        for (position, &value) in range.clone().zip(values.get(range).unwrap_or_default()) {
            let ty = ir.type_of(value);
            ensure!(
                ir,
                op,
                (rule.accepts)(ir, ty),
                "{role} #{position} ('{name}') must be {}, but is {}",
                rule.description,
                ir.show_type(ty)
            );
            types.push((name, ty));
        }
    }
    ensure!(ir, op, covered == values.len(), "takes {covered} {role}s, but has {}", values.len());
    Ok(())
}

fn check_attributes(ir: &Ir, op: Op, types: &mut NamedTypes) -> Result<()> {
    for spec in &ir.def(op).attributes {
        let Some(attr) = ir.attr(op, spec.name) else {
            ensure!(ir, op, !spec.is_required, "needs the attribute '{}'", spec.name);
            continue;
        };
        ensure!(
            ir,
            op,
            spec.rule.accepts(ir, attr),
            "attribute '{}' must be {}",
            spec.name,
            spec.rule.describe(ir)
        );
        types.extend(ir.attr_type(attr).map(|ty| (spec.name, ty)));
    }
    Ok(())
}

fn check_relation(ir: &Ir, op: Op, relation: &Relation, types: &NamedTypes) -> Result<()> {
    match *relation {
        Relation::Same(names) => {
            if types.windows(2).all(|pair| pair[0].1 == pair[1].1) {
                return Ok(());
            }
            let mut tied = types.iter().filter(|(name, _)| names.contains(name));
            let Some(&(first, wanted)) = tied.next() else { return Ok(()) };
            for &(name, ty) in tied {
                ensure!(
                    ir,
                    op,
                    ty == wanted,
                    "needs '{first}' and '{name}' to have one type, but they are {} and {}",
                    ir.show_type(wanted),
                    ir.show_type(ty)
                );
            }
        }
        Relation::Derived { from, to, description, derive } => {
            let Some(&(_, source)) = types.iter().find(|(name, _)| *name == from) else { return Ok(()) };
            let wanted = derive(ir, source);
            for &(_, ty) in types.iter().filter(|(name, _)| *name == to) {
                ensure!(
                    ir,
                    op,
                    Some(ty) == wanted,
                    "'{to}' must be {description} of '{from}', which is {}, but is {}",
                    ir.show_type(source),
                    ir.show_type(ty)
                );
            }
        }
    }
    Ok(())
}

/// Scalar operands may stand beside vectors or tensors, but those must all be of one kind and shape.
fn check_elementwise(ir: &Ir, op: Op) -> Result<()> {
    if !ir.operands(op).iter().chain(ir.results(op)).any(|&value| ir.is_shaped(ir.type_of(value))) {
        return Ok(());
    }
    let containers = |values: &'_ [Value]| -> SmallVec<[Type; 4]> {
        let types = values.iter().map(|&value| ir.type_of(value));
        types.filter(|&ty| ir.is_vector(ty) || ir.is_tensor(ty)).collect()
    };
    let (operands, results) = (containers(ir.operands(op)), containers(ir.results(op)));
    let Some(&first) = operands.first() else {
        ensure!(ir, op, results.is_empty(), "gives a vector or tensor, but takes only scalars");
        return Ok(());
    };
    ensure!(ir, op, results.len() == ir.results(op).len(), "takes a vector or tensor, but gives a scalar");
    let form = |ty| (ir.as_vector(ty).map(|vector| vector.scalable.contains(&true)), ir.rank(ty));
    let mut known = Shape::from_slice(ir.shape(first).unwrap_or_default());
    for ty in operands.into_iter().chain(results).filter(|&ty| ty != first) {
        let mut agrees = form(ty) == form(first);
        for (known, &size) in known.iter_mut().zip(ir.shape(ty).unwrap_or_default()) {
            if *known == DYNAMIC {
                *known = size;
            }
            agrees &= size == DYNAMIC || size == *known;
        }
        ensure!(
            ir,
            op,
            agrees,
            "works element by element, but the shape of {} does not fit the others",
            ir.show_type(ty)
        );
    }
    Ok(())
}
