//! Gives each finding its status. That a run did not hit a finding says nothing, so earlier reproducers are replayed.

use std::collections::BTreeMap;

use shakedown_core::{Diagnostic, Result};

use super::{Entry, Report, Status};
use crate::store::Summary;
use crate::target::{Target, tool_identity};
use crate::triage::{Known, ask_reference, is_same_cause, still_fails};

impl Report {
    /// Tries each finding on a second tool.
    pub fn ask_reference(&mut self, reference: &dyn Target) -> Result<()> {
        for Entry { record, origin, .. } in &mut self.findings {
            record.reference = Some(ask_reference(record, &origin.reproducer, reference)?);
        }
        Ok(())
    }

    /// Sets each status, and adds what only `earlier` has. `start` gives the tool of one of today's campaigns, or the
    /// reason why its reproducers cannot be replayed; it is asked only if there are some.
    pub fn compare(
        &mut self,
        earlier: Self,
        known: &Known,
        start: impl Fn(&Summary) -> Result<Box<dyn Target>>,
    ) {
        for entry in &mut self.findings {
            let before: Vec<&Entry> = earlier.findings.iter().filter(|old| old.has_cause_of(entry)).collect();
            let (status, reason) = if entry.record.outside_contract.is_some() {
                (Status::Known, "It is outside the pass's contract.")
            } else if !before.is_empty() && before.iter().all(|old| old.was_shown_fixed()) {
                (Status::Regressed, "It was fixed in the earlier report.")
            } else if !before.is_empty() {
                (Status::Known, "The earlier report has it.")
            } else if entry.record.is_in_reference() {
                (Status::Known, "The reference has it.")
            } else if known.covers(&entry.record) {
                (Status::Known, "The file of known findings lists it.")
            } else {
                (Status::New, "")
            };
            (entry.status, entry.reason) = (status, reason.into());
        }
        let (mut targets, mut carried) = (BTreeMap::new(), Vec::new());
        for old in
            earlier.findings.into_iter().filter(|old| !self.findings.iter().any(|it| it.has_cause_of(old)))
        {
            let tool = tool_identity(&old.origin.tool);
            let Some(campaign) = self.campaigns.iter().find(|it| tool_identity(&it.tool) == tool) else {
                continue;
            };
            let target =
                targets.entry(tool).or_insert_with(|| start(campaign)).as_ref().map_err(Diagnostic::clone);
            let fails = target.and_then(|target| still_fails(&old.record, &old.origin.reproducer, &**target));
            let (status, reason) = old.status_after(fails);
            carried.push(Entry { status, reason, is_carried_over: true, ..old });
        }
        self.findings.extend(carried);
        self.findings.sort_by_key(|entry| (entry.status, entry.record.rank()));
        self.earlier = earlier.campaigns;
    }
}

impl Entry {
    fn has_cause_of(&self, other: &Self) -> bool {
        is_same_cause(&self.record, &other.record)
            && tool_identity(&self.origin.tool) == tool_identity(&other.origin.tool)
    }

    /// Version 0.1.0 called a finding fixed with no replay, and did not mark it as carried over.
    fn was_shown_fixed(&self) -> bool {
        self.status == Status::Fixed && self.is_carried_over
    }

    fn status_after(&self, still_fails: Result<bool>) -> (Status, String) {
        let was_fixed = self.was_shown_fixed();
        match still_fails {
            Ok(true) if was_fixed && self.record.outside_contract.is_none() => (
                Status::Regressed,
                "It was fixed in the earlier report, and its reproducer fails again.".into(),
            ),
            Ok(true) => (Status::Known, "This run did not hit it, but its reproducer still fails.".into()),
            Ok(false) if was_fixed => {
                (Status::Fixed, "It was fixed before, and its reproducer still passes.".into())
            }
            Ok(false) => (Status::Fixed, "Its reproducer now passes.".into()),
            Err(error) if was_fixed => {
                (Status::Fixed, format!("It was fixed before, and was not replayed: {error}."))
            }
            Err(error) => {
                (Status::NotSeen, format!("This run did not hit it, and a replay cannot tell: {error}."))
            }
        }
    }
}
