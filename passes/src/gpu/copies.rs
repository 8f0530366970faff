//! Puts copies of the host's symbols into a kernel module, so that each reference still means what it did.
//!
//! A module that existed before may already use a name. The copy is then renamed, with all references to it.

use shakedown_core::analysis::SymbolTables;
use shakedown_core::tables::IdMap;
use shakedown_core::{Attr, AttrData, Code, Ir, Op, OpKind, Point, Result, Traits};

use super::dependencies::{show_symbol, symbol_users};

/// The new names of the copies in one kernel module, by their old names.
#[derive(Default)]
pub struct Renames(IdMap<Attr, Attr>);

impl Renames {
    /// Names the detached `copy` and puts it at `point` in the kernel module `module`.
    pub fn add(
        &mut self,
        ir: &mut Ir,
        tables: &SymbolTables,
        module: Op,
        copy: Op,
        point: Point,
    ) -> Result<()> {
        let Some(name) = ir.symbol_name(copy) else { return Ok(()) };
        match tables.find(ir, module, name) {
            None => tables.insert(ir, module, name, copy),
            // The name of a declaration says what it links to, so it cannot change.
            Some(holder) if is_declaration(ir, copy) => {
                check_stands_for(ir, holder, copy)?;
                ir.erase(copy);
                return Ok(());
            }
            Some(_) => {
                let wanted = ir.as_str(name).unwrap_or("copy").to_owned();
                self.0.insert(name, tables.add_unique(ir, module, copy, &wanted));
            }
        }
        ir.place(copy, point);
        Ok(())
    }

    /// Makes the references in `root` follow the new names.
    pub fn apply(&self, ir: &mut Ir, root: Op) {
        if self.0.is_empty() || ir.is_erased(root) {
            return;
        }
        for user in symbol_users(ir, root) {
            let attrs = ir.attrs(user).iter().map(|&(name, attr)| (name, self.renamed(ir, attr))).collect();
            ir.set_attrs(user, attrs);
            if let Some(properties) = ir.opaque(user).and_then(|opaque| opaque.properties) {
                ir.set_properties(user, Some(self.renamed(ir, properties)));
            }
        }
    }

    /// The parser limits how deeply attributes nest, and so this recursion.
    fn renamed(&self, ir: &Ir, attr: Attr) -> Attr {
        match ir.attr_data(attr) {
            AttrData::SymbolRef(path) => {
                match path.split_first().and_then(|(root, rest)| Some((self.0.get(root)?, rest))) {
                    Some((&root, rest)) => ir.symbol_ref_attr(&[&[root], rest].concat()),
                    None => attr,
                }
            }
            AttrData::Array(items) => ir.array_attr(items.iter().map(|&item| self.renamed(ir, item))),
            AttrData::Dictionary(entries) => {
                ir.dictionary_attr(entries.iter().map(|&(name, item)| (name, self.renamed(ir, item))))
            }
            _ => attr,
        }
    }
}

fn is_declaration(ir: &Ir, symbol: Op) -> bool {
    match ir.kind(symbol) {
        OpKind::MemRefGlobal => !ir.has_attr(symbol, "initial_value"),
        _ => ir.has_trait(symbol, Traits::FUNCTION) && ir.body(symbol).is_none(),
    }
}

fn check_stands_for(ir: &Ir, holder: Op, declaration: Op) -> Result<()> {
    let is_alike = |name| ir.attr(holder, name) == ir.attr(declaration, name);
    if ir.kind(holder) == ir.kind(declaration) && is_alike("function_type") && is_alike("type") {
        return Ok(());
    }
    let name = show_symbol(ir, declaration);
    let error = ir.refuse(
        declaration,
        Code::SymbolClash,
        format_args!("is needed by a kernel whose module has another {name}"),
    );
    Err(error.with_note(ir.loc(holder), "the other symbol is here"))
}
