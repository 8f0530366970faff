//! Launches and kernels. Each thread computes one element of a new buffer from whatever it captures.

use shakedown_core::dialects::gpu::{
    AXES as AXIS_NAMES, CONTAINER_MODULE, KERNEL, WORKGROUP_ATTRIBUTIONS, axis_attr, token_type,
};
use shakedown_core::ir::Values;
use shakedown_core::types::MemRefType;
use shakedown_core::{Attr, DYNAMIC, NewOp, OpKind, Type, Value};

use super::structured::MAX_CARRIED;
use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form, Lifetime, types};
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
    /// How many of those blocks make a cluster.
    cluster: Option<i64>,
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
        let records = self.draw.flip().then(|| {
            self.allocate(OpKind::MemRefAlloc, self.static_form(Carrier::Buffer, &grid.counts, Type::INDEX))
        });
        // Each thread has its block, its place in it and both sizes; with clusters, those too.
        let mut arguments = vec![Type::INDEX; AXES * if grid.cluster.is_some() { 6 } else { 4 }];
        let index_count = arguments.len();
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
            if let Some(records) = records {
                let record = this.describe_place(grid, &arguments[..index_count]);
                this.write_at(record, records, &place);
            }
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
        self.has_launched |= self.scope.depth == 0;
        records.and_then(|records| self.consume(records));
        self.show_output(output)
    }

    /// A launch of one thread that updates a global, perhaps in a callee. The host then reads it.
    pub fn launch_on_global(&mut self) -> Step {
        require(!self.scope.is_unordered)?;
        self.require_room(1)?;
        self.risks |= Risks::UNFIT_FOR_DEVICE;
        if self.wants(Feature::ForeignGlobals) {
            let global = self.foreign_global();
            self.launch_alone(|this| _ = this.bump_foreign_global(global));
            let left = self.bump_foreign_global(global);
            return self.observe(Item::new(left, self.form(Type::I32, &[])));
        }
        let global = self.mutable_buffer_global()?;
        self.launch_alone(|this| {
            let memory = this.load_global(global);
            this.write_element(memory);
        });
        let memory = self.load_global(global);
        self.consume(memory)
    }

    fn launch_alone(&mut self, work: impl Fn(&mut Self)) {
        let body = self.unordered_region(1, &[Type::INDEX; AXES * 4], |this, _| {
            this.scope.is_on_device = true;
            if this.draw.flip() {
                work(this);
            } else {
                this.call_new("update", &[], &[], |this, _| {
                    work(this);
                    Vec::new()
                });
            }
            op(OpKind::GpuTerminator)
        });
        let launch = self.over_grid(OpKind::GpuLaunch, Grid { counts: [1, 1], axes: [0, 0], cluster: None });
        self.emit_and_wait(
            launch.attr(WORKGROUP_ATTRIBUTIONS, self.cx.integer_attr(0, Type::I64)).region(body),
        );
    }

    /// Reads what a kernel has made, at once, since later steps may overwrite it or pass it by.
    fn show_output(&mut self, output: Item) -> Step {
        self.keep(output);
        self.consume(output)
    }

    /// A number whose digits are the ids and sizes that a thread is given, and some that it asks for.
    fn describe_place(&mut self, grid: Grid, indices: &[Value]) -> Value {
        let mut digits: Vec<Value> = (indices.chunks(AXES).enumerate())
            .map(|(row, axes)| axes[grid.axes[usize::from(row == 1 || row == 3)]])
            .collect();
        if grid.cluster.is_some() && self.draw.flip() {
            digits.push(self.query(OpKind::GpuClusterDim, grid.axes[0]));
        }
        if self.draw.one_in(4) {
            digits.push(self.query(OpKind::GpuGlobalId, grid.axes[1]));
        }
        let (zero, ten) = (self.index(0), self.index(10));
        digits.into_iter().fold(zero, |number, digit| {
            let shifted = self.binary(OpKind::ArithMuli, number, ten);
            self.sum(shifted, digit)
        })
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
        self.show_output(output)
    }

    /// A round trip of a buffer through device memory.
    pub fn device_copy(&mut self) -> Step {
        require(!self.scope.is_on_device)?;
        self.risks |= Risks::FREES;
        let host = self.private_buffer();
        let nothing = Values::new;
        let allocate = |this: &mut Self| {
            op(OpKind::GpuAlloc)
                .operands(nothing())
                .operands(this.dynamic_sizes(host.form))
                .value(this, host.form.ty)
        };
        let device = match self.require_room(1).filter(|()| self.draw.flip()) {
            Some(()) => self.call_new("make", &[], &[host.form.ty], |this, _| vec![allocate(this)])[0],
            None => allocate(self),
        };
        let copy = |target, source| op(OpKind::GpuMemcpy).operands(nothing()).operand(target).operand(source);
        let registered = self.draw.one_in(4).then(|| self.register(host)).flatten();
        let upload = match self.draw.one_in(4) {
            true => op(OpKind::GpuMemset)
                .operands(nothing())
                .operand(device)
                .operand(self.scalar(self.element(host.form))),
            false => copy(device, host.value),
        };
        self.emit_and_wait(upload);
        self.emit_and_wait(copy(host.value, device));
        if let Some(registered) = registered {
            op(OpKind::GpuHostUnregister).operand(registered).emit(self);
        }
        let device = Item::new(device, host.form);
        self.maybe(Feature::ManualFrees, |this| this.release_in_callee(device))
            .unwrap_or_else(|| self.release(device.value));
        self.keep(host);
        Some(())
    }

    /// Pins `host` for the first device, and gives the unranked memref that it goes by.
    fn register(&mut self, host: Item) -> Option<Value> {
        require(!self.scope.is_unordered)?;
        self.risks |= Risks::HIDDEN_USE;
        op(OpKind::GpuSetDefaultDevice).operand(self.number(0, Type::I32)).emit(self);
        let unranked =
            op(OpKind::MemRefCast).operand(host.value).value(self, self.reshaped(host.form.ty, None));
        op(OpKind::GpuHostRegister).operand(unranked).emit(self);
        Some(unranked)
    }

    fn release(&mut self, buffer: Value) {
        self.emit_and_wait(op(OpKind::GpuDealloc).operands(Values::new()).operand(buffer));
    }

    /// Passes `device` and a host buffer to a new function, which frees the first. A hostile program may swap them.
    fn release_in_callee(&mut self, device: Item) -> Step {
        self.require_room(1)?;
        let host = self.allocate(OpKind::MemRefAlloc, device.form);
        let is_swapped = self.is_hostile() && self.draw.flip();
        let arguments = if is_swapped { [host, device] } else { [device, host] };
        self.call_new("release", &arguments, &[], |this, given| {
            this.release(given[0].value);
            Vec::new()
        });
        Some(())
    }

    /// Ops that only make sense in a kernel, where all threads are sure to reach them.
    pub fn device_op(&mut self) -> Step {
        require(self.scope.is_on_device && self.scope.is_uniform)?;
        if self.draw.flip() {
            op(OpKind::GpuBarrier).emit(self);
        } else {
            let number =
                if self.draw.flip() { self.dynamic_shared_size()? } else { self.number(1, Type::I32) };
            op(OpKind::GpuPrintf).operand(number).attr("format", self.cx.string_attr("%d\n")).emit(self);
        }
        Some(())
    }

    fn dynamic_shared_size(&mut self) -> Option<Value> {
        let space = Some(self.cx.dialect_attr("gpu.address_space", "workgroup"));
        let bytes = MemRefType { shape: Some([DYNAMIC][..].into()), element: Type::I8, layout: None, space };
        let memory = op(OpKind::GpuDynamicSharedMemory).value(self, self.cx.memref_from(bytes).ok()?);
        let size = op(OpKind::MemRefDim).operand(memory).operand(self.index(0)).value(self, Type::INDEX);
        Some(op(OpKind::ArithIndexCast).operand(size).value(self, Type::I32))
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
        let mut counts = [self.draw.within(1..=2), self.draw.within(1..=3)];
        // The size of a cluster and the number of them often differ, so that one in place of the other shows.
        let cluster = self.maybe(Feature::Clusters, |this| Some(this.draw.within(1..=3)));
        counts[0] *= cluster.unwrap_or(1);
        self.require_room(counts.iter().product())?;
        let axes = [self.draw.below(AXES), self.draw.below(AXES)];
        Some(Grid { counts, axes, cluster })
    }

    /// A launch with its operands up to the size of its shared memory.
    fn over_grid(&mut self, kind: OpKind, grid: Grid) -> NewOp {
        let mut launch = op(kind).operands(Values::new());
        for (count, along) in grid.counts.into_iter().zip(grid.axes) {
            for axis in 0..AXES {
                launch = launch.operand(if axis == along { self.size(count) } else { self.index(1) });
            }
        }
        for axis in 0..AXES {
            launch = launch
                .operands(grid.cluster.map(|size| self.index(if axis == grid.axes[0] { size } else { 1 })));
        }
        launch.operands(self.maybe(Feature::Attributions, |this| Some(this.number(16, Type::I32))))
    }

    fn query_place(&mut self, grid: Grid) -> [Value; 2] {
        [self.query(OpKind::GpuBlockId, grid.axes[0]), self.query(OpKind::GpuThreadId, grid.axes[1])]
    }

    fn query(&mut self, kind: OpKind, axis: usize) -> Value {
        op(kind).attr("dimension", axis_attr(self.cx, AXIS_NAMES[axis])).value(self, Type::INDEX)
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

    /// Emits `new`, perhaps as an asynchronous op that is waited for before anything else happens to its memory.
    fn emit_and_wait(&mut self, new: NewOp) {
        let emitted = new.emit(self);
        self.maybe(Feature::AsyncTokens, |this| {
            let token = this.ir.add_result(emitted, token_type(this.cx));
            this.risks |= Risks::HIDDEN_USE;
            this.pass_time(None);
            Some(op(OpKind::GpuWait).operand(token).emit(this))
        });
    }
}
