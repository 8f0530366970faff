//! Deep copies of ops, within one program or from another.

use super::{Block, Ir, NewOp, Op, Value, Values};
use crate::tables::IdMap;

/// What stands for each value and block in a copy. Anything not listed stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    pub values: IdMap<Value, Value>,
    pub blocks: IdMap<Block, Block>,
}

impl Mapping {
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}

impl Ir {
    /// A detached copy of `op` and all inside it. `mapping` renames operands, and gains the new values.
    pub fn clone_op(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        self.copy_op(None, op, mapping)
    }

    /// Like [`Ir::clone_op`], for an op of another program with the same context. `mapping` must list every
    /// value and block from outside `op` that it uses.
    pub fn import_op(&mut self, source: &Self, op: Op, mapping: &mut Mapping) -> Op {
        self.copy_op(Some(source), op, mapping)
    }

    /// Copies from `source`, or else from this program.
    fn copy_op(&mut self, source: Option<&Self>, op: Op, mapping: &mut Mapping) -> Op {
        // Operands are set last, since a use may come before its definition in the text.
        let originals = source.unwrap_or(self).walk(op);
        let copies: Vec<Op> =
            originals.iter().map(|&original| self.copy_shell(source, original, mapping)).collect();
        for (&original, &copy) in originals.iter().zip(&copies) {
            let from = source.unwrap_or(self);
            let block = |block: Block| mapping.blocks.get(&block).copied().unwrap_or(block);
            let operands: Values =
                from.operands(original).iter().map(|&value| mapping.value(value)).collect();
            let successors: Vec<Block> = from.successors(original).iter().copied().map(block).collect();
            if let Some(parent) = from.parent_block(original).filter(|_| original != op) {
                self.place(copy, super::Point::End(block(parent)));
            }
            self.set_operands(copy, &operands);
            self.set_successors(copy, &successors);
        }
        copies[0]
    }

    /// A copy with its results, attributes and empty blocks.
    fn copy_shell(&mut self, source: Option<&Self>, op: Op, mapping: &mut Mapping) -> Op {
        let from = source.unwrap_or(self);
        let (results, attrs, loc) = (Values::from(from.results(op)), from.attrs(op).into(), from.loc(op));
        let mut shell = NewOp::new(from.kind(op)).results(from.types_of(&results));
        shell.opaque = from.opaque(op);
        for region in from.regions(op).to_vec() {
            let new_region = self.new_region();
            for block in source.unwrap_or(self).blocks(region).to_vec() {
                let arguments = Values::from(source.unwrap_or(self).arguments(block));
                let new_block = self.new_block(source.unwrap_or(self).types_of(&arguments));
                self.append_block(new_region, new_block);
                mapping.blocks.insert(block, new_block);
                mapping.values.extend(arguments.into_iter().zip(self.arguments(new_block).iter().copied()));
            }
            shell.regions.push(new_region);
        }
        let copy = self.create(shell, loc);
        self.set_attrs(copy, attrs);
        mapping.values.extend(results.into_iter().zip(self.results(copy).iter().copied()));
        copy
    }
}
