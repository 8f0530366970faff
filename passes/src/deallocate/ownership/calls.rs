//! The rules between functions. A callee never frees its arguments. It returns buffers that the caller must free,
//! or, under dynamic ownership, any buffers and a flag for each. Results may alias each other.

use indexmap::IndexSet;
use shakedown_core::tables::{IdMap, IdSet};

use shakedown_core::{Ir, Op, OpKind, Traits, Type};

use super::DeallocationOptions;
use crate::analysis::CallSites;
use crate::deallocate::addresses::is_shifted_view;

#[derive(Default)]
pub struct Calls {
    callees: IdMap<Op, Op>,
    referenced: IdSet<Op>,
    with_flags: IdSet<Op>,
    sharing: IdMap<Op, Sharing>,
    /// The functions that may return a buffer which their caller also knows by another address.
    shifting: IdSet<Op>,
    /// The functions that some caller must make assumptions about: through recursion, or as a value.
    called_blindly: IdSet<Op>,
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
        let (mut calls, mut order) = (Self::default(), Vec::new());
        // The callers of a function that the pass runs on alone are out of sight, so its type must stay.
        if ir.kind(root) == OpKind::FuncFunc {
            order.push(root);
        }
        let ops = ir.walk(root);
        let shifts = || ops.iter().flat_map(|&op| ir.results(op)).any(|&value| is_shifted_view(ir, value));
        // A caller could not tell which of its buffers a borrowed result shows, if that may be a shifted view.
        let gives_flags = options.private_function_dynamic_ownership && !shifts();
        let inner = ops.into_iter().filter(|&op| ir.kind(op) == OpKind::FuncFunc && op != root);
        let modules: IndexSet<Op> = inner.filter_map(|function| ir.parent_op(function)).collect();
        for module in modules {
            let sites = CallSites::new(ir, module);
            let mut earlier = IdSet::default();
            for function in sites.callees_first() {
                earlier.insert(function);
                let is_early = |&call: &Op| ir.ancestors(call).any(|caller| earlier.contains(&caller));
                if !sites.is_only_called(function) || sites.calls(function).iter().any(is_early) {
                    calls.called_blindly.insert(function);
                }
                calls.add(ir, &sites, function, gives_flags);
                order.push(function);
            }
        }
        order.retain(|&function| ir.body(function).is_some());
        (calls, order)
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

    pub fn may_shift(&self, call: Op) -> bool {
        self.callees.get(&call).is_some_and(|callee| self.shifting.contains(callee))
    }

    /// Whether the caller must free each memref that `call` returns, and no two are one buffer.
    pub fn gives_own_buffers(&self, ir: &Ir, call: Op) -> bool {
        let is_single =
            ir.results(call).iter().filter(|&&result| ir.is_memref(ir.type_of(result))).count() == 1;
        !self.gets_flags(call) && (is_single || *self.sharing(call) == Sharing::Repeats(Vec::new()))
    }

    /// Whether some caller of `function` has only their addresses to tell which results share a buffer.
    pub fn compares_results(&self, function: Op, sharing: &Sharing) -> bool {
        !self.returns_flags(function)
            && (*sharing == Sharing::Unknown || self.called_blindly.contains(&function))
    }

    pub fn is_referenced(&self, function: Op) -> bool {
        self.referenced.contains(&function)
    }

    /// Notes that the body of `function` is done, and brings its type into line with it.
    pub fn finish(&mut self, ir: &mut Ir, function: Op, sharing: Sharing, shifts: bool) {
        self.shifting.extend(shifts.then_some(function));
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

    fn add(&mut self, ir: &Ir, sites: &CallSites, function: Op, gives_flags: bool) {
        let calls = sites.calls(function);
        self.callees.extend(calls.iter().map(|&call| (call, function)));
        if !calls.is_empty() || !sites.is_only_called(function) {
            self.referenced.insert(function);
        }
        let is_private =
            ir.attr(function, "sym_visibility").and_then(|name| ir.as_str(name)) == Some("private");
        let is_rewritten = |&call: &Op| {
            ir.enclosing(call, Traits::ISOLATED).is_some_and(|caller| ir.kind(caller) == OpKind::FuncFunc)
        };
        if gives_flags
            && is_private
            && ir.body(function).is_some()
            && sites.is_only_called(function)
            && calls.iter().all(is_rewritten)
        {
            self.with_flags.insert(function);
        }
    }
}
