//! Many programs in one process, through `--split-input-file`, since starting a tool costs ten small programs.
//!
//! After each program comes a marker that does not parse. Standard error is unbuffered, so the markers' errors
//! divide it among the programs, and show how far the tool got if it dies.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use shakedown_core::Result;
use shakedown_engine::oracle::CASE_SEPARATOR;

use super::{Frames, OutsideTool};
use crate::target::process::{End, Finished};

const MARKER: &str = "#shakedown_marker";
/// For each chunk, MLIR 22 looks for the line ends of the whole file. Beyond this, another process is cheaper.
const MOST_BYTES_SCANNED: usize = 64 << 20;
const SHARE_RUN_ALONE: usize = 16;

impl OutsideTool {
    /// How each of `programs` would have ended alone, for one at least. That is `None` for those that did not fit, and
    /// if the tool dies, for the later programs and the earlier ones whose output died with it.
    pub fn execute_many(
        &self,
        arguments: &[String],
        programs: &[&str],
        frames: Frames,
    ) -> Result<Vec<Option<Finished>>> {
        let (mut runs, count) = (Vec::new(), programs.len());
        let programs = &programs[..how_many_fit(programs)];
        if programs.len() > 1 && !programs.iter().any(|program| program.contains(CASE_SEPARATOR)) {
            let chunks = programs.iter().flat_map(|&program| [program, MARKER]);
            let input = chunks.collect::<Vec<_>>().join(&format!("\n{CASE_SEPARATOR}\n"));
            let splitting = [arguments, &["--split-input-file".into()]].concat();
            let run_all = |frames| self.execute_batch(&splitting, &input, programs.len() as u32, frames);
            runs = divide(run_all(Frames::Bare)?, programs.len()).unwrap_or_default();
            let last = runs.len().saturating_sub(1);
            if let (Some(Some(fatal)), Frames::Named) = (runs.last_mut(), frames) {
                // Most crashes come again without the programs before them, which is far cheaper.
                let run_last = |frames| self.execute_batch(arguments, programs[last], 1, frames);
                for rerun in [&run_last as &dyn Fn(Frames) -> Result<Finished>, &run_all] {
                    if !self.traces.name(&mut fatal.stderr) {
                        self.traces.learn(&rerun(Frames::Named)?.stderr);
                    }
                }
                self.traces.name(&mut fatal.stderr);
            }
        }
        // After a batch that the tool did not treat as one, a share runs alone, so that few batches are wasted.
        if runs.is_empty() {
            for program in &programs[..programs.len().div_ceil(SHARE_RUN_ALONE)] {
                runs.push(Some(self.execute(arguments, program)?));
            }
        }
        runs.resize_with(count, || None);
        Ok(runs)
    }
}

fn how_many_fit(programs: &[&str]) -> usize {
    let mut bytes = 0;
    let fits = |&(before, program): &(usize, &&str)| {
        bytes += program.len();
        before * bytes <= MOST_BYTES_SCANNED
    };
    programs.iter().enumerate().take_while(fits).count()
}

/// `None` if the tool did not treat the input as `count` programs.
fn divide(batch: Finished, count: usize) -> Option<Vec<Option<Finished>>> {
    let mut errors = split_at_markers(&batch.stderr);
    let last_words = errors.pop()?;
    let exited = |code: i32| End::Exited(ExitStatus::from_raw(code << 8));
    let finished = |stdout: &str, stderr: String| {
        let end = exited(stdout.trim().is_empty().into());
        Finished { end, stdout: stdout.trim_start_matches('\n').into(), stderr }
    };
    if errors.len() < count && batch.end != exited(1) {
        // Output is buffered, so only what a separator follows is known to be whole.
        let mut pieces: Vec<&str> = batch.stdout.split(CASE_SEPARATOR).collect();
        pieces.pop();
        let mut outputs = pieces.into_iter().step_by(2);
        let survivor = |stderr: String| match outputs.next() {
            Some(stdout) => Some(finished(stdout, stderr)),
            None => stderr.contains("error: ").then(|| finished("", stderr)),
        };
        let fatal = Finished { end: batch.end, stdout: String::new(), stderr: last_words };
        return Some(errors.into_iter().map(survivor).chain([Some(fatal)]).collect());
    }
    let outputs: Vec<&str> = batch.stdout.split(CASE_SEPARATOR).step_by(2).collect();
    let is_whole = errors.len() == count && outputs.len() == count && batch.end == exited(1);
    is_whole.then(|| {
        outputs.into_iter().zip(errors).map(|(stdout, stderr)| Some(finished(stdout, stderr))).collect()
    })
}

/// A marker's error takes three lines: the message, the marker itself, and a caret.
fn split_at_markers(errors: &str) -> Vec<String> {
    let lines: Vec<&str> = errors.split_inclusive('\n').collect();
    let pieces: Vec<&[&str]> = lines.split(|line| line.trim() == MARKER).collect();
    let inner = |(number, piece): (usize, &&[&str])| {
        let end = piece.len().saturating_sub((number + 1 < pieces.len()).into());
        piece.get((number > 0).into()..end).unwrap_or_default().concat()
    };
    pieces.iter().enumerate().map(inner).collect()
}
