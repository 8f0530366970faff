//! The grounds on which our passes may refuse valid input. A diagnostic that is not listed here, or whose grounds
//! the op that it points at does not give, is a finding.

mod bufferization;
mod buffers;
mod outlining;

use shakedown_core::{Diagnostic, Op, OpKind};

use super::Subject;

/// Words of a message, and what must hold of an op at its place.
type Ground = (&'static str, fn(&Subject, Op) -> bool);

const OF_OPTIONS: &[Ground] = &[
    ("exclude each other", |subject, _| {
        subject.flag("must-infer-memory-space") && subject.flag("use-encoding-for-memory-space")
    }),
    ("buffer-alignment must be", |subject, _| {
        let bytes = subject.number("buffer-alignment", 0);
        bytes.count_ones() > 1 || bytes >> 63 == 1
    }),
    ("option 'data-layout-str'", |subject, _| subject.option("data-layout-str").is_some()),
    ("is no module, which", |subject, op| {
        !subject.pass.nesting.is_empty() && subject.ir.kind(op) != OpKind::Module
    }),
];

pub(in crate::oracle) fn has_grounds(subject: &Subject, error: &Diagnostic) -> bool {
    let mut grounds =
        [OF_OPTIONS, bufferization::GROUNDS, buffers::GROUNDS, outlining::GROUNDS].into_iter().flatten();
    grounds.find(|(words, _)| error.message.contains(words)).is_some_and(|(_, holds)| {
        subject.ops().iter().any(|&op| subject.ir.loc(op) == error.loc && holds(subject, op))
    })
}
