//! An op in custom syntax while it is being read, and the inference of the types that its text leaves out.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Operand, Parser};
use crate::ir::Attrs;
use crate::ops::{Arity, OpDef, Relation, ValueGroup};
use crate::{Attr, Block, Context, Diagnostic, Loc, NewOp, OpKind, Region, Result, Type};

/// What a parse hook has found so far. Operands and types are set by the names of their groups, in any order.
pub struct OpState {
    pub kind: OpKind,
    pub loc: Loc,
    pub has_named_results: bool,
    pub regions: SmallVec<[Region; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    pub(super) attrs: Attrs,
    def: &'static OpDef,
    /// The record's operand groups, and then its result groups.
    groups: SmallVec<[Group; 6]>,
    operands: SmallVec<[Operand; 6]>,
    types: SmallVec<[Type; 8]>,
}

/// Where one group lies in `operands` and in `types`.
#[derive(Clone, Default)]
struct Group {
    operands: Range<u32>,
    types: Option<Range<u32>>,
    inferred: Option<Type>,
}

impl OpState {
    pub fn set_operands(&mut self, group: &str, operands: impl IntoIterator<Item = Operand>) {
        self.set_operands_at(self.number_of(group), operands);
    }

    /// Sets the types of a group of operands or results.
    pub fn set_types(&mut self, group: &str, types: impl IntoIterator<Item = Type>) {
        self.set_types_at(self.number_of(group), types);
    }

    pub fn set_typed(&mut self, group: &str, operands: impl IntoIterator<Item = (Operand, Type)>) {
        let (operands, types): (Vec<_>, Vec<_>) = operands.into_iter().unzip();
        self.set_operands(group, operands);
        self.set_types(group, types);
    }

    pub fn operand_count(&self, group: &str) -> usize {
        self.operand_count_at(self.number_of(group))
    }

    /// The types that were set for `group`.
    pub fn types(&self, group: &str) -> &[Type] {
        self.groups.get(self.number_of(group)).and_then(|group| self.written_types(group)).unwrap_or_default()
    }

    pub fn set_attr(&mut self, cx: &Context, name: &str, attr: Attr) {
        let name = cx.intern_name(name);
        self.attrs.retain(|entry| entry.0 != name);
        self.attrs.push((name, attr));
    }

    pub fn attr(&self, cx: &Context, name: &str) -> Option<Attr> {
        cx.find_entry(&self.attrs, name)
    }

    pub fn remove_attr(&mut self, cx: &Context, name: &str) -> Option<Attr> {
        let at = self.attrs.iter().position(|&(key, _)| cx.name_text(key) == name)?;
        Some(self.attrs.remove(at).1)
    }

    pub(super) fn new(kind: OpKind, loc: Loc, has_named_results: bool) -> Self {
        let def = kind.def();
        let groups = smallvec![Group::default(); def.operands.len() + def.results.len()];
        let (regions, successors, attrs, operands, types) = Default::default();
        Self { kind, loc, has_named_results, regions, successors, attrs, def, groups, operands, types }
    }

    pub(in crate::syntax) fn set_operands_at(
        &mut self,
        group: usize,
        operands: impl IntoIterator<Item = Operand>,
    ) {
        let start = self.operands.len() as u32;
        operands.into_iter().for_each(|operand| self.operands.push(operand));
        if let Some(group) = self.groups.get_mut(group) {
            group.operands = start..self.operands.len() as u32;
        }
    }

    pub(in crate::syntax) fn set_types_at(&mut self, group: usize, types: impl IntoIterator<Item = Type>) {
        let start = self.types.len() as u32;
        types.into_iter().for_each(|ty| self.types.push(ty));
        if let Some(group) = self.groups.get_mut(group) {
            group.types = Some(start..self.types.len() as u32);
        }
    }

    pub(in crate::syntax) fn operand_count_at(&self, group: usize) -> usize {
        self.groups.get(group).map_or(0, |group| group.operands.len())
    }

    pub(in crate::syntax) fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(self.loc, format!("'{}' op {message}", self.kind.name()))
    }

