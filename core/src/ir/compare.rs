//! Whether two programs are the same but for their ids and locations. One walk of each.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Block, Ir, Op, Value};

/// What each value and block of one program is in the other.
struct Pairing<'a> {
    ir: &'a Ir,
    other: &'a Ir,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
}

impl Ir {
    /// Programs with different contexts never count as the same.
    pub fn is_same_program(&self, other: &Self) -> bool {
        let (ops, others) = (self.walk(self.root), other.walk(other.root));
        let pairs = || ops.iter().copied().zip(others.iter().copied());
        let (values, blocks) = (SecondaryMap::with_capacity(self.values.len()), SecondaryMap::new());
        let mut pairing = Pairing { ir: self, other, values, blocks };
        std::rc::Rc::ptr_eq(&self.context, &other.context)
            && ops.len() == others.len()
            && (&self.resources, &self.external_resources) == (&other.resources, &other.external_resources)
            && pairs().all(|(op, twin)| pairing.pair_up(op, twin))
            && pairs().all(|(op, twin)| pairing.have_same_links(op, twin))
    }
}

impl Pairing<'_> {
    fn pair_up(&mut self, op: Op, twin: Op) -> bool {
        let (ir, other) = (self.ir, self.other);
        let block_counts = |ir: &'_ Ir, op| {
            ir.regions(op)
                .iter()
                .map(|&region| ir.blocks(region).len())
                .collect::<smallvec::SmallVec<[_; 2]>>()
        };
        (ir.kind(op), ir.opaque(op), ir.attrs(op).len())
            == (other.kind(twin), other.opaque(twin), other.attrs(twin).len())
            && ir.attrs(op).iter().all(|entry| other.attrs(twin).contains(entry))
            && self.pair_values(ir.results(op), other.results(twin))
            && block_counts(ir, op) == block_counts(other, twin)
            && ir.child_blocks(op).zip(other.child_blocks(twin)).all(|(block, twin)| {
                self.blocks[block] = twin.into();
                self.pair_values(ir.arguments(block), other.arguments(twin))
            })
    }

    fn pair_values(&mut self, values: &[Value], twins: &[Value]) -> bool {
        values.len() == twins.len()
            && values.iter().zip(twins).all(|(&value, &twin)| {
                self.values[value] = twin.into();
                self.ir.type_of(value) == self.other.type_of(twin)
            })
    }

    fn have_same_links(&self, op: Op, twin: Op) -> bool {
        let (ir, other) = (self.ir, self.other);
        let operands = ir.operands(op).iter().map(|&value| self.values[value].expand());
        let successors = ir.successors(op).iter().map(|&block| self.blocks[block].expand());
        operands.eq(other.operands(twin).iter().copied().map(Some))
            && successors.eq(other.successors(twin).iter().copied().map(Some))
            && (op == ir.root
                || ir.parent_block(op).and_then(|block| self.blocks[block].expand())
                    == other.parent_block(twin))
    }
}
