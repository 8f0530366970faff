//! Where an op stands, and the form of its regions, blocks and successors.

use crate::ops::{Arity, RegionShape, RegionSpec};
use crate::{Block, Ir, Op, OpKind, Region, Result, Traits, ensure};

pub(super) fn check(ir: &Ir, op: Op) -> Result<()> {
    check_place(ir, op)?;
    check_successors(ir, op)?;
    if ir.kind(op) != OpKind::Opaque {
        check_counts(ir, op)?;
    }
    let specs = &ir.def(op).regions;
    for (number, &region) in ir.regions(op).iter().enumerate() {
        if let Some(spec) = specs.get(number).or(specs.last()) {
            check_shape(ir, op, region, spec)?;
        }
        let may_stay_open = ir.kind(op) == OpKind::Opaque || ir.has_trait(op, Traits::NO_TERMINATOR);
        if !may_stay_open || ir.blocks(region).len() > 1 {
            ir.blocks(region).iter().try_for_each(|&block| check_terminated(ir, op, block))?;
        }
    }
    Ok(())
}

fn check_place(ir: &Ir, op: Op) -> Result<()> {
    let def = ir.def(op);
    if !def.parents.is_empty()
        && !ir.parent_op(op).is_some_and(|parent| def.parents.contains(&ir.kind(parent)))
    {
        let names: Vec<&str> = def.parents.iter().map(|parent| parent.name()).collect();
        return Err(ir.error(op, format_args!("must stand directly inside '{}'", names.join("' or '"))));
    }
    let ends_block = def.traits.contains(Traits::TERMINATOR) || !ir.successors(op).is_empty();
    ensure!(ir, op, !ends_block || ir.next_op(op).is_none(), "must be the last op of its block");
    Ok(())
}

fn check_successors(ir: &Ir, op: Op) -> Result<()> {
    for &target in ir.successors(op) {
        let region = ir.block_region(target).filter(|&region| Some(region) == ir.parent_region(op));
        let Some(region) = region else {
            return Err(ir.error(op, "branches to a block that is not in its region"));
        };
        ensure!(
            ir,
            op,
            ir.blocks(region).first() != Some(&target),
            "branches to the entry block of its region"
        );
    }
    Ok(())
}

fn check_counts(ir: &Ir, op: Op) -> Result<()> {
    let def = ir.def(op);
    let check = |what: &str, count: usize, declared: usize, fixed: usize| {
        let at_least = if fixed < declared { "at least " } else { "" };
        ensure!(
            ir,
            op,
            count == fixed || count > fixed && fixed < declared,
            "takes {at_least}{fixed} {what}, but has {count}"
        );
        Ok(())
    };
    let fixed_regions = def.regions.iter().filter(|spec| !spec.is_variadic).count();
    check("regions", ir.regions(op).len(), def.regions.len(), fixed_regions)?;
    let fixed_successors = def.successors.iter().filter(|(_, arity)| *arity == Arity::One).count();
    check("successors", ir.successors(op).len(), def.successors.len(), fixed_successors)
}

fn check_shape(ir: &Ir, op: Op, region: Region, spec: &RegionSpec) -> Result<()> {
    let (name, count) = (spec.name, ir.blocks(region).len());
    ensure!(ir, op, spec.shape != RegionShape::OneBlock || count > 0, "region '{name}' needs a block");
    ensure!(
        ir,
        op,
        spec.shape == RegionShape::Any || count <= 1,
        "region '{name}' takes one block, but has {count}"
    );
    if let Some(terminator) = spec.implicit_terminator {
        let ends_rightly = |&block: &Block| ir.last_op(block).is_some_and(|last| ir.kind(last) == terminator);
        ensure!(
            ir,
            op,
            ir.blocks(region).iter().all(ends_rightly),
            "region '{name}' must end in '{}'",
            terminator.name()
        );
    }
    Ok(())
}

fn check_terminated(ir: &Ir, owner: Op, block: Block) -> Result<()> {
    let Some(last) = ir.last_op(block) else {
        return Err(ir.error(owner, "has an empty block, which needs at least a terminator"));
    };
    let may_terminate = ir.kind(last) == OpKind::Opaque || ir.has_trait(last, Traits::TERMINATOR);
    ensure!(ir, last, may_terminate, "is the last op of its block, but is not a terminator");
    Ok(())
}
