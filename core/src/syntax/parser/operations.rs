//! Ops: their result names, the generic form, and the way into each custom form.

use smallvec::SmallVec;

use super::dialect_symbols::dialect_of;
use super::locations::Located;
use super::{OpState, Operand, Parser};
use crate::diagnostic::zip_exact;
use crate::ir::{Attrs, Opaque, SEGMENT_SIZES};
use crate::ops::{OpDef, RegionShape};
use crate::syntax::upstream;
use crate::{Block, Diagnostic, Loc, NewOp, Op, OpKind, Point, Result, Traits};

/// How many edits away a name may be, to be taken for a slip of the hand.
const TYPO_DISTANCE: usize = 2;
const OLD_SEGMENT_SIZES: &str = "operand_segment_sizes";

/// Each name before the `=`, with how many results it stands for.
type ResultNames = SmallVec<[(Operand, u32); 2]>;

impl Parser<'_> {
    /// An optional `{name = value, ...}`, perhaps after `<{...}>`.
    pub fn attr_dict(&mut self, state: &mut OpState) -> Result<()> {
        if self.rest().starts_with(b"<{") {
            self.enclosed("<", ">", |p| p.dictionary_entries(&mut state.attrs))?;
        }
        if self.at("{") { self.dictionary_entries(&mut state.attrs) } else { Ok(()) }
    }

    /// An optional `attributes {name = value, ...}`.
    pub fn attr_dict_with_keyword(&mut self, state: &mut OpState) -> Result<()> {
        if self.eat("attributes") { self.dictionary_entries(&mut state.attrs) } else { Ok(()) }
    }

    /// Reads one op onto the end of `block`.
    pub(super) fn operation(&mut self, block: Block) -> Result<()> {
        let names = self.result_names()?;
        let loc = self.loc();
        let op =
            if self.peek() == b'"' { self.generic_op(loc) } else { self.custom_op(loc, !names.is_empty()) };
        let op = op.map_err(|error| error.or_at(loc))?;
        self.ir.place(op, Point::End(block));
        let trailing = self.trailing_location()?;
        self.locate(Located::Op(op), loc, trailing);
        self.name_results(op, &names)
    }

    fn result_names(&mut self) -> Result<ResultNames> {
        let mut names = ResultNames::new();
        if !self.at_operand() {
            return Ok(names);
        }
        self.separated(|p| {
            let name = p.value_name()?;
            let count = if p.eat(":") { p.digits("a number of results")? } else { 1 };
            let count = u32::try_from(count).ok().filter(|&count| count > 0);
            names.push((
                name,
                count.ok_or_else(|| {
                    Diagnostic::new(name.loc(), "a name cannot stand for that many results")
                })?,
            ));
            Ok(())
        })?;
        self.expect("=")?;
        Ok(names)
    }

    fn name_results(&mut self, op: Op, names: &[(Operand, u32)]) -> Result<()> {
        let named: usize = names.iter().map(|&(_, count)| count as usize).sum();
        let results = self.ir.results(op).len();
        crate::ensure!(
            self.ir,
            op,
            names.is_empty() || named == results,
            "has {results} results, but {named} are named"
        );
        let mut position = 0;
        for &(name, count) in names {
            self.define(name, self.ir.results(op)[position], count)?;
            position += count as usize;
        }
        Ok(())
    }

    fn generic_op(&mut self, loc: Loc) -> Result<Op> {
        let mut new = self.generic_name()?;
        let operands = self.operands_in("(", ")")?;
        if self.at("[") {
            new.successors = self.enclosed("[", "]", |p| p.separated(Self::successor))?.into();
        }
        let mut attrs = Attrs::new();
        if self.at("<") {
            self.enclosed("<", ">", |p| p.properties(&mut new, &mut attrs))?;
        }
        if self.at("(") {
            new.regions = self.enclosed("(", ")", |p| p.separated(|p| p.region(&[])))?.into();
        }
        if self.at("{") {
            self.dictionary_entries(&mut attrs)?;
        }
        self.expect(":")?;
        let signature = self.function_type()?;
        for (operand, ty) in zip_exact(operands, signature.inputs, "the operands and their types")? {
            new.operands.push(self.resolve(operand, ty)?);
        }
        new.result_types = signature.results.into();
        self.modernize(new.kind.def(), &mut attrs);
        let op = self.ir.create(new, loc);
        self.ir.set_attrs(op, attrs);
        Ok(op)
    }

    fn generic_name(&mut self) -> Result<NewOp> {
        let (loc, name) = (self.loc(), self.keyword_or_string("the name of an op")?);
        if let Some(kind) = upstream::op_kind(&name) {
            return Ok(NewOp::new(kind));
        }
        if name.contains('\0') {
            return Err(Diagnostic::new(loc, "the name of an op cannot hold a null character"));
        }
        require_possible_op(&name)?;
        self.require_registered(dialect_of(&name), loc)?;
        Ok(NewOp::opaque(Opaque { name: self.intern_name(&name), properties: None }))
    }

    fn properties(&mut self, new: &mut NewOp, attrs: &mut Attrs) -> Result<()> {
        let (loc, def) = (self.loc(), new.kind.def());
        match &mut new.opaque {
            Some(opaque) => opaque.properties = Some(self.attr()?),
            None if self.at("{") => self.dictionary_entries(attrs)?,
            None => {
                let entries = self.attr().map(|attr| self.as_dictionary(attr))?;
                attrs.extend_from_slice(
                    entries.ok_or_else(|| Diagnostic::new(loc, "properties must be a dictionary"))?,
                );
            }
        }
        if !attrs.is_empty() && def.attributes.is_empty() && !def.traits.contains(Traits::SEGMENTED) {
            return Err(Diagnostic::new(loc, format!("'{}' op has no properties", new.kind.name())));
        }
        Ok(())
    }

    fn custom_op(&mut self, loc: Loc, has_named_results: bool) -> Result<Op> {
        let mut state = OpState::new(self.custom_name()?, loc, has_named_results);
        let def = state.kind.def();
        let outer_dialect = std::mem::replace(&mut self.default_dialect, def.default_dialect);
        match (&def.syntax, &def.format) {
            (Some(hooks), _) => (hooks.parse)(self, &mut state)?,
            (None, Some(format)) => format.parse(self, &mut state)?,
            (None, None) => return Err(state.error("has no custom syntax; write it in generic form")),
        }
        self.default_dialect = outer_dialect;
        self.complete_regions(def, &mut state);
        let new = state.resolve(self)?;
        let op = self.ir.create(NewOp { regions: state.regions, successors: state.successors, ..new }, loc);
        if !state.attrs.is_empty() {
            self.modernize(def, &mut state.attrs);
            for &entry in self.ir.attrs(op) {
                state.attrs.retain(|given| given.0 != entry.0);
                state.attrs.push(entry);
            }
            self.ir.set_attrs(op, state.attrs);
        }
        Ok(op)
    }

    fn custom_name(&mut self) -> Result<OpKind> {
        let name = self.keyword().map_err(|_| self.expected("an op"))?;
        let in_default_dialect = || {
            let mut full = SmallVec::<[u8; 64]>::new();
            [self.default_dialect, ".", name].iter().for_each(|part| full.extend_from_slice(part.as_bytes()));
            OpKind::from_name(str::from_utf8(&full).ok()?)
        };
        upstream::op_kind(name).or_else(in_default_dialect).ok_or_else(|| unknown_custom_op(name))
    }

    /// Adds the regions, blocks and terminators that custom syntax may leave out.
    fn complete_regions(&mut self, def: &OpDef, state: &mut OpState) {
        while def.regions.get(state.regions.len()).is_some_and(|spec| !spec.is_variadic) {
            state.regions.push(self.ir.new_region());
        }
        for (&region, spec) in state.regions.iter().zip(def.region_specs()) {
            let needs_block = spec.shape == RegionShape::OneBlock;
            match spec.implicit_terminator {
                Some(kind) if needs_block || !self.ir.blocks(region).is_empty() => {
                    self.ensure_terminator(region, kind, state.loc)
                }
                None if needs_block && def.traits.contains(Traits::NO_TERMINATOR) => {
                    _ = self.ensure_block(region)
                }
                _ => {}
            }
        }
    }

    /// Gives attributes today's names, and drops those that have their default value.
    fn modernize(&self, def: &OpDef, attrs: &mut Attrs) {
        let segments = def.traits.contains(Traits::SEGMENTED).then_some(&(OLD_SEGMENT_SIZES, SEGMENT_SIZES));
        for (old, new) in def.renamed_attrs.iter().chain(segments) {
            if let Some(at) = attrs.iter().position(|entry| self.name_text(entry.0) == *old)
                && self.find_entry(attrs, new).is_none()
            {
                attrs[at].0 = self.intern_name(new);
            }
        }
        for (name, default) in def.attributes.iter().filter_map(|spec| Some((spec.name, spec.default?))) {
            attrs.retain(|&mut (key, attr)| self.name_text(key) != name || attr != default(self));
        }
    }
}

