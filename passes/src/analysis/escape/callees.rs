//! What each function that is called may do with the buffers that it is given and that it returns.
//!
//! Callees are summarized before their callers, and those in a cycle again until nothing changes. If that takes long, the
//! calls within the cycle share one summary for every argument of every member; a [`Fate`] has few bits, so it soon settles.

use std::sync::OnceLock;

use indexmap::IndexSet;
use shakedown_core::analysis::{SymbolTables, components};
use shakedown_core::dialects::foreign::property;
use shakedown_core::tables::{IdMap, IdSet, InRuns};
use shakedown_core::{Ir, Op, OpKind, Traits, Use, Value};

use super::library::{self, Need};
use super::rules::can_lead;
use super::tokens::awaited_arguments;
use super::{Escapes, Fate, Function, Link, Node, foreign};
use crate::analysis::{Numbering, Origin, Provenance, ViewFlow};

/// A fate may move by only one argument or one function in each round.
const MOST_EXACT_ROUNDS: usize = 6;

/// The summaries of a whole program. They stay true while passes keep its meaning and the positions of arguments.
#[derive(Clone, Default)]
pub struct Callees {
    /// The symbol that each call, `func.constant` or `memref.get_global` names.
    symbols: IdMap<Op, Op>,
    summaries: IdMap<Op, Summary>,
    /// Covers each function whose address is taken.
    indirect: Summary,
    recursive: IdSet<Op>,
    /// The arguments that are done once their function has returned and its own token is done.
    awaited: IdSet<Value>,
    provenance: OnceLock<Provenance>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Summary {
    /// For each argument, the fate of a buffer that it shows or points into, and that of one that it holds.
    arguments: Vec<[Fate; 2]>,
    /// The same for every argument beyond those.
    rest: [Fate; 2],
    /// The fate of a buffer that any argument shows, leaving out those that take an address.
    pub shown: Fate,
    /// What has happened to the buffers of its own that it returns.
    pub results: Fate,
    pub is_out_of_sight: bool,
}

/// The calling convention: a function whose code is elsewhere may write its arguments, and frees none.
static DECLARED: Summary = Summary::alike(Fate::WRITTEN, Fate::WRITTEN, true);

/// A library function may copy the addresses that it finds in memory to where they are not followed.
fn library_summary(need: Need) -> &'static Summary {
    const fn with(fate: Fate) -> Summary {
        Summary::alike(fate.union(Fate::WRITTEN), fate.union(Fate::WRITTEN).union(Fate::KEPT), false)
    }
    static CALL: Summary = with(Fate::empty());
    static RESULT: Summary = with(Fate::ADDRESS_RETURNED);
    static ALWAYS: Summary = with(Fate::ADDRESS_OUTSIDE);
    static FREES: Summary = Summary::alike(Fate::ADDRESS_OUTSIDE.union(Fate::FREED), Fate::KEPT, false);
    match need {
        Need::Call => &CALL,
        Need::Result => &RESULT,
        Need::Always => &ALWAYS,
        Need::Frees => &FREES,
    }
}

impl Callees {
    pub fn new(ir: &Ir) -> Self {
        use OpKind::*;
        let mut callees = Self { indirect: DECLARED.clone(), ..Self::default() };
        if ![FuncCall, FuncCallIndirect, GpuLaunchFunc, MemRefGetGlobal, Opaque]
            .into_iter()
            .any(|kind| ir.may_have(kind))
        {
            return callees;
        }
        let (functions, edges) = callees.call_graph(ir);
        let called: IdSet<usize> = edges.iter().flatten().copied().collect();
        for component in
            components(&edges).into_iter().filter(|members| called.contains(&members[0]) || members[0] == 0)
        {
            let members: Vec<Op> = component.iter().filter_map(|&member| functions[member]).collect();
            let has_indirect = component.contains(&0);
            let is_cycle = component.len() > 1 || edges[component[0]].contains(&component[0]);
            callees.recursive.extend(members.iter().filter(|_| is_cycle));
            let targets = edges[0].iter().filter(|_| has_indirect).filter_map(|&target| functions[target]);
            callees.summarize_group(ir, &members, targets.collect(), is_cycle);
        }
        callees
    }

    /// The function or global that `op` names.
    pub fn symbol(&self, op: Op) -> Option<Op> {
        self.symbols.get(&op).copied()
    }

    /// That of the whole program, found when it is first needed.
    pub fn provenance(&self, ir: &Ir) -> &Provenance {
        self.provenance.get_or_init(|| Provenance::new(ir, ir.root(), self))
    }

    pub fn is_recursive(&self, function: Op) -> bool {
        self.recursive.contains(&function)
    }

    /// What the function that `at` is an argument for may do with it; nothing if `at` is no operand of a call.
    pub fn fate_of_argument(&self, ir: &Ir, at: Use) -> Fate {
        self.summary(ir, at.op).map_or(Fate::empty(), |summary| summary.argument(at.index, false))
    }

