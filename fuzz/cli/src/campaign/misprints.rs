//! What a tool has made of its own output, where we could not read it. This saves asking it again.

use std::collections::HashMap;

use shakedown_engine::oracle::Finding;

/// By the fault that we saw.
#[derive(Default)]
pub struct Misprints(HashMap<String, Misprint>);

struct Misprint {
    /// `None` once the tool has read such output: the fault may then be only a spelling that we do not know.
    finding: Option<Finding>,
    recalls: u64,
}

impl Misprints {
    /// The finding that output with `fault` has always led to. Now and then `None`, to have that checked.
    pub fn recall(&mut self, fault: &str) -> Option<Finding> {
        let known = self.0.get_mut(fault)?;
        known.recalls += 1;
        known.finding.clone().filter(|_| !known.recalls.is_power_of_two())
    }

    /// `finding` is `None` if the tool could read the output.
    pub fn note(&mut self, fault: String, finding: Option<&Finding>) {
        let known = self.0.entry(fault).or_insert_with(|| Misprint { finding: finding.cloned(), recalls: 0 });
        known.finding.take_if(|_| finding.is_none());
    }
}

#[test]
fn a_fault_that_the_tool_has_once_read_past_explains_nothing() {
    let finding = Finding::from_message(shakedown_engine::oracle::Kind::InvalidOutput, "invalid element");
    let mut misprints = Misprints::default();
    let recalled =
        |misprints: &mut Misprints| (0..4).filter_map(|_| misprints.recall("expected a type")).count();
    misprints.note("expected a type".into(), Some(&finding));
    assert_eq!(recalled(&mut misprints), 1);
    misprints.note("expected a type".into(), None);
    misprints.note("expected a type".into(), Some(&finding));
    assert_eq!(recalled(&mut misprints), 0);
}
