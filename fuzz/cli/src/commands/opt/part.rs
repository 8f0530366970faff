//! Takes one part of the input through the stages. The program changes hands only when the next step needs it to.

use std::ops::Range;
use std::rc::Rc;

use shakedown_core::syntax::{self, ParseOptions, PrintOptions, Source};
use shakedown_core::{Context, Diagnostic, Ir, Result, verify};
use shakedown_passes::{Pass, Pipeline};

use super::command_line::{Job, Stage};
use super::flags::Flags;
use super::helper::{Form, Helper, Input, Ran};
use super::messages::Messages;
use super::timing::Timing;
use crate::files;

/// The whole input.
pub struct Given<'a> {
    /// Its text is empty if the input is none.
    pub source: Source<'a>,
    /// The input, if only the tool can read it.
    pub binary: Option<&'a [u8]>,
}

struct Part<'a> {
    given: &'a Given<'a>,
    range: Range<usize>,
    flags: &'a Flags,
    helper: Option<&'a mut Helper>,
    timing: &'a mut Timing,
    messages: Messages<'a>,
    cx: Rc<Context>,
    has_used_tool: bool,
}

enum Program {
    Unread,
    Ours(Box<Ir>),
    /// The output of the tool.
    Theirs(Vec<u8>, Form),
}

enum Stop {
    /// An error in the program.
    Error(Diagnostic),
    /// One that the tool has reported.
    Reported,
    /// An error that is not the program's, and so ends the whole command.
    Fatal(Diagnostic),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

/// The output for the `range` of the input, and whether all went well.
pub fn run(
    job: &mut Job,
    given: &Given,
    range: Range<usize>,
    timing: &mut Timing,
) -> Result<(Vec<u8>, bool)> {
    let Job { flags, stages, helper } = job;
    let cx = Rc::<Context>::default();
    let messages = Messages::new(&given.source, Rc::clone(&cx), flags.verify_diagnostics);
    let mut part =
        Part { given, range, flags, helper: helper.as_mut(), timing, messages, cx, has_used_tool: false };
    let outcome = part.transform(stages);
    match &outcome {
        Err(Stop::Fatal(error)) => return Err(error.clone()),
        Err(Stop::Error(error)) => part.messages.add("error", error),
        Ok(_) | Err(Stop::Reported) => {}
    }
    let is_well = part.messages.conclude(part.range, outcome.is_ok());
    Ok((outcome.unwrap_or_default(), is_well))
}

impl Part<'_> {
    fn transform(&mut self, stages: &[Stage]) -> Result<Vec<u8>, Stop> {
        let mut program = Program::Unread;
        for (number, stage) in (1..).zip(stages) {
            program = match stage {
                Stage::Own(pass) => {
                    let mut ir = self.read(program)?;
                    self.run_pass(pass, &mut ir)?;
                    Program::Ours(ir)
                }
                Stage::Tool(passes) if number == stages.len() => {
                    return self.hand_over(program, passes, Form::Final);
                }
                Stage::Tool(passes) => {
                    let form = self.helper.as_deref().map_or(Form::Generic, Helper::intermediate_form);
                    Program::Theirs(self.hand_over(program, passes, form)?, form)
                }
            };
        }
        // Only the tool has the custom syntax of its own ops.
        let has_own_flags = self.helper.as_ref().is_some_and(|helper| helper.has_own_flags);
        if self.has_used_tool || has_own_flags {
            let ran = self.run_tool(&mut program, &[], Form::Final)?;
            // A tool may load a dialect only for a pass that needs it, and then cannot read its own output.
            if has_own_flags
                || ran.program.is_some()
                || !ran.messages.contains("parsed with an unregistered dialect")
            {
                return self.accept(ran);
            }
        }
        let mut ir = self.read(program)?;
        let output = self.print(&mut ir, !stages.is_empty());
        if self.flags.split_marker().is_none() {
            // The process is about to end, and freeing a large program takes time.
            std::mem::forget(ir);
        }
        Ok(output.into_bytes())
    }

    fn read(&mut self, program: Program) -> Result<Box<Ir>, Stop> {
        let generic = match program {
            Program::Ours(ir) => return Ok(ir),
            Program::Theirs(generic, Form::Generic) => generic,
            Program::Unread if self.given.binary.is_none() => match self.read_source() {
                Err(_) if self.helper.is_some() => self.hand_over(program, &[], Form::Generic)?,
                outcome => return Ok(Box::new(outcome?)),
            },
            _ => self.hand_over(program, &[], Form::Generic)?,
        };
        // The tool has accepted these dialects, and will verify the output too.
        self.cx.assume_all_dialects_registered();
        let (text, options) = (String::from_utf8_lossy(&generic), ParseOptions { allow_unregistered: true });
        let parsed = self.timing.measure("Parser", || syntax::parse(&text, Rc::clone(&self.cx), &options));
        let mut ir = parsed.map_err(|error| {
            files::report(&error.render("<output of the tool>", &text));
            Stop::Fatal(Diagnostic::unplaced("cannot read what the tool made of this program"))
        })?;
        self.given.source.adopt_locations(&mut ir);
        self.timing.measure("Verifier", || verify(&ir))?;
        Ok(Box::new(ir))
    }

