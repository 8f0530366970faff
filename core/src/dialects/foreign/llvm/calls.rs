//! Calls of an `llvm.func`, and the functions of the C library and the runner that lowered code calls.
//!
//! The type of such a function is a property, and only text. If it also has the attribute `function_type`, that is the
//! type that it had before it was lowered, and [`Machine::call`] takes and gives values of those types. A memref is then
//! passed member by member, and several results come back in a struct, as is MLIR's default.

use smallvec::smallvec;

use super::lowered::{self, lower, raise, spelled_out};
use super::{aggregate, memory};
use crate::dialects::foreign::property;
use crate::interpret::{Data, Datum, Machine, MemRef, Origin, Run, Stop, Trap};
use crate::types::{FloatKind, FunctionType, MemRefType};
use crate::{Context, Op, Type, TypeData};

pub(super) fn call(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let mut operands = ir.operands(op);
    let callee = match property(ir, op, "callee") {
        Some(name) => {
            machine.symbols.resolve(ir, op, name).ok_or_else(|| Stop::unsupported("a dangling symbol"))?
        }
        None => machine.get(*operands.split_off_first().ok_or_else(Stop::malformed)?).function()?,
    };
    let arguments = machine.get_all(operands);
    if ir.body(callee).is_some() {
        return run(machine, callee, arguments);
    }
    let name = ir.symbol_name(callee).and_then(|name| ir.as_str(name)).unwrap_or_default();
    if let Some(results) = call_runtime(machine, op, name, &arguments)? {
        return Ok(results);
    }
    if ir.has_attr(callee, "function_type") {
        let (signature, mut rest) = (ir.signature(callee), &arguments[..]);
        let arguments =
            signature.inputs.iter().map(|&ty| take_argument(machine, &mut rest, ty)).collect::<Run<_>>()?;
        let results = machine.call(callee, arguments)?;
        return pack_results(machine, op, &results, &signature.results);
    }
    let mut inputs = ir.types_of(operands);
    // The runner takes the bits of a short float.
    match name {
        "printF16" => inputs = vec![ir.float_type(FloatKind::F16)],
        "printBF16" => inputs = vec![ir.float_type(FloatKind::BF16)],
        _ => {}
    }
    let results = machine.call_library(
        name,
        &FunctionType { inputs, results: ir.types_of(ir.results(op)) },
        &arguments,
    )?;
    results.ok_or_else(|| Stop::unsupported(format_args!("a call to @{name}, which has no body")))
}

/// Runs the body of `function` on values of the types that it had before it was lowered.
pub(crate) fn call_lowered(machine: &mut Machine, function: Op, arguments: &[Datum]) -> Run<Data> {
    let (ir, mut passed) = (machine.ir, Data::new());
    let signature = ir.signature(function);
    let mentioned = signature.inputs.iter().chain(&signature.results);
    let parameters = ir.body(function).map_or(&[][..], |body| ir.arguments(body));
    for (argument, &ty) in arguments.iter().zip(&signature.inputs) {
        let (value, first) = (lower(machine, function, argument, ty)?, passed.len());
        match ir.is_memref(ty) {
            true => {
                passed.extend(spelled_out(machine, &value)?.lanes().iter().flat_map(Datum::lanes).cloned())
            }
            false => passed.push(value),
        }
        let has_index = ir.is_memref(ty) || ty == Type::INDEX;
        let mut widths =
            parameters.iter().take(passed.len()).skip(first).map(|&it| ir.bit_width(ir.type_of(it)));
        if has_index && widths.any(|width| width.is_some_and(|width| width != i64::BITS)) {
            return Err(other_convention());
        }
    }
    let is_unknown =
        |&ty: &Type| matches!(ir.type_data(ty), TypeData::Dialect { .. } | TypeData::Function(_));
    if passed.len() != parameters.len() || mentioned.into_iter().any(is_unknown) {
        return Err(other_convention());
    }
    let returned = run(machine, function, passed)?.pop();
    raise_results(machine, function, returned)
}

/// The results of `function`, given what its `llvm.return` has packed them into.
pub(crate) fn raise_results(machine: &mut Machine, function: Op, returned: Option<Datum>) -> Run<Data> {
    let (ir, signature) = (machine.ir, machine.ir.signature(function));
    if returned.is_some() == signature.results.is_empty() {
        return Err(other_convention());
    }
    let returned = returned.unwrap_or_default();
    let result =
        |number| if signature.results.len() == 1 { Some(&returned) } else { returned.lanes().get(number) };
    let raised = signature.results.iter().enumerate().map(|(number, &ty)| match result(number) {
        Some(Datum::Bits(..)) if ir.is_memref(ty) => Err(other_convention()),
        Some(Datum::Array(_)) if ir.is_scalar(ty) => Err(other_convention()),
        result => raise(machine, result.unwrap_or(&Datum::Undefined), ty),
    });
    raised.collect()
}

fn other_convention() -> Stop {
    Stop::unsupported("a function that is lowered with another calling convention")
}

fn run(machine: &mut Machine, function: Op, arguments: Data) -> Run<Data> {
    machine.in_allocation_scope(function, |machine| Ok(machine.run_function(function, arguments)?.values))
}

