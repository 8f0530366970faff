//! `bufferization-lower-deallocations`. The code is emitted in place and is linear in the op's operands. It needs
//! no helper function, so the pass works on a lone function and in any nest of modules.

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::tables::IdMap;
use shakedown_core::{Builder, Ir, Op, OpKind, Result, Traits, Value};

use super::addresses::{Owner, free_unless_retained, is_shifted_view};
use super::build::{self, Condition};
use crate::analysis::{Origin, ViewFlow};

/// Replaces each `bufferization.dealloc` in `root` with `memref.dealloc`s and the alias checks that guard them.
pub fn lower_deallocations(ir: &mut Ir, root: Op) -> Result<()> {
    let deallocs = ir.find_all(root, OpKind::BufferizationDealloc);
    let unshifted = if deallocs.is_empty() { IdMap::default() } else { unshifted_memrefs(ir, root) };
    for dealloc in deallocs {
        require_room(ir, dealloc)?;
        let (owners, retained) = (build::released(ir, dealloc), ir.group(dealloc, "retained"));
        let compares = !owners.is_empty() && owners.len() + retained.len() > 1;
        let key = |memref: Value| match unshifted.get(&memref).filter(|_| compares) {
            None => Ok(memref),
            Some(unshifted) => unshifted.ok_or_else(|| {
                let error =
                    ir.error(dealloc, "compares a memref whose address may not be that of its allocation");
                error.with_note(ir.value_loc(memref), "this may be a 'memref.view' with a byte shift")
            }),
        };
        let retained = retained.iter().copied().map(key).collect::<Result<Vec<_>>>()?;
        let owners = owners.into_iter().map(|(memref, owns)| Ok(Owner { memref, key: key(memref)?, owns }));
        let owners = owners.collect::<Result<Vec<_>>>()?;
        let builder = &mut Builder::before(ir, dealloc);
        let results = match &owners[..] {
            [] => vec![Condition::FALSE; retained.len()],
            [owner] => lower_one(builder, dealloc, owner, &retained),
            _ => free_unless_retained(builder, &owners, &retained)?,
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

/// For each memref that a `memref.view` may have moved, one with the address of its allocation, if any is at hand.
fn unshifted_memrefs(ir: &Ir, root: Op) -> IdMap<Value, Option<Value>> {
    let mut scopes = IdMap::<Op, Vec<Value>>::default();
    for op in ir.find_all(root, OpKind::MemRefView) {
        let views = ir.results(op).iter().filter(|&&view| is_shifted_view(ir, view));
        scopes.entry(ir.enclosing(op, Traits::ISOLATED).unwrap_or(root)).or_default().extend(views);
    }
    let mut unshifted = IdMap::default();
    for (scope, views) in scopes {
        let flow = ViewFlow::new(ir, scope);
        let shifted = flow.downstream(views, |value| {
            !matches!(flow.origin(value), Origin::Heap | Origin::Stack | Origin::Call)
        });
        let base = |memref| Some(flow.base(memref)).filter(|base| !shifted.contains(base));
        unshifted.extend(shifted.iter().map(|&memref| (memref, base(memref))));
    }
    unshifted
}

fn lower_one(
    builder: &mut Builder,
    dealloc: Op,
    &Owner { memref, key, owns }: &Owner,
    retained: &[Value],
) -> Vec<Condition> {
    let mut differences = Vec::new();
    if !retained.is_empty() {
        let address = build::address(builder, key);
        for &other in retained {
            let other = build::address(builder, other);
            differences.push(build::compare(builder, IntegerPredicate::Unequal, address, other));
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
