//! Work that goes on until it is waited for: tasks, copies on a device, and DMAs. Nothing else touches its memory
//! meanwhile, unless a pass makes it so.

use shakedown_core::dialects::{async_ops, gpu};
use shakedown_core::ir::Values;
use shakedown_core::{NewOp, OpKind, Type, Value};

use crate::generate::form::Carrier;
use crate::generate::generator::{Emit, Generator, Step, op, require};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

/// Work whose end a token stands for.
#[derive(Clone, Copy)]
enum Queue {
    Tasks,
    Device,
}

impl Generator<'_> {
    /// An `async.execute` of any statements, whose value is awaited or handed to a second task.
    pub fn task(&mut self) -> Step {
        self.require_late_work(1)?;
        let ty = self.swarm.element;
        let tensor = (self.carrier() == Carrier::Tensor).then(|| self.source(Self::is_numeric)).flatten();
        let body = self.unordered_region(1, &[], |this, _| {
            this.fill_region();
            let mut result = this.summary(ty);
            if let Some(tensor) = tensor.filter(|tensor| this.element(tensor.form) == ty) {
                let element = this.read_element(tensor);
                result = this.sum(result, element);
            }
            op(OpKind::AsyncYield).operand(result)
        });
        let wrapped = async_ops::value_type(self.cx, ty);
        let mut value = self.execute(None, None).region(body).value(self, wrapped);
        if self.draw.one_in(3) {
            let body = self
                .region(1, &[ty], |this, given| op(OpKind::AsyncYield).operand(this.sum(given[0], given[0])));
            value = self.execute(None, Some(value)).region(body).value(self, wrapped);
        }
        if let Some(tensor) = tensor {
            let updated = self.fill_with_scalar(tensor);
            self.consume(updated);
        }
        self.pass_time(None);
        let result = op(OpKind::AsyncAwait).operand(value).value(self, ty);
        let result = self.keep_scalar(result);
        self.observe(result)
    }

    pub fn copy_in_task(&mut self) -> Step {
        self.late_copy(Queue::Tasks)
    }

    pub fn copy_on_device(&mut self) -> Step {
        self.late_copy(Queue::Device)
    }

    pub fn dma(&mut self) -> Step {
        self.require_late_work(1)?;
        let form = self.hidden_form();
        let target = self.allocate(OpKind::MemRefAlloc, form);
        let kind = self.draw.one_of([OpKind::MemRefAlloc, OpKind::MemRefAlloca]);
        let tag = self.allocate(kind, self.static_form(Carrier::Buffer, &[1], Type::I32)).value;
        let (source, zero, count) = (self.hide(false), self.index(0), self.index(self.count(form)));
        let (start, wait) = if self.draw.flip() {
            let origin = vec![zero; self.sizes(form).len()];
            let rest = [&origin[..], &[target.value], &origin, &[count, tag, zero]].concat();
            (
                op(OpKind::MemRefDmaStart).operand(source.buffer.value).operands(rest),
                op(OpKind::MemRefDmaWait).operands([tag, zero, count]),
            )
        } else {
            let (origin, tag_map) = (self.origin_map(self.sizes(form).len()), self.origin_map(1));
            let start = op(OpKind::AffineDmaStart).operands([source.buffer.value, target.value, tag, count]);
            let start = start.attr("src_map", origin).attr("dst_map", origin).attr("tag_map", tag_map);
            (start, op(OpKind::AffineDmaWait).operands([tag, count]).attr("tag_map", tag_map))
        };
        start.emit(self);
        self.pass_time(Some(source));
        wait.emit(self);
        self.consume(target)
    }

    /// Copies a hidden buffer: here, in a callee, or in each iteration of a loop. The only wait comes later.
    fn late_copy(&mut self, queue: Queue) -> Step {
        const TRIPS: i64 = 2;
        self.require_late_work(TRIPS)?;
        let target = self.allocate(OpKind::MemRefAlloc, self.hidden_form());
        let ty = self.token_type(queue);
        let (token, source) = match self.draw.below(4) {
            0 => {
                let first = self.start_copy(queue, None, None);
                let body = self.region(TRIPS, &[Type::INDEX, ty], |this, arguments| {
                    let source = this.hide(false);
                    let token = this.start_copy(queue, Some([source.buffer, target]), Some(arguments[1]));
                    this.pass_time(Some(source));
                    op(OpKind::ScfYield).operand(token)
                });
                (self.counted_loop(TRIPS).operand(first).region(body).value(self, ty), None)
            }
            1 => {
                let source = self.hide(false);
                let results = self.call_new("start", &[source.buffer, target], &[ty], |this, given| {
                    vec![this.start_copy(queue, Some([given[0], given[1]]), None)]
                });
                (results[0], Some(source))
            }
            _ => {
                let source = self.hide(false);
                (self.start_copy(queue, Some([source.buffer, target]), None), Some(source))
            }
        };
        let token = if self.draw.one_in(3) { self.start_copy(queue, None, Some(token)) } else { token };
        self.pass_time(source);
        op(if matches!(queue, Queue::Tasks) { OpKind::AsyncAwait } else { OpKind::GpuWait })
            .operand(token)
            .emit(self);
        self.consume(target)
    }

    /// Starts to copy from the first buffer to the second, or to do nothing, and gives the token.
    fn start_copy(&mut self, queue: Queue, buffers: Option<[Item; 2]>, after: Option<Value>) -> Value {
        let (ty, buffers) =
            (self.token_type(queue), buffers.map(|buffers| buffers.map(|buffer| buffer.value)));
        match (queue, buffers) {
            (Queue::Device, None) => op(OpKind::GpuWait).operands(after).value(self, ty),
            (Queue::Device, Some([source, target])) => {
                op(OpKind::GpuMemcpy).operands(after).operand(target).operand(source).value(self, ty)
            }
            (Queue::Tasks, _) => {
                let body = self.region(1, &[], |this, _| {
                    if let Some([source, target]) = buffers {
                        op(OpKind::MemRefCopy).operand(source).operand(target).emit(this);
                    }
                    op(OpKind::AsyncYield).operands(Values::new())
                });
                let task = self.execute(after, None).region(body).emit(self);
                self.ir.results(task)[0]
            }
        }
    }

    /// An `async.execute` with its token, and as yet no body.
    fn execute(&self, after: Option<Value>, operand: Option<Value>) -> NewOp {
        op(OpKind::AsyncExecute).operands(after).operands(operand).result(self.token_type(Queue::Tasks))
    }

    fn token_type(&self, queue: Queue) -> Type {
        match queue {
            Queue::Tasks => async_ops::token_type(self.cx),
            Queue::Device => gpu::token_type(self.cx),
        }
    }

    fn require_late_work(&mut self, runs: i64) -> Step {
        require(!self.scope.is_unordered)?;
        self.require_room(runs)?;
        self.risks |= Risks::HIDDEN_USE | Risks::UNKNOWN_TIMING;
        Some(())
    }
}
