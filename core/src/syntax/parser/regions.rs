//! Regions, blocks and their arguments.

use super::locations::{Located, Trailing};
use super::{Operand, Parser};
use crate::limits::{REGION_NESTING, with_stack};
use crate::tables::IdMap;
use crate::{Attr, Block, Diagnostic, Loc, NewOp, OpKind, Point, Region, Result, Traits, Type};

/// An argument of an entry block, which custom syntax names before the region.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: Operand,
    pub ty: Type,
    /// The dictionary after its type, for [`Parser::attributed_argument`].
    pub attrs: Option<Attr>,
    location: Trailing,
}

/// Each block that a region has named, with the place of its first use while it has no definition.
pub(super) type BlockNames<'a> = IdMap<&'a str, (Block, Option<Loc>)>;

impl<'a> Parser<'a> {
    /// `%i`.
    pub fn argument(&mut self, ty: Type) -> Result<Argument> {
        Ok(Argument { name: self.value_name()?, ty, attrs: None, location: self.trailing_location()? })
    }

    /// `%a: type`.
    pub fn typed_argument(&mut self) -> Result<Argument> {
        let (name, ty) = (self.value_name()?, self.colon_type()?);
        Ok(Argument { name, ty, attrs: None, location: self.trailing_location()? })
    }

    /// `%a: type {attributes}`.
    pub fn attributed_argument(&mut self) -> Result<Argument> {
        let (name, (ty, attrs)) =
            (self.value_name()?, self.expect(":").and_then(|()| self.attributed_type())?);
        Ok(Argument { name, ty, attrs, location: self.trailing_location()? })
    }

    /// `(%a = %b, ...)`. The arguments have the type `index` until the caller sets another.
    pub fn assignments(&mut self) -> Result<(Vec<Argument>, Vec<Operand>)> {
        let assignment = |p: &mut Self| {
            let argument = p.argument(Type::INDEX)?;
            p.expect("=")?;
            Ok((argument, p.operand()?))
        };
        Ok(self.delimited("(", ")", assignment)?.into_iter().unzip())
    }

    /// `{...}`, whose entry block has these `arguments`; with none, it may declare its own.
    pub fn region(&mut self, arguments: &[Argument]) -> Result<Region> {
        self.within(REGION_NESTING, self.blocks.len() - usize::from(self.has_written_root))?;
        let region = self.ir.new_region();
        self.blocks.push(BlockNames::default());
        with_stack(|| self.in_value_scope(|p| p.enclosed("{", "}", |p| p.region_body(region, arguments))))?;
        self.close_block_scope()?;
        Ok(region)
    }

    /// `^name`.
    pub fn successor(&mut self) -> Result<Block> {
        let loc = self.loc();
        let name = self.prefixed_name(b'^', "the name of a block")?;
        Ok(self.named_block(name, loc)?.0)
    }

    /// Ends `region` with an op of this `kind`, unless it ends in a terminator. An empty region gets a block.
    pub fn ensure_terminator(&mut self, region: Region, kind: OpKind, loc: Loc) {
        let block = self.ensure_block(region);
        if self.ir.last_op(block).is_some_and(|last| self.ir.has_trait(last, Traits::TERMINATOR)) {
            return;
        }
        let regions = kind.def().regions.iter().filter(|spec| !spec.is_variadic);
        let new = regions.fold(NewOp::new(kind), |new, _| new.region(self.ir.new_region_with_block([]).0));
        let terminator = self.ir.create(new, loc);
        self.ir.place(terminator, Point::End(block));
    }

    /// The last block of `region`, which is made if there is none.
    pub fn ensure_block(&mut self, region: Region) -> Block {
        self.ir.blocks(region).last().copied().unwrap_or_else(|| {
            let block = self.ir.new_block([]);
            self.ir.append_block(region, block);
            block
        })
    }

    pub(super) fn close_block_scope(&mut self) -> Result<()> {
        let names = self.blocks.pop().unwrap_or_default();
        let undefined = names.into_iter().filter_map(|(name, (_, first_use))| Some((name, first_use?)));
        match undefined.min_by_key(|(_, loc)| loc.offset()) {
            Some((name, loc)) => Err(Diagnostic::new(loc, format!("this region has no block '{name}'"))),
            None => Ok(()),
        }
    }

    fn region_body(&mut self, region: Region, arguments: &[Argument]) -> Result<()> {
        if self.peek() == b'^' && !arguments.is_empty() {
            return Err(self.error("the op names the arguments of this block, so it takes no label"));
        }
        if !arguments.is_empty() || !matches!(self.peek(), b'^' | b'}') {
            let entry = self.ensure_block(region);
            self.block_body(entry, arguments)?;
        }
        while self.peek() == b'^' {
            let block = self.block_label()?;
            let arguments =
                if self.at("(") { self.delimited("(", ")", Self::typed_argument)? } else { Vec::new() };
            self.expect(":")?;
            self.ir.append_block(region, block);
            self.block_body(block, &arguments)?;
        }
        Ok(())
    }

    fn block_label(&mut self) -> Result<Block> {
        let loc = self.loc();
        let name = self.prefixed_name(b'^', "the name of a block")?;
        let (block, first_use) = self.named_block(name, loc)?;
        first_use
            .take()
            .map(|_| *block)
            .ok_or_else(|| Diagnostic::new(loc, format!("the block '{name}' is defined twice")))
    }

    fn named_block(&mut self, name: &'a str, loc: Loc) -> Result<&mut (Block, Option<Loc>)> {
        let names = self.blocks.last_mut().ok_or_else(|| Diagnostic::new(loc, "no region is open"))?;
        Ok(names.entry(name).or_insert_with(|| (self.ir.new_block([]), Some(loc))))
    }

    fn block_body(&mut self, block: Block, arguments: &[Argument]) -> Result<()> {
        for argument in arguments {
            let value = self.ir.add_argument(block, argument.ty);
            self.locate(Located::Argument(value), argument.name.loc(), argument.location);
            self.define(argument.name, value, 1)?;
        }
        while !matches!(self.peek(), b'^' | b'}') {
            self.operation(block)?;
        }
        Ok(())
    }
}
