//! Every limit on input, in one place. Each lies far above real use; past one, the parser refuses at once and
//! names it. `docs/limits.md` lists them for users.

use crate::{Code, Diagnostic, Result};

pub const FILE_SIZE: Limit = Limit::new("file size in bytes", 1_000_000_000);
/// Inside the outermost module.
pub const REGION_NESTING: Limit = Limit::new("nesting of regions", 2048);
/// Counted through aliases; locations are attributes.
pub const ATTRIBUTE_NESTING: Limit = Limit::new("nesting of types and attributes", 1024);
/// Both the brackets of an expression and the depth of its tree, in which a sum of `n` terms is `n` deep.
pub const AFFINE_NESTING: Limit = Limit::new("nesting of affine expressions", 512);
pub const RANK: Limit = Limit::new("rank", 256);
/// The text that all uses of aliases stand for together. Affine maps, sets and locations stay aliases, and are free.
pub const ALIAS_EXPANSION: Limit = Limit::new("expansion of aliases in bytes", 1 << 28);
/// What all constants that are written as numbers take in memory, where a wide element can dwarf its text.
pub const CONSTANT_SIZE: Limit = Limit::new("size of decimal constants in bytes", 1 << 28);
pub const INTEGER_DIGITS: Limit = Limit::new("digits of an integer", 4096);
/// MLIR's own limit.
pub const INTEGER_WIDTH: Limit = Limit::new("width of an integer type", (1 << 24) - 1);
/// Each kernel module gets its own copies, so a small program can ask for a quadratic number.
pub const KERNEL_COPIES: Limit = Limit::new("ops copied into kernel modules", 1 << 24);
/// Buffers that go out of scope on the way to many different blocks need a free on each way.
pub const EDGE_FREES: Limit = Limit::new("frees on the branches of one function", 1 << 21);

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub name: &'static str,
    /// The greatest amount that is accepted.
    pub most: usize,
}

impl Limit {
    const fn new(name: &'static str, most: usize) -> Self {
        Self { name, most }
    }

    /// An error with no place, if `amount` is past the limit.
    #[inline]
    pub fn check(self, amount: usize) -> Result<()> {
        if amount <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    #[cold]
    fn exceeded(self) -> Diagnostic {
        let message = format!("the limit on {} is {}, and this exceeds it", self.name, self.most);
        Diagnostic::refusal(Code::LimitExceeded, message)
    }
}

/// Runs one level of a recursion, on more stack if little is left, so that no thread overflows at the limits.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    // Enough for a walk over the deepest affine expression in an unoptimized build.
    const RESERVE: usize = 512 << 10;
    const SEGMENT: usize = 4 << 20;
    stacker::maybe_grow(RESERVE, SEGMENT, level)
}
