//! What names the cause of a finding, and stays the same as the program shrinks.
//!
//! Code asks the value. Its text is for people, for lists of known findings and for stored campaigns, so the text
//! of a given signature must not change.

use std::fmt;

use shakedown_core::interpret::Trap;

use super::Kind;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Signature {
    WrongCode(Symptom),
    /// A diagnostic after [`super::normalize`], or a fixed phrase.
    Message(String),
    /// `cause` is a signal, an exit code or the tool's last words. The innermost frame comes first, and one with no
    /// symbol is `?` and its offset in a page.
    Crash {
        cause: String,
        frames: Vec<String>,
    },
    /// `frame` is one of those that recur.
    StackOverflow {
        frame: String,
    },
    /// It has the file but not the line, so that it outlives edits to that file.
    Panic {
        file: String,
        message: String,
    },
    /// What went wrong when the output of a pass was parsed again.
    OnReadingBack(Box<Signature>),
}

/// How wrong code shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symptom {
    ChangedValue,
    /// What the input defines, the output does not.
    UndefinedValue,
    /// Other things are printed or called, or in another order.
    ChangedEffects,
    ChangedSignature,
    Leak,
    /// A function hands its caller memory to free that cannot be freed.
    UnownedResult,
    Race,
    /// Memory is less aligned than the program relies on.
    LostAlignment,
    /// The stack grows with each iteration of a loop.
    StackGrowth,
    Trap(Trap),
}

const ON_READING_BACK: &str = "does not read back: ";
const STACK_OVERFLOW: &str = "stack overflow in ";
const PANIC: &str = "panic in ";
const CALLED_BY: &str = " < ";

impl Signature {
    /// The frames of a crash, innermost first.
    pub fn frames(&self) -> &[String] {
        match self {
            Self::Crash { frames, .. } => frames,
            Self::OnReadingBack(inner) => inner.frames(),
            _ => &[],
        }
    }

    /// The frames below a top one that has no name, in which two offsets may well be one function.
    pub fn callers_of_unnamed_frame(&self) -> Option<&[String]> {
        let (top, callers) = self.frames().split_first()?;
        (top.starts_with('?') && !callers.is_empty()).then_some(callers)
    }

    /// Whether a crash came in the verifier or the printer, which walk what a pass has left broken.
    pub fn is_in_later_walk(&self) -> bool {
        self.frames().iter().any(|frame| frame.contains("::verifyInvariants") || frame.contains("AsmPrinter"))
    }

    /// What a verifier's message says of an op, without the op's name and the position of the value.
    pub fn complaint(&self) -> Option<&str> {
        let Self::Message(message) = self else { return None };
        let mut complaint = message.split_once("' op ").map_or(message.as_str(), |(_, rest)| rest);
        for role in ["operand N ", "result N ", "must be ", "variadic of "] {
            complaint = complaint.strip_prefix(role).unwrap_or(complaint);
        }
        Some(complaint)
    }

    pub fn is_stack_overflow(&self) -> bool {
        matches!(self, Self::StackOverflow { .. })
    }

    /// Equal, but that one may list more frames: how many are known depends on which thread crashed.
    pub fn is_alike(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::OnReadingBack(own), Self::OnReadingBack(other)) => own.is_alike(other),
            (Self::Crash { cause, frames }, Self::Crash { cause: other_cause, frames: others })
                if !frames.is_empty() && !others.is_empty() =>
            {
                cause == other_cause && frames.iter().zip(others).all(|(own, other)| own == other)
            }
            // Stored text does not say whether a name at the end of a tool's last words is a frame.
            (Self::Crash { .. }, Self::Crash { .. }) => self.to_string() == other.to_string(),
            _ => self == other,
        }
    }

    /// For campaign folders, which hold only the text. The result displays as `text`.
    pub fn from_stored(kind: Kind, text: &str) -> Self {
        if let Some(inner) = text.strip_prefix(ON_READING_BACK) {
            let is_crash = ["SIG", "exit code ", STACK_OVERFLOW].iter().any(|start| inner.starts_with(start));
            return Self::OnReadingBack(
                Self::from_stored(if is_crash { Kind::Crash } else { kind }, inner).into(),
            );
        }
        match kind {
            Kind::WrongCode => Symptom::named(text).map_or_else(|| text.into(), Self::WrongCode),
            Kind::Crash => Self::stored_crash(text),
            _ => text.into(),
        }
    }

    fn stored_crash(text: &str) -> Self {
        if let Some(frame) = text.strip_prefix(STACK_OVERFLOW) {
            return Self::StackOverflow { frame: frame.into() };
        }
        if let Some((file, message)) = text.strip_prefix(PANIC).and_then(|rest| rest.split_once(": ")) {
            return Self::Panic { file: file.into(), message: message.into() };
        }
        match text.rsplit_once(" in ") {
            Some((cause, stack)) if !stack.split(CALLED_BY).any(|frame| frame.contains(' ')) => Self::Crash {
                cause: cause.into(),
                frames: stack.split(CALLED_BY).map(String::from).collect(),
            },
            _ => Self::Crash { cause: text.into(), frames: Vec::new() },
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongCode(symptom) => symptom.fmt(f),
            Self::Message(text) => f.write_str(text),
            Self::Crash { cause, frames } if frames.is_empty() => f.write_str(cause),
            Self::Crash { cause, frames } => write!(f, "{cause} in {}", frames.join(CALLED_BY)),
            Self::StackOverflow { frame } => write!(f, "{STACK_OVERFLOW}{frame}"),
            Self::Panic { file, message } => write!(f, "{PANIC}{file}: {message}"),
            Self::OnReadingBack(inner) => write!(f, "{ON_READING_BACK}{inner}"),
        }
    }
}

