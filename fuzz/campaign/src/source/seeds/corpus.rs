//! A user's own tests as text, which all jobs share.
//!
//! Reading them only splits the files. The tool is asked about a case or a set of flags when a job first needs it.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;

use indexmap::IndexMap;
use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Diagnostic, Ir, OpKind, Result};
use shakedown_engine::contract::upstream::{keeps_meaning, uses_files};
use shakedown_engine::mutate::Seeds;
use shakedown_engine::oracle::{
    ALLOW_UNREGISTERED, Case, Flags, PRINT_GENERIC, PassFlag, Run, Tool, first_error,
};

use crate::files::{error_in, read_program};
use crate::store::find_programs;
use crate::target::Target;

/// More cases with the same flags make further groups, so that no first batch takes long.
const MOST_CASES_IN_A_GROUP: usize = 128;

pub struct Corpus {
    pub(super) target: Box<dyn Target>,
    pub(super) cases: Vec<SeedCase>,
    /// Those that have cases come first.
    pub(super) groups: Vec<Group>,
    /// If any, they replace those of the cases.
    pub(super) passes: Vec<PassFlag>,
    name: String,
}

pub(super) struct SeedCase {
    /// Its file and line.
    place: String,
    text: String,
    /// In a form that we read, or else why it is of no use.
    readable: OnceLock<Result<String, String>>,
    pub allows_unregistered: bool,
}

/// A set of flags, and cases that are written for it. One with no cases is a pass of the tool that no test names.
pub(super) struct Group {
    pub written: Flags,
    pub cases: Vec<usize>,
    vetted: OnceLock<Result<Flags, String>>,
    /// The ops that we cannot run and that its passes replace by ones that we can.
    lowered: OnceLock<BTreeSet<String>>,
}

/// What became of the cases.
#[derive(Default)]
pub struct Usage {
    pub total: usize,
    pub used: usize,
    /// By the tool itself, as tests of its diagnostics are.
    pub rejected: usize,
    /// For each case that is not used, and each whose own passes are not, a line that says where it is and why.
    pub reasons: Vec<String>,
}

const REJECTED: &str = "the tool rejects it";

impl Corpus {
    pub fn read(path: &Path, target: &dyn Target, passes: Vec<PassFlag>) -> Result<Self> {
        let (mut cases, mut by_flags) = (Vec::<SeedCase>::new(), IndexMap::<Flags, Vec<usize>>::new());
        for file in find_programs(path).map_err(|error| error_in(path, &error))? {
            let text = match read_program(&file) {
                Ok(text) => text,
                Err(error) => {
                    cases.push(SeedCase::new(file.display().to_string(), String::new(), false));
                    cases[cases.len() - 1].readable.get_or_init(|| Err(error.to_string()));
                    continue;
                }
            };
            for (line, Case { program, mut flags, .. }) in Case::read(&text) {
                flags.driver.retain(|flag| flag == ALLOW_UNREGISTERED);
                flags.passes.retain(|_| passes.is_empty());
                let place = format!("{}:{line}", file.display());
                if cases.last().is_none_or(|last| last.place != place) {
                    cases.push(SeedCase::new(place, program, !flags.driver.is_empty()));
                }
                by_flags.entry(flags).or_default().push(cases.len() - 1);
            }
        }
        let mut groups = Vec::new();
        for (flags, members) in &by_flags {
            groups.extend(
                members.chunks(MOST_CASES_IN_A_GROUP).map(|some| Group::new(flags.clone(), some.into())),
            );
        }
        let target = target.with_short_timeout()?;
        if !target.is_in_process() {
            for (name, help) in &target.tool().help()?.passes {
                let is_tested = by_flags.keys().any(|flags| flags.pass_names().contains(&name.as_str()));
                if passes.is_empty() && !is_tested && keeps_meaning(name, &help.summary) {
                    groups.push(Group::new(
                        Flags::default().with_passes(&[PassFlag::new(name, "")]),
                        Vec::new(),
                    ));
                }
            }
        }
        Ok(Self { target, cases, groups, passes, name: path.display().to_string() })
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage { total: self.cases.len(), ..Usage::default() };
        for SeedCase { place, readable, .. } in &self.cases {
            match readable.get() {
                Some(Ok(_)) => usage.used += 1,
                Some(Err(reason)) => {
                    usage.rejected += usize::from(reason.starts_with(REJECTED));
                    usage.reasons.push(format!("{place}: skipped: {reason}"));
                }
                None => {
                    usage.reasons.push(format!("{place}: skipped: the campaign ended before it was loaded"))
                }
            }
        }
        for Group { cases, vetted, .. } in &self.groups {
            let Some(Err(reason)) = vetted.get() else { continue };
            for case in cases.iter().map(|&case| &self.cases[case]) {
                if let Some(Ok(_)) = case.readable.get() {
                    usage.reasons.push(format!("{}: runs with other tests' passes: {reason}", case.place));
                }
            }
        }
        usage
    }

