//! A pass with its input, and the few facts about them that duties and grounds ask for.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use shakedown_core::analysis::{Dominance, SymbolTables};
use shakedown_core::{Block, Ir, Op, OpKind, Traits};
use shakedown_passes::Pass;

pub struct Subject<'a> {
    pub ir: &'a Ir,
    pub pass: &'a Pass,
    pub(super) symbols: SymbolTables,
    pub(super) output_symbols: SymbolTables,
    dominance: Dominance,
    ops: OnceCell<Vec<Op>>,
    references: OnceCell<FxHashMap<Op, Vec<Op>>>,
    ops_at_place: OnceCell<FxHashMap<Option<usize>, usize>>,
    made: OnceCell<FxHashMap<(Option<usize>, OpKind), Op>>,
}

impl<'a> Subject<'a> {
    pub fn new(ir: &'a Ir, pass: &'a Pass) -> Self {
        let (symbols, output_symbols, dominance, ops, references, ops_at_place, made) = Default::default();
        Self { ir, pass, symbols, output_symbols, dominance, ops, references, ops_at_place, made }
    }

    pub(super) fn ops(&self) -> &[Op] {
        self.ops.get_or_init(|| self.ir.walk(self.ir.root()))
    }

    /// The value as it was given, so that how the pass reads its options is judged too.
    pub(super) fn option(&self, name: &str) -> Option<&'a str> {
        let mut given = self.pass.options.given().iter();
        given.find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.option(name) == Some("true")
    }

    pub(super) fn number(&self, name: &str, default: u64) -> u64 {
        self.option(name).and_then(|text| text.parse().ok()).unwrap_or(default)
    }

    pub(super) fn lists(&self, name: &str, word: &str) -> bool {
        self.option(name).is_some_and(|list| list.split(',').any(|item| item.trim() == word))
    }

    /// The ops that name `symbol`, once for each time that they do.
    pub(super) fn users_of(&self, symbol: Op) -> &[Op] {
        let references = self.references.get_or_init(|| {
            let mut references = FxHashMap::<Op, Vec<Op>>::default();
            for &user in self.ops() {
                for named in self.symbols_named_by(user) {
                    references.entry(named).or_default().push(user);
                }
            }
            references
        });
        references.get(&symbol).map_or(&[], Vec::as_slice)
    }

    pub(super) fn symbols_named_by(&self, user: Op) -> impl Iterator<Item = Op> {
        let references = self.ir.symbol_refs(user).into_iter();
        references.filter_map(move |reference| self.symbols.resolve(self.ir, user, reference))
    }

    /// Whether all that names `function` are plain calls from functions beside it.
    pub(super) fn is_only_called(&self, function: Op) -> bool {
        let ir = self.ir;
        self.users_of(function).iter().all(|&user| {
            let caller = ir.enclosing(user, Traits::ISOLATED);
            ir.kind(user) == OpKind::FuncCall
                && ir.symbol_refs(user).len() == 1
                && caller.is_some_and(|caller| ir.kind(caller) == OpKind::FuncFunc)
        })
    }

    /// Whether `op` may run, and has only known ops between it and a function of the outermost module.
    pub(super) fn is_in_plain_sight(&self, op: Op) -> bool {
        let ir = self.ir;
        std::iter::once(op).chain(ir.ancestors(op)).filter(|&inner| inner != ir.root()).all(|inner| {
            let is_known =
                inner == op || ir.opaque(inner).is_none() && !ir.has_trait(inner, Traits::SYMBOL_TABLE);
            let is_in_function =
                inner == op || ir.parent_op(inner) != Some(ir.root()) || ir.kind(inner) == OpKind::FuncFunc;
            is_known && is_in_function && ir.parent_block(inner).is_some_and(|block| self.is_reached(block))
        })
    }

    /// An allocation, copy or launch of a kernel that `output` has in the place of `op`.
    pub(super) fn made_for(&self, output: &Ir, op: Op, kind: OpKind) -> Option<Op> {
        let made = self.made.get_or_init(|| {
            let is_wanted = |&op: &Op| {
                matches!(output.kind(op), OpKind::MemRefAlloc | OpKind::MemRefCopy | OpKind::GpuLaunchFunc)
            };
            let ops = output.walk(output.root()).into_iter().filter(is_wanted);
            ops.map(|op| ((output.loc(op).offset(), output.kind(op)), op)).collect()
        });
        made.get(&(self.ir.loc(op).offset(), kind)).copied()
    }

    /// Copies of an op share its place, so what is made there may be for any of them.
    pub(super) fn has_own_place(&self, op: Op) -> bool {
        let counts = self.ops_at_place.get_or_init(|| {
            let mut counts = FxHashMap::default();
            self.ops().iter().for_each(|&op| *counts.entry(self.ir.loc(op).offset()).or_default() += 1);
            counts
        });
        counts.get(&self.ir.loc(op).offset()) == Some(&1)
    }

    fn is_reached(&self, block: Block) -> bool {
        self.ir.block_region(block).is_some_and(|region| {
            self.ir.blocks(region).len() == 1 || self.dominance.cfg(self.ir, region).number(block).is_some()
        })
    }
}