impl From<Symptom> for Signature {
    fn from(symptom: Symptom) -> Self {
        Self::WrongCode(symptom)
    }
}

impl From<String> for Signature {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Signature {
    fn from(message: &str) -> Self {
        Self::Message(message.into())
    }
}

impl Symptom {
    /// Whether a program with this fault may print something else or die, when it runs on one thread.
    pub fn can_show_natively(self) -> bool {
        !matches!(self, Self::Race | Self::Leak | Self::LostAlignment | Self::StackGrowth)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ChangedValue => "changed-value",
            Self::UndefinedValue => "undefined-value",
            Self::ChangedEffects => "changed-effects",
            Self::ChangedSignature => "changed-signature",
            Self::Leak => "leak",
            Self::UnownedResult => "unowned-result",
            Self::Race => "race",
            Self::LostAlignment => "lost-alignment",
            Self::StackGrowth => "stack-growth",
            Self::Trap(trap) => trap.name(),
        }
    }

    fn named(name: &str) -> Option<Self> {
        let plain = [
            Self::ChangedValue,
            Self::UndefinedValue,
            Self::ChangedEffects,
            Self::ChangedSignature,
            Self::Leak,
            Self::UnownedResult,
            Self::Race,
            Self::LostAlignment,
            Self::StackGrowth,
        ];
        plain.into_iter().chain(Trap::ALL.map(Self::Trap)).find(|symptom| symptom.name() == name)
    }

    pub fn is_misuse_of_free(self) -> bool {
        matches!(self, Self::Trap(Trap::UseAfterFree | Trap::DoubleFree | Trap::InvalidFree))
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crash(cause: &str, frames: &[&str]) -> Signature {
        Signature::Crash { cause: cause.into(), frames: frames.iter().map(|&frame| frame.into()).collect() }
    }

    #[test]
    fn stored_text_gives_the_value_that_wrote_it() {
        let reread = |inner: Signature| Signature::OnReadingBack(inner.into());
        for (kind, text, value) in [
            (Kind::WrongCode, "double-free", Symptom::Trap(Trap::DoubleFree).into()),
            (Kind::Crash, "SIGSEGV in ?6dd < mlir::fold", crash("SIGSEGV", &["?6dd", "mlir::fold"])),
            (Kind::Crash, "unreachable in Ops.cpp: odd kind", crash("unreachable in Ops.cpp: odd kind", &[])),
            (Kind::Crash, "stack overflow in f", Signature::StackOverflow { frame: "f".into() }),
            (
                Kind::Crash,
                "panic in a.rs: no",
                Signature::Panic { file: "a.rs".into(), message: "no".into() },
            ),
            (Kind::InvalidOutput, "does not read back: not in scope", reread("not in scope".into())),
            (Kind::InvalidOutput, "does not read back: SIGSEGV in f", reread(crash("SIGSEGV", &["f"]))),
        ] {
            assert_eq!(value.to_string(), text);
            assert_eq!(Signature::from_stored(kind, text), value);
        }
    }

    #[test]
    fn a_longer_stack_is_alike_and_another_or_none_is_not() {
        let is_alike = |frames| crash("SIGSEGV", &["f"]).is_alike(&crash("SIGSEGV", frames));
        assert!(is_alike(&["f", "g"]) && !is_alike(&["g"]) && !is_alike(&[]));
    }
}
