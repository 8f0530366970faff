//! What a record says, in sentences for people. Names of passes and ops are plain text here; each format escapes it.

use shakedown_engine::oracle::{Finding, Kind, Signature, Symptom};

use crate::features::{in_words, is_telling};
use crate::store::{Cause, NativeVerdict, Record, Reference};

const MOST_FEATURES: usize = 3;
const MOST_MESSAGE_CHARS: usize = 110;

/// A title for a tracker. Unlike the [`Cause`], which identifies a finding, it may change between versions.
pub fn headline(Record { cause, detail, .. }: &Record) -> String {
    let is_parser = cause.pass == Finding::NO_PASS;
    let subject = match &cause.signature {
        Signature::OnReadingBack(_) if is_parser => "The printer",
        _ if is_parser => "The parser or verifier",
        _ => &cause.pass,
    };
    let (on, stored) = (needs(cause), cause.signature.to_string());
    // A signature has placeholders where the message has names and types.
    let message = detail.lines().find_map(|line| Some(line.split_once("error: ")?.1)).unwrap_or(&stored);
    let message = shorten(message);
    match (cause.kind, &cause.signature) {
        (_, Signature::WrongCode(symptom)) => format!("{subject} {}{on}", effect(*symptom)),
        (_, Signature::OnReadingBack(inner)) if !inner.frames().is_empty() => {
            format!("{subject} gives IR that crashes the parser{on}")
        }
        (_, Signature::OnReadingBack(_)) => format!("{subject} gives IR that does not read back: {message}"),
        (_, Signature::StackOverflow { .. }) => format!("{subject} overflows the stack{on}"),
        (_, Signature::Crash { cause, frames }) => {
            // In a stripped tool, the only frame with a name may be its entry point.
            let place = frames.iter().find(|frame| !frame.starts_with('?') && !frame.ends_with("Main"));
            let place = place.map(|frame| format!(" in {frame}")).unwrap_or_default();
            let says_nothing = ["SIG", "exit code ", "a signal"].iter().any(|start| cause.starts_with(start));
            let words = if says_nothing { String::new() } else { format!(": {}", shorten(cause)) };
            format!("{subject} crashes{place}{on}{words}")
        }
        (Kind::Crash, _) => format!("{subject} crashes: {message}"),
        (Kind::Hang, _) if stored == "runaway memory" => format!("{subject} runs out of memory{on}"),
        (Kind::Hang, _) => format!("{subject} does not end{on}"),
        (Kind::WrongCode, _) => format!("{subject} gives wrong code{on}"),
        (Kind::InvalidOutput, _) => format!("{subject} gives invalid IR: {message}"),
        (Kind::WronglyAccepted, _) => format!("{subject} accepts invalid IR: {message}"),
        (Kind::WronglyRejected | Kind::WronglyRefused, _) => {
            format!("{subject} turns down valid IR: {message}")
        }
    }
}

fn effect(symptom: Symptom) -> &'static str {
    use shakedown_core::interpret::Trap::*;
    match symptom {
        Symptom::ChangedValue => "changes a value",
        Symptom::UndefinedValue | Symptom::Trap(UndefinedUse) => "makes a defined value undefined",
        Symptom::ChangedEffects => "changes what is printed or called",
        Symptom::ChangedSignature => "drops a public function",
        Symptom::Leak => "leaks a buffer",
        Symptom::UnownedResult => "returns a buffer that the caller cannot free",
        Symptom::Race => "introduces a data race",
        Symptom::LostAlignment => "loses a buffer's alignment",
        Symptom::StackGrowth => "makes the stack grow in a loop",
        Symptom::Trap(OutOfBounds) => "introduces an access out of bounds",
        Symptom::Trap(UseAfterFree) => "introduces a use after free",
        Symptom::Trap(DoubleFree) => "introduces a double free",
        Symptom::Trap(InvalidFree) => "frees memory that must not be freed",
        Symptom::Trap(ReadOnlyWrite) => "writes to read-only memory",
        Symptom::Trap(FalseCast) => "casts a buffer to a type that it does not have",
        Symptom::Trap(ShapeMismatch) => "makes sizes disagree",
        Symptom::Trap(OverlappingCopy) => "copies between overlapping buffers",
        Symptom::Trap(InvalidOperand) => "introduces undefined behaviour",
        Symptom::Trap(Assertion) => "makes an assertion fail",
    }
}