/// The argument of type `ty` that the first of the lowered arguments in `rest` stand for.
fn take_argument(machine: &mut Machine, rest: &mut &[Datum], ty: Type) -> Run<Datum> {
    let mut take = |count: usize| rest.split_off(..count).map(<[Datum]>::to_vec).ok_or_else(other_convention);
    let value = match (machine.ir.is_memref(ty), machine.ir.rank(ty)) {
        (false, _) => take(1)?.remove(0),
        (true, None) => aggregate(take(2)?)?,
        (true, Some(rank)) => {
            aggregate([take(3)?, vec![aggregate(take(rank)?)?, aggregate(take(rank)?)?]].concat())?
        }
    };
    raise(machine, &value, ty)
}

fn pack_results(machine: &mut Machine, op: Op, results: &[Datum], types: &[Type]) -> Run<Data> {
    let mut members = Vec::new();
    for (result, &ty) in results.iter().zip(types) {
        if machine.ir.is_memref(ty) && machine.ir.rank(ty).is_none() {
            return Err(Stop::unsupported(
                "an unranked memref that a declared function gives to lowered code",
            ));
        }
        let value = lower(machine, op, result, ty)?;
        members.push(spelled_out(machine, &value)?);
    }
    Ok(if members.len() > 1 { smallvec![aggregate(members)?] } else { members.into() })
}

/// That of `max_align_t` on 64-bit targets.
const MALLOC_ALIGNMENT: i64 = 16;

/// Does what the function `name` does with pointers; `None` if it is none of those that conversions call.
fn call_runtime(machine: &mut Machine, op: Op, name: &str, arguments: &[Datum]) -> Run<Option<Data>> {
    match (name, arguments) {
        ("malloc", [size]) | ("aligned_alloc", [_, size]) => {
            let buffer = machine.new_buffer(op, Origin::Heap, Type::I8, size.index()?)?;
            let alignment = if let [asked, _] = arguments { asked.index()? } else { MALLOC_ALIGNMENT };
            machine.align(buffer, alignment);
            return Ok(Some(smallvec![machine.start_of(buffer).into()]));
        }
        ("free", [pointer]) if *pointer == Datum::ZERO => {}
        ("free", [pointer]) => {
            let address = pointer.index()?;
            let buffer = machine.buffer_at(address).filter(|&buffer| machine.start_of(buffer) == address);
            machine
                .free(buffer.ok_or_else(|| {
                    Trap::InvalidFree.because("frees an address at which no buffer starts")
                })?)?;
        }
        ("abort", []) => return Err(Trap::Assertion.because("calls abort")),
        ("printString" | "puts", [pointer]) => {
            let text = string_at(machine, pointer.index()?)?;
            machine.print_text(if name == "puts" { text + "\n" } else { text });
        }
        ("memrefCopy", [size, source, target]) => {
            let (source, target) =
                (memref_at(machine, source, Type::I8)?, memref_at(machine, target, Type::I8)?);
            copy_elements(machine, &source, &target, size.index()?)?;
        }
        (_, [pointer])
            if let Some(ty) =
                name.strip_prefix("_mlir_ciface_").and_then(|it| printed_type(machine.ir, it)) =>
        {
            let memref = memref_at(machine, pointer, machine.ir.element_or_self(ty))?;
            return print_memref(machine, name, memref, ty);
        }
        (_, [_, _]) if let Some(ty) = printed_type(machine.ir, name) => {
            let memref = lowered::unranked(machine, arguments, machine.ir.element_or_self(ty))?;
            return print_memref(machine, name, memref, ty);
        }
        _ => return Ok(None),
    }
    Ok(Some(machine.ir.results(op).iter().map(|_| Datum::ZERO).collect()))
}

/// The unranked memref that the helper `name` prints.
fn printed_type(cx: &Context, name: &str) -> Option<Type> {
    let suffix = name.strip_prefix("printMemref")?.to_lowercase();
    let element = match suffix.strip_prefix('i') {
        Some("nd") => Type::INDEX,
        Some(width) => cx.integer_type(
            width.parse().ok().filter(|width| (1..=64).contains(width))?,
            crate::types::Signedness::Signless,
        ),
        None => cx.float_type(FloatKind::from_keyword(&suffix)?),
    };
    cx.memref_from(MemRefType { shape: None, element, layout: None, space: None }).ok()
}

fn print_memref(machine: &mut Machine, name: &str, memref: MemRef, ty: Type) -> Run<Option<Data>> {
    machine.call_library(name, &FunctionType { inputs: vec![ty], results: Vec::new() }, &[memref.into()])
}

/// The memref whose rank and descriptor's address lie at `pointer`.
fn memref_at(machine: &mut Machine, pointer: &Datum, element: Type) -> Run<MemRef> {
    let members =
        memory::load_value(machine, pointer.index()?, machine.ir.dialect_type("llvm.struct", "(i64, ptr)"))?;
    lowered::unranked(machine, members.lanes(), element)
}

fn copy_elements(machine: &mut Machine, source: &MemRef, target: &MemRef, size: i64) -> Run<()> {
    machine.for_each_index(&source.sizes, |machine, index| {
        let at = |memref: &MemRef| {
            machine.address_of(memref).wrapping_add(memref.address(index).wrapping_mul(size))
        };
        machine.move_bytes(at(target), at(source), size)
    })
}

fn string_at(machine: &mut Machine, start: i64) -> Run<String> {
    let mut bytes = Vec::new();
    loop {
        machine.burn(1)?;
        match machine.load_at(start.wrapping_add(bytes.len() as i64), 1)?.bits()? {
            0 => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
            byte => bytes.push(byte as u8),
        }
    }
}
