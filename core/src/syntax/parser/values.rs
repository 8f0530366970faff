//! SSA names: their uses, their definitions and their scopes.
//!
//! A name that is used before its definition gets a placeholder value, which the definition replaces.

use std::collections::hash_map::Entry;

use cranelift_entity::EntityRef;

use super::Parser;
use crate::tables::IdMap;
use crate::{Attr, DYNAMIC, Diagnostic, Loc, Result, Type, Value};

/// A use such as `%a` or `%a#1`, whose type is not known yet.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    start: u32,
    end: u32,
    pub(super) index: u32,
}

impl Operand {
    pub fn loc(self) -> Loc {
        Loc::at(self.start as usize)
    }
}

#[derive(Default)]
pub(super) struct ValueNames<'a> {
    defined: IdMap<&'a str, Definition>,
    /// The names in `defined`, oldest first, so that a region can forget its own.
    order: Vec<&'a str>,
    /// The first use and the placeholder of each result that has no definition yet.
    awaited: IdMap<(&'a str, u32), (Operand, Value)>,
}

/// The values of one name, whose ids are consecutive.
#[derive(Clone, Copy)]
struct Definition {
    first: Value,
    count: u32,
}

impl<'a> Parser<'a> {
    pub fn at_operand(&self) -> bool {
        self.peek() == b'%'
    }

    pub fn operand(&mut self) -> Result<Operand> {
        let mut operand = self.value_name()?;
        if let [b'#', b'0'..=b'9', ..] = self.rest() {
            self.position += 1;
            operand.index = self.digits("a result number")?.try_into().unwrap_or(u32::MAX);
        }
        Ok(operand)
    }

    /// Any number of operands.
    pub fn operands(&mut self) -> Result<Vec<Operand>> {
        if self.at_operand() { self.separated(Self::operand) } else { Ok(Vec::new()) }
    }

    pub fn operands_in(&mut self, open: &str, close: &str) -> Result<Vec<Operand>> {
        self.delimited(open, close, Self::operand)
    }

    /// `%a, %b : t, u`, or nothing.
    pub fn typed_operands(&mut self) -> Result<Vec<(Operand, Type)>> {
        let (loc, operands) = (self.loc(), self.operands()?);
        if operands.is_empty() {
            return Ok(Vec::new());
        }
        self.expect(":")?;
        let pairs = crate::diagnostic::zip_exact(operands, self.types()?, "the operands and their types");
        Ok(pairs.map_err(|error| error.or_at(loc))?.collect())
    }

    /// `[%a, 4]`, as its operands and an `array<i64>` that has [`DYNAMIC`] in their places.
    pub fn mixed_list(&mut self, open: &str, close: &str) -> Result<(Vec<Operand>, Attr)> {
        let mut operands = Vec::new();
        let numbers = self.delimited(open, close, |p| match p.peek() {
            b'%' => p.operand().map(|operand| operands.push(operand)).map(|()| DYNAMIC),
            _ if p.at_integer() => p.integer(),
            _ => Err(p.expected("an SSA value or an integer")),
        })?;
        Ok((operands, self.dense_array_attr(Type::I64, numbers)))
    }

    /// `%a`, with no result number.
    pub(super) fn value_name(&mut self) -> Result<Operand> {
        let start = self.position as u32;
        let length = self.prefixed_name_length(b'%', "an SSA value")?;
        self.advance(length);
        Ok(Operand { start, end: start + length as u32, index: 0 })
    }

    pub(super) fn name_of(&self, operand: Operand) -> &'a str {
        self.slice(operand.start as usize, operand.end as usize)
    }

    pub(super) fn resolve(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        let name = self.name_of(operand);
        let value = match self.values.defined.get(name) {
            Some(&Definition { first, count }) if operand.index < count => {
                Value::new(first.index() + operand.index as usize)
            }
            Some(Definition { count, .. }) => {
                let message = format!("'{name}' has {count} results, so there is no #{}", operand.index);
                return Err(Diagnostic::new(operand.loc(), message));
            }
            None => self.placeholder(operand, ty),
        };
        self.require_type(operand, ty, value)?;
        Ok(value)
    }

    /// Names the `count` values from `first` on, until the current region ends.
    pub(super) fn define(&mut self, name: Operand, first: Value, count: u32) -> Result<()> {
        let text = self.name_of(name);
        match self.values.defined.entry(text) {
            Entry::Vacant(entry) => entry.insert(Definition { first, count }),
            Entry::Occupied(entry) => {
                let error = Diagnostic::new(name.loc(), format!("'{text}' is defined twice"));
                return Err(
                    error.with_note(self.ir.value_loc(entry.get().first), "the first definition is here")
                );
            }
        };
        self.values.order.push(text);
        if self.values.awaited.is_empty() {
            return Ok(());
        }
        for index in 0..count {
            if let Some((first_use, placeholder)) = self.values.awaited.remove(&(text, index)) {
                let value = Value::new(first.index() + index as usize);
                self.require_type(first_use, self.ir.type_of(placeholder), value)?;
                self.ir.replace_all_uses(placeholder, value);
            }
        }
        Ok(())
    }

    /// Runs `read`, and then forgets the names that it defined.
    pub(super) fn in_value_scope<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.values.order.len();
        let read = read(self);
        // Emptying a table that is well filled is far cheaper than finding each name in it.
        if outer == 0 && 4 * self.values.order.len() >= self.values.defined.capacity() {
            self.values.order.clear();
            self.values.defined.clear();
        }
        for name in self.values.order.drain(outer..) {
            self.values.defined.remove(name);
        }
        read
    }

    pub(super) fn require_values_defined(&self) -> Result<()> {
        let Some(first_use) =
            self.values.awaited.values().map(|entry| entry.0).min_by_key(|operand| operand.start)
        else {
            return Ok(());
        };
        let index = if first_use.index == 0 { String::new() } else { format!("#{}", first_use.index) };
        Err(Diagnostic::new(first_use.loc(), format!("'{}{index}' is not defined", self.name_of(first_use))))
    }

    fn placeholder(&mut self, operand: Operand, ty: Type) -> Value {
        let key = (self.name_of(operand), operand.index);
        let make = || {
            let holder = self.ir.new_block([]);
            let value = self.ir.add_argument(holder, ty);
            self.ir.set_argument_loc(value, operand.loc());
            (operand, value)
        };
        self.values.awaited.entry(key).or_insert_with(make).1
    }

    fn require_type(&self, operand: Operand, ty: Type, value: Value) -> Result<()> {
        if self.ir.type_of(value) == ty {
            return Ok(());
        }
        let (name, used, actual) =
            (self.name_of(operand), self.show_type(ty), self.show_type(self.ir.type_of(value)));
        let error =
            Diagnostic::new(operand.loc(), format!("'{name}' is used as '{used}', but has type '{actual}'"));
        Err(error.with_note(self.ir.value_loc(value), "it gets that type here"))
    }
}
