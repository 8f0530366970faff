//! Stack traces that the tool has named before.
//!
//! To name a frame, a dying tool searches all its symbols, and a deep trace takes as long as 300 programs. LLVM 18
//! and later can print bare addresses instead, so each distinct trace needs naming only once.

use std::collections::HashMap;
use std::sync::Mutex;

use super::crash::{FRAMES_OF_OVERFLOW, frame_address, page_offset};
use crate::lock;

/// With this set, the tool prints bare addresses.
pub const BARE_TRACES: (&str, &str) = ("LLVM_ENABLE_SYMBOLIZER_MARKUP", "1");
/// Symbolizing one crash costs as much as fifty runs.
pub const NO_SYMBOLIZER: (&str, &str) = ("LLVM_DISABLE_SYMBOLIZATION", "1");
const BARE_START: &str = "{{{reset}}}\n";
/// Those of the signal handler included.
const FRAMES_COMPARED: usize = 12;

#[derive(Default)]
pub struct Traces(Mutex<HashMap<Vec<String>, String>>);

impl Traces {
    /// Keeps the named trace in `errors`. Returns whether there is one.
    pub fn learn(&self, errors: &str) -> bool {
        let frames = errors.split_inclusive('\n').filter_map(|line| Some((frame_address(line)?, line)));
        let (addresses, lines): (Vec<&str>, String) = frames.unzip();
        if !lines.is_empty() {
            lock(&self.0).insert(identity(&addresses), lines);
        }
        !addresses.is_empty()
    }

    /// Puts the named trace in place of a bare one in `errors`. Returns whether no bare one is left.
    pub fn name(&self, errors: &mut String) -> bool {
        let Some(start) = errors.rfind(BARE_START) else { return true };
        let addresses: Vec<&str> = errors[start..].lines().filter_map(bare_address).collect();
        let known = lock(&self.0);
        known.get(&identity(&addresses)).map(|named| errors.replace_range(start.., named)).is_some()
    }
}

/// Reads `{{{bt:4:0x57631950}}}`.
fn bare_address(line: &str) -> Option<&str> {
    Some(line.strip_prefix("{{{bt:")?.strip_suffix("}}}")?.split_once(":0x")?.1)
}

/// The top of a trace, or of runaway recursion, which stops anywhere, the frames of its cycle.
fn identity(addresses: &[&str]) -> Vec<String> {
    let offsets = addresses.iter().filter_map(|address| page_offset(address)).map(String::from);
    if addresses.len() < FRAMES_OF_OVERFLOW {
        return offsets.take(FRAMES_COMPARED).collect();
    }
    let cycle: std::collections::BTreeSet<String> = offsets.skip(addresses.len() / 2).collect();
    cycle.into_iter().collect()
}

#[test]
fn a_bare_trace_gets_the_names_of_the_same_one_at_other_addresses() {
    let named = "0  a.so 0x00007f0000001786 f() + 54\n1  a.so 0x00007f00000024f4\n";
    let bare = |last: &str| {
        format!("words\n{BARE_START}{{{{{{bt:0:0x502b8786}}}}}}\n{{{{{{bt:1:0x502b9{last}}}}}}}\n")
    };
    let (traces, mut same, mut other) = (Traces::default(), bare("4f4"), bare("4f5"));
    assert!(!traces.name(&mut same));
    assert!(traces.learn(&format!("Stack dump:\n{named}")));
    assert!(traces.name(&mut same) && !traces.name(&mut other));
    assert_eq!(same, format!("words\n{named}"));
}
