//! The table of mutators.

use super::{Site, attributes, functions, literals, rewire, splice, wrap};
use crate::generate::Draw;

/// One way to change a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mutator(usize);

/// Each gives `None` if it does not apply.
enum Change {
    /// Edits the program at the op of the site.
    AtOp(fn(&mut Site) -> Option<()>),
    /// Edits the program's generic form, which reaches inside the types and attributes of any dialect.
    InText(literals::TextEdit),
}

use Change::{AtOp, InText};

/// Each with its name, and how often it is tried.
const MUTATORS: [(&str, usize, Change); 25] = [
    ("rewire-operand", 3, AtOp(rewire::rewire_operand)),
    ("repeat-operand", 1, AtOp(rewire::repeat_operand)),
    ("operand-count", 2, AtOp(rewire::change_operand_count)),
    ("unrank", 1, AtOp(rewire::unrank)),
    ("yield-more", 1, AtOp(rewire::change_arity)),
    ("move-later", 1, AtOp(rewire::move_later)),
    ("delete-op", 2, AtOp(rewire::delete)),
    ("retype-value", 4, AtOp(rewire::retype)),
    ("insert-op", 5, AtOp(splice::insert)),
    ("swap-op", 5, AtOp(splice::swap)),
    ("duplicate-op", 1, AtOp(splice::duplicate)),
    ("attribute-value", 3, AtOp(attributes::replace)),
    ("add-attribute", 1, AtOp(attributes::add)),
    ("drop-attribute", 2, AtOp(attributes::drop)),
    ("operand-from-argument", 3, AtOp(functions::take_argument)),
    ("call-declaration", 1, AtOp(functions::call_declaration)),
    ("split-block", 1, AtOp(wrap::split_block)),
    ("in-loop", 1, AtOp(wrap::in_loop)),
    ("in-branch", 1, AtOp(wrap::in_branch)),
    ("in-launch", 1, AtOp(wrap::in_launch)),
    ("dead-block", 1, AtOp(wrap::add_dead_block)),
    ("number", 6, InText(literals::change_number)),
    ("size", 5, InText(literals::change_size)),
    ("list-length", 4, InText(literals::change_list)),
    ("element-type", 4, InText(literals::change_element)),
];

impl Mutator {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..MUTATORS.len()).map(Self)
    }

    pub fn name(self) -> &'static str {
        MUTATORS[self.0].0
    }

    pub(super) fn draw(draw: &mut Draw) -> Self {
        let mut tickets = Self::all().flat_map(|mutator| std::iter::repeat_n(mutator, MUTATORS[mutator.0].1));
        let total = MUTATORS.iter().map(|(_, weight, _)| weight).sum();
        tickets.nth(draw.below(total)).unwrap_or(Self(0))
    }

    /// Returns the name of the op that it changed or added.
    pub(super) fn apply(self, site: &mut Site) -> Option<Box<str>> {
        match MUTATORS[self.0].2 {
            AtOp(change) => change(site).map(|()| site.ir.op_name(site.op).into()),
            InText(change) => literals::apply(change, site),
        }
    }
}
