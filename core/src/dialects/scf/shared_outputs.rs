//! The shared outputs of a running `scf.forall`.
//!
//! Every iteration sees the tensors as they came in. That is only one of the allowed outcomes when an iteration
//! reads or writes an element that another writes, so such a loop is reported as a race. A use whose elements
//! cannot be told counts as a read of the whole tensor.

use super::flows::block_and_end;
use crate::dialects::shaped::eval::insertion;
use crate::interpret::{Array, Data, Datum, Machine, Run, Stop, Window};
use crate::tables::IdMap;
use crate::{Op, OpKind, Shape, Value};

pub struct SharedOutputs<'ir> {
    forall: Op,
    in_parallel: Op,
    arguments: &'ir [Value],
    initial: Data,
    results: Vec<Array>,
    iteration: usize,
    /// By output and position of the element.
    accesses: IdMap<(usize, usize), Access>,
}

struct Access {
    first_iteration: usize,
    is_shared: bool,
    is_written: bool,
}

impl<'ir> SharedOutputs<'ir> {
    pub fn new(machine: &mut Machine<'ir>, forall: Op) -> Run<Self> {
        let ir = machine.ir;
        let (body, in_parallel) = block_and_end(ir, forall, 0).ok_or_else(Stop::malformed)?;
        let initial = machine.get_all(ir.group(forall, "outputs"));
        let mut results = Vec::new();
        for tensor in &initial {
            machine.reserve(tensor.shape())?;
            results.push(Array::clone(&*tensor.array()?));
        }
        let arguments = ir.arguments(body);
        let arguments = &arguments[arguments.len().saturating_sub(initial.len())..];
        Ok(Self {
            forall,
            in_parallel,
            arguments,
            initial,
            results,
            iteration: 0,
            accesses: IdMap::default(),
        })
    }

    pub fn initial(&self) -> impl Iterator<Item = Datum> {
        self.initial.iter().cloned()
    }

    /// Notes what the iteration that just ran has read, and does its inserts.
    pub fn finish_iteration(&mut self, machine: &mut Machine) -> Run<()> {
        let ir = machine.ir;
        for output in 0..self.arguments.len() {
            self.note_reads(machine, output)?;
        }
        for insert in ir.children(self.in_parallel) {
            let dest = ir.operand(insert, "dest").ok_or_else(Stop::malformed)?;
            let first = self.arguments.first().map_or(0, |&first| ir.position(first));
            let output = ir.position(dest).wrapping_sub(first);
            let (source, window) = insertion(machine, insert)?;
            machine.insert_slice(
                &source,
                self.results.get_mut(output).ok_or_else(Stop::malformed)?,
                &window,
            )?;
            self.note_access(machine, output, &window, true)?;
        }
        self.iteration += 1;
        Ok(())
    }

    pub fn into_results(self) -> Data {
        self.results.into_iter().map(Datum::from).collect()
    }

    fn note_reads(&mut self, machine: &mut Machine, output: usize) -> Run<()> {
        let ir = machine.ir;
        for user in ir.uses(self.arguments[output]) {
            let runs_once = ir.parent_op(user.op) == Some(self.forall);
            match ir.kind(user.op) {
                OpKind::TensorDim | OpKind::TensorRank => {}
                OpKind::TensorParallelInsertSlice
                    if ir.group_range(user.op, "dest").contains(&user.index) => {}
                OpKind::TensorExtractSlice if runs_once => {
                    self.note_access(machine, output, &machine.window(user.op)?, false)?
                }
                OpKind::TensorExtract if runs_once => {
                    let index = machine.indices(user.op, "indices")?;
                    self.note_access(
                        machine,
                        output,
                        &Window::new(&index, &Shape::from_elem(1, index.len())),
                        false,
                    )?;
                }
                _ => {
                    let sizes = self.results[output].shape();
                    let whole = Window::new(&Shape::from_elem(0, sizes.len()), sizes);
                    self.note_access(machine, output, &whole, false)?;
                }
            }
        }
        Ok(())
    }

    fn note_access(
        &mut self,
        machine: &mut Machine,
        output: usize,
        window: &Window,
        is_write: bool,
    ) -> Run<()> {
        let first_iteration = self.iteration;
        machine.for_each_index(&window.sizes, |machine, index| {
            let position = self.results[output].position(&window.source_index(index))?;
            let untouched = Access { first_iteration, is_shared: false, is_written: false };
            let access = self.accesses.entry((output, position)).or_insert(untouched);
            access.is_shared |= access.first_iteration != first_iteration;
            access.is_written |= is_write;
            if access.is_shared && access.is_written {
                machine.note_race(self.forall);
            }
            Ok(())
        })
    }
}
