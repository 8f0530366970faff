//! Deep copies of ops within one program.

use rustc_hash::FxHashMap;

use super::{Block, Ir, NewOp, Op, Value, Values};

/// What stands for each value and block in a copy. Anything not listed stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    pub values: FxHashMap<Value, Value>,
    pub blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}

impl Ir {
    /// A detached copy of `op` and all inside it. `mapping` renames operands, and gains the new values.
    pub fn clone_op(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        // Operands are set last, since a use may come before its definition in the text.
        let originals = self.walk(op);
        let copies: Vec<Op> = originals.iter().map(|&original| self.clone_shell(original, mapping)).collect();
        for (&original, &copy) in originals.iter().zip(&copies) {
            let block = |block: Block| mapping.blocks.get(&block).copied().unwrap_or(block);
            if let Some(parent) = self.parent_block(original).filter(|_| original != op) {
                self.place(copy, super::Point::End(block(parent)));
            }
            let operands: Values =
                self.operands(original).iter().map(|&value| mapping.value(value)).collect();
            let successors: Vec<Block> = self.successors(original).iter().copied().map(block).collect();
            self.set_operands(copy, &operands);
            self.set_successors(copy, &successors);
        }
        copies[0]
    }

    /// A copy with its results, attributes and empty blocks.
    fn clone_shell(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        let mut shell = NewOp::new(self.kind(op)).results(self.types_of(self.results(op)));
        shell.opaque = self.opaque(op);
        for region in self.regions(op).to_vec() {
            let new_region = self.new_region();
            for block in self.blocks(region).to_vec() {
                let new_block = self.new_block(self.types_of(self.arguments(block)));
                self.append_block(new_region, new_block);
                mapping.blocks.insert(block, new_block);
                mapping.values.extend(
                    self.arguments(block).iter().zip(self.arguments(new_block)).map(|(&a, &b)| (a, b)),
                );
            }
            shell.regions.push(new_region);
        }
        let copy = self.create(shell, self.loc(op));
        self.set_attrs(copy, self.attrs(op).into());
        mapping.values.extend(self.results(op).iter().zip(self.results(copy)).map(|(&a, &b)| (a, b)));
        copy
    }
}
