//! What a tool says about its own flags.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_core::{Diagnostic, Result};
use shakedown_engine::oracle::{Flags, PassFlag};
use shakedown_passes::PassInfo;

use super::OutsideTool;
use super::options::{OptionHelp, PassHelp};
use crate::lock;

/// The flags that a tool's `--help` lists.
#[derive(Default)]
pub struct Help {
    pub passes: BTreeMap<String, PassHelp>,
    pub other_flags: BTreeSet<String>,
    /// Those of them that need a value, which may be the next argument.
    pub flags_with_values: BTreeSet<String>,
    /// `None` if it does not list them.
    pub dialects: Option<BTreeSet<String>>,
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
            if PassInfo::named(&pass.name).is_some() || self.help()?.passes.contains_key(&pass.name) {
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
        if self.help()?.passes.get(&pass.name).is_some_and(|help| help.is_pipeline) {
            self.expand(pass)
        } else {
            Ok(Vec::new())
        }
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
        let parts = dumped_passes(&self.execute(&flags.arguments(), "")?.stderr);
        lock(&self.parts).insert(pass.clone(), parts.clone());
        Ok(parts)
    }
}

/// An empty line ends the pipeline. The diagnostics of its passes may follow.
fn dumped_passes(errors: &str) -> Vec<PassFlag> {
    let list: String = errors.lines().skip(1).map(str::trim).take_while(|line| !line.is_empty()).collect();
    Flags::parse(&[format!("--pass-pipeline={list}")]).passes
}

const PIPELINES: &str = "Pass Pipelines:";

impl Help {
    pub fn has_option(&self, pass: &str, option: &str) -> bool {
        self.passes.get(pass).is_some_and(|help| help.options.iter().any(|listed| listed.name == option))
    }

    /// Passes are indented by six spaces, under `Passes:` and `Pass Pipelines:`, their options by eight, the words that an
    /// option takes by four, and other flags by two.
    fn parse(text: &str) -> Self {
        let (mut help, mut heading, mut pass) = (Self::default(), None, "");
        let dialects = text.lines().find_map(|line| line.strip_prefix("Available Dialects:"));
        help.dialects = dialects.map(|list| list.split(',').map(|name| name.trim().into()).collect());
        for line in text.lines() {
            let entry = line.trim_start();
            let (flag, summary) = entry.split_once(' ').unwrap_or((entry, ""));
            let summary = summary.trim_start_matches([' ', '-']);
            let (name, kind) = flag.split_once('=').unwrap_or((flag, ""));
            let (is_flag, name) = (name.starts_with('-'), name.trim_start_matches('-'));
            let options =
                help.passes.get_mut(pass).filter(|_| heading.is_some()).map(|pass| &mut pass.options);
            match (line.len() - entry.len(), options) {
                _ if entry == "Passes:" || entry == PIPELINES => heading = Some(entry),
                (6, _) if heading.is_some() && is_flag => {
                    pass = name;
                    let is_pipeline = heading == Some(PIPELINES);
                    help.passes.insert(
                        name.into(),
                        PassHelp { summary: summary.into(), options: Vec::new(), is_pipeline },
                    );
                }
                (8, Some(options)) if is_flag => options.push(OptionHelp::new(name, kind, summary)),
                (4, Some(options)) if entry.starts_with('=') => {
                    options.last_mut().into_iter().for_each(|option| option.values.push(kind.into()));
                }
                (2, _) if is_flag => {
                    heading = None;
                    help.other_flags.insert(name.into());
                    if !kind.is_empty() && !name.ends_with('[') {
                        help.flags_with_values.insert(name.into());
                    }
                }
                _ => {}
            }
        }
        help
    }
}

#[test]
fn options_are_drawn_from_their_descriptions_and_never_name_a_file() {
    let help = Help::parse(
        "    Passes:
      --tile   -   Tile loops
        --size=<uint>   - How large
        --mode=<value>  - Which way
    =up    -   Upwards
    =down  -   Downwards
        --peel          - Peel the last tile
        --log=<string>  - Where to
        --emit          - Write a file
        --index-bitwidth=<uint> - Of the target
  -o <filename> - Output",
    );
    let draw =
        |number| help.passes["tile"].draw_options(&shakedown_engine::generate::seeded_bytes(1, number, 64));
    let drawn: BTreeSet<String> = (0..200).flat_map(draw).collect();
    let expected = "mode=down mode=up peel=false peel=true size=1 size=2 size=3 size=32 size=4 size=5";
    assert_eq!(Vec::from_iter(drawn).join(" "), expected);
    assert!((0..200).any(|number| draw(number).is_empty()) && help.other_flags.contains("o"));
}

#[test]
fn a_warning_after_a_dumped_pipeline_is_no_part_of_it() {
    let dump = "Pass Manager with 2 passes:\nbuiltin.module(\n  a{x=1},\n  func.func(\n    b\n  )\n)\n\n\
                <stdin>:0:0: warning: nothing to do\n";
    assert_eq!(dumped_passes(dump), PassFlag::list("a{x=1},func.func(b)"));
}