    /// The op's operands and result types, and nothing else yet.
    pub(super) fn resolve(&mut self, parser: &mut Parser) -> Result<NewOp> {
        while self.infer_some(parser)? {}
        let mut new = NewOp::new(self.kind);
        let (operand_groups, result_groups) = self.groups.split_at(self.def.operands.len());
        for (spec, group) in self.def.operands.iter().zip(operand_groups) {
            let operands = &self.operands[group.operands.start as usize..group.operands.end as usize];
            let written = self.written_types(group);
            if let Some(types) = written.filter(|types| types.len() != operands.len()) {
                let (name, operands, types) = (spec.name, operands.len(), types.len());
                return Err(self
                    .error(format_args!("has {operands} operands in '{name}', but {types} types for them")));
            }
            for (at, &operand) in operands.iter().enumerate() {
                let ty =
                    written.map_or_else(|| self.inferred_type(parser, spec, group), |types| Ok(types[at]))?;
                new.operands.push(parser.resolve(operand, ty)?);
            }
            new.group_sizes.push(operands.len() as u32);
        }
        for (spec, group) in self.def.results.iter().zip(result_groups) {
            match self.written_types(group) {
                Some(types) => new.result_types.extend_from_slice(types),
                None if spec.arity == Arity::One => {
                    new.result_types.push(self.inferred_type(parser, spec, group)?)
                }
                None => {}
            }
        }
        Ok(new)
    }

    fn number_of(&self, group: &str) -> usize {
        let number = self.def.group_number(group);
        debug_assert!(number.is_some(), "{} has no group {group}", self.kind.name());
        number.unwrap_or(usize::MAX)
    }

    fn written_types(&self, group: &Group) -> Option<&[Type]> {
        group.types.as_ref().map(|range| &self.types[range.start as usize..range.end as usize])
    }

    fn inferred_type(&self, cx: &Context, spec: &ValueGroup, group: &Group) -> Result<Type> {
        let ty = group.inferred.or_else(|| spec.rule.only.map(|only| only(cx)));
        ty.ok_or_else(|| {
            self.error(format_args!("has no type for '{}', and none follows from the rest", spec.name))
        })
    }

    /// The type of the group or attribute `name`, if that is settled.
    fn known_type(&self, cx: &Context, name: &str) -> Option<Type> {
        let Some(number) = self.def.group_number(name) else { return cx.attr_type(self.attr(cx, name)?) };
        let group = &self.groups[number];
        match self.written_types(group) {
            Some(types) => types.first().copied(),
            None => group.inferred.or_else(|| Some(self.def.group(number)?.rule.only?(cx))),
        }
    }

    /// The group `name`, if nothing has given it a type yet.
    fn open_group(&self, name: &str) -> Option<usize> {
        self.def
            .group_number(name)
            .filter(|&at| self.groups[at].types.is_none() && self.groups[at].inferred.is_none())
    }

    /// Applies each relation once, and says whether another round could settle more.
    fn infer_some(&mut self, cx: &Context) -> Result<bool> {
        let (mut has_progressed, mut is_blocked) = (false, false);
        for relation in &self.def.relations {
            let (sources, targets) = match relation {
                Relation::Same(names) => (*names, *names),
                Relation::Derived { from, to, .. } => (std::slice::from_ref(from), std::slice::from_ref(to)),
            };
            let Some(source) = sources.iter().find_map(|name| self.known_type(cx, name)) else {
                is_blocked = true;
                continue;
            };
            for target in targets {
                let Some(group) = self.open_group(target) else { continue };
                let ty = match relation {
                    Relation::Same(_) => Some(source),
                    Relation::Derived { derive, .. } => derive(cx, source),
                };
                has_progressed |= ty.is_some();
                self.groups[group].inferred = ty;
                if ty.is_none() && self.def.group(group).is_some_and(|spec| spec.arity == Arity::One) {
                    let source = cx.show_type(source);
                    return Err(
                        self.error(format_args!("cannot derive the type of '{target}' from '{source}'"))
                    );
                }
            }
        }
        Ok(has_progressed && is_blocked)
    }
}

impl OpDef {
    /// The position of the group `name` among the operand groups and then the result groups.
    pub(in crate::syntax) fn group_number(&self, name: &str) -> Option<usize> {
        let groups = || self.operands.iter().chain(&self.results);
        // A record's equal literals usually share an address, which spares comparing their text.
        groups()
            .position(|group| std::ptr::eq(group.name, name))
            .or_else(|| groups().position(|group| group.name == name))
    }

    pub(in crate::syntax) fn group(&self, number: usize) -> Option<&ValueGroup> {
        self.operands.get(number).or_else(|| self.results.get(number - self.operands.len()))
    }
}