/// The few features that tell the most, in brackets.
fn needs(cause: &Cause) -> String {
    let mut features = Vec::from_iter(cause.features.iter().map(String::as_str));
    features.retain(|feature| !feature.ends_with(".terminator") && !feature.ends_with(".yield"));
    features.sort_by_key(|feature| !is_telling(feature));
    features.truncate(MOST_FEATURES);
    for feature in &mut features {
        *feature = in_words(feature);
    }
    if features.is_empty() { String::new() } else { format!(" ({})", features.join(", ")) }
}

fn shorten(message: &str) -> String {
    match message.char_indices().nth(MOST_MESSAGE_CHARS) {
        Some((end, _)) => format!("{}...", &message[..end]),
        None => message.into(),
    }
}

/// How much native execution bears wrong code out.
pub fn native_verdict(record: &Record) -> Option<String> {
    let Some(native) = &record.evidence.native else {
        let old = "An earlier version of Shakedown saw a difference natively, with no control.";
        return (record.confirmed_natively == Some(true)).then(|| old.into());
    };
    let unseen = match record.cause.signature {
        Signature::WrongCode(Symptom::Race) => "a race needs iterations that really overlap",
        Signature::WrongCode(Symptom::Leak) => "a leak changes no value",
        Signature::WrongCode(Symptom::ChangedValue) => {
            "these arguments, or this lowering, hide the difference"
        }
        _ => "undefined behaviour need not show",
    };
    Some(match native.verdict {
        NativeVerdict::Confirmed => {
            "Confirmed natively: the input prints the expected values, and the output does not.".into()
        }
        NativeVerdict::AgainstInterpreter => {
            "Confirmed natively, with Shakedown's interpreter as the control: \
            the input cannot be lowered without this pass, and the output does not print the expected values."
                .into()
        }
        NativeVerdict::Silent => format!(
            "Only Shakedown's interpreter sees this. Natively the output runs as the input should: {unseen}."
        ),
        NativeVerdict::ControlFails => {
            "Not confirmed: natively the input does not print the expected values either. \
            The lowering may apply the same fold, or Shakedown's interpreter may be wrong."
                .into()
        }
        NativeVerdict::NotLowered => {
            "Only Shakedown's interpreter has seen this, since the output could not be lowered to LLVM."
                .into()
        }
        NativeVerdict::NoRunner => {
            "Only Shakedown's interpreter has seen this, since no mlir-runner was found.".into()
        }
        NativeVerdict::NoMain => {
            "Only Shakedown's own oracles have seen this, since no @main could be written for it.".into()
        }
    })
}

/// What counts against a finding, if anything does.
pub fn caveats(record: &Record) -> Vec<String> {
    let (failed, runs) = record.reproduced;
    let mut caveats = Vec::new();
    if !record.input_valid {
        caveats.push("The input does not verify.".into());
    } else if !record.corner_cases.is_empty() {
        caveats.push(format!(
            "The input verifies, but is odd: {}.",
            Vec::from_iter(record.corner_cases.iter().cloned()).join(", ")
        ));
    } else if record.is_odd {
        caveats.push("The input verifies, but is odd.".into());
    }
    caveats.extend(
        record.outside_contract.iter().map(|rule| format!("It is outside the pass's contract: {rule}")),
    );
    caveats.extend(record.is_flaky().then(|| format!("It failed in {failed} of {runs} runs.")));
    caveats
}

pub fn reference_verdict(Reference { tool, version, fails, obstacle }: &Reference) -> String {
    let tool = if version.is_empty() { tool.clone() } else { format!("{tool} ({version})") };
    match fails {
        Some(true) => format!("The reference, {tool}, fails too."),
        Some(false) => format!("The reference, {tool}, does not fail."),
        None => format!("The reference, {tool}, could not be compared: {obstacle}."),
    }
}

#[test]
fn a_crash_is_not_placed_in_the_entry_point() {
    let headline_of = |frame: &str| {
        let cause = Cause::from_title(&format!("crash in cse: SIGSEGV in ?679 < ?e06 < {frame}")).unwrap();
        headline(&Record { cause, ..Record::default() })
    };
    assert_eq!(["myOptMain", "fold"].map(headline_of), ["cse crashes", "cse crashes in fold"]);
}
