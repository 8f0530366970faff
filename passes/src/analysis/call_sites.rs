//! The functions directly in a module, and the calls of each. Built in one walk; it does not follow edits.

use indexmap::IndexMap;
use shakedown_core::tables::{IdMap, InRuns};

use shakedown_core::analysis::{SymbolTables, components};
use shakedown_core::{Ir, Op, OpKind};

pub struct CallSites {
    functions: IndexMap<Op, References, InRuns>,
    callees: IdMap<Op, Op>,
}

#[derive(Default)]
struct References {
    calls: Vec<Op>,
    /// Whether anything but a `func.call` names the function.
    has_others: bool,
    /// The numbers of the functions that this one calls.
    called: Vec<usize>,
}

impl CallSites {
    pub fn new(ir: &Ir, module: Op) -> Self {
        let functions = ir.children(module).filter(|&op| ir.kind(op) == OpKind::FuncFunc);
        let functions = functions.map(|function| (function, References::default())).collect();
        let mut sites = Self { functions, callees: IdMap::default() };
        let symbols = SymbolTables::default();
        for outer in ir.children(module) {
            for op in ir.walk(outer) {
                for reference in ir.symbol_refs(op) {
                    let Some(target) = symbols.resolve(ir, op, reference) else { continue };
                    let is_call = ir.kind(op) == OpKind::FuncCall && ir.attr(op, "callee") == Some(reference);
                    sites.add(outer, is_call.then_some(op), target);
                }
            }
        }
        sites
    }

    /// In the order of the text, declarations included.
    pub fn functions(&self) -> impl Iterator<Item = Op> {
        self.functions.keys().copied()
    }

    /// Each function after those that it calls, except where calls form a cycle.
    pub fn callees_first(&self) -> Vec<Op> {
        let edges: Vec<_> = self.functions.values().map(|references| references.called.clone()).collect();
        components(&edges).into_iter().flatten().map(|number| self.functions.keys()[number]).collect()
    }

    pub fn calls(&self, function: Op) -> &[Op] {
        self.functions.get(&function).map_or(&[], |references| &references.calls)
    }

    pub fn callee(&self, call: Op) -> Option<Op> {
        self.callees.get(&call).copied()
    }

    /// Whether [`CallSites::calls`] is all in the module that names `function`.
    pub fn is_only_called(&self, function: Op) -> bool {
        self.functions.get(&function).is_some_and(|references| !references.has_others)
    }

    fn add(&mut self, outer: Op, call: Option<Op>, target: Op) {
        let Some((number, _, references)) = self.functions.get_full_mut(&target) else { return };
        let Some(call) = call else {
            references.has_others = true;
            return;
        };
        if self.callees.insert(call, target).is_none() {
            references.calls.push(call);
            self.functions.entry(outer).and_modify(|caller| caller.called.push(number));
        }
    }
}
