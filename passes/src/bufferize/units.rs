//! The units of a module in the order to bufferize them, callees first, and what only the whole call graph tells.

use shakedown_core::analysis::components;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Ir, Op, OpKind, Traits};

use super::scope::Scope;

pub struct Units {
    /// Functions that call each other are in one group.
    pub groups: Vec<Vec<Op>>,
    recursive: IdSet<Op>,
    called: IdSet<Op>,
    /// Functions that may store to a global, themselves or through calls.
    storing: IdSet<Op>,
    stored_globals: IdSet<Op>,
}

impl Units {
    pub fn new(ir: &Ir, module: Op, scope: &Scope) -> Self {
        let mut roots = vec![module];
        let has_own_walk =
            |op: Op| !(scope.options.bufferize_function_boundaries && ir.has_trait(op, Traits::SYMBOL_TABLE));
        roots.extend(
            scope
                .ops
                .iter()
                .filter(|&&op| op != module && ir.has_trait(op, Traits::ISOLATED) && has_own_walk(op)),
        );
        let numbers: IdMap<Op, usize> = roots.iter().copied().zip(0..).collect();
        let mut callees = vec![Vec::new(); roots.len()];
        let (mut called, mut storing, mut stored_globals) = <(IdSet<Op>, IdSet<Op>, IdSet<Op>)>::default();
        for &op in &scope.ops {
            let unit = || ir.enclosing(op, Traits::ISOLATED);
            match ir.kind(op) {
                OpKind::FuncCall => {
                    let callee = scope.symbols.resolve_attr(ir, op, "callee");
                    let number = |unit: Option<Op>| numbers.get(&unit?).copied();
                    if let (Some(from), Some(to)) = (number(unit()), number(callee)) {
                        callees[from].push(to);
                    }
                    called.extend(callee);
                }
                OpKind::MlProgramGlobalStore => {
                    storing.extend(unit());
                    stored_globals.extend(scope.symbols.resolve_attr(ir, op, "global"));
                }
                OpKind::FuncCallIndirect | OpKind::Opaque => storing.extend(unit()),
                // Code elsewhere may call back, or store to a global that it can name.
                OpKind::FuncFunc if ir.body(op).is_none() => _ = storing.insert(op),
                OpKind::MlProgramGlobal if ir.is_public(op) && ir.has_attr(op, "is_mutable") => {
                    stored_globals.insert(op);
                }
                _ => {}
            }
        }

        let (mut groups, mut recursive) = (Vec::new(), IdSet::default());
        for mut members in components(&callees) {
            members.sort_unstable();
            let group: Vec<Op> = members.iter().map(|&member| roots[member]).collect();
            let mut reached = members.iter().flat_map(|&member| &callees[member]).chain(&members);
            if reached.any(|&other| storing.contains(&roots[other])) {
                storing.extend(&group);
            }
            if members.len() > 1 || members.iter().any(|member| callees[*member].contains(member)) {
                recursive.extend(&group);
            }
            groups.push(group);
        }
        Self { groups, recursive, called, storing, stored_globals }
    }

    pub fn is_recursive(&self, function: Op) -> bool {
        self.recursive.contains(&function)
    }

    /// Whether a call in this module reaches `function`.
    pub fn is_called(&self, function: Op) -> bool {
        self.called.contains(&function)
    }

    pub fn may_store(&self, function: Op) -> bool {
        self.storing.contains(&function)
    }

    pub fn is_stored(&self, global: Op) -> bool {
        self.stored_globals.contains(&global)
    }
}