impl OpDef {
    /// The rule of each region in turn; that of variadic regions repeats without end.
    pub(in crate::syntax) fn region_specs(&self) -> impl Iterator<Item = &crate::ops::RegionSpec> {
        self.regions.iter().chain(self.regions.last().filter(|spec| spec.is_variadic).into_iter().cycle())
    }
}

/// Refuses a `name` that has no record, if its dialect is one whose every op we know.
fn require_possible_op(name: &str) -> Result<()> {
    match name.split_once('.') {
        Some((dialect, op)) if upstream::lacks_op(dialect, op) => {
            Err(Diagnostic::unplaced(format!("the dialect '{dialect}' has no op '{op}'{}", typo_hint(name))))
        }
        _ => Ok(()),
    }
}

fn unknown_custom_op(name: &str) -> Diagnostic {
    if let Err(error) = require_possible_op(name) {
        return error;
    }
    let advice = match name.contains('.') {
        true => {
            "; add `--tool mlir-opt` to `shakedown opt`, or convert the file with `mlir-opt --mlir-print-op-generic`"
        }
        false => "",
    };
    Diagnostic::unplaced(format!("the custom syntax of '{name}' is not known{advice}{}", typo_hint(name)))
}

fn typo_hint(name: &str) -> String {
    let distance = |known: &str| match known.split_once('.') {
        Some((_, op)) if op == name => usize::from(!known.starts_with("func.")),
        _ if known.len().abs_diff(name.len()) > TYPO_DISTANCE => usize::MAX,
        _ => strsim::damerau_levenshtein(name, known),
    };
    let nearest = OpKind::ALL.iter().map(|kind| (distance(kind.name()), kind.name())).min();
    nearest
        .filter(|near| near.0 <= TYPO_DISTANCE)
        .map(|(_, known)| format!("; did you mean '{known}'?"))
        .unwrap_or_default()
}
