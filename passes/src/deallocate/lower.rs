//! `bufferization-lower-deallocations`. The code is emitted in place and is linear in the op's operands. It needs
//! no helper function, so the pass works on a lone function and in any nest of modules.

use shakedown_core::{Builder, Ir, Op, OpKind, Result, Value};

use super::addresses::Addresses;
use super::build::{self, Comparison, Condition};

/// Replaces each `bufferization.dealloc` in `root` with `memref.dealloc`s and the alias checks that guard them.
pub fn lower_deallocations(ir: &mut Ir, root: Op) -> Result<()> {
    for dealloc in ir.find_all(root, OpKind::BufferizationDealloc) {
        require_room(ir, dealloc)?;
        let (owners, retained) = (build::released(ir, dealloc), ir.group(dealloc, "retained").to_vec());
        let builder = &mut Builder::before(ir, dealloc);
        let results = match owners[..] {
            [] => vec![Condition::FALSE; retained.len()],
            [owner] => lower_one(builder, dealloc, owner, &retained),
            _ => lower_many(builder, &owners, &retained)?,
        };
        build::replace_with_conditions(builder, dealloc, &results);
    }
    Ok(())
}

/// Refuses to expand `op` into several ops where only one may stand.
pub(super) fn require_room(ir: &Ir, op: Op) -> Result<()> {
    match ir.parent_op(op).map(|parent| ir.kind(parent)) {
        Some(parent @ (OpKind::VectorMask | OpKind::ScfForallInParallel)) => {
            Err(ir.error(op, format_args!("cannot be expanded inside '{}'", parent.name())))
        }
        _ => Ok(()),
    }
}

fn lower_one(
    builder: &mut Builder,
    dealloc: Op,
    (memref, owns): (Value, Condition),
    retained: &[Value],
) -> Vec<Condition> {
    let mut differences = Vec::new();
    if !retained.is_empty() {
        let address = build::address(builder, memref);
        for &other in retained {
            let other = build::address(builder, other);
            differences.push(build::compare(builder, Comparison::Unequal, address, other));
        }
    }
    let frees = differences.iter().chain([&owns]).fold(Condition::TRUE, |all, &next| all.and(builder, next));
    build::free_if(builder, frees, memref);
    let results = builder.ir.results(dealloc).to_vec();
    let inherits = |(result, differs): (Value, Condition)| match builder.ir.is_used(result) {
        true => differs.not(builder).and(builder, owns),
        false => Condition::FALSE,
    };
    results.into_iter().zip(differences).map(inherits).collect()
}

fn lower_many(
    builder: &mut Builder,
    owners: &[(Value, Condition)],
    retained: &[Value],
) -> Result<Vec<Condition>> {
    // With the retained memrefs first, a buffer is freed by the first entry that names it, if that is an owner.
    let entries: Vec<_> =
        retained.iter().map(|&memref| (memref, Condition::TRUE)).chain(owners.to_vec()).collect();
    let owned = retained.len()..entries.len();
    let addresses = Addresses::new(builder, &entries)?;
    let results =
        (0..retained.len()).map(|index| addresses.occurs_in(builder, index, owned.clone())).collect();
    for index in owned {
        let frees = addresses.is_first(builder, index);
        build::free_if(builder, frees, entries[index].0);
    }
    addresses.finish(builder);
    Ok(results)
}
