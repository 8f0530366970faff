//! Places in the input, and errors that point at them.

use std::fmt;
use std::ops::Deref;

use cranelift_entity::packed_option::PackedOption;

use crate::Attr;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Where an op came from: its place in the text that was read, and the `loc(...)` written on it, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loc {
    offset: u32,
    written: PackedOption<Attr>,
}

impl Default for Loc {
    /// No place: shown as line 0, column 0.
    fn default() -> Self {
        Self { offset: u32::MAX, written: None.into() }
    }
}

impl Loc {
    /// The place that is `offset` bytes into the text.
    pub fn at(offset: usize) -> Self {
        Self { offset: u32::try_from(offset).unwrap_or(u32::MAX), written: None.into() }
    }

    pub fn with_written(self, location: Attr) -> Self {
        Self { written: location.into(), ..self }
    }

    pub fn offset(self) -> Option<usize> {
        (self.offset != u32::MAX).then_some(self.offset as usize)
    }

    pub fn written(self) -> Option<Attr> {
        self.written.expand()
    }
}

/// An error with a place and a cause. Boxed, so that a `Result` stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub loc: Loc,
    pub message: String,
    pub notes: Vec<(Loc, String)>,
    /// Set where valid input is turned down on purpose. An error of a pass that has none is a bug in the pass.
    pub code: Option<Code>,
}

/// Why valid input is turned down. Programs go by this, so that the wording of a message is free to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    // Any pass
    InvalidOption,
    WrongAnchor,
    LimitExceeded,

    // Bufferization
    NoBufferForm,
    SymbolTypeIsFixed,
    NoBufferType,
    UnrankedAllocation,
    TensorInAtomicUpdate,
    UnknownMemorySpace,
    MixedMemorySpaces,
    MissingRestrict,
    DestinationInUse,
    LoopReturnsAllocation,
    UseBeforeDefinition,
    NoViewType,
    UnsupportedGlobal,
    NegativePadding,
    AffineSymbolLost,
    TensorsLeft,

    // Deallocation and signatures
    UnallocatableLayout,
    UnexpandedRealloc,
    ExistingFree,
    CalleeMayFree,
    BufferEscapes,
    BufferOutlivesScope,
    /// Only of a remark: a buffer stays allocated, and no attribute can say so, since it comes from a call.
    ResultNotFreed,
    DeviceMemoryReturned,
    UnknownBranch,
    AmbiguousAddress,
    CloneChangesType,
    NoRoomToExpand,
    OutParamLayout,
    OutParamSizes,

    // Kernel outlining
    NestedLaunch,
    SymbolCapturesValues,
    SharedGlobal,
    SymbolClash,
}

impl Diagnostic {
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Self(Box::new(Report { loc, message: message.into(), notes: Vec::new(), code: None }))
    }

    /// An error from code that knows no place, such as a type constructor. A caller adds one with
    /// [`Diagnostic::or_at`] or [`crate::Ir::blame`].
    pub fn unplaced(message: impl Into<String>) -> Self {
        Self::new(Loc::default(), message)
    }

    /// An error with no place, about valid input.
    pub fn refusal(code: Code, message: impl Into<String>) -> Self {
        Self::unplaced(message).with_code(code)
    }

    pub fn with_code(mut self, code: impl Into<Option<Code>>) -> Self {
        self.0.code = code.into();
        self
    }

    pub fn or_at(mut self, loc: Loc) -> Self {
        if self.loc == Loc::default() {
            self.0.loc = loc;
        }
        self
    }

    pub fn with_note(mut self, loc: Loc, note: impl Into<String>) -> Self {
        self.0.notes.push((loc, note.into()));
        self
    }
}

impl Deref for Diagnostic {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// `ensure!(ir, op, condition, "format", ...)` returns an error at `op` unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($ir:expr, $op:expr, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($ir.error($op, format_args!($($message)+)));
        }
    };
}

/// Pairs two lists that must be equally long, such as yielded values and the arguments that take them.
pub fn zip_exact<A, B>(left: A, right: B, what: &str) -> Result<std::iter::Zip<A::IntoIter, B::IntoIter>>
where
    A: IntoIterator<IntoIter: ExactSizeIterator>,
    B: IntoIterator<IntoIter: ExactSizeIterator>,
{
    let (left, right) = (left.into_iter(), right.into_iter());
    if left.len() != right.len() {
        return Err(Diagnostic::unplaced(format!(
            "{what} differ in number: {} and {}",
            left.len(),
            right.len()
        )));
    }
    Ok(left.zip(right))
}
