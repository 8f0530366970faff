//! `bufferization-lower-deallocations`. The code is emitted in place and is linear in the op's operands. It needs
//! no helper function, so the pass works on a lone function and in any nest of modules.

use shakedown_core::{Builder, Ir, Op, OpKind, Result, Value};

use super::addresses::{Owner, free_unless_retained};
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
            _ => {
                let owners: Vec<_> =
                    owners.iter().map(|&(memref, owns)| Owner { memref, key: memref, owns }).collect();
                free_unless_retained(builder, &owners, &retained)?
            }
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
