//! Sorts a command line that was written for `mlir-opt` into our part and that of `--tool`.

use std::path::PathBuf;

use shakedown_campaign::target::{Limits, OutsideTool, split_command};
use shakedown_core::{Diagnostic, Result};
use shakedown_passes::pipeline::{Arguments, PassFlag, split_flag, to_arguments, to_pipeline};
use shakedown_passes::{Pass, PassInfo, Pipeline};

use super::flags::Flags;
use super::helper::Helper;
use crate::files;

pub enum CommandLine {
    Staged(Box<Job>),
    /// No pass is ours, so the tool gets all but the name of the output.
    ToolAlone {
        tool: Box<OutsideTool>,
        arguments: Vec<String>,
        output: PathBuf,
    },
}

pub struct Job {
    pub flags: Flags,
    pub stages: Vec<Stage>,
    pub helper: Option<Helper>,
}

pub enum Stage {
    Own(Box<Pass>),
    /// The arguments that make the tool run a stretch of its passes.
    Tool(Vec<String>),
}

impl CommandLine {
    pub fn read(arguments: &[String]) -> Result<Self> {
        let mut arguments = expand_response_files(arguments)?;
        let tool = take_value(&mut arguments, "tool")?;
        let has_flag =
            |names: &[&str]| arguments.iter().filter_map(|it| split_flag(it)).any(|it| names.contains(&it.0));
        let Some(tool) = tool.filter(|_| !has_flag(&["help", "h"])) else {
            let (pipeline, others) = Pipeline::from_flags(&arguments)?;
            let stages = pipeline.passes.into_iter().map(Box::new).map(Stage::Own).collect();
            return Ok(Self::Staged(Box::new(Job { flags: Flags::read(&others)?, stages, helper: None })));
        };
        let tool = OutsideTool::new(split_command(&tool)?, Limits::default());
        if !Arguments::read(&arguments, is_ours).passes.iter().any(|pass| is_ours(&pass.name)) {
            let output = take_value(&mut arguments, "o")?.unwrap_or("-".into()).into();
            return Ok(Self::ToolAlone { tool: Box::new(tool), arguments, output });
        }
        if has_flag(&["no-implicit-module"]) {
            return Err(Diagnostic::unplaced(
                "our passes need a module, so --no-implicit-module cannot go with them",
            ));
        }
        Job::shared_with(tool, &arguments).map(|job| Self::Staged(Box::new(job)))
    }
}

impl Job {
    fn shared_with(tool: OutsideTool, arguments: &[String]) -> Result<Self> {
        let our_flags = Flags::names();
        let is_unknown = |name: &str| !is_ours(name) && !our_flags.contains_key(name);
        // Asking costs a run of the tool.
        let needs_help = arguments.iter().filter_map(|it| split_flag(it)).any(|(name, _)| is_unknown(name));
        let help = needs_help.then(|| tool.help()).transpose()?;
        let read = Arguments::read(arguments, |name| {
            is_ours(name) || help.is_some_and(|help| help.passes.contains_key(name))
        });
        read.require_sound_nesting()?;

        let (mut ours, mut theirs, mut others) = (Vec::new(), Vec::new(), read.others.iter().cloned());
        while let Some(argument) = others.next() {
            match split_flag(&argument) {
                Some((name, None)) if our_flags.get(name) == Some(&true) => {
                    ours.extend([argument].into_iter().chain(others.next()))
                }
                Some((name, None))
                    if is_unknown(name) && help.is_some_and(|help| help.flags_with_values.contains(name)) =>
                {
                    theirs.push(format!("{argument}={}", others.next().unwrap_or_default()));
                }
                Some((name, _)) if is_unknown(name) => theirs.push(argument),
                _ => ours.push(argument),
            }
        }
        let flags = Flags::read(&ours)?;
        Ok(Self { stages: stages(&read)?, helper: Some(Helper::new(tool, &flags, theirs)), flags })
    }
}

fn stages(read: &Arguments) -> Result<Vec<Stage>> {
    let stage = |stretch: &[PassFlag]| match stretch {
        [pass] if is_ours(&pass.name) => pass.to_pass().map(Box::new).map(Stage::Own),
        // The passes of a plugin have no flags.
        _ if read.has_pipeline => Ok(Stage::Tool(vec![format!("--pass-pipeline={}", to_pipeline(stretch))])),
        _ => Ok(Stage::Tool(to_arguments(stretch))),
    };
    read.passes.chunk_by(|a, b| !is_ours(&a.name) && !is_ours(&b.name)).map(stage).collect()
}

fn is_ours(pass: &str) -> bool {
    PassInfo::named(pass).is_some()
}

/// Takes each `--name VALUE` and `--name=VALUE` out of `arguments`, and gives the last value.
fn take_value(arguments: &mut Vec<String>, name: &str) -> Result<Option<String>> {
    let (mut last, mut given) = (None, std::mem::take(arguments).into_iter());
    while let Some(argument) = given.next() {
        match split_flag(&argument).filter(|flag| flag.0 == name) {
            Some((_, value)) => {
                let missing = || Diagnostic::unplaced(format!("'{argument}' needs a value"));
                last = Some(value.map(String::from).or_else(|| given.next()).ok_or_else(missing)?);
            }
            None => arguments.push(argument),
        }
    }
    Ok(last)
}

/// Replaces each `@FILE` by the words in that file. As in LLVM, one that names no file stays.
fn expand_response_files(arguments: &[String]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for argument in arguments {
        let Some(path) = argument.strip_prefix('@').map(std::path::Path::new).filter(|path| path.is_file())
        else {
            expanded.push(argument.clone());
            continue;
        };
        let text = files::read_program(path).map_err(|error| files::error_in(path, &error))?;
        let words = shlex::split(&text.replace("\r\n", "\n"));
        expanded.extend(words.ok_or_else(|| files::error_in(path, &"a quote is never closed"))?);
    }
    Ok(expanded)
}
