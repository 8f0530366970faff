//! The symbols that the body of a launch needs on the device, directly or through other symbols.
//!
//! Each symbol is read once and then visited once for each kernel module that gets a copy, so the cost is that
//! of the output.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use shakedown_core::analysis::SymbolTables;
use shakedown_core::tables::IdMap;
use shakedown_core::{Attr, Code, Diagnostic, Ir, Op, OpKind, Result, Traits};

use super::captures::captured_values;

/// A mention of a symbol of the host module. A nested reference counts as one to its outermost name.
#[derive(Clone, Copy)]
pub struct Reference {
    pub user: Op,
    pub symbol: Op,
}

/// The symbols that some code needs, each with the first reference that led to it.
pub type Reached = IdMap<Op, Reference>;

pub struct Dependencies {
    module: Op,
    tables: SymbolTables,
    summaries: IdMap<Op, Rc<Summary>>,
    /// What kernels may call through function values that they capture.
    reached_by_value: Reached,
}

/// What there is to know about a symbol or a launch.
pub struct Summary {
    pub references: Vec<Reference>,
    pub op_count: usize,
    inner_launch: Option<Op>,
    uses_outer_values: bool,
}

impl Dependencies {
    pub fn new(module: Op) -> Self {
        Self {
            module,
            tables: SymbolTables::default(),
            summaries: IdMap::default(),
            reached_by_value: Reached::default(),
        }
    }

    /// Adds what `launch` needs to `reached`, and lists the new symbols in the order in which MLIR copies them.
    /// It is an error if the launch can reach another, or needs a symbol that cannot be copied.
    pub fn collect(&mut self, ir: &Ir, launch: Op, reached: &mut Reached) -> Result<Vec<Op>> {
        let body = self.summary(ir, launch);
        if let Some(inner) = body.inner_launch {
            let error =
                ir.refuse(launch, Code::NestedLaunch, "cannot be outlined: its body holds another launch");
            return Err(error.with_note(ir.loc(inner), "the other launch is here"));
        }
        let symbols = self.follow(ir, launch, &body.references, reached)?;
        if let Some(&symbol) = symbols.iter().find(|&&symbol| self.summary(ir, symbol).uses_outer_values) {
            let what = "a symbol that uses values from outside itself";
            return Err(chain_error(ir, launch, reached, symbol, what).with_code(Code::SymbolCapturesValues));
        }
        self.check_function_values(ir, launch)?;
        Ok(symbols)
    }

    pub fn summary(&mut self, ir: &Ir, op: Op) -> Rc<Summary> {
        if let Some(summary) = self.summaries.get(&op) {
            return Rc::clone(summary);
        }
        let ops = ir.walk(op);
        let is_launch =
            |&inner: &Op| inner != op && matches!(ir.kind(inner), OpKind::GpuLaunch | OpKind::GpuLaunchFunc);
        // The attributes of a launch itself do not go to the device.
        let users = symbol_users(ir, op).into_iter().skip(usize::from(ir.kind(op) == OpKind::GpuLaunch));
        let summary = Rc::new(Summary {
            references: users.flat_map(|user| self.references_of(ir, user)).collect(),
            op_count: ops.len(),
            inner_launch: ops.into_iter().find(is_launch),
            uses_outer_values: !ir.operands(op).is_empty()
                || ir.kind(op) == OpKind::Opaque && !captured_values(ir, op).is_empty(),
        });
        self.summaries.insert(op, Rc::clone(&summary));
        summary
    }

    /// The references in the attributes of `user`, but for those that name nothing.
    pub fn references_of(&self, ir: &Ir, user: Op) -> impl Iterator<Item = Reference> {
        let resolve =
            move |reference: Attr| self.tables.find(ir, self.module, *ir.as_symbol_ref(reference)?.first()?);
        ir.symbol_refs(user).into_iter().filter_map(resolve).map(move |symbol| Reference { user, symbol })
    }

    /// A function that the body gets as a value is not copied, but it too must not launch.
    fn check_function_values(&mut self, ir: &Ir, launch: Op) -> Result<()> {
        let constants = captured_values(ir, launch)
            .into_iter()
            .filter_map(|value| ir.defined_by(value, OpKind::FuncConstant));
        let references: Vec<Reference> =
            constants.flat_map(|constant| self.references_of(ir, constant)).collect();
        let mut reached = std::mem::take(&mut self.reached_by_value);
        self.follow(ir, launch, &references, &mut reached)?;
        self.reached_by_value = reached;
        Ok(())
    }

    fn follow(&mut self, ir: &Ir, launch: Op, start: &[Reference], reached: &mut Reached) -> Result<Vec<Op>> {
        let (mut found, mut pending) = (Vec::new(), Vec::new());
        let mut visit = |references: &[Reference], reached: &mut Reached, pending: &mut Vec<Op>| {
            for &reference in references {
                if let Entry::Vacant(entry) = reached.entry(reference.symbol) {
                    entry.insert(reference);
                    found.push(reference.symbol);
                    pending.push(reference.symbol);
                }
            }
        };
        visit(start, reached, &mut pending);
        while let Some(symbol) = pending.pop() {
            let summary = self.summary(ir, symbol);
            if let Some(inner) = summary.inner_launch {
                let error =
                    chain_error(ir, launch, reached, symbol, "another launch").with_code(Code::NestedLaunch);
                return Err(error.with_note(ir.loc(inner), "the other launch is here"));
            }
            visit(&summary.references, reached, &mut pending);
        }
        Ok(found)
    }
}

/// `root` and the ops inside it that look symbols up in the same table, region by region as MLIR visits them.
pub fn symbol_users(ir: &Ir, root: Op) -> Vec<Op> {
    let inner_regions = |op| if ir.has_trait(op, Traits::SYMBOL_TABLE) { &[] } else { ir.regions(op) };
    let mut users = vec![root];
    let mut pending = inner_regions(root).to_vec();
    while let Some(region) = pending.pop() {
        for op in ir.blocks(region).iter().flat_map(|&block| ir.ops(block)) {
            users.push(op);
            pending.extend(inner_regions(op));
        }
    }
    users
}

/// The name of `symbol` as a reference spells it.
pub fn show_symbol(ir: &Ir, symbol: Op) -> String {
    ir.show_attr(ir.symbol_ref_attr(ir.symbol_name(symbol).as_slice()))
}

/// Says that `launch` reaches `what` at `symbol`, with a note for each reference on the way.
pub fn chain_error(ir: &Ir, launch: Op, reached: &Reached, symbol: Op, what: &str) -> Diagnostic {
    let previous = |reference: &&Reference| {
        let mut outwards = std::iter::once(reference.user).chain(ir.ancestors(reference.user));
        outwards.find_map(|holder| reached.get(&holder))
    };
    let mut chain: Vec<&Reference> =
        std::iter::successors(reached.get(&symbol), previous).take(reached.len()).collect();
    chain.reverse();
    let names: Vec<String> = chain.iter().map(|reference| show_symbol(ir, reference.symbol)).collect();
    let error = ir
        .error(launch, format_args!("cannot be outlined: through {} it reaches {what}", names.join(" -> ")));
    chain.iter().zip(names).fold(error, |error, (reference, name)| {
        let verb = if ir.kind(reference.user) == OpKind::FuncCall { "called" } else { "named" };
        error.with_note(ir.loc(reference.user), format!("{name} is {verb} here"))
    })
}
