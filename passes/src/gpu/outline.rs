//! `gpu-kernel-outlining`: picks a module for each kernel, works out what must be copied there, and rewrites.
//!
//! All copies are made before any launch changes, so a copy never holds another kernel. The cost is linear in
//! the input and the output.

use shakedown_core::analysis::SymbolTables;
use shakedown_core::dialects::gpu::CONTAINER_MODULE;
use shakedown_core::ir::Mapping;
use shakedown_core::limits::KERNEL_COPIES;
use shakedown_core::syntax::parse_data_layout;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Attr, Code, Diagnostic, Ir, NewOp, Op, OpKind, Point, Result, Traits};

use super::copies::Renames;
use super::dependencies::{Dependencies, Reached, chain_error};
use super::globals::shared_globals;
use super::kernel::{extract_kernel, replace_launch};
use super::loans::Loans;
use super::promises::Promises;
use crate::pipeline::{Anchor, OptionKind, OptionSpec, PassInfo};

pub static KERNEL_OUTLINING: PassInfo = PassInfo {
    name: "gpu-kernel-outlining",
    summary: "Move the body of each gpu.launch into a kernel function",
    anchor: Anchor::Module,
    options: &[OptionSpec::new(
        "data-layout-str",
        OptionKind::Text,
        "A #dlti.dl_spec to put on each kernel module",
    )],
    run: |ir, module, options| {
        let text = options.text("data-layout-str");
        let data_layout = (!text.is_empty()).then(|| parse_data_layout(text, &ir.context())).transpose();
        let data_layout = data_layout.map_err(|error| {
            Diagnostic::refusal(Code::InvalidOption, format!("option 'data-layout-str': {error}"))
        })?;
        outline_kernels(ir, module, &OutliningOptions { data_layout })
    },
};

#[derive(Clone, Copy, Debug, Default)]
pub struct OutliningOptions {
    /// A `#dlti.dl_spec` for each module that gets a kernel.
    pub data_layout: Option<Attr>,
}

/// Turns each `gpu.launch` in the functions of `module`, and of the named modules inside it, into a
/// `gpu.launch_func` of a new kernel. The symbols that a kernel needs are copied into its `gpu.module`.
///
/// It is an error for a launch to reach another launch, or a global that must stay on the host and that cannot be
/// handed to its user as an argument.
pub fn outline_kernels(ir: &mut Ir, module: Op, options: &OutliningOptions) -> Result<()> {
    let symbols = ir.children(module).filter(|&op| ir.symbol_name(op).is_some());
    let mut hosts: Vec<Outliner> = Vec::new();
    let mut host_numbers = IdMap::default();
    for launch in symbols.flat_map(|symbol| ir.find_all(symbol, OpKind::GpuLaunch)).collect::<Vec<Op>>() {
        let Some((host, function)) = place_of(ir, launch)? else { continue };
        let number = *host_numbers.entry(host).or_insert(hosts.len());
        if number == hosts.len() {
            hosts.push(Outliner::new(host));
        }
        hosts[number].plan(ir, launch, function)?;
    }
    hosts.into_iter().try_for_each(|outliner| outliner.finish(ir, options))
}

/// The nearest module around `launch`, and the symbol in it that holds the launch, if there is one.
fn place_of(ir: &Ir, launch: Op) -> Result<Option<(Op, Op)>> {
    let Some(host) = ir.enclosing(launch, Traits::SYMBOL_TABLE) else { return Ok(None) };
    if ir.kind(host) != OpKind::Module {
        let message = "cannot be outlined: it is in a 'gpu.module', which is device code";
        return Err(ir.refuse(launch, Code::NestedLaunch, message));
    }
    let function = ir.ancestors(launch).find(|&op| ir.parent_op(op) == Some(host));
    Ok(function.filter(|&function| ir.symbol_name(function).is_some()).map(|function| (host, function)))
}

/// The outlining of the launches of one host module.
struct Outliner {
    host: Op,
    tables: SymbolTables,
    dependencies: Dependencies,
    plans: Vec<Plan>,
    /// The symbols that each kernel module needs.
    reached: IdMap<Op, Reached>,
    copied_ops: usize,
}

struct Plan {
    launch: Op,
    function: Op,
    kernel_name: String,
    /// Not placed yet, if it is new.
    kernel_module: Op,
    /// The symbols that no earlier launch brings to that module.
    symbols: Vec<Op>,
    argument_attrs: Option<Attr>,
}

impl Plan {
    /// The code that it brings to the device.
    fn holders(&self) -> impl Iterator<Item = Op> {
        std::iter::once(self.launch).chain(self.symbols.iter().copied())
    }
}

impl Outliner {
    fn new(host: Op) -> Self {
        Self {
            host,
            tables: SymbolTables::default(),
            dependencies: Dependencies::new(host),
            plans: Vec::new(),
            reached: IdMap::default(),
            copied_ops: 0,
        }
    }

    fn plan(&mut self, ir: &mut Ir, launch: Op, function: Op) -> Result<()> {
        let kernel_name = requested_name(ir, launch, "function").map_or_else(
            || {
                let nearest = ir.ancestors(launch).find_map(|op| ir.symbol_name(op));
                format!("{}_kernel", nearest.and_then(|name| ir.as_str(name)).unwrap_or_default())
            },
            String::from,
        );
        let kernel_module = self.kernel_module(ir, launch, &kernel_name);
        let symbols =
            self.dependencies.collect(ir, launch, self.reached.entry(kernel_module).or_default())?;
        self.copied_ops +=
            symbols.iter().map(|&symbol| self.dependencies.summary(ir, symbol).op_count).sum::<usize>();
        KERNEL_COPIES.check(self.copied_ops).map_err(|error| {
            ir.blame(launch, error)
                .with_note(ir.loc(launch), "launches with the same 'module(@name)' share copies")
        })?;
        self.plans.push(Plan { launch, function, kernel_name, kernel_module, symbols, argument_attrs: None });
        Ok(())
    }

