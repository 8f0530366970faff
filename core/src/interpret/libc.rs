//! The few functions of the C library through which a program can touch memory, or run code, behind a pass's back.

use super::{Data, Datum, Machine, Run};
use crate::types::FunctionType;

impl Machine<'_> {
    /// Does what the function `name` does; `None` if none has that name and signature.
    pub(super) fn call_libc(
        &mut self,
        name: &str,
        signature: &FunctionType,
        arguments: &[Datum],
    ) -> Run<Option<Data>> {
        let are_scalars = arguments.iter().all(|argument| matches!(argument, Datum::Bits(..)));
        let result = match (name, arguments) {
            _ if signature.results.len() > 1 || signature.results.iter().any(|&ty| self.ir.is_shaped(ty)) => {
                return Ok(None);
            }
            ("memset", [target, byte, size]) if are_scalars => {
                let byte = byte.bits()? as u8;
                self.store_at(target.index()?, size.index()?, |_| Some(byte))?;
                target.clone()
            }
            ("memcpy" | "memmove", [target, source, size]) if are_scalars => {
                self.move_bytes(target.index()?, source.index()?, size.index()?)?;
                target.clone()
            }
            ("pthread_once", [flag @ Datum::Bits(..), Datum::Function(routine)])
                if self.ir.signature(*routine).inputs.is_empty() =>
            {
                self.run_once(flag.index()?, *routine)?;
                Datum::ZERO
            }
            ("usleep", [Datum::Bits(..)]) => Datum::ZERO,
            _ => return Ok(None),
        };
        Ok(Some(signature.results.iter().map(|_| result.clone()).collect()))
    }

    fn run_once(&mut self, flag: i64, routine: crate::Op) -> Run<()> {
        /// The size of glibc's flag, and what it holds afterwards.
        const FLAG: [u8; 4] = [2, 0, 0, 0];
        if !self.load_at(flag, FLAG.len() as i64)?.bool()? {
            self.call(routine, Data::new())?;
        }
        self.store_at(flag, FLAG.len() as i64, |at| Some(FLAG[at as usize]))
    }
}
