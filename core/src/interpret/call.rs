//! Calls: to functions with a body, to the runner's helpers and the C library, and to a host for the rest.

use super::{Data, Machine, Run, Stop};
use crate::Op;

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
        let outer_activation =
            self.active_functions.contains(&function).then(|| self.save(function)).transpose()?;
        self.active_functions.push(function);
        let mut results = self.run_region(function, 0, arguments);
        if self.active_functions.len() == 1 {
            results = results.and_then(|results| self.finish_all_tasks().map(|()| results));
        }
        self.active_functions.pop();
        self.restore(outer_activation.unwrap_or_default());
        results
    }

    fn call_declared(&mut self, function: Op, arguments: Data) -> Run<Data> {
        let ir = self.ir;
        let name = ir.symbol_name(function).and_then(|name| ir.as_str(name)).unwrap_or_default();
        if self.call_runner_helper(name, ir.signature(function), &arguments)? {
            return Ok(Data::new());
        }
        if let Some(results) = self.call_libc(name, ir.signature(function), &arguments)? {
            return Ok(results);
        }
        if let Some(result) = self.call_libm(name, ir.signature(function), &arguments) {
            return Ok(Data::from_iter([result?]));
        }
        let Some(host) = self.host.take() else {
            return Err(Stop::unsupported(format_args!("a call to @{name}, which has no body")));
        };
        let results = host.call(self, function, arguments);
        self.host = Some(host);
        results
    }
}
