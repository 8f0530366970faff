//! `bufferization-lower-deallocations`. The code is emitted in place and is linear in the op's operands. It needs
//! no helper function, so the pass works on a lone function and in any nest of modules.

use indexmap::IndexMap;
use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::tables::{IdMap, InRuns};
use shakedown_core::{Builder, Code, Ir, Op, OpKind, Result, Traits, Value};

use super::addresses::{Owner, free_unless_retained, is_shifted_view};
use super::anchors::Anchors;
use super::build::{self, Condition};
use crate::analysis::{Origin, Rewiring, ViewFlow};

/// Replaces each `bufferization.dealloc` in `root` with `memref.dealloc`s and the alias checks that guard them.
pub fn lower_deallocations(ir: &mut Ir, root: Op) -> Result<()> {
    let deallocs = ir.find_all(root, OpKind::BufferizationDealloc);
    let keys = if deallocs.is_empty() { IdMap::default() } else { keys_of_shifted_memrefs(ir, root)? };
    for dealloc in deallocs {
        require_room(ir, dealloc)?;
        let key = |memref: &Value| *keys.get(&(dealloc, *memref)).unwrap_or(memref);
        let retained: Vec<Value> = ir.group(dealloc, "retained").iter().map(key).collect();
        let owners = build::released(ir, dealloc).into_iter().map(|(memref, owns)| Owner {
            memref,
            key: key(&memref),
            owns,
        });
        let owners = owners.collect::<Vec<_>>();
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
        Some(parent @ (OpKind::VectorMask | OpKind::ScfForallInParallel)) => Err(ir.refuse(
            op,
            Code::NoRoomToExpand,
            format_args!("cannot be expanded inside '{}'", parent.name()),
        )),
        _ => Ok(()),
    }
}

/// For each memref that a dealloc compares and a `memref.view` may have moved, what its allocation is known by.
fn keys_of_shifted_memrefs(ir: &mut Ir, root: Op) -> Result<IdMap<(Op, Value), Value>> {
    let mut scopes = IndexMap::<Op, Vec<Value>, InRuns>::default();
    for op in ir.find_all(root, OpKind::MemRefView) {
        let views = ir.results(op).iter().filter(|&&view| is_shifted_view(ir, view));
        scopes.entry(ir.enclosing(op, Traits::ISOLATED).unwrap_or(root)).or_default().extend(views);
    }
    let mut keys = IdMap::default();
    for (scope, views) in scopes {
        let flow = ViewFlow::new(ir, scope);
        let shifted = flow.downstream(views, |value| {
            !matches!(flow.origin(value), Origin::Heap | Origin::Stack | Origin::Call)
        });
        let mut compared: Vec<(Op, Value)> = flow
            .ops
            .iter()
            .flat_map(|&op| compared_by(ir, op).into_iter().map(move |memref| (op, memref)))
            .collect();
        compared.retain(|(_, memref)| shifted.contains(memref));
        let anchors = Anchors::new(ir, &flow, compared.iter().map(|&(_, memref)| memref), |value| {
            shifted.contains(&value)
        });
        send_anchors(ir, &flow, &anchors);
        for (dealloc, memref) in compared {
            if !anchors.is_traceable(memref) {
                let error = ir.refuse(
                    dealloc,
                    Code::AmbiguousAddress,
                    "compares a memref whose address may not be that of its allocation",
                );
                return Err(error.with_note(
                    ir.value_loc(memref),
                    "this may be a 'memref.view' that went through an unknown op",
                ));
            }
            keys.insert((dealloc, memref), anchors.of(memref));
        }
    }
    Ok(keys)
}

/// The memrefs whose addresses `op` compares, if it is a dealloc.
fn compared_by(ir: &Ir, op: Op) -> Vec<Value> {
    if ir.kind(op) != OpKind::BufferizationDealloc {
        return Vec::new();
    }
    let (owners, retained) = (build::released(ir, op), ir.group(op, "retained"));
    let compares = !owners.is_empty() && owners.len() + retained.len() > 1;
    owners
        .into_iter()
        .map(|(memref, _)| memref)
        .chain(retained.iter().copied())
        .filter(|_| compares)
        .collect()
}

fn send_anchors(ir: &mut Ir, flow: &ViewFlow, anchors: &Anchors) {
    let mut rewiring = Rewiring::default();
    for (number, junction) in flow.junctions.iter().enumerate() {
        for sender in &junction.senders {
            let mut values = sender.sent(ir).into();
            anchors.send(&mut Builder::before(ir, sender.op), number, &mut values);
            if values.len() > sender.operands.len() {
                rewiring.set(sender, values);
            }
        }
    }
    rewiring.apply(ir);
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
