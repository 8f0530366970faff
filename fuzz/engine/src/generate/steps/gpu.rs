//! Launches and kernels. Each thread computes one element of a new buffer from whatever it captures.

use shakedown_core::dialects::gpu::{
    AXES as AXIS_NAMES, CONTAINER_MODULE, KERNEL, WORKGROUP_ATTRIBUTIONS, axis_attr, token_type,
};
use shakedown_core::ir::Values;
use shakedown_core::types::MemRefType;
use shakedown_core::{Attr, NewOp, OpKind, Type, Value};

use super::structured::MAX_CARRIED;
use crate::generate::feature::Feature;
use crate::generate::form::{Form, Lifetime, types};
use crate::generate::generator::{Emit, Generator, Module, Scope, Step, op, require};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

const AXES: usize = AXIS_NAMES.len();

/// The threads of a launch: some blocks along one axis, and some threads along another.
#[derive(Clone, Copy)]
struct Grid {
    /// The number of blocks, and of threads in each.
    counts: [i64; 2],
    axes: [usize; 2],
    has_clusters: bool,
}

impl Generator<'_> {
    pub fn launch(&mut self) -> Step {
        if self.scope.is_on_device {
            require(self.wants(Feature::LaunchOnDevice))?;
            self.risks |= Risks::UNFIT_FOR_DEVICE;
        }
        let grid = self.grid()?;
        let shares_global = self.draw.one_in(4) && self.maybe(Feature::Globals, Self::global).is_some();
        let output = self.lane_buffer(&grid.counts);
        // Each thread has its block, its place in it and both sizes; with clusters, those too.
        let mut arguments = vec![Type::INDEX; AXES * if grid.has_clusters { 6 } else { 4 }];
        let (workgroup, private) = self.attributions();
        arguments.extend(workgroup.into_iter().chain(private));
        let body = self.unordered_region(grid.counts.iter().product(), &arguments, |this, arguments| {
            this.scope.is_on_device = true;
            this.scope.exit = Some((OpKind::GpuTerminator, [].into()));
            this.scope.is_uniform = true;
            if let (Some(ty), Some(&scratch)) = (private, arguments.last()) {
                let scratch =
                    Item::new(scratch, Form { lifetime: Lifetime::Region, ..this.form_of_type(ty) });
                this.initialize(scratch);
                this.keep(scratch);
            }
            let given = [arguments[grid.axes[0]], arguments[AXES + grid.axes[1]]];
            let place = if this.wants(Feature::ThreadQueries) { this.query_place(grid) } else { given };
            if shares_global {
                this.global();
            }
            this.fill_lane(output, &place);
            op(OpKind::GpuTerminator)
        });
        let count = self.cx.integer_attr(i64::from(workgroup.is_some()), Type::I64);
        let names = self.maybe(Feature::KernelNames, |this| {
            let (attribute, name) = match this.draw.below(3) {
                0 => ("module", this.module_of_namesakes()),
                1 => (this.draw.one_of(["module", "function"]), this.new_name("kernel")),
                _ => (this.draw.one_of(["module", "function"]), this.cx.string_attr("kernel")),
            };
            Some((attribute, this.cx.symbol_ref_attr(&[name])))
        });
        let mut launch = self.over_grid(OpKind::GpuLaunch, grid).attr(WORKGROUP_ATTRIBUTIONS, count);
        launch.attrs.extend(names);
        self.emit_and_wait(launch.region(body));
        self.keep(output);
        Some(())
    }

    /// A kernel that is outlined already, and its `gpu.launch_func`.
    pub fn launch_kernel(&mut self) -> Step {
        require(!self.scope.is_on_device)?;
        let grid = self.grid()?;
        let output = self.lane_buffer(&grid.counts);
        let mut forms = self.carried_forms(MAX_CARRIED);
        let mut arguments = self.obtain_all(&forms);
        forms.iter_mut().for_each(|form| form.is_read_only = true);
        arguments.push(output.value);
        let (module, kernel) = (self.new_name("kernels"), self.new_name("kernel"));
        let (region, block) = self.ir.new_region_with_block([]);
        let host = std::mem::replace(&mut self.module, Module::new(block));
        self.define_kernel(kernel, grid, &forms, output.form);
        self.module = host;
        self.emit_symbol(op(OpKind::GpuModule).attr("sym_name", module).region(region));
        self.ir.set_attr(self.ir.block_owner(self.module.body)?, CONTAINER_MODULE, Attr::UNIT);
        let launch = self.over_grid(OpKind::GpuLaunchFunc, grid).operands(arguments);
        self.emit_and_wait(launch.attr("kernel", self.cx.symbol_ref_attr(&[module, kernel])));
        self.keep(output);
        Some(())
    }

    /// A round trip of a buffer through device memory.
    pub fn device_copy(&mut self) -> Step {
        require(!self.scope.is_on_device)?;
        self.risks |= Risks::FREES;
        let host = self.private_buffer();
        let nothing = Values::new;
        let device = op(OpKind::GpuAlloc).operands(nothing()).operands(self.dynamic_sizes(host.form));
        let device = device.value(self, host.form.ty);
        for (target, source) in [(device, host.value), (host.value, device)] {
            self.emit_and_wait(op(OpKind::GpuMemcpy).operands(nothing()).operand(target).operand(source));
        }
        let device = Item::new(device, host.form);
        self.maybe(Feature::ManualFrees, |this| this.release_in_callee(device))
            .unwrap_or_else(|| self.release(device.value));
        self.keep(host);
        Some(())
    }

    fn release(&mut self, buffer: Value) {
        self.emit_and_wait(op(OpKind::GpuDealloc).operands(Values::new()).operand(buffer));
    }

    /// Passes `device` and a host buffer to a new function, which frees the first. A hostile program may swap them.
    fn release_in_callee(&mut self, device: Item) -> Step {
        self.require_room(1)?;
        let (name, forms) = (self.new_name("release"), [device.form; 2]);
        let body =
            self.function_body(self.scope_of(self.scope.block), OpKind::FuncReturn, &forms, &[], |this| {
                this.release(this.ir.arguments(this.frame.entry)[0]);
                op(OpKind::FuncReturn)
            });
        self.define(name, body, &[], false);
        let host =
            op(OpKind::MemRefAlloc).operands(self.dynamic_sizes(device.form)).value(self, device.form.ty);
        let is_swapped = self.is_hostile() && self.draw.flip();
        let arguments = if is_swapped { [host, device.value] } else { [device.value, host] };
        self.any_call_of(name, &arguments, &[]).emit(self);
        Some(())
    }

    /// Ops that only make sense in a kernel, where all threads are sure to reach them.
    pub fn device_op(&mut self) -> Step {
        require(self.scope.is_on_device && self.scope.is_uniform)?;
        if self.draw.flip() {
            op(OpKind::GpuBarrier).emit(self);
        } else {
            op(OpKind::GpuPrintf)
                .operand(self.number(1, Type::I32))
                .attr("format", self.cx.string_attr("%d\n"))
                .emit(self);
        }
        Some(())
    }

    fn define_kernel(&mut self, name: Attr, grid: Grid, inputs: &[Form], output: Form) {
        let runs = self.scope.runs * grid.counts.iter().product::<i64>();
        let scope = Scope {
            runs,
            is_unordered: true,
            is_on_device: true,
            is_uniform: true,
            ..self.scope_of(self.scope.block)
        };
        let arguments = [inputs, &[output]].concat();
        let body = self.function_body(scope, OpKind::GpuReturn, &arguments, &[], |this| {
            let place = this.query_place(grid);
            if let Some(output) = this.frame.pool.pop() {
                this.fill_lane(output, &place);
            }
            op(OpKind::GpuReturn)
        });
        let ty = self.cx.type_attr(self.cx.function_type(types(&arguments), []));
        let function =
            op(OpKind::GpuFunc).attr("sym_name", name).attr("function_type", ty).attr(KERNEL, Attr::UNIT);
        self.emit_symbol(
            function.attr(WORKGROUP_ATTRIBUTIONS, self.cx.integer_attr(0, Type::I64)).region(body),
        );
    }

    fn grid(&mut self) -> Option<Grid> {
        let counts = [self.draw.within(1..=2), self.draw.within(1..=3)];
        self.require_room(counts.iter().product())?;
        let axes = [self.draw.below(AXES), self.draw.below(AXES)];
        Some(Grid { counts, axes, has_clusters: self.wants(Feature::Clusters) })
    }

    /// A launch with its operands up to the size of its shared memory.
    fn over_grid(&mut self, kind: OpKind, grid: Grid) -> NewOp {
        let mut launch = op(kind).operands(Values::new());
        for (count, along) in grid.counts.into_iter().zip(grid.axes) {
            for axis in 0..AXES {
                launch = launch.operand(if axis == along { self.size(count) } else { self.index(1) });
            }
        }
        for _ in 0..AXES {
            launch = launch.operands(grid.has_clusters.then(|| self.index(1)));
        }
        launch.operands(self.maybe(Feature::Attributions, |this| Some(this.number(0, Type::I32))))
    }

    fn query_place(&mut self, grid: Grid) -> [Value; 2] {
        let query = |this: &mut Self, kind, axis: usize| {
            op(kind).attr("dimension", axis_attr(this.cx, AXIS_NAMES[axis])).value(this, Type::INDEX)
        };
        [query(self, OpKind::GpuBlockId, grid.axes[0]), query(self, OpKind::GpuThreadId, grid.axes[1])]
    }

    /// The types of a launch's workgroup buffer and private buffer, if it has them.
    fn attributions(&mut self) -> (Option<Type>, Option<Type>) {
        let mut attribution = |space: &str| {
            self.maybe(Feature::Attributions, |this| {
                let space = Some(this.cx.dialect_attr("gpu.address_space", space));
                let shape = Some(this.swarm.sizes.into());
                this.cx
                    .memref_from(MemRefType { shape, element: this.swarm.element, layout: None, space })
                    .ok()
            })
        };
        (attribution("workgroup"), attribution("private"))
    }

    /// Emits `new`, perhaps as an asynchronous op that is waited for at once.
    fn emit_and_wait(&mut self, new: NewOp) {
        let emitted = new.emit(self);
        self.maybe(Feature::AsyncTokens, |this| {
            let token = this.ir.add_result(emitted, token_type(this.cx));
            Some(op(OpKind::GpuWait).operand(token).emit(this))
        });
    }
}
