//! Symbol tables, each built when it is first asked.

use std::cell::RefCell;

use crate::tables::IdMap;
use crate::{Attr, AttrData, Ir, Op, Traits};

/// Finds symbols by name. It learns of a later symbol only through `insert` and `add_unique`.
#[derive(Default)]
pub struct SymbolTables {
    tables: RefCell<IdMap<Op, Table>>,
}

#[derive(Default)]
struct Table {
    symbols: IdMap<Attr, Op>,
    /// For each name that was taken, the first number that has not been tried after it.
    next_suffix: IdMap<Attr, usize>,
}

impl SymbolTables {
    /// The symbol directly in `table` whose name is the string attribute `name`.
    pub fn find(&self, ir: &Ir, table: Op, name: Attr) -> Option<Op> {
        self.with_table(ir, table, |table| table.symbols.get(&name).copied())
    }

    /// What `reference` names, seen from the symbol table around `user`. As in MLIR, nothing is seen from inside an
    /// unregistered op with one region, which may be a table of its own.
    pub fn resolve(&self, ir: &Ir, user: Op, reference: Attr) -> Option<Op> {
        let may_be_table = |op: Op| {
            ir.opaque(op).is_some() && ir.regions(op).len() == 1 && !ir.is_registered(ir.dialect(op))
        };
        let nearest =
            ir.ancestors(user).find(|&op| ir.has_trait(op, Traits::SYMBOL_TABLE) || may_be_table(op))?;
        let step = |table: Op, &name: &Attr| {
            ir.has_trait(table, Traits::SYMBOL_TABLE).then(|| self.find(ir, table, name))?
        };
        ir.as_symbol_ref(reference)?.iter().try_fold(nearest, step)
    }

    /// What the attribute `name` of `user` names.
    pub fn resolve_attr(&self, ir: &Ir, user: Op, name: &str) -> Option<Op> {
        self.resolve(ir, user, ir.attr(user, name)?)
    }

    /// Records that `symbol` has the name `name` in `table`, where it is free. The caller places the op.
    pub fn insert(&self, ir: &Ir, table: Op, name: Attr, symbol: Op) {
        self.with_table(ir, table, |table| table.symbols.insert(name, symbol));
    }

    /// Names `symbol` `wanted`, with a number after it if `table` has that name already, and returns the name.
    /// The caller places the op.
    pub fn add_unique(&self, ir: &mut Ir, table: Op, symbol: Op, wanted: &str) -> Attr {
        let name = self.with_table(ir, table, |table| {
            let base = ir.string_attr(wanted);
            let mut name = base;
            while table.symbols.get(&name).is_some_and(|&holder| holder != symbol) {
                let suffix = table.next_suffix.entry(base).or_default();
                name = ir.string_attr(&format!("{wanted}_{suffix}"));
                *suffix += 1;
            }
            table.symbols.insert(name, symbol);
            name
        });
        ir.set_attr(symbol, "sym_name", name);
        name
    }

    fn with_table<T>(&self, ir: &Ir, table: Op, action: impl FnOnce(&mut Table) -> T) -> T {
        let build = || {
            let symbols = ir.children(table).filter_map(|op| Some((ir.symbol_name(op)?, op))).collect();
            Table { symbols, ..Table::default() }
        };
        action(self.tables.borrow_mut().entry(table).or_insert_with(build))
    }
}

impl Ir {
    /// The name that `op` defines, as a string attribute.
    pub fn symbol_name(&self, op: Op) -> Option<Attr> {
        let as_property = || self.find_entry(self.as_dictionary(self.opaque(op)?.properties?)?, "sym_name");
        let name = self.attr(op, "sym_name").or_else(as_property);
        name.filter(|&name| matches!(self.attr_data(name), AttrData::String(_)))
    }

    /// Whether code outside the program may use the symbol `op`.
    pub fn is_public(&self, op: Op) -> bool {
        self.attr(op, "sym_visibility").is_none_or(|visibility| self.as_str(visibility) == Some("public"))
    }

    /// Every symbol reference in the attributes of `op`, however deep in arrays and dictionaries.
    pub fn symbol_refs(&self, op: Op) -> Vec<Attr> {
        let properties = self.opaque(op).and_then(|opaque| opaque.properties);
        let mut outermost = self.attrs(op).iter().map(|entry| entry.1).chain(properties);
        let (mut found, mut pending) = (Vec::new(), Vec::new());
        while let Some(attr) = pending.pop().or_else(|| outermost.next()) {
            match self.attr_data(attr) {
                AttrData::SymbolRef(_) => found.push(attr),
                AttrData::Array(items) => pending.extend(items.iter().rev().copied()),
                AttrData::Dictionary(entries) => pending.extend(entries.iter().rev().map(|entry| entry.1)),
                _ => {}
            }
        }
        found
    }
}