    /// Whether the callee declares that it does not keep the address that `at` passes.
    pub(super) fn is_only_lent(&self, ir: &Ir, at: Use) -> bool {
        let attributes = |callee| ir.as_array(property(ir, callee, "arg_attrs")?)?.get(at.index).copied();
        let entries = self.symbol(at.op).and_then(attributes).and_then(|it| ir.as_dictionary(it));
        entries.is_some_and(|entries| ir.find_entry(entries, "llvm.nocapture").is_some())
    }

    /// Whether `at` passes a token to a function in sight that is not sure to wait for it.
    pub(super) fn ignores_token(&self, ir: &Ir, at: Use) -> bool {
        let entry =
            self.symbol(at.op).filter(|_| ir.kind(at.op) == OpKind::FuncCall).and_then(|it| ir.body(it));
        entry.and_then(|entry| ir.arguments(entry).get(at.index)).is_some_and(|it| !self.awaited.contains(it))
    }

    /// `None` unless `op` is a call.
    pub(super) fn summary(&self, ir: &Ir, op: Op) -> Option<&Summary> {
        if !is_call(ir, op) {
            return None;
        }
        let Some(callee) = self.symbol(op) else { return Some(&self.indirect) };
        // A summary says nothing of variadic arguments.
        let known = self.summaries.get(&callee).filter(|_| property(ir, op, "var_callee_type").is_none());
        let in_library = || {
            let name = ir.as_str(ir.symbol_name(callee)?).filter(|_| ir.body(callee).is_none())?;
            library::need(name).map(library_summary)
        };
        Some(known.or_else(in_library).unwrap_or(if takes_function(ir, op) {
            &self.indirect
        } else {
            &DECLARED
        }))
    }

    /// The functions with a body and whom each calls. Node 0, which is none of them, stands for an indirect callee.
    fn call_graph(&mut self, ir: &Ir) -> (IndexSet<Option<Op>, InRuns>, Vec<Vec<usize>>) {
        let ops = ir.walk(ir.root());
        let is_defined = |&op: &Op| is_function(ir, op) && ir.body(op).is_some();
        let defined = ops.iter().copied().filter(is_defined).map(Some);
        let functions: IndexSet<_, InRuns> = std::iter::once(None).chain(defined).collect();
        let (tables, mut edges) = (SymbolTables::default(), vec![Vec::new(); functions.len()]);
        for &op in &ops {
            let name = match ir.kind(op) {
                OpKind::FuncCall | OpKind::FuncCallIndirect => "callee",
                OpKind::GpuLaunchFunc => "kernel",
                OpKind::MemRefGetGlobal => "name",
                OpKind::Opaque if foreign::is_call(ir, op) => "callee",
                OpKind::FuncConstant | OpKind::Opaque => {
                    self.symbols.extend(tables.resolve_attr(ir, op, "value").map(|symbol| (op, symbol)));
                    let named =
                        ir.symbol_refs(op).into_iter().filter_map(|name| tables.resolve(ir, op, name));
                    edges[0].extend(named.filter_map(|function| functions.get_index_of(&Some(function))));
                    continue;
                }
                _ => continue,
            };
            let symbol = property(ir, op, name).and_then(|name| tables.resolve(ir, op, name));
            self.symbols.extend(symbol.map(|symbol| (op, symbol)));
            let callee = functions.get_index_of(&symbol).or(takes_function(ir, op).then_some(0));
            let caller = ir.ancestors(op).find(|&outer| is_function(ir, outer));
            let caller = caller.and_then(|caller| functions.get_index_of(&Some(caller)));
            if let Some((caller, callee)) = caller.zip(callee) {
                edges[caller].push(callee);
            }
        }
        (functions, edges)
    }

    /// `targets` are the functions that an indirect call may reach, if such a call is among the group.
    fn summarize_group(&mut self, ir: &Ir, members: &[Op], targets: Vec<Op>, is_cycle: bool) {
        for &member in members {
            let awaited = awaited_arguments(ir, member, self);
            self.awaited.extend(awaited);
        }
        self.summaries.extend(members.iter().map(|&member| (member, Summary::default())));
        for _ in 0..MOST_EXACT_ROUNDS {
            self.cover(&targets);
            let mut is_settled = true;
            for &member in members {
                let found = self.summarize(ir, member);
                is_settled &= self.summaries.get(&member) == Some(&found);
                self.summaries.insert(member, found);
            }
            if is_settled || !is_cycle {
                return self.cover(&targets);
            }
        }
        self.share_summary(ir, members, &targets);
    }

