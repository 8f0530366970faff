//! Has the interpreter run single ops on known scalars. Its table of values grows with the program, so all trials
//! share one for each side.

use std::cell::RefCell;

use shakedown_core::interpret::{Budget, Data, Machine, Run};
use shakedown_core::{Ir, Op};

/// Hides the interpreter's lifetime, which cannot shrink to that of a trial.
pub trait Fold {
    /// The results of `op` on these operands.
    fn fold(&self, op: Op, operands: Data) -> Run<Data>;
}

pub fn folder(ir: &Ir) -> impl Fold {
    RefCell::new(Machine::new(ir, Budget { fuel: u64::MAX, ..Budget::default() }))
}

impl Fold for RefCell<Machine<'_>> {
    fn fold(&self, op: Op, operands: Data) -> Run<Data> {
        let machine = &mut *self.borrow_mut();
        machine.bind(machine.ir.operands(op), operands);
        machine.step(op).map(|()| machine.get_all(machine.ir.results(op)))
    }
}
