//! The ways in which a run ends without results.

use std::fmt::{self, Display};
use std::ops::Deref;

use crate::{Diagnostic, Ir, Op};

pub type Run<T> = Result<T, Stop>;

/// Why a run ended early. Boxed, so that a [`Run`] stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop(Box<StopReport>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StopReport {
    pub cause: Cause,
    /// The innermost op that was running.
    pub op: Option<Op>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The program did something that has no defined meaning.
    Trap(Trap),
    /// The interpreter does not know what an op, type or callee means.
    Unsupported,
    /// The run used up its fuel.
    Fuel,
    /// The run needs more memory or depth than its [`super::Budget`] allows.
    Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Trap {
    OutOfBounds,
    UseAfterFree,
    DoubleFree,
    /// A free of memory that is not on the heap, or is not the program's to free.
    InvalidFree,
    ReadOnlyWrite,
    /// A value does not have the sizes or layout that a cast claims.
    FalseCast,
    /// Sizes that must agree do not, or one is negative.
    ShapeMismatch,
    OverlappingCopy,
    /// An undefined value decides a branch, an address or a size.
    UndefinedUse,
    /// Division by zero, a step that is not positive, or another operand out of an op's domain.
    InvalidOperand,
    Assertion,
}

impl Trap {
    pub const ALL: [Self; 11] = [
        Self::OutOfBounds,
        Self::UseAfterFree,
        Self::DoubleFree,
        Self::InvalidFree,
        Self::ReadOnlyWrite,
        Self::FalseCast,
        Self::ShapeMismatch,
        Self::OverlappingCopy,
        Self::UndefinedUse,
        Self::InvalidOperand,
        Self::Assertion,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::UseAfterFree => "use-after-free",
            Self::DoubleFree => "double-free",
            Self::InvalidFree => "invalid-free",
            Self::ReadOnlyWrite => "read-only-write",
            Self::FalseCast => "false-cast",
            Self::ShapeMismatch => "shape-mismatch",
            Self::OverlappingCopy => "overlapping-copy",
            Self::UndefinedUse => "undefined-use",
            Self::InvalidOperand => "invalid-operand",
            Self::Assertion => "assertion",
        }
    }

    pub fn because(self, message: impl Display) -> Stop {
        Stop::new(Cause::Trap(self), message)
    }

    /// Traps unless `condition` holds. Pass `format_args!`, which costs nothing until then.
    pub fn unless(self, condition: bool, message: impl Display) -> Run<()> {
        if condition { Ok(()) } else { Err(self.because(message)) }
    }
}

impl Stop {
    #[cold]
    pub fn new(cause: Cause, message: impl Display) -> Self {
        Self(Box::new(StopReport { cause, op: None, message: message.to_string() }))
    }

    /// `what` completes "cannot evaluate ...".
    pub fn unsupported(what: impl Display) -> Self {
        Self::new(Cause::Unsupported, what)
    }

    /// For a part, such as an operand or a region, that the op has in every program that verifies.
    pub fn malformed() -> Self {
        Self::unsupported("an op that does not verify")
    }

    pub fn trap(&self) -> Option<Trap> {
        if let Cause::Trap(trap) = self.cause { Some(trap) } else { None }
    }

    pub fn diagnostic(&self, ir: &Ir) -> Diagnostic {
        match self.op {
            Some(op) => ir.error(op, format_args!("stopped the run: {self}")),
            None => Diagnostic::unplaced(self.to_string()),
        }
    }

    pub(super) fn or_at(mut self, op: Op) -> Self {
        self.0.op.get_or_insert(op);
        self
    }
}

impl Deref for Stop {
    type Target = StopReport;

    fn deref(&self) -> &StopReport {
        &self.0
    }
}

impl Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cause {
            Cause::Trap(trap) => write!(f, "{}: {}", trap.name(), self.message),
            Cause::Unsupported => write!(f, "cannot evaluate {}", self.message),
            Cause::Fuel | Cause::Limit => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Stop {}
