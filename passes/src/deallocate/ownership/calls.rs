//! The rules between functions. A callee never frees its arguments. It returns buffers that the caller must free,
//! or, under dynamic ownership, any buffers and a flag for each. Results may alias each other.

use rustc_hash::{FxHashMap, FxHashSet};

use shakedown_core::analysis::{SymbolTables, components};
use shakedown_core::{Ir, Op, OpKind, Type};

use super::DeallocationOptions;

#[derive(Default)]
pub struct Calls {
    callees: FxHashMap<Op, Op>,
    referenced: FxHashSet<Op>,
    with_flags: FxHashSet<Op>,
    sharing: FxHashMap<Op, Sharing>,
}

/// Which results of a function may show the same buffer of its own.
#[derive(Clone, PartialEq, Eq)]
pub enum Sharing {
    /// The results at these positions, in rising order, always show the buffer of an earlier one. No others do.
    Repeats(Vec<usize>),
    Unknown,
}

impl Sharing {
    /// What holds for a function that has these returns.
    pub fn of_all<'a>(mut returns: impl Iterator<Item = &'a Self>) -> Self {
        let Some(first) = returns.next() else { return Self::Repeats(Vec::new()) };
        if returns.all(|other| other == first) { first.clone() } else { Self::Unknown }
    }
}

impl Calls {
    /// Also returns the functions in `root` that have a body, callees first.
    pub fn new(ir: &Ir, root: Op, options: DeallocationOptions) -> (Self, Vec<Op>) {
        let ops = ir.walk(root);
        let is_defined = |&op: &Op| ir.kind(op) == OpKind::FuncFunc && ir.body(op).is_some();
        let functions: Vec<Op> = ops.iter().copied().filter(is_defined).collect();
        let numbers: FxHashMap<Op, usize> = functions.iter().copied().zip(0..).collect();
        let (mut calls, mut edges) = (Self::default(), vec![Vec::new(); functions.len()]);
        // The callers of a function that the pass runs on alone are out of reach, so its type must stay.
        let mut fixed = FxHashSet::from_iter([root]);
        let symbols = SymbolTables::default();
        for &op in ops.iter().filter(|_| ir.kind(root) != OpKind::FuncFunc) {
            let named = ir.symbol_refs(op).into_iter().filter_map(|name| symbols.resolve(ir, op, name));
            for function in named.filter(|function| numbers.contains_key(function)) {
                calls.referenced.insert(function);
                let is_called = ir.kind(op) == OpKind::FuncCall
                    && symbols.resolve_attr(ir, op, "callee") == Some(function);
                match caller_of(ir, op).and_then(|caller| numbers.get(&caller)).filter(|_| is_called) {
                    Some(&caller) => {
                        calls.callees.insert(op, function);
                        edges[caller].push(numbers[&function]);
                    }
                    None => drop(fixed.insert(function)),
                }
            }
        }
        if options.private_function_dynamic_ownership {
            let is_private =
                |&op: &Op| ir.attr(op, "sym_visibility").and_then(|name| ir.as_str(name)) == Some("private");
            calls.with_flags =
                functions.iter().copied().filter(is_private).filter(|op| !fixed.contains(op)).collect();
        }
        (calls, components(&edges).into_iter().flatten().map(|number| functions[number]).collect())
    }

    /// Whether `function` returns a flag for each memref.
    pub fn returns_flags(&self, function: Op) -> bool {
        self.with_flags.contains(&function)
    }

    pub fn gets_flags(&self, call: Op) -> bool {
        self.callees.get(&call).is_some_and(|&callee| self.returns_flags(callee))
    }

    pub fn sharing(&self, call: Op) -> &Sharing {
        self.callees.get(&call).and_then(|callee| self.sharing.get(callee)).unwrap_or(&Sharing::Unknown)
    }

    pub fn is_referenced(&self, function: Op) -> bool {
        self.referenced.contains(&function)
    }

    /// Notes that the body of `function` is done, and brings its type into line with it.
    pub fn finish(&mut self, ir: &mut Ir, function: Op, sharing: Sharing) {
        self.sharing.insert(function, sharing);
        if !self.returns_flags(function) {
            return;
        }
        let mut signature = ir.signature(function).clone();
        let flags = signature.results.iter().filter(|&&ty| ir.is_memref(ty)).count();
        signature.results.extend(std::iter::repeat_n(Type::I1, flags));
        ir.set_signature(function, signature.inputs, signature.results);
        if let Some(attrs) = ir.attr(function, "res_attrs").and_then(|attrs| ir.as_array(attrs)) {
            let attrs = attrs.iter().copied().chain(std::iter::repeat_n(ir.dictionary_attr([]), flags));
            ir.set_attr(function, "res_attrs", ir.array_attr(attrs));
        }
    }
}

/// The op whose body is deallocated together with `op`.
fn caller_of(ir: &Ir, op: Op) -> Option<Op> {
    ir.enclosing(op, shakedown_core::Traits::ISOLATED)
}