    /// The flags of the tests that look most like a lowering, each with the dialects that it takes away.
    pub fn lowerings(&self) -> Vec<(&Flags, BTreeSet<&str>)> {
        let mut by_flags = IndexMap::<&Flags, BTreeSet<&str>>::new();
        for group in &self.groups {
            if let (Some(Ok(flags)), Some(ops)) = (group.vetted.get(), group.lowered.get()) {
                by_flags.entry(flags).or_default().extend(ops.iter().map(String::as_str));
            }
        }
        by_flags.retain(|_, ops| !ops.is_empty());
        by_flags.sort_by_cached_key(|flags, ops| (usize::MAX - ops.len(), flags.passes.len()));
        let mut lowerings = Vec::new();
        for (flags, ops) in by_flags {
            let dialects: BTreeSet<&str> = ops.iter().filter_map(|op| op.split('.').next()).collect();
            if !lowerings.iter().any(|(_, covered)| dialects.is_subset(covered)) {
                lowerings.push((flags, dialects));
            }
        }
        lowerings
    }

    /// Sees whether the passes of `group` are a lowering, by what they make of some of its `programs`.
    pub(super) fn note_lowering(&self, group: &Group, flags: &Flags, programs: &[Ir]) -> Result<()> {
        const SAMPLES: usize = 6;
        let samples: Vec<&Ir> =
            programs.iter().filter(|ir| !unknown_ops(ir).is_empty()).take(SAMPLES).collect();
        let texts: Vec<String> = samples.iter().map(ToString::to_string).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let mut lowered = BTreeSet::new();
        for (input, run) in samples.iter().zip(self.target.tool().run_until_deaths(&texts, flags, 1)?) {
            let output = run
                .and_then(Run::output)
                .and_then(|text| parse(&text, Rc::default(), &ParseOptions::default()).ok());
            if output.is_some_and(|output| unknown_ops(&output).is_empty()) {
                lowered.extend(unknown_ops(input));
            }
        }
        group.lowered.get_or_init(|| lowered);
        Ok(())
    }

    /// The error for a corpus from which no program can be made.
    pub fn unusable(&self) -> Diagnostic {
        let Usage { total, reasons, .. } = self.usage();
        let first = reasons.first().map(|reason| format!("; {reason}")).unwrap_or_default();
        let message = format!("none of its {total} cases is valid and has passes that can be run{first}");
        error_in(Path::new(&self.name), &message)
    }

    /// The flags of `group` as the target must get them; `None` if it cannot run them.
    pub(super) fn flags_of<'a>(&self, group: &'a Group) -> Option<&'a Flags> {
        let vet = || {
            if !self.passes.is_empty() {
                return Ok(group.written.clone());
            }
            let flags = self.target.vet(&group.written).map_err(|error| error.message.clone())?;
            if flags.passes.is_empty() {
                return Err("a RUN line names no pass".into());
            }
            if let Some(pass) = flags.passes.iter().find(|pass| self.may_write_files(pass)) {
                return Err(format!("the pass '{}' may write files", pass.name));
            }
            self.target.tool().run("", &flags).map(|_| flags).map_err(|error| error.message.clone())
        };
        group.vetted.get_or_init(vet).as_ref().ok()
    }

    /// Such a pass would leave a file for each mutant.
    fn may_write_files(&self, pass: &PassFlag) -> bool {
        let help = self.target.tool().help().ok().and_then(|help| help.passes.get(&pass.name));
        uses_files(&pass.name, help.map_or("", |help| &help.summary))
    }

    /// Those of `cases` that are valid, each in a form that we read.
    pub(super) fn load(&self, cases: &[usize]) -> Result<Vec<(usize, &str)>> {
        for allows_unregistered in [false, true] {
            let mut new: Vec<&SeedCase> = cases.iter().map(|&case| &self.cases[case]).collect();
            new.retain(|case| {
                case.allows_unregistered == allows_unregistered && case.readable.get().is_none()
            });
            // In generic form, we can read the ops of any dialect.
            let mut flags = Flags::default().with_driver_flag(PRINT_GENERIC);
            flags.driver.extend(allows_unregistered.then(|| ALLOW_UNREGISTERED.into()));
            let texts: Vec<&str> = new.iter().map(|case| case.text.as_str()).collect();
            for (case, run) in new.iter().zip(self.target.tool().run_all(&texts, &flags)?) {
                case.readable.get_or_init(|| readable_form(run));
            }
        }
        let text_of = |&case: &usize| Some((case, self.cases[case].readable.get()?.as_deref().ok()?));
        Ok(cases.iter().filter_map(text_of).collect())
    }
}

impl SeedCase {
    fn new(place: String, text: String, allows_unregistered: bool) -> Self {
        Self { place, text, readable: OnceLock::new(), allows_unregistered }
    }
}

impl Group {
    fn new(written: Flags, cases: Vec<usize>) -> Self {
        Self { written, cases, vetted: OnceLock::new(), lowered: OnceLock::new() }
    }
}

fn unknown_ops(ir: &Ir) -> Vec<String> {
    ir.find_all(ir.root(), OpKind::Opaque).into_iter().map(|op| ir.op_name(op).into()).collect()
}

fn readable_form(run: Run) -> Result<String, String> {
    match run {
        Run::Output(generic) => match Seeds::default().add(&generic) {
            Ok(_) => Ok(generic),
            Err(error) => Err(format!("shakedown cannot read it: {}", error.message)),
        },
        Run::Error(errors) => Err(format!("{REJECTED}: {}", first_error(&errors))),
        Run::Failed(finding) => Err(format!("the tool fails as it reads it: {}", finding.signature)),
    }
}
