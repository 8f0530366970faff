//! A list of passes with their options: read from `mlir-opt`'s flags, run on a program, and written back.

mod flags;
mod options;
mod registry;
mod text;

use shakedown_core::{Code, Diagnostic, Ir, Op, OpKind, Result, verify};

pub use flags::{advice_on_flag, suggestion};
pub use options::{OptionKind, OptionSpec, Options};
pub use registry::PASSES;
pub use text::{Arguments, PassFlag, split_flag, to_arguments, to_pipeline};

/// What there is to know about one pass. The driver, the generators and the reducer all read it.
pub struct PassInfo {
    pub name: &'static str,
    pub summary: &'static str,
    pub anchor: Anchor,
    pub options: &'static [OptionSpec],
    /// Changes the given op, which verifies. After an error the program is in no state to be used.
    pub run: fn(&mut Ir, Op, &Options) -> Result<()>,
}

/// The ops that a pass runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Module,
    /// Given a module, it runs on each `func.func` directly inside.
    Function,
    Any,
}

/// One pass in a pipeline.
#[derive(Clone)]
pub struct Pass {
    pub info: &'static PassInfo,
    pub options: Options,
    /// The names of the ops, from just inside the outermost module on, that `--pass-pipeline` nests it under.
    pub nesting: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Pipeline {
    pub passes: Vec<Pass>,
}

impl PassInfo {
    pub fn named(name: &str) -> Option<&'static Self> {
        PASSES.iter().copied().find(|info| info.name == name)
    }
}

impl Pass {
    /// The pass with its default options.
    pub fn new(info: &'static PassInfo) -> Self {
        Self { info, options: Options::new(info.options), nesting: Vec::new() }
    }

    /// Runs the pass, without verifying its output.
    pub fn run(&self, ir: &mut Ir) -> Result<()> {
        let inside = |ops: Vec<Op>, name: &str| -> Vec<Op> {
            let children = ops.into_iter().flat_map(|op| ir.children(op));
            children
                .filter(|&op| name == "any" && !ir.regions(op).is_empty() || ir.op_name(op) == name)
                .collect()
        };
        let mut targets = self.nesting.iter().fold(vec![ir.root()], |ops, name| inside(ops, name));
        if self.info.anchor == Anchor::Function {
            let (functions, others): (Vec<Op>, _) =
                targets.iter().partition(|&&op| ir.kind(op) == OpKind::FuncFunc);
            targets = [functions, inside(others, OpKind::FuncFunc.name())].concat();
        }
        // A copy, so that what the pass learns of this program is gone before the next.
        let options = self.options.clone();
        for op in targets {
            if self.info.anchor == Anchor::Module && ir.kind(op) != OpKind::Module {
                return Err(ir.refuse(
                    op,
                    Code::WrongAnchor,
                    format_args!("is no module, which {} runs on", self.info.name),
                ));
            }
            (self.info.run)(ir, op, &options).map_err(|error| error.or_at(ir.loc(op)))?;
        }
        Ok(())
    }
}

impl Pipeline {
    /// Runs the passes in order on a program that verifies.
    pub fn run(&self, ir: &mut Ir, verify_each: bool) -> Result<()> {
        for pass in &self.passes {
            pass.run(ir)?;
            if verify_each {
                let blame_pass = |error: Diagnostic| {
                    let loc = error.loc;
                    error.with_note(loc, format!("the output of {} does not verify", pass.info.name))
                };
                verify(ir).map_err(blame_pass)?;
            }
        }
        Ok(())
    }
}
