//! Stands in for declared functions. A call is printed with its arguments, so calls are compared as prints
//! are. In the input it gets made-up results, and in the output the same ones again.

use shakedown_core::interpret::{Data, Datum, Host, Machine, Origin, Run, Stop};
use shakedown_core::{Ir, Op, TypeData};

use super::name_of;
use super::samples::Sampler;
use super::values::{Placement, from_plain, to_plain};

/// One call in the run of the input.
pub(super) struct Call {
    function: Op,
    results: Data,
}

pub(super) struct Recorder {
    pub sampler: Sampler,
    pub calls: Vec<Call>,
}

pub(super) struct Replayer<'a> {
    pub before: &'a Ir,
    pub calls: std::slice::Iter<'a, Call>,
    /// Set when the output makes a call that the input does not make at that point.
    pub stray_call: Option<Op>,
}

impl Host for Recorder {
    fn call(&mut self, machine: &mut Machine, function: Op, arguments: Data) -> Run<Data> {
        let ir = machine.ir;
        enact_call(machine, function, &arguments, |position| may_access(ir, function, position, "read"))?;
        let types = &ir.signature(function).results;
        let results: Data = types.iter().map(|&ty| self.sampler.sample(machine, ty)).collect::<Run<_>>()?;
        self.calls.push(Call { function, results: results.clone() });
        hand_over(machine, function, &arguments, results)
    }
}

impl Host for Replayer<'_> {
    fn call(&mut self, machine: &mut Machine, function: Op, arguments: Data) -> Run<Data> {
        let (before, ir) = (self.before, machine.ir);
        let Some(call) =
            self.calls.next().filter(|call| name_of(before, call.function) == name_of(ir, function))
        else {
            self.stray_call = Some(function);
            return Err(Stop::unsupported("a call that the input does not make"));
        };
        let original = before.signature(call.function);
        let (arguments, out_params) =
            arguments.split_at_checked(original.inputs.len()).ok_or_else(unknown_change)?;
        enact_call(machine, function, arguments, |position| {
            may_access(before, call.function, position, "read")
        })?;
        for (position, (argument, &ty)) in arguments.iter().zip(&original.inputs).enumerate() {
            if let Datum::MemRef(memref) = argument
                && before.is_tensor(ty)
                && may_access(before, call.function, position, "write")
            {
                let garbage = machine.filled(&memref.sizes, Datum::Undefined)?;
                machine.store_all(memref, &garbage)?;
            }
        }
        let mut out_params = out_params.iter();
        let mut returned = Data::new();
        for (result, &ty) in call.results.iter().zip(&original.results) {
            let is_buffer = before.is_shaped(ty) && !before.is_vector(ty);
            match is_buffer.then(|| out_params.next()).flatten() {
                Some(out_param) => machine.store_all(&*out_param.memref()?, &*result.array()?)?,
                None => returned.push(result.clone()),
            }
        }
        hand_over(machine, function, arguments, returned)
    }
}

/// Prints the call, and calls back each function that it is handed and that takes and gives nothing.
fn enact_call(
    machine: &mut Machine,
    function: Op,
    arguments: &[Datum],
    is_read: impl Fn(usize) -> bool,
) -> Run<()> {
    let ir = machine.ir;
    machine.print_text(format!("call @{}", name_of(ir, function)));
    for (position, (argument, &ty)) in arguments.iter().zip(&ir.signature(function).inputs).enumerate() {
        if is_read(position) {
            // Which address a buffer has is no part of the meaning.
            let is_address = argument.as_bits().is_some_and(|bits| machine.buffer_at(bits as i64).is_some());
            let plain = if is_address { Datum::Token } else { to_plain(machine, argument)? };
            machine.print_value(ty, plain);
        }
    }
    for argument in arguments {
        if let Datum::Function(callback) = *argument
            && ir.signature(callback).inputs.is_empty()
            && ir.signature(callback).results.is_empty()
            && ir.body(callback).is_some()
        {
            machine.call(callback, Data::new())?;
        }
    }
    Ok(())
}

/// By the convention that deallocation follows, the caller owns the memrefs that it gets.
fn hand_over(machine: &mut Machine, function: Op, arguments: &[Datum], mut results: Data) -> Run<Data> {
    let types = &machine.ir.signature(function).results;
    if types.len() != results.len() {
        return Err(unknown_change());
    }
    let first_token =
        types.iter().position(|&ty| matches!(machine.ir.type_data(ty), TypeData::Dialect { .. }));
    follow_tasks(machine, arguments, first_token.map(|position| &mut results[position]))?;
    let placement = Placement { source: function, origin: Origin::Heap, gap: 0 };
    types.iter().zip(&results).map(|(&ty, plain)| from_plain(machine, ty, plain, placement)).collect()
}

/// By the same convention, the tasks that a function is handed are done once its first token is, or else once it returns.
fn follow_tasks(machine: &mut Machine, arguments: &[Datum], mut first_token: Option<&mut Datum>) -> Run<()> {
    for argument in arguments {
        let &Datum::Task { number, .. } = argument else { continue };
        match first_token.take() {
            Some(token) => *token = Datum::Task { number, result: None },
            None => drop(machine.wait_for(argument)?),
        }
    }
    Ok(())
}

/// A declared function may read and write an argument, unless `bufferization.access` says less.
fn may_access(ir: &Ir, function: Op, position: usize, access: &str) -> bool {
    let declared =
        ir.argument_attr(function, position, "bufferization.access").and_then(|attr| ir.as_str(attr));
    declared.is_none_or(|declared| declared.contains(access))
}

fn unknown_change() -> Stop {
    Stop::unsupported("a declared function whose signature changed in an unknown way")
}
