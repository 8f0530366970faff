//! The stack, in two senses. A stack buffer's life ends with the allocation scope around it, which may be a loop body.
//! Native code takes the space back only when a function or a `memref.alloca_scope` ends, so a `memref.alloca` that
//! runs again before then piles up.

use super::address::byte_size;
use super::{Buffer, Machine, Origin, Run};
use crate::tables::IdSet;
use crate::{Op, OpKind, Traits, Type};

/// Stack space that allocations have taken by running again in one native frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pile {
    pub bytes: u64,
    /// The allocation on top.
    pub op: Option<Op>,
}

#[derive(Default)]
pub(super) struct Stack {
    live: Vec<Buffer>,
    /// Those of lowered code, which no scope ends but their function's.
    native: Vec<Buffer>,
    /// The allocations that have run in the innermost native frame, and the bytes that they have piled up.
    frame: (IdSet<Op>, u64),
    highest: Pile,
}

impl Machine<'_> {
    /// Runs `body`, and then ends the stack buffers that it made.
    pub fn in_stack_frame<T>(&mut self, body: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        let height = self.memory.stack.live.len();
        let result = body(self);
        for buffer in self.memory.stack.live.split_off(height) {
            self.release(buffer);
        }
        result
    }

    /// The highest so far.
    pub fn stack_pile(&self) -> Pile {
        self.memory.stack.highest
    }

    /// Like [`Machine::in_stack_frame`], for a region of the allocation scope `scope`.
    pub fn in_allocation_scope<T>(&mut self, scope: Op, body: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        if self.ir.has_trait(scope, Traits::REPEATS) {
            return self.in_stack_frame(body);
        }
        let outer = std::mem::take(&mut self.memory.stack.frame);
        let result = self.in_stack_frame(body);
        self.memory.stack.frame = outer;
        result
    }

    /// Bytes on the stack that last until their function returns, or until [`Machine::cut_frame`].
    pub(crate) fn new_frame_buffer(&mut self, source: Op, size: i64) -> Run<Buffer> {
        let buffer = self.new_buffer(source, Origin::Stack, Type::I8, size)?;
        let stack = &mut self.memory.stack;
        stack.native.extend(stack.live.pop());
        Ok(buffer)
    }

    pub(crate) fn frame_height(&self) -> usize {
        self.memory.stack.native.len()
    }

    /// Ends what [`Machine::new_frame_buffer`] has made since the height was `height`.
    pub(crate) fn cut_frame(&mut self, height: usize) {
        for buffer in self.memory.stack.native.split_off(height.min(self.memory.stack.native.len())) {
            self.release(buffer);
        }
    }

    pub(super) fn push_stack_buffer(&mut self, buffer: Buffer) {
        let (info, stack) = (&self.memory.buffers[buffer], &mut self.memory.stack);
        stack.live.push(buffer);
        // Each thread of a launch has a stack of its own.
        let is_counted = self.ir.kind(info.source) == OpKind::MemRefAlloca && self.launches.is_empty();
        let (seen, piled) = &mut stack.frame;
        if is_counted && !seen.insert(info.source) {
            *piled += info.cells.len() as u64 * byte_size(self.ir, info.element).unwrap_or(8) as u64;
            if *piled > stack.highest.bytes {
                stack.highest = Pile { bytes: *piled, op: Some(info.source) };
            }
        }
    }
}
