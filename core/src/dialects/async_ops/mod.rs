//! The `async` dialect: tasks, and waiting for them. The interpreter runs a task as late as it may.

mod syntax;

use crate::interpret::{Data, Datum, Machine, Run};
use crate::ops::type_rules::ANY;
use crate::ops::{Effects, OpDef, RegionShape, TypeRule};
use crate::{Context, Ir, Op, OpKind, Result, Traits, Type, TypeData, Value, ensure};

pub fn token_type(cx: &Context) -> Type {
    cx.dialect_type("async.token", "")
}

/// The type of a `payload` that a task has yet to give.
pub fn value_type(cx: &Context, payload: Type) -> Type {
    cx.dialect_type("async.value", &cx.show_type(payload))
}

const TOKEN: TypeRule = TypeRule::new("!async.token", |cx, ty| ty == token_type(cx)).only(token_type);
const VALUE: TypeRule = TypeRule::new("an !async.value", |cx, ty| payload_text(cx, ty).is_some());
const AWAITABLE: TypeRule = TypeRule::new("an !async.token or !async.value", |cx, ty| {
    ty == token_type(cx) || payload_text(cx, ty).is_some()
});

pub(super) fn records() -> Vec<OpDef> {
    vec![
        OpDef::new(OpKind::AsyncExecute)
            .traits(Traits::SEGMENTED | Traits::ALLOCATION_SCOPE)
            .operands("dependencies", TOKEN)
            .operands("bodyOperands", AWAITABLE)
            .result("token", TOKEN)
            .results("bodyResults", VALUE)
            .effects("dependencies", Effects::AWAITED)
            .effects("bodyOperands", Effects::AWAITED)
            .effects("token", Effects::SIGNALS)
            .region("bodyRegion", RegionShape::OneBlock, Some(OpKind::AsyncYield))
            .syntax(syntax::parse_execute, syntax::print_execute)
            .result_name("token")
            .verify(verify_execute)
            .evaluate_all(execute),
        (OpDef::new(OpKind::AsyncYield).traits(Traits::TERMINATOR | Traits::PURE))
            .operands("operands", ANY)
            .inside(&[OpKind::AsyncExecute])
            .format("($operands^ `:` type($operands))? attr-dict")
            .verify(verify_yield),
        (OpDef::new(OpKind::AsyncAwait).traits(Traits::UNKNOWN_EFFECTS))
            .operand("operand", AWAITABLE)
            .effects("operand", Effects::AWAITED)
            .optional_result("result", ANY)
            .syntax(syntax::parse_await, syntax::print_await)
            .verify(verify_await)
            .evaluate_all(wait),
    ]
}

fn payload_text(cx: &Context, ty: Type) -> Option<&str> {
    match cx.type_data(ty) {
        TypeData::Dialect { name, body } if &**name == "async.value" => Some(body),
        _ => None,
    }
}

/// Whether each of `wrapped` is an `!async.value` of the type of the one in `payloads`.
fn wraps(ir: &Ir, wrapped: &[Value], payloads: &[Value]) -> bool {
    let squeezed = |text: &str| text.replace(' ', "");
    let holds = |(&wrapped, &payload): (&Value, &Value)| {
        payload_text(ir, ir.type_of(wrapped)).map(squeezed)
            == Some(squeezed(&ir.show_type(ir.type_of(payload))))
    };
    wrapped.len() == payloads.len() && wrapped.iter().zip(payloads).all(holds)
}

fn verify_execute(ir: &Ir, op: Op) -> Result<()> {
    let arguments = ir.body(op).map_or(&[][..], |body| ir.arguments(body));
    ensure!(
        ir,
        op,
        wraps(ir, ir.group(op, "bodyOperands"), arguments),
        "body must take what its operands hold"
    );
    Ok(())
}

fn verify_yield(ir: &Ir, op: Op) -> Result<()> {
    let promised = ir.parent_op(op).and_then(|task| ir.results(task).get(1..)).unwrap_or_default();
    ensure!(ir, op, wraps(ir, promised, ir.operands(op)), "must yield what the results of its task hold");
    Ok(())
}

fn verify_await(ir: &Ir, op: Op) -> Result<()> {
    let is_token = ir.types_of(ir.operands(op)) == [token_type(ir)];
    let values = if is_token { &[] } else { ir.operands(op) };
    ensure!(ir, op, wraps(ir, values, ir.results(op)), "must give what its operand holds");
    Ok(())
}

fn execute(machine: &mut Machine, op: Op) -> Run<Data> {
    let ir = machine.ir;
    let number = machine.start_task(op, ir.operands(op), |machine, op| {
        let given = machine.get_all(machine.ir.group(op, "bodyOperands"));
        let arguments: Data = given.iter().map(|value| machine.wait_for(value)).collect::<Run<_>>()?;
        machine.run_region(op, 0, arguments)
    })?;
    Ok((0..ir.results(op).len() as u32).map(|at| Datum::Task { number, result: at.checked_sub(1) }).collect())
}

fn wait(machine: &mut Machine, op: Op) -> Run<Data> {
    let value = machine.wait_for(&machine.operand(op, "operand")?.clone())?;
    Ok(machine.ir.results(op).iter().map(|_| value.clone()).collect())
}
