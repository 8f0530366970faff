//! Addresses of buffers as integers, and loads and stores through them.
//!
//! Buffers lie far apart, so an address names its buffer for good, and a stray or stale one traps. A buffer is
//! aligned as its allocation promises and no better, so a lost alignment shows.

use super::{Buffer, Datum, Machine, MemRef, Number, Run, Stop, Trap};
use crate::{Context, Op, Traits, Type};

/// Each buffer lies in the middle of `1 << SLOT_BITS` bytes of its own.
const SLOT_BITS: u32 = 36;
const HALF_SLOT: i64 = 1 << (SLOT_BITS - 1);
/// The first slot of an ordinary run and of an alternative one. Small numbers are no addresses.
const FIRST_SLOTS: [i64; 2] = [0x2b5, 0x2b6];

/// How many bytes an integer, index or float takes in memory.
pub fn byte_size(cx: &Context, ty: Type) -> Option<i64> {
    let width = cx.bit_width(ty).filter(|&width| width <= u128::BITS)?;
    Some(width.div_ceil(8).next_power_of_two().into())
}

impl Machine<'_> {
    /// The aligned pointer of `memref`. Of all views, only `memref.view` moves it.
    pub fn address_of(&self, memref: &MemRef) -> i64 {
        self.start_of(memref.buffer).wrapping_add(memref.byte_shift)
    }

    /// The buffer that `address` lies in or near, be it freed or not.
    pub fn buffer_at(&self, address: i64) -> Option<Buffer> {
        let number = usize::try_from((address >> SLOT_BITS) - self.first_slot()).ok()?;
        (number < self.memory.buffers.len()).then(|| Buffer::from_u32(number as u32))
    }

    /// The little-endian scalar in the `size` bytes at `address`.
    pub fn load_at(&mut self, address: i64, size: i64) -> Run<Datum> {
        let (buffer, start, width) = self.decode_address(address)?;
        let mut bits = Some(0);
        for byte in (start..start + size).rev() {
            let cell = self.load_cell(buffer, byte.div_euclid(width))?.as_bits();
            let low = cell.map(|cell| cell >> (8 * byte.rem_euclid(width)) & 0xff);
            bits = bits.zip(low).map(|(high, low): (u128, u128)| high << 8 | low);
        }
        Ok(bits.map_or(Datum::Undefined, Datum::from_bits))
    }

    /// Stores `size` bytes from `address` on; `byte` gives each by its number, or `None` for an undefined one.
    pub fn store_at(&mut self, address: i64, size: i64, byte: impl Fn(i64) -> Option<u8>) -> Run<()> {
        let (buffer, start, width) = self.decode_address(address)?;
        let number = Number::of(self.ir, self.buffer(buffer).element)?;
        let (mut next, end) = (start, start.saturating_add(size));
        while next < end {
            self.burn(1)?;
            let cell = next.div_euclid(width);
            let last = end.min((cell + 1) * width);
            let mut bits =
                if last - next == width { Some(0) } else { self.load_cell(buffer, cell)?.as_bits() };
            for at in next..last {
                let shift = 8 * at.rem_euclid(width);
                bits = bits
                    .zip(byte(at - start))
                    .map(|(bits, new)| bits & !(0xff << shift) | u128::from(new) << shift);
            }
            self.store_cell(
                buffer,
                cell,
                bits.map_or(Datum::Undefined, |bits| Datum::from_bits(number.wrap(bits))),
            )?;
            next = last;
        }
        Ok(())
    }

    /// Copies `size` bytes, which may overlap.
    pub fn move_bytes(&mut self, target: i64, source: i64, size: i64) -> Run<()> {
        if size == 0 {
            return Ok(());
        }
        let bytes = self.generate(&[size], |machine, at| machine.load_at(source.wrapping_add(at[0]), 1))?;
        self.store_at(target, size, |at| bytes.elements()[at as usize].as_bits().map(|bits| bits as u8))
    }

    /// Takes note if `op` claims more alignment for `memref` than its allocation promises. That does not stop the
    /// run, since a native allocator often gives more.
    pub fn claim_alignment(&mut self, op: Op, memref: &MemRef, alignment: i64) {
        if self.address_of(memref).checked_rem(alignment).is_some_and(|rest| rest != 0) {
            self.memory.misaligned.get_or_insert(op);
        }
    }

    /// The first op that has claimed an alignment which nothing promises.
    pub fn misaligned(&self) -> Option<Op> {
        self.memory.misaligned
    }

    fn first_slot(&self) -> i64 {
        FIRST_SLOTS[usize::from(self.is_alternative)]
    }

    /// The address at which `buffer` was allocated.
    pub fn start_of(&self, buffer: Buffer) -> i64 {
        let (ir, info) = (self.ir, self.buffer(buffer));
        let natural = byte_size(ir, ir.element_or_self(info.element)).unwrap_or(1);
        let promised = ir.integer(info.source, "alignment").unwrap_or(info.alignment).max(natural);
        // Nothing says how memory from outside is aligned, so it gets the benefit of the doubt.
        let is_tight = ir.has_trait(info.source, Traits::FUNCTION) == self.is_alternative;
        let skew = if is_tight && promised < HALF_SLOT / 2 { promised } else { 0 };
        ((self.first_slot() + i64::from(buffer.as_u32())) << SLOT_BITS) + HALF_SLOT + skew
    }

    /// The buffer, the distance from its start, and the size of its cells.
    fn decode_address(&self, address: i64) -> Run<(Buffer, i64, i64)> {
        let outside = || Trap::OutOfBounds.because(format_args!("the address {address:#x} is in no buffer"));
        let buffer = self.buffer_at(address).ok_or_else(outside)?;
        let width = byte_size(self.ir, self.buffer(buffer).element);
        let width =
            width.ok_or_else(|| Stop::unsupported("an address into a buffer of anything but scalars"))?;
        Ok((buffer, address - self.start_of(buffer), width))
    }
}
