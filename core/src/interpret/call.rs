//! Calls: to functions with a body, to the runner's helpers and the C library, and to a host for the rest.

use super::{Data, Datum, Exit, Machine, Run, Stop};
use crate::Op;
use crate::dialects::complex;
use crate::dialects::foreign::llvm::{call_lowered, raise_results};
use crate::types::FunctionType;

/// Stands in for the functions that a program only declares.
pub trait Host {
    fn call(&mut self, machine: &mut Machine, function: Op, arguments: Data) -> Run<Data>;
}

impl Machine<'_> {
    /// The op that the symbol reference in the attribute `name` of `user` names.
    pub fn symbol(&self, user: Op, name: &str) -> Run<Op> {
        self.symbols.resolve_attr(self.ir, user, name).ok_or_else(|| Stop::unsupported("a dangling symbol"))
    }

    /// Runs a function-like op; `arguments` are for all arguments of its entry block.
    pub fn call(&mut self, function: Op, arguments: Data) -> Run<Data> {
        if self.ir.body(function).is_none() {
            return self.call_declared(function, arguments);
        }
        if self.ir.op_name(function) == "llvm.func" {
            return call_lowered(self, function, &arguments);
        }
        // A function whose type cannot be lowered may still have had its return lowered.
        match self.run_function(function, arguments)? {
            Exit { terminator: Some(end), mut values } if self.ir.opaque(end).is_some() => {
                raise_results(self, function, values.pop())
            }
            exit => Ok(exit.values),
        }
    }

    pub(crate) fn run_function(&mut self, function: Op, arguments: Data) -> Run<Exit> {
        let height = self.frame_height();
        let outer_activation =
            self.active_functions.contains(&function).then(|| self.save(function)).transpose()?;
        self.active_functions.push(function);
        let mut results = self.run_to_exit(function, 0, arguments);
        if self.active_functions.len() == 1 {
            results = results.and_then(|results| self.finish_all_tasks().map(|()| results));
        }
        self.active_functions.pop();
        self.cut_frame(height);
        self.restore(outer_activation.unwrap_or_default());
        results
    }

    /// `None` unless the runner or the C library has a function of this name and signature.
    pub(crate) fn call_library(
        &mut self,
        name: &str,
        signature: &FunctionType,
        arguments: &[Datum],
    ) -> Run<Option<Data>> {
        if self.call_runner_helper(name, signature, arguments)? {
            return Ok(Some(Data::new()));
        }
        match self
            .call_libm(name, signature, arguments)
            .or_else(|| complex::call_libm(self, name, signature, arguments))
        {
            Some(result) => Ok(Some(Data::from_iter([result?]))),
            None => self.call_libc(name, signature, arguments),
        }
    }

    fn call_declared(&mut self, function: Op, arguments: Data) -> Run<Data> {
        let ir = self.ir;
        let name = ir.symbol_name(function).and_then(|name| ir.as_str(name)).unwrap_or_default();
        if let Some(results) = self.call_library(name, ir.signature(function), &arguments)? {
            return Ok(results);
        }
        let Some(host) = self.host.take() else {
            return Err(Stop::unsupported(format_args!("a call to @{name}, which has no body")));
        };
        let results = host.call(self, function, arguments);
        self.host = Some(host);
        results
    }
}
