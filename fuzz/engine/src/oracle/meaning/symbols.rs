//! Finds, for each function and mutable global of the input, the one in the output that has its place.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_core::analysis::SymbolTables;
use shakedown_core::{Ir, Op, OpKind, Traits};

use super::lowering::{is_lowered_procedure, prints_in_pieces};
use super::name_of;
use super::observe::global_type;

#[derive(Clone, Copy)]
pub struct Pair {
    pub before: Op,
    pub after: Op,
}

#[derive(Default)]
pub struct Symbols {
    /// Those that have a body, in the order of the text.
    pub functions: Vec<Pair>,
    pub mutable_globals: Vec<Pair>,
    /// Public functions that the output lacks.
    pub lost_functions: Vec<Op>,
    /// Functions that are no `func.func` in the input or in the output, each with that op's name.
    pub foreign_functions: Vec<(Op, String)>,
    /// Functions and globals that are in the LLVM dialect only in the output.
    pub lowered: Vec<Pair>,
    /// Whether the output prints in pieces what the input may print at once.
    pub splits_prints: bool,
    /// How many ops stand directly in the input's symbol tables.
    pub count: usize,
}

/// A symbol's name, or for a module with none its number among those.
#[derive(PartialEq, Eq, Hash)]
enum Key<'ir> {
    Name(&'ir str),
    Anonymous(usize),
}

impl Symbols {
    pub fn pair_up(before: &Ir, after: &Ir) -> Self {
        let mut symbols = Self { splits_prints: prints_in_pieces(after), ..Self::default() };
        let mut tables = vec![Pair { before: before.root(), after: after.root() }];
        while let Some(table) = tables.pop() {
            let counterparts: FxHashMap<Key, Op> = members(after, table.after).collect();
            let kernel_modules =
                after.children(table.after).filter(|&op| after.kind(op) == OpKind::GpuModule);
            let on_device: FxHashSet<Key> =
                kernel_modules.flat_map(|module| members(after, module)).map(|(key, _)| key).collect();
            // A conversion may put its functions into a module of its own dialect.
            let foreign_modules = after.children(table.after).filter(|&op| after.kind(op) == OpKind::Opaque);
            let moved: FxHashMap<Key, Op> =
                foreign_modules.flat_map(|module| members(after, module)).collect();
            for (key, op) in members(before, table.before) {
                symbols.count += 1;
                let is_defined_function = before.kind(op) == OpKind::FuncFunc && before.body(op).is_some();
                let pair = counterparts.get(&key).map(|&other| Pair { before: op, after: other });
                let is_lowered = pair.is_some_and(|pair| {
                    matches!(
                        (before.kind(op), after.op_name(pair.after)),
                        (OpKind::FuncFunc, "llvm.func") | (OpKind::MemRefGlobal, "llvm.mlir.global")
                    )
                });
                symbols.lowered.extend(pair.filter(|_| is_lowered));
                match pair {
                    Some(pair) if before.has_trait(op, Traits::SYMBOL_TABLE) => tables.push(pair),
                    // A private global may have moved to a kernel module. Only its readers can tell if it was split.
                    Some(_)
                        if is_mutable_global(before, op)
                            && !before.is_public(op)
                            && on_device.contains(&key) => {}
                    // Its memrefs are descriptors now, which likewise only a reader can compare.
                    Some(_)
                        if is_lowered
                            && before.is_memref(before.element_or_self(global_type(before, op))) => {}
                    Some(pair) if is_mutable_global(before, op) => symbols.mutable_globals.push(pair),
                    Some(pair)
                        if is_defined_function
                            && (is_lowered || after.kind(pair.after) == OpKind::FuncFunc)
                            || is_lowered_procedure(before, op)
                                && is_lowered_procedure(after, pair.after) =>
                    {
                        symbols.functions.push(pair);
                    }
                    Some(pair) if is_defined_function || is_foreign_function(before, op) => {
                        symbols.foreign_functions.push((op, after.op_name(pair.after).into()));
                    }
                    None if is_defined_function && before.is_public(op) => match moved.get(&key) {
                        Some(&other) => symbols.foreign_functions.push((op, after.op_name(other).into())),
                        None => symbols.lost_functions.push(op),
                    },
                    _ => {}
                }
            }
        }
        symbols
    }
}

/// The symbols that something outside them names.
pub(super) fn named_symbols(ir: &Ir) -> FxHashSet<Op> {
    let (tables, mut named) = (SymbolTables::default(), FxHashSet::default());
    for user in ir.walk(ir.root()) {
        let symbols =
            ir.symbol_refs(user).into_iter().filter_map(|reference| tables.resolve(ir, user, reference));
        named.extend(symbols.filter(|&symbol| !ir.is_within(user, symbol)));
    }
    named
}

fn members(ir: &Ir, table: Op) -> impl Iterator<Item = (Key<'_>, Op)> {
    let mut anonymous = 0;
    ir.children(table).filter_map(move |op| match ir.symbol_name(op) {
        Some(_) => Some((Key::Name(name_of(ir, op)), op)),
        None => (ir.kind(op) == OpKind::Module).then(|| {
            anonymous += 1;
            (Key::Anonymous(anonymous), op)
        }),
    })
}

/// Kernels do not count, since they run when they are launched.
fn is_foreign_function(ir: &Ir, op: Op) -> bool {
    (ir.kind(op) == OpKind::Opaque && ir.has_attr(op, "function_type") || ir.op_name(op) == "llvm.func")
        && ir.child_blocks(op).next().is_some()
}

fn is_mutable_global(ir: &Ir, op: Op) -> bool {
    match ir.kind(op) {
        OpKind::MemRefGlobal => !ir.has_attr(op, "constant"),
        OpKind::MlProgramGlobal => ir.has_attr(op, "is_mutable"),
        _ => false,
    }
}