    fn read_source(&mut self) -> Result<Ir> {
        let options = ParseOptions { allow_unregistered: self.flags.allow_unregistered_dialect };
        let parse =
            || syntax::parse_part(self.given.source.text, self.range.clone(), Rc::clone(&self.cx), &options);
        let ir = self.timing.measure("Parser", parse)?;
        self.timing.measure("Verifier", || verify(&ir))?;
        Ok(ir)
    }

    fn run_pass(&mut self, pass: &Pass, ir: &mut Ir) -> Result<()> {
        let (flags, name) = (self.flags, pass.info.name);
        if flags.mlir_print_ir_before_all || flags.mlir_print_ir_before.iter().any(|it| it == name) {
            self.dump("Before", name, ir);
        }
        let step = Pipeline { passes: vec![pass.clone()] };
        let outcome = self.timing.measure(name, || step.run(ir, flags.verify_each));
        ir.remarks.drain(..).for_each(|remark| self.messages.add("remark", &remark));
        outcome?;
        if flags.mlir_print_ir_after_all || flags.mlir_print_ir_after.iter().any(|it| it == name) {
            self.dump("After", name, ir);
        }
        Ok(())
    }

    fn dump(&mut self, when: &str, pass: &str, ir: &mut Ir) {
        files::report(&format!("// -----// IR Dump {when} {pass} //----- //\n{}\n", self.print(ir, true)));
    }

    fn print(&mut self, ir: &mut Ir, is_changed: bool) -> String {
        let flags = self.flags;
        // Custom syntax would hide what is wrong with a program that does not verify.
        let generic = flags.mlir_print_op_generic
            || is_changed && !flags.verify_each && self.timing.measure("Verifier", || verify(ir)).is_err();
        self.print_as(ir, &PrintOptions { generic, debug_info: flags.mlir_print_debuginfo })
    }

    fn print_as(&mut self, ir: &mut Ir, options: &PrintOptions) -> String {
        if options.debug_info {
            self.given.source.attach_locations(ir);
        }
        self.timing.measure("Printer", || syntax::print(ir, options))
    }

    /// What the tool makes of `program` with `passes`.
    fn hand_over(&mut self, mut program: Program, passes: &[String], form: Form) -> Result<Vec<u8>, Stop> {
        let ran = self.run_tool(&mut program, passes, form)?;
        self.accept(ran)
    }

    fn accept(&mut self, ran: Ran) -> Result<Vec<u8>, Stop> {
        self.messages.add_from_tool(&ran.messages);
        ran.program.ok_or(Stop::Reported)
    }

    fn run_tool(&mut self, program: &mut Program, passes: &[String], form: Form) -> Result<Ran, Stop> {
        let Given { source, binary } = self.given;
        let bytes;
        let input = match (program, binary) {
            (Program::Unread, _) if self.is_whole_file() => Input::File(&self.flags.file),
            (Program::Unread, Some(binary)) => Input::Source(binary),
            (Program::Unread, None) => {
                // Empty lines keep the numbers of the part's own.
                let (line, _) = source.line_and_column(shakedown_core::Loc::at(self.range.start));
                bytes = ("\n".repeat(line.saturating_sub(1)) + &source.text[self.range.clone()]).into_bytes();
                Input::Source(&bytes)
            }
            (Program::Ours(ir), _) => {
                bytes = self.print_as(ir, &PrintOptions { generic: true, debug_info: true }).into_bytes();
                Input::Located(&bytes)
            }
            (Program::Theirs(output, _), _) => Input::Located(output),
        };
        let helper =
            self.helper.as_mut().ok_or_else(|| Stop::Fatal(Diagnostic::unplaced("this needs `--tool`")))?;
        self.has_used_tool = true;
        self.timing.measure("Tool", || helper.run(input, source.name, passes, form)).map_err(Stop::Fatal)
    }

    /// Whether the part is all of a file that the tool can open too, as it cannot one of our streams.
    fn is_whole_file(&self) -> bool {
        let path = &self.flags.file;
        self.range.len() == self.given.source.text.len()
            && !files::is_standard_stream(path)
            && !path.starts_with("/dev")
            && path.is_file()
    }
}
