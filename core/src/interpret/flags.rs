//! What the flags of an arithmetic op promise, and what they leave free.

use crate::{Ir, Op};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ArithFlags: u8 {
        // The result is poison if one of these five does not hold.
        const NO_SIGNED_WRAP = 1;
        const NO_UNSIGNED_WRAP = 1 << 1;
        const EXACT = 1 << 2;
        const NO_NANS = 1 << 3;
        const NO_INFINITIES = 1 << 4;
        /// A zero may have either sign.
        const NO_SIGNED_ZEROS = 1 << 5;
        /// The op may be regrouped, fused or approximated.
        const APPROXIMATE = 1 << 6;
    }
}

impl ArithFlags {
    const FAST: Self =
        Self::NO_NANS.union(Self::NO_INFINITIES).union(Self::NO_SIGNED_ZEROS).union(Self::APPROXIMATE);

    pub fn of(ir: &Ir, op: Op) -> Self {
        let mut flags = Self::empty();
        for &(name, attr) in ir.attrs(op) {
            let words = match ir.name_text(name) {
                "isExact" => Some("exact"),
                "overflowFlags" => ir.as_dialect_attr(attr, "arith.overflow"),
                "fastmath" => ir.as_dialect_attr(attr, "arith.fastmath"),
                _ => None,
            };
            if let Some(words) = words.filter(|&words| words != "none") {
                flags.extend(words.split(',').map(|word| Self::named(word.trim())));
            }
        }
        flags
    }

    /// What a word such as `nsw` or `fast` stands for.
    pub(crate) fn named(word: &str) -> Self {
        match word {
            "nsw" => Self::NO_SIGNED_WRAP,
            "nuw" => Self::NO_UNSIGNED_WRAP,
            "exact" => Self::EXACT,
            "nnan" => Self::NO_NANS,
            "ninf" => Self::NO_INFINITIES,
            "nsz" => Self::NO_SIGNED_ZEROS,
            "reassoc" | "arcp" | "contract" | "afn" => Self::APPROXIMATE,
            "fast" => Self::FAST,
            _ => Self::empty(),
        }
    }
}
