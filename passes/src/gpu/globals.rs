//! Finds the globals that a copy would split.
//!
//! A copy of a global in a kernel module is separate memory. That is harmless if nothing writes the global or looks
//! at its address, or if that one module is its only user. Any other global has to stay on the host. A symbol or a
//! use that is not understood counts as a global that is written. The search is linear.

use shakedown_core::dialects::foreign::property;
use shakedown_core::ops::Effects;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Attr, Ir, Op, OpKind, Traits, Use};

use super::dependencies::{Dependencies, Reference, symbol_users};

/// The globals that must not be copied. `copy_counts` says how many kernel modules need each symbol.
pub fn shared_globals(
    ir: &Ir,
    module: Op,
    launches: &IdSet<Op>,
    dependencies: &Dependencies,
    copy_counts: &IdMap<Op, usize>,
) -> IdSet<Op> {
    let needed = || ir.children(module).filter(|symbol| copy_counts.contains_key(symbol));
    let mutable: IdSet<Op> = needed().filter(|&symbol| may_be_mutable(ir, symbol)).collect();
    if mutable.is_empty() && !needed().any(|symbol| ir.kind(symbol) == OpKind::MemRefGlobal) {
        return IdSet::default();
    }
    let is_root = |symbol: &Op| !copy_counts.contains_key(symbol) || is_open_to_outside(ir, *symbol);
    let host_symbols =
        used_by_host(ir, ir.children(module).filter(is_root).collect(), launches, dependencies);
    let has_several_users = |symbol: &Op| {
        copy_counts
            .get(symbol)
            .is_some_and(|&count| host_symbols.contains(symbol) || count > 1 && !is_on_chip(ir, *symbol))
    };
    let tells_copies_apart = |&Reference { user, symbol }: &Reference| match mutable.contains(&symbol) {
        true => may_write(ir, user),
        false => any_use_of_buffer(ir, user, |operand| effects(ir, operand).contains(Effects::EXPOSED)),
    };
    let users = ir.children(module).flat_map(|op| symbol_users(ir, op));
    let references = users.flat_map(|user| dependencies.references_of(ir, user));
    let telling = references.filter(|it| has_several_users(&it.symbol) && tells_copies_apart(it));
    let written_outside = needed().filter(|op| mutable.contains(op) && is_open_to_outside(ir, *op));
    telling.map(|reference| reference.symbol).chain(written_outside).collect()
}

/// Whether `symbol` may be, or as a symbol table hold, memory that changes.
fn may_be_mutable(ir: &Ir, symbol: Op) -> bool {
    let is_mutable = |op: Op| match ir.op_name(op) {
        "memref.global" | "llvm.mlir.global" => property(ir, op, "constant").is_none(),
        "ml_program.global" => ir.has_attr(op, "is_mutable"),
        "llvm.comdat" | "llvm.comdat_selector" => false,
        _ => !ir.has_trait(op, Traits::SYMBOL_TABLE) && property(ir, op, "function_type").is_none(),
    };
    let members = ir.walk_where(symbol, |op| ir.has_trait(op, Traits::SYMBOL_TABLE));
    members.into_iter().any(|op| ir.symbol_name(op).is_some() && is_mutable(op))
}

/// Whether code that is not in the module may use `symbol`: it is visible there, or is defined there.
fn is_open_to_outside(ir: &Ir, symbol: Op) -> bool {
    let is_private =
        property(ir, symbol, "sym_visibility").and_then(|attr| ir.as_str(attr)) == Some("private");
    let is_closed = match ir.kind(symbol) {
        OpKind::MemRefGlobal => is_private && ir.has_attr(symbol, "initial_value"),
        OpKind::MlProgramGlobal => is_private && ir.attr(symbol, "value").is_none_or(|it| !is_extern(ir, it)),
        _ => property(ir, symbol, "linkage")
            .and_then(|attr| ir.as_dialect_attr(attr, "llvm.linkage"))
            .map_or(is_private, |linkage| matches!(linkage.trim(), "private" | "internal")),
    };
    !is_closed && !is_on_chip(ir, symbol)
}

fn is_extern(ir: &Ir, value: Attr) -> bool {
    ir.as_dialect_attr(value, "ml_program.extern").is_some()
}

/// Whether `global` is workgroup or private memory, which lasts for one launch and which the host cannot have.
fn is_on_chip(ir: &Ir, global: Op) -> bool {
    /// In both NVVM and ROCDL.
    const WORKGROUP_SPACE: i64 = 3;
    let in_type = || ir.as_memref(ir.as_type(ir.attr(global, "type")?)?)?.space;
    property(ir, global, "addr_space").or_else(in_type).is_some_and(|space| {
        let name = ir.as_dialect_attr(space, "gpu.address_space").map(str::trim);
        matches!(name, Some("workgroup" | "private")) || ir.as_integer(space) == Some(WORKGROUP_SPACE)
    })
}

/// The `roots`, and the symbols that they reach other than through `launches`.
fn used_by_host(ir: &Ir, roots: Vec<Op>, launches: &IdSet<Op>, dependencies: &Dependencies) -> IdSet<Op> {
    let mut used: IdSet<Op> = roots.iter().copied().collect();
    let mut pending = roots;
    while let Some(symbol) = pending.pop() {
        if ir.has_trait(symbol, Traits::SYMBOL_TABLE) {
            continue;
        }
        let users = ir.walk_where(symbol, |op| !launches.contains(&op));
        let named = users.into_iter().flat_map(|user| dependencies.references_of(ir, user));
        pending.extend(named.map(|reference| reference.symbol).filter(|&symbol| used.insert(symbol)));
    }
    used
}

/// Whether the global that `user` names may be written through it.
fn may_write(ir: &Ir, user: Op) -> bool {
    match ir.kind(user) {
        OpKind::MemRefGetGlobal => any_use_of_buffer(ir, user, |operand| {
            let effects = effects(ir, operand);
            effects.is_empty() || !(Effects::READ | Effects::INSPECTED | Effects::VIEWED).contains(effects)
        }),
        OpKind::MlProgramGlobalLoad => ir.results(user).iter().any(|&value| ir.is_memref(ir.type_of(value))),
        _ => true,
    }
}

/// Whether `getter` is a `memref.get_global`, and `matters` holds for a use of its buffer or of a view of that.
fn any_use_of_buffer(ir: &Ir, getter: Op, matters: impl Fn(Use) -> bool) -> bool {
    let mut views = Vec::from_iter(ir.results(getter).first().copied());
    // A view has one source and these start at no view, so none is met twice.
    while let Some(view) = views.pop().filter(|_| ir.kind(getter) == OpKind::MemRefGetGlobal) {
        for operand in ir.uses(view) {
            if matters(operand) {
                return true;
            } else if effects(ir, operand).contains(Effects::VIEWED) {
                views.extend(ir.results(operand.op).get(operand.index));
            }
        }
    }
    false
}

fn effects(ir: &Ir, operand: Use) -> Effects {
    // A tensor shows its buffer to later passes, which may write it in place.
    if ir.kind(operand.op) == OpKind::BufferizationToTensor && ir.has_attr(operand.op, "writable") {
        return Effects::WRITE;
    }
    let group = ir.operand_groups(operand.op).find(|(_, range)| range.contains(&operand.index));
    group.map_or(Effects::empty(), |(group, _)| group.effects)
}
