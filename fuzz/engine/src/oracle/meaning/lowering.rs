//! What lets output in the LLVM dialect be compared with its input: functions and globals get back the types that they
//! had, and prints are compared piece by piece.

use shakedown_core::interpret::{Datum, Event, Number};
use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::types::Signedness;
use shakedown_core::{Ir, Op, OpKind, Type, TypeData, Value};

use super::symbols::{Pair, Symbols};

/// A copy of `after` in which each lowered symbol has the type attribute of its original, which the interpreter then
/// follows. It shares the types of `before`. `None` if no symbol was lowered.
pub(super) fn with_original_types(before: &Ir, after: &Ir, symbols: &Symbols) -> Option<Ir> {
    if symbols.lowered.is_empty() {
        return None;
    }
    let mut copy =
        parse(&after.to_string(), before.context(), &ParseOptions { allow_unregistered: true }).ok()?;
    for pair in Symbols::pair_up(before, &copy).lowered {
        if before.kind(pair.before) == OpKind::FuncFunc && !keeps_numbers(before, &copy, pair) {
            continue;
        }
        for name in ["function_type", "type"] {
            if let Some(ty) = before.attr(pair.before, name) {
                copy.set_attr(pair.after, name, ty);
            }
        }
    }
    Some(copy)
}

/// Whether a function that took only numbers, or gave one, still does. A pipeline may have given them another form
/// before it lowered them.
fn keeps_numbers(before: &Ir, after: &Ir, function: Pair) -> bool {
    let is_number = |ty: Type| ty == Type::INDEX || before.is_integer(ty) || before.is_float(ty);
    let is_kept = |old: &[Type], new: &[Value]| {
        !old.iter().all(|&ty| is_number(ty))
            || old.len() == new.len() && new.iter().all(|&value| is_number(after.type_of(value)))
    };
    let old = before.signature(function.before);
    let mut returns = after.children(function.after).filter(|&op| after.op_name(op) == "llvm.return");
    after.body(function.after).is_none_or(|body| is_kept(&old.inputs, after.arguments(body)))
        && (old.results.len() != 1 || returns.all(|end| is_kept(&old.results, after.operands(end))))
}

/// Whether `op` is an `llvm.func` that takes and gives nothing, and so needs no original to be run.
pub(super) fn is_lowered_procedure(ir: &Ir, op: Op) -> bool {
    let is_bare_return = |end: Op| ir.op_name(end) != "llvm.return" || ir.operands(end).is_empty();
    ir.op_name(op) == "llvm.func"
        && ir.body(op).is_some_and(|body| ir.arguments(body).is_empty())
        && ir.children(op).all(is_bare_return)
}

/// Whether the program may print in pieces, and with wider integers, what its input printed at once.
pub(super) fn prints_in_pieces(ir: &Ir) -> bool {
    let is_piece = |op: Op| match ir.kind(op) {
        OpKind::VectorPrint => ir.has_attr(op, "punctuation"),
        _ => ir.op_name(op) == "llvm.func",
    };
    ir.walk(ir.root()).into_iter().any(is_piece)
}

/// The same output as scalars, with integers of 64 bits, and all the text between two of them as one piece.
pub(super) fn into_pieces(ir: &Ir, events: Vec<Event>) -> Vec<Event> {
    let mut pieces = Vec::new();
    for event in events {
        match event {
            Event::Text(text) => add_text(&mut pieces, &text),
            Event::Value(ty, vector) if let Some(vector_type) = ir.as_vector(ty) => {
                let shape = if vector_type.shape.is_empty() { &[1] } else { &vector_type.shape[..] };
                let mut lanes = vector.lanes().iter().map(|lane| widened(ir, vector_type.element, lane));
                add_rows(&mut pieces, shape, &mut lanes);
            }
            Event::Value(ty, scalar) if ir.is_scalar(ty) => pieces.push(widened(ir, ty, &scalar)),
            other => pieces.push(other),
        }
    }
    pieces
}

fn add_text(pieces: &mut Vec<Event>, text: &str) {
    match pieces.last_mut() {
        Some(Event::Text(earlier)) => earlier.to_mut().push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Event::Text(text.to_owned().into())),
    }
}

fn add_rows(pieces: &mut Vec<Event>, shape: &[i64], lanes: &mut dyn Iterator<Item = Event>) {
    let Some((&size, inner)) = shape.split_first() else {
        pieces.push(lanes.next().unwrap_or(Event::Value(Type::I64, Datum::Undefined)));
        return;
    };
    for row in 0..size {
        add_text(pieces, if row == 0 { "( " } else { ", " });
        add_rows(pieces, inner, lanes);
    }
    add_text(pieces, " )");
}

fn widened(ir: &Ir, ty: Type, scalar: &Datum) -> Event {
    match (ir.type_data(ty), Number::of(ir, ty), scalar.as_bits()) {
        (&TypeData::Integer { width: 2..64, signedness }, Ok(number), Some(bits))
            if signedness != Signedness::Unsigned =>
        {
            Event::Value(Type::I64, (number.signed(bits) as i64).into())
        }
        _ => Event::Value(ty, scalar.clone()),
    }
}
