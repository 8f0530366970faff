//! What a tool says about its own flags.

use std::collections::BTreeSet;

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Flags, PassFlag};
use shakedown_passes::PassInfo;

use super::OutsideTool;
use crate::lock;

/// The flags that a tool's `--help` lists.
#[derive(Default)]
pub struct Help {
    pub passes: BTreeSet<String>,
    /// Those of `passes` that stand for a list of others.
    pipelines: BTreeSet<String>,
    /// Each pass with each of its options.
    pub pass_options: BTreeSet<(String, String)>,
    pub other_flags: BTreeSet<String>,
}

impl OutsideTool {
    pub fn help(&self) -> Result<&Help> {
        let ask = || Ok(Help::parse(&self.execute(&["--help".into()], "")?.stdout));
        self.help.get_or_init(ask).as_ref().map_err(Clone::clone)
    }

    /// Keeps those flags from a `RUN` line that the tool itself calls passes, since another flag could name a
    /// file or a plugin. One that it does not list at all is an error.
    pub fn vet(&self, flags: &Flags) -> Result<Flags> {
        let mut passes = Vec::new();
        for pass in &flags.passes {
            if PassInfo::named(&pass.name).is_some() || self.help()?.passes.contains(&pass.name) {
                passes.push(pass.clone());
            } else if !self.help()?.other_flags.contains(&pass.name) {
                return Err(Diagnostic::unplaced(format!("`{self}` lists no pass '{}'", pass.name)));
            }
        }
        Ok(flags.with_passes(&passes))
    }

    /// `flags`, with each pass nested where the tool can run it. A plain flag does that by itself, but not for a pass
    /// on any kind of function, and then all passes go into a pipeline, which must spell out their places.
    pub fn schedule(&self, mut flags: Flags) -> Result<Flags> {
        for pass in flags.passes.iter_mut().filter(|pass| pass.nesting.is_empty()) {
            if PassInfo::named(&pass.name).is_none() {
                pass.nesting.extend(self.anchor_for(&pass.name)?.map(String::from));
            }
        }
        if flags.passes.iter().any(|pass| !pass.nesting.is_empty()) {
            for pass in flags.passes.iter_mut().filter(|pass| pass.nesting.is_empty()) {
                pass.nesting = self.nesting_of(&pass.name)?;
            }
        }
        Ok(flags)
    }

    /// The op to nest the pass `name` under, if the tool cannot schedule it as a plain flag.
    fn anchor_for(&self, name: &str) -> Result<Option<&'static str>> {
        if let Some(&known) = lock(&self.anchors).get(name) {
            return Ok(known);
        }
        for anchor in [None, Some("func.func"), Some("gpu.module")] {
            let nesting = anchor.into_iter().map(String::from).collect();
            let flags = Flags::default().with_passes(&[PassFlag { nesting, ..PassFlag::new(name, "") }]);
            if !self.execute(&flags.arguments(), "")?.stderr.contains("unable to schedule pass") {
                lock(&self.anchors).insert(name.into(), anchor);
                return Ok(anchor);
            }
        }
        Err(Diagnostic::unplaced(format!(
            "`{self}` is unable to schedule '{name}'; nest it, as in `some.op({name})`"
        )))
    }

    /// The passes that `pass` stands for, if it is a pipeline; else none.
    pub fn parts_of(&self, pass: &PassFlag) -> Result<Vec<PassFlag>> {
        if self.help()?.pipelines.contains(&pass.name) { self.expand(pass) } else { Ok(Vec::new()) }
    }

    /// The ops that the tool nests the pass `name` under, when it is given as a plain flag.
    pub fn nesting_of(&self, name: &str) -> Result<Vec<String>> {
        Ok(match self.expand(&PassFlag::new(name, ""))?.as_slice() {
            [only] if only.name == name => only.nesting.clone(),
            _ => Vec::new(),
        })
    }

    fn expand(&self, pass: &PassFlag) -> Result<Vec<PassFlag>> {
        if let Some(parts) = lock(&self.parts).get(pass).cloned() {
            return Ok(parts);
        }
        let flags = Flags { driver: vec!["--dump-pass-pipeline".into()], passes: vec![pass.clone()] };
        let dump = self.execute(&flags.arguments(), "")?.stderr;
        let list: Vec<&str> = dump.lines().skip(1).map(str::trim).collect();
        let parts = Flags::parse(&[format!("--pass-pipeline={}", list.concat())]).passes;
        lock(&self.parts).insert(pass.clone(), parts.clone());
        Ok(parts)
    }
}

const PIPELINES: &str = "Pass Pipelines:";

impl Help {
    /// Passes are indented by six spaces, under `Passes:` and `Pass Pipelines:`, their options by eight, and other flags by two.
    fn parse(text: &str) -> Self {
        let (mut help, mut heading, mut pass) = (Self::default(), None, String::new());
        for line in text.lines() {
            let entry = line.trim_start();
            let name = entry.trim_start_matches('-').split([' ', '=']).next().unwrap_or_default().to_string();
            match line.len() - entry.len() {
                _ if entry == "Passes:" || entry == PIPELINES => heading = Some(entry),
                6 if heading.is_some() && entry.starts_with('-') => {
                    pass.clone_from(&name);
                    help.pipelines.extend((heading == Some(PIPELINES)).then(|| name.clone()));
                    help.passes.insert(name);
                }
                8 if heading.is_some() && entry.starts_with('-') => {
                    help.pass_options.insert((pass.clone(), name));
                }
                2 if entry.starts_with('-') => {
                    heading = None;
                    help.other_flags.insert(name);
                }
                _ => {}
            }
        }
        help
    }
}
