//! Buffers: where each came from, whether it is still alive, and its cells.
//!
//! A buffer's id is never reused, so every use after a free is caught.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::possible_copies::PossibleCopies;
use super::stack::Stack;
use super::{Datum, Machine, MemRef, Run, Trap};
use crate::tables::IdMap;
use crate::{Op, OpKind, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Buffer(u32);
entity_impl!(Buffer, "buffer");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The only kind that the program may free.
    Heap,
    /// Ends with the region of the allocation scope around it.
    Stack,
    Global,
    /// The caller's, or a declared function's.
    External,
    /// The storage of a tensor, seen through `bufferization.to_buffer`.
    Tensor,
}

pub struct BufferInfo {
    pub origin: Origin,
    /// The op that allocated it; for an argument, the function.
    pub source: Op,
    pub element: Type,
    pub is_read_only: bool,
    pub is_freed: bool,
    /// Whether `bufferization.to_tensor` has been applied to it.
    pub backs_a_tensor: bool,
    /// How many times an element has been stored, be it the same or an undefined one.
    pub stores: u64,
    /// What its allocator promises, in bytes, beside an `alignment` attribute.
    pub(super) alignment: i64,
    /// How many cells lie before address 0, for a layout with negative strides.
    pub(super) lead: i64,
    pub(super) cells: Vec<Datum>,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) buffers: PrimaryMap<Buffer, BufferInfo>,
    pub(super) globals: IdMap<Op, MemRef>,
    pub(super) live_cells: usize,
    pub(super) possible_copies: PossibleCopies,
    pub(super) stack: Stack,
    pub(super) misaligned: Option<Op>,
}

impl Origin {
    fn description(self) -> &'static str {
        match self {
            Self::Heap => "heap memory",
            Self::Stack => "stack memory",
            Self::Global => "a global",
            Self::External => "memory that the function does not own",
            Self::Tensor => "the memory of a tensor",
        }
    }
}

impl BufferInfo {
    /// All of its elements, in the order of their addresses; none once it is freed.
    pub fn cells(&self) -> &[Datum] {
        &self.cells
    }
}

impl Machine<'_> {
    /// A buffer of `length` undefined elements.
    pub fn new_buffer(&mut self, source: Op, origin: Origin, element: Type, length: i64) -> Run<Buffer> {
        let cells = vec![Datum::Undefined; self.reserve(&[length])?];
        // The record of a buffer is kept for good, and counts as one cell.
        self.memory.live_cells += cells.len() + 1;
        let info = BufferInfo {
            origin,
            source,
            element,
            is_read_only: false,
            is_freed: false,
            backs_a_tensor: false,
            alignment: 1,
            stores: 0,
            lead: 0,
            cells,
        };
        let buffer = self.memory.buffers.push(info);
        if origin == Origin::Stack {
            self.push_stack_buffer(buffer);
        }
        Ok(buffer)
    }

    pub fn buffer(&self, buffer: Buffer) -> &BufferInfo {
        &self.memory.buffers[buffer]
    }

    /// Every buffer so far, freed or not, oldest first.
    pub fn buffers(&self) -> impl Iterator<Item = (Buffer, &BufferInfo)> {
        self.memory.buffers.iter()
    }

    pub fn align(&mut self, buffer: Buffer, alignment: i64) {
        self.memory.buffers[buffer].alignment = alignment;
    }

    pub fn make_read_only(&mut self, buffer: Buffer) {
        self.memory.buffers[buffer].is_read_only = true;
    }

    /// Frees memory of the host's.
    pub fn free(&mut self, buffer: Buffer) -> Run<()> {
        let is_on_device = self.ir.kind(self.buffer(buffer).source) == OpKind::GpuAlloc;
        Trap::InvalidFree.unless(!is_on_device, "gives memory from 'gpu.alloc' to the host's allocator")?;
        self.free_any(buffer)
    }

    /// Frees memory of a device's. What comes from outside the program may be of either kind.
    pub fn free_on_device(&mut self, buffer: Buffer) -> Run<()> {
        use OpKind::{BufferizationClone, MemRefAlloc, MemRefRealloc};
        let is_on_host = matches!(
            self.ir.kind(self.buffer(buffer).source),
            MemRefAlloc | MemRefRealloc | BufferizationClone
        );
        Trap::InvalidFree.unless(!is_on_host, "gives memory of the host's to the device's allocator")?;
        self.free_any(buffer)
    }

    fn free_any(&mut self, buffer: Buffer) -> Run<()> {
        let BufferInfo { origin, is_freed, .. } = *self.buffer(buffer);
        Trap::InvalidFree.unless(origin == Origin::Heap, format_args!("frees {}", origin.description()))?;
        Trap::DoubleFree.unless(!is_freed, "frees a buffer that is already freed")?;
        self.release(buffer);
        Ok(())
    }

    pub(super) fn load_cell(&mut self, buffer: Buffer, address: i64) -> Run<Datum> {
        let position = self.locate(buffer, address)?;
        self.races.access(buffer, position, false);
        Ok(self.buffer(buffer).cells[position].clone())
    }

    pub(super) fn store_cell(&mut self, buffer: Buffer, address: i64, element: Datum) -> Run<()> {
        let position = self.locate(buffer, address)?;
        let info = &mut self.memory.buffers[buffer];
        let description = info.origin.description();
        Trap::ReadOnlyWrite
            .unless(!info.is_read_only, format_args!("writes {description}, which is read-only"))?;
        info.cells[position] = element;
        info.stores += 1;
        self.races.access(buffer, position, true);
        if !self.memory.possible_copies.is_empty() {
            self.spoil_possible_copies((buffer, position));
        }
        Ok(())
    }

    pub(super) fn locate(&self, buffer: Buffer, address: i64) -> Run<usize> {
        let info = self.buffer(buffer);
        match usize::try_from(address.saturating_add(info.lead)) {
            Ok(position) if position < info.cells.len() => Ok(position),
            _ if info.is_freed => Err(Trap::UseAfterFree
                .because(format_args!("uses {} whose lifetime has ended", info.origin.description()))),
            _ => Err(Trap::OutOfBounds
                .because(format_args!("element {address} is outside a buffer of {}", info.cells.len()))),
        }
    }

    pub(super) fn release(&mut self, buffer: Buffer) {
        let info = &mut self.memory.buffers[buffer];
        info.is_freed = true;
        self.memory.live_cells -= std::mem::take(&mut info.cells).len();
    }
}