    fn share_summary(&mut self, ir: &Ir, members: &[Op], targets: &[Op]) {
        let mut assumed = Summary::default();
        loop {
            self.summaries.extend(members.iter().map(|&member| (member, assumed.clone())));
            self.cover(targets);
            let found: Vec<Summary> = members.iter().map(|&member| self.summarize(ir, member)).collect();
            let covering = found.iter().fold(assumed.clone(), Summary::covering);
            self.summaries.extend(members.iter().copied().zip(found));
            if std::mem::replace(&mut assumed, covering) == assumed {
                return self.cover(targets);
            }
        }
    }

    fn cover(&mut self, targets: &[Op]) {
        let summaries = targets.iter().filter_map(|target| self.summaries.get(target));
        self.indirect = summaries.fold(self.indirect.clone(), Summary::covering);
    }

    fn summarize(&self, ir: &Ir, op: Op) -> Summary {
        let arguments = ir.body(op).map_or(&[][..], |entry| ir.arguments(entry));
        let has_memory = |ty| ir.is_memref(ty) || ir.is_tensor(ty);
        let gives_memref = ir.signature(op).results.iter().any(|&ty| ir.is_memref(ty));
        // Without such ops no caller has an address to pass.
        let has_addresses =
            [OpKind::MemRefExtractAlignedPointerAsIndex, OpKind::UnrealizedConversionCast, OpKind::Opaque]
                .into_iter()
                .any(|kind| ir.may_have(kind));
        let nodes = |argument: Value| {
            let ty = ir.type_of(argument);
            let direct = if has_memory(ty) { Link::View } else { Link::Address };
            let may_lead = has_addresses && can_lead(ir, ty);
            [
                (direct, has_memory(ty) || may_lead),
                (Link::Holder, may_lead || ViewFlow::holds_memrefs(ir, argument)),
            ]
            .map(|(link, matters)| matters.then_some(Node::Value(argument, link)))
        };
        let seeds = || arguments.iter().flat_map(|&argument| nodes(argument)).flatten();
        if seeds().next().is_none() && !gives_memref {
            return Summary::default();
        }
        let (flow, numbering) = (ViewFlow::new(ir, op), Numbering::new(ir, op));
        let is_own =
            |&value: &Value| gives_memref && matches!(flow.origin(value), Origin::Heap | Origin::Call);
        let own = || flow.values().filter(is_own).map(|value| Node::Value(value, Link::View));
        let function = Function { ir, op, flow: &flow, numbering: &numbering, callees: self };
        let escapes = Escapes::of_nodes(function, seeds().chain(own()), |_| false);
        let fate = |node: Option<Node>| node.map_or(Fate::empty(), |node| escapes.of_node(node).fate);
        let returned = own().map(|node| fate(Some(node))).filter(|fate| fate.contains(Fate::RETURNED));
        let buffers = arguments.iter().filter(|&&argument| has_memory(ir.type_of(argument)));
        let mut summary = Summary {
            arguments: arguments.iter().map(|&argument| nodes(argument).map(fate)).collect(),
            shown: buffers.map(|&buffer| fate(nodes(buffer)[0])).collect(),
            results: returned.collect::<Fate>() & Fate::ESCAPES.difference(Fate::DEFERRED),
            ..Summary::default()
        };
        // The operands of a launch begin with its sizes, so their positions are not those of the arguments.
        if ir.kind(op) == OpKind::GpuFunc {
            summary = Summary::default().covering(&summary);
        }
        summary
    }
}

impl Summary {
    const fn alike(shown: Fate, held: Fate, is_out_of_sight: bool) -> Self {
        Self { arguments: Vec::new(), rest: [shown, held], shown, results: Fate::empty(), is_out_of_sight }
    }

    pub fn argument(&self, position: usize, is_holder: bool) -> Fate {
        self.arguments.get(position).unwrap_or(&self.rest)[usize::from(is_holder)]
    }

    /// One summary for all arguments alike, which covers both.
    fn covering(self, other: &Self) -> Self {
        let all = || [&self, other].into_iter().flat_map(|it| it.arguments.iter().chain([&it.rest]));
        Self {
            arguments: Vec::new(),
            rest: [0, 1].map(|link| all().map(|fates| fates[link]).collect()),
            shown: self.shown | other.shown,
            results: self.results | other.results,
            is_out_of_sight: self.is_out_of_sight || other.is_out_of_sight,
        }
    }
}

fn is_function(ir: &Ir, op: Op) -> bool {
    ir.has_trait(op, Traits::FUNCTION) || foreign::is_function(ir, op)
}

fn is_call(ir: &Ir, op: Op) -> bool {
    match ir.kind(op) {
        OpKind::FuncCall | OpKind::FuncCallIndirect | OpKind::GpuLaunchFunc => true,
        OpKind::Opaque => foreign::is_call(ir, op),
        _ => false,
    }
}

/// A declared function that is given a function may pass its other arguments on to that.
fn takes_function(ir: &Ir, call: Op) -> bool {
    ir.operands(call).iter().any(|&operand| ir.as_function(ir.type_of(operand)).is_some())
}
