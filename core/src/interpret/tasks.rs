//! Asynchronous work. A task runs as late as it may: when something waits for it, or when the outermost call returns.
//! So whatever frees or overwrites its memory before the wait is seen to do so.
//!
//! A task holds the values that its op uses as they were at its start. Waiting takes no recursion, however long a
//! chain of tasks is.

use super::{Buffer, Data, Datum, Machine, Origin, Run, Saved, Stop};
use crate::tables::IdMap;
use crate::{Op, Value};

/// Does what an op stands for, and gives the values that waiting for it yields.
pub type Work = fn(&mut Machine, Op) -> Run<Data>;

#[derive(Default)]
pub(super) struct Tasks {
    all: Vec<Task>,
    /// The tasks that have been started under each tag, which is an element of a buffer.
    tagged: IdMap<(Buffer, i64), Data>,
}

#[derive(Default)]
struct Task {
    /// `None` once it has begun.
    pending: Option<(Op, Work, Saved)>,
    /// The tasks that it waits for, and that may not be done.
    after: Vec<u32>,
    results: Data,
}

impl Machine<'_> {
    /// Puts off the `work` of `op`, which follows the tokens in `after`. Gives the task's number.
    pub fn start_task(&mut self, op: Op, after: &[Value], work: Work) -> Run<u32> {
        let ir = self.ir;
        let used = ir.walk(op).into_iter().flat_map(|op| ir.operands(op));
        let captured: Saved = used.map(|&value| (value, self.get(value).clone())).collect();
        // A task is kept for good, so it counts as memory.
        self.memory.live_cells += self.reserve(&[captured.len() as i64 + 1])?;
        let after = after.iter().filter_map(|&token| self.get(token).task()).collect();
        let number = self.tasks.all.len() as u32;
        self.tasks.all.push(Task { pending: Some((op, work, captured)), after, results: Data::new() });
        if self.is_alternative {
            self.finish_task(number)?;
        }
        Ok(number)
    }

    /// Does all the work behind a token or an asynchronous value, and gives that value.
    pub fn wait_for(&mut self, token: &Datum) -> Run<Datum> {
        let &Datum::Task { number, result } = token else { return Ok(Datum::Undefined) };
        self.finish_task(number)?;
        let results = self.tasks.all.get(number as usize).map(|task| &task.results);
        Ok(results.and_then(|results| results.get(result? as usize)).cloned().unwrap_or_default())
    }

    /// Makes [`Machine::wait_for_tag`] wait for this task.
    pub fn tag_task(&mut self, tag: (Buffer, i64), number: u32) {
        self.tasks.tagged.entry(tag).or_default().push(Datum::Task { number, result: None });
    }

    pub fn wait_for_tag(&mut self, tag: (Buffer, i64)) -> Run<()> {
        let tokens = self.tasks.tagged.remove(&tag).unwrap_or_default();
        tokens.iter().try_for_each(|token| self.wait_for(token).map(drop))
    }

    /// Whether a DMA was never awaited though its tag is the program's own, so that no caller can wait for it either.
    pub fn has_abandoned_transfer(&self) -> bool {
        let is_own =
            |&(tag, _): &(Buffer, i64)| matches!(self.buffer(tag).origin, Origin::Heap | Origin::Stack);
        self.tasks.tagged.keys().any(is_own)
    }

    pub(super) fn finish_all_tasks(&mut self) -> Run<()> {
        let mut number = 0;
        // A task may start others.
        while (number as usize) < self.tasks.all.len() {
            self.finish_task(number)?;
            number += 1;
        }
        Ok(())
    }

    fn finish_task(&mut self, number: u32) -> Run<()> {
        let mut waiting = vec![number];
        while let Some(&number) = waiting.last() {
            let task = self.tasks.all.get_mut(number as usize).ok_or_else(Stop::malformed)?;
            if let Some(earlier) = task.after.pop() {
                waiting.push(earlier);
                continue;
            }
            waiting.pop();
            if let Some((op, work, captured)) = task.pending.take() {
                let results = self.run_task(op, work, captured).map_err(|stop| stop.or_at(op))?;
                self.tasks.all[number as usize].results = results;
            }
        }
        Ok(())
    }

    fn run_task(&mut self, op: Op, work: Work, captured: Saved) -> Run<Data> {
        let mut present = self.save(op)?;
        let overwritten = captured.iter().map(|(value, _)| value).chain(self.ir.results(op));
        present.extend(overwritten.map(|&value| (value, self.get(value).clone())));
        self.restore(captured);
        let results = self.nested(|machine| work(machine, op));
        self.restore(present);
        results
    }
}
