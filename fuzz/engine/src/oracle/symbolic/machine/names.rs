//! Keys: numbers for ops and constants that mean the same in both programs, whose contexts may differ.
//!
//! Each op is spelled once. The bytes of a large constant are looked up once and never decoded.

use std::cell::RefCell;
use std::fmt::Write as _;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakedown_core::analysis::SymbolTables;
use shakedown_core::ir::SEGMENT_SIZES;
use shakedown_core::{Attr, Ir, Op};

use super::super::Side;
use super::super::domain::Key;

#[derive(Default)]
pub struct Names {
    texts: RefCell<IndexSet<Box<[u8]>, FxBuildHasher>>,
    ops: RefCell<FxHashMap<(Side, Op), Key>>,
    constants: RefCell<FxHashMap<(Side, Attr), Key>>,
    symbols: [SymbolTables; 2],
}

impl Names {
    pub fn symbols(&self, side: Side) -> &SymbolTables {
        &self.symbols[side as usize]
    }

    pub fn of_text(&self, text: impl AsRef<str>) -> Key {
        self.intern(text.as_ref().as_bytes())
    }

    /// Leaves out whether an operand is a tensor or a memref, and so the tensors that it gives.
    pub fn of_op(&self, side: Side, ir: &Ir, op: Op) -> Key {
        *self.ops.borrow_mut().entry((side, op)).or_insert_with(|| self.of_text(spell(ir, op)))
    }

    pub fn of_constant(&self, side: Side, ir: &Ir, attr: Attr, bytes: &[u8]) -> Key {
        *self.constants.borrow_mut().entry((side, attr)).or_insert_with(|| {
            let element = ir.attr_type(attr).map(|ty| ir.show_type(ir.element_or_self(ty)));
            self.of_text(format!("constant {} of {element:?}", self.intern(bytes)))
        })
    }

    fn intern(&self, text: &[u8]) -> Key {
        let mut texts = self.texts.borrow_mut();
        texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.into()).0) as Key
    }
}

/// The name of a symbol, after those of the modules around it.
pub fn qualified_name(ir: &Ir, symbol: Op) -> String {
    let name = |op| ir.symbol_name(op).and_then(|name| ir.as_str(name)).unwrap_or_default();
    let outer = ir.ancestors(symbol).filter(|&op| op != symbol && op != ir.root());
    let outer = outer.filter(|&op| !name(op).is_empty());
    outer.fold(name(symbol).to_owned(), |inner, op| format!("{}::{inner}", name(op)))
}

fn spell(ir: &Ir, op: Op) -> String {
    let mut text = ir.op_name(op).to_owned();
    for spec in ir.def(op).attributes.iter().filter(|spec| spec.name != SEGMENT_SIZES) {
        let value =
            ir.attr(op, spec.name).filter(|&value| spec.default.map(|default| default(ir)) != Some(value));
        if let Some(value) = value {
            write!(text, " {}={}", spec.name, ir.show_attr(value)).ok();
        }
    }
    if let Some(opaque) = ir.opaque(op) {
        let all = ir.dictionary_attr(ir.attrs(op).iter().copied());
        write!(text, " {:?} {}", opaque.properties.map(|it| ir.show_attr(it)), ir.show_attr(all)).ok();
    }
    let gives_destination = ir.operand_groups(op).any(|(group, _)| !group.effects.is_empty());
    let results =
        ir.results(op).iter().filter(|&&result| !(gives_destination && ir.is_tensor(ir.type_of(result))));
    for &value in ir.operands(op).iter().chain(results) {
        let ty = ir.type_of(value);
        write!(text, " {}", ir.show_type(if ir.is_vector(ty) { ty } else { ir.element_or_self(ty) })).ok();
    }
    text
}
