//! What each pass, ours or upstream's, may refuse and is free to change.
//!
//! The oracles ask here and name no pass themselves. A pass that the table lacks must keep the meaning of a
//! program, and is held to no more.

mod exemptions;
mod table;
pub mod upstream;

use shakedown_core::{Code, OpKind};

pub use exemptions::Exemption;
pub use table::{of, pass};

pub struct Contract {
    /// What our pass of this name may turn down, besides wrong options and input past a limit.
    pub refusals: &'static [Code],
    pub freedoms: Freedom,
    /// The ops that our pass exists to replace.
    pub replaces: &'static [OpKind],
    /// What upstream's pass asks of its input, besides what any pass does.
    pub exemptions: &'static [Exemption],
}

bitflags::bitflags! {
    /// A change that is no fault in a pass that has the freedom.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Freedom: u16 {
        /// Turn tensors into memrefs, and overwrite those that were tensor arguments.
        const BUFFERIZE = 1;
        /// Assume that memory behind `to_tensor ... restrict` has no other name.
        const TRUST_RESTRICT = 1 << 1;
        /// Free buffers, copy those that are returned, and add ownership flags. Its output must not leak.
        const DEALLOCATE = 1 << 2;
        /// Leave more buffers unfreed than its input does.
        const LEAK = 1 << 3;
        /// Stop returning a memref that is an argument.
        const DROP_RESULTS = 1 << 4;
        /// Copy returned memrefs into new arguments.
        const ADD_OUT_PARAMS = 1 << 5;
        /// Fit a private function to the calls in its module, as an interprocedural analysis does.
        const USE_CALLERS = 1 << 6;
        /// Replace what an op computes by an equal value.
        const FOLD = 1 << 7;
        /// Have other ops compute the results, or have them read other values.
        const RESTRUCTURE = 1 << 8;
        /// Put a call to a library in the place of an op, as `convert-linalg-to-std` does.
        const CALL_LIBRARY = 1 << 9;
        /// Assume that the indices of vector ops, and those that are cast, fit in 32 bits.
        const NARROW_INDICES = 1 << 10;
        /// Print a wide integer as a vector of its halves.
        const SPLIT_PRINTED_INTEGERS = 1 << 11;
        /// Run a `memref.alloc` on a path that did not, where its sizes may be any numbers and it is never used.
        const SPECULATE_ALLOCATIONS = 1 << 12;
    }
}

impl Contract {
    /// Whether it has any of these freedoms.
    pub fn may(&self, freedoms: Freedom) -> bool {
        self.freedoms.intersects(freedoms)
    }

    pub fn may_refuse(&self, code: Code) -> bool {
        matches!(code, Code::InvalidOption | Code::WrongAnchor | Code::LimitExceeded)
            || self.refusals.contains(&code)
    }
}

/// Whether any of `passes` has any of `freedoms`.
pub fn any_may(passes: &[&str], freedoms: Freedom) -> bool {
    passes.iter().any(|pass| of(pass).may(freedoms))
}

/// The option with which a pass must go on where it would refuse with `code`.
pub fn option_that_waives(code: Code) -> Option<&'static str> {
    match code {
        Code::NoBufferForm | Code::SymbolTypeIsFixed => Some("allow-unknown-ops"),
        Code::LoopReturnsAllocation => Some("allow-return-allocs-from-loops"),
        Code::MissingRestrict => Some("copy-before-write"),
        _ => None,
    }
}
