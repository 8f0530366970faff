//! Changes to existing ops, blocks and regions. Unlike MLIR, results and types change in place.

use cranelift_entity::EntityList;

use super::{Attrs, Block, BlockData, Ir, Op, Owner, Point, Region, RegionData, Value, ValueData};
use crate::{Attr, Loc, OpKind, Type};

impl Ir {
    pub fn set_root(&mut self, module: Op) {
        self.detach(module);
        self.root = module;
    }

    /// Turns `op` into another op that has a record, keeping all else.
    pub fn set_kind(&mut self, op: Op, kind: OpKind) {
        self.ops[op].kind = kind;
        self.kinds.insert(kind);
    }

    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.ops[op].loc = loc;
    }

    pub fn set_argument_loc(&mut self, argument: Value, loc: Loc) {
        self.argument_locs.insert(argument, loc);
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    pub fn set_attr(&mut self, op: Op, name: &str, attr: Attr) {
        let name = self.intern_name(name);
        let attrs = &mut self.ops[op].attrs;
        match attrs.iter_mut().find(|(key, _)| *key == name) {
            Some(entry) => entry.1 = attr,
            None => attrs.push((name, attr)),
        }
    }

    pub fn set_attrs(&mut self, op: Op, attrs: Attrs) {
        self.ops[op].attrs = attrs;
    }

    pub fn remove_attr(&mut self, op: Op, name: &str) -> Option<Attr> {
        let at = self.attrs(op).iter().position(|&(key, _)| self.name_text(key) == name)?;
        Some(self.ops[op].attrs.remove(at).1)
    }

    pub fn set_successors(&mut self, op: Op, successors: &[Block]) {
        self.ops[op].successors = EntityList::from_slice(successors, &mut self.block_lists);
    }

    pub fn add_result(&mut self, op: Op, ty: Type) -> Value {
        self.add_value(Owner::Op(op), ty)
    }

    pub fn add_argument(&mut self, block: Block, ty: Type) -> Value {
        self.add_value(Owner::Block(block), ty)
    }

    /// Keeps the results at the positions that `keep` accepts. The others must be unused.
    pub fn retain_results(&mut self, op: Op, keep: impl FnMut(usize) -> bool) {
        self.retain_values(Owner::Op(op), keep);
    }

    /// Keeps the arguments at the positions that `keep` accepts. The others must be unused.
    pub fn retain_arguments(&mut self, block: Block, keep: impl FnMut(usize) -> bool) {
        self.retain_values(Owner::Block(block), keep);
    }

    /// Removes `op` and all inside it. Its results must be unused by the time the pass ends.
    pub fn erase(&mut self, op: Op) {
        self.detach(op);
        if self.regions(op).is_empty() {
            return self.retire(op);
        }
        for inner in self.walk(op) {
            self.retire(inner);
        }
    }

    /// Erases `op`, with `values` standing in for its results.
    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        for (position, &value) in values.iter().enumerate() {
            self.replace_all_uses(self.results(op)[position], value);
        }
        self.erase(op);
    }

    /// A block that belongs to no region yet.
    pub fn new_block(&mut self, argument_types: impl IntoIterator<Item = Type>) -> Block {
        let block = self.blocks.push(BlockData::default());
        for ty in argument_types {
            self.add_argument(block, ty);
        }
        block
    }

    /// A region that belongs to no op yet.
    pub fn new_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    pub fn new_region_with_block(
        &mut self,
        argument_types: impl IntoIterator<Item = Type>,
    ) -> (Region, Block) {
        let (region, block) = (self.new_region(), self.new_block(argument_types));
        self.append_block(region, block);
        (region, block)
    }

    pub fn append_block(&mut self, region: Region, block: Block) {
        self.blocks[block].parent = region.into();
        self.regions[region].blocks.push(block, &mut self.block_lists);
    }

    /// Empties `region` and returns its blocks whole, to be appended again, here or elsewhere, or erased.
    pub fn take_blocks(&mut self, region: Region) -> Vec<Block> {
        let blocks = self.blocks(region).to_vec();
        self.regions[region].blocks.clear(&mut self.block_lists);
        for &block in &blocks {
            self.blocks[block].parent = None.into();
        }
        blocks
    }

    /// Erases the blocks of `region` that `keep` refuses.
    pub fn retain_blocks(&mut self, region: Region, mut keep: impl FnMut(Block) -> bool) {
        for block in self.take_blocks(region) {
            if keep(block) {
                self.append_block(region, block);
                continue;
            }
            while let Some(op) = self.last_op(block) {
                self.erase(op);
            }
        }
    }

    pub fn add_region(&mut self, op: Op, region: Region) {
        self.regions[region].parent = op.into();
        self.ops[op].regions.push(region, &mut self.region_lists);
    }

    /// Moves every op of `block` to `point`, in order.
    pub fn move_ops(&mut self, block: Block, mut point: Point) {
        while let Some(op) = self.first_op(block) {
            self.place(op, point);
            point = Point::After(op);
        }
    }

    fn retire(&mut self, op: Op) {
        self.set_operands(op, &[]);
        self.ops[op].is_erased = true;
    }

    fn owned_values(&mut self, owner: Owner) -> &mut EntityList<Value> {
        match owner {
            Owner::Op(op) => &mut self.ops[op].results,
            Owner::Block(block) => &mut self.blocks[block].arguments,
        }
    }

    fn add_value(&mut self, owner: Owner, ty: Type) -> Value {
        let mut list = *self.owned_values(owner);
        let position = list.push(self.values.next_key(), &mut self.value_lists) as u32;
        *self.owned_values(owner) = list;
        self.values.push(ValueData { ty, owner, position, first_use: None.into() })
    }

    fn retain_values(&mut self, owner: Owner, mut keep: impl FnMut(usize) -> bool) {
        let old = *self.owned_values(owner);
        let mut kept = old.as_slice(&self.value_lists).to_vec();
        kept.retain(|&value| keep(self.position(value)));
        for (&value, position) in kept.iter().zip(0..) {
            self.values[value].position = position;
        }
        *self.owned_values(owner) = EntityList::from_slice(&kept, &mut self.value_lists);
    }
}