    /// The `gpu.module` that `launch` asks for, or else a new one.
    fn kernel_module(&self, ir: &mut Ir, launch: Op, kernel_name: &str) -> Op {
        let requested = requested_name(ir, launch, "module").map(String::from);
        let existing =
            requested.as_ref().and_then(|name| self.tables.find(ir, self.host, ir.string_attr(name)));
        existing.filter(|&op| ir.kind(op) == OpKind::GpuModule).unwrap_or_else(|| {
            let (body, _) = ir.new_region_with_block([]);
            let module = ir.create(NewOp::new(OpKind::GpuModule).region(body), ir.loc(launch));
            self.tables.add_unique(ir, self.host, module, requested.as_deref().unwrap_or(kernel_name));
            module
        })
    }

    fn finish(mut self, ir: &mut Ir, options: &OutliningOptions) -> Result<()> {
        let loans = self.keep_shared_globals_on_host(ir)?;
        for plan in &mut self.plans {
            loans.lend_to_launch(ir, &self.dependencies, plan.launch);
            for symbol in &mut plan.symbols {
                let copy = ir.clone_op(*symbol, &mut Mapping::default());
                loans.lend_to_copy(ir, &self.dependencies, *symbol, copy);
                *symbol = copy;
            }
        }
        let mut promises = Promises::default();
        self.plans.iter_mut().for_each(|plan| plan.argument_attrs = promises.of_kernel(ir, plan.launch));
        let mut renames: IdMap<Op, Renames> = IdMap::default();
        let mut last_placed = IdMap::default();
        for plan in &self.plans {
            if ir.parent_block(plan.kernel_module).is_none() {
                let previous = last_placed.insert(plan.function, plan.kernel_module).unwrap_or(plan.function);
                ir.place(plan.kernel_module, Point::After(previous));
            }
            if let Some(layout) = options.data_layout {
                ir.set_attr(plan.kernel_module, "dlti.dl_spec", layout);
            }
            self.rewrite(ir, plan, renames.entry(plan.kernel_module).or_default())?;
        }
        ir.set_attr(self.host, CONTAINER_MODULE, Attr::UNIT);
        Ok(())
    }

    /// Takes the shared globals out of the plans, and finds how each gets to its users instead.
    fn keep_shared_globals_on_host(&mut self, ir: &mut Ir) -> Result<Loans> {
        let mut copy_counts = IdMap::default();
        for &symbol in self.plans.iter().flat_map(|plan| &plan.symbols) {
            *copy_counts.entry(symbol).or_default() += 1;
        }
        let launches: IdSet<Op> = self.plans.iter().map(|plan| plan.launch).collect();
        let shared = shared_globals(ir, self.host, &launches, &self.dependencies, &copy_counts);
        self.plans.iter_mut().for_each(|plan| plan.symbols.retain(|symbol| !shared.contains(symbol)));
        let loans =
            Loans::new(ir, &mut self.dependencies, self.plans.iter().flat_map(Plan::holders), &shared)?;
        for plan in &self.plans {
            for holder in plan.holders().filter(|&holder| !loans.needed_by(holder).is_empty()) {
                for &reference in &self.dependencies.summary(ir, holder).references {
                    let needed = loans.needed_by(reference.symbol);
                    self.copied_ops += needed.len();
                    KERNEL_COPIES.check(self.copied_ops).map_err(|error| ir.blame(plan.launch, error))?;
                    if loans.is_obstacle(ir, holder, reference) {
                        let what = "a global that may be written and is also used outside its kernel module";
                        let error =
                            chain_error(ir, plan.launch, &self.reached[&plan.kernel_module], needed[0], what);
                        let note = "this cannot be given the global as an argument";
                        return Err(error
                            .with_note(ir.loc(reference.user), note)
                            .with_code(Code::SharedGlobal));
                    }
                }
            }
        }
        Ok(loans)
    }

    /// Outlines one launch, whose `symbols` are copies by now.
    fn rewrite(&self, ir: &mut Ir, plan: &Plan, renames: &mut Renames) -> Result<()> {
        let module = plan.kernel_module;
        let (Some(body), Some(module_name)) = (ir.body(module), ir.symbol_name(module)) else {
            return Err(ir.error(module, "needs a name and a body"));
        };
        let (kernel, arguments) = extract_kernel(ir, plan.launch, plan.argument_attrs)?;
        // The kernel comes first but is named last, so that it takes no name which a copy needs.
        let start = ir.last_op(body).map_or(Point::Start(body), Point::After);
        for &copy in &plan.symbols {
            renames.add(ir, &self.tables, module, copy, Point::End(body))?;
        }
        let kernel_name = self.tables.add_unique(ir, module, kernel, &plan.kernel_name);
        ir.place(kernel, start);
        for &op in plan.symbols.iter().chain([&kernel]) {
            renames.apply(ir, op);
        }
        replace_launch(ir, plan.launch, ir.symbol_ref_attr(&[module_name, kernel_name]), &arguments);
        Ok(())
    }
}

/// The name in `module(@name)` or `function(@name)` on a launch.
fn requested_name<'ir>(ir: &'ir Ir, launch: Op, attr: &str) -> Option<&'ir str> {
    ir.as_str(*ir.as_symbol_ref(ir.attr(launch, attr)?)?.first()?)
}
