//! The small pieces of code that the deallocation passes emit. Logic on known conditions is folded as it is built.

use shakedown_core::dialects::arith::IntegerPredicate;
use shakedown_core::ir::{Slice, Values};
use shakedown_core::types::MemRefType;
use shakedown_core::{Builder, Ir, Mixed, NewOp, Op, OpKind, Region, Result, Shape, Type, Value};

/// A truth value, known now or only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Known(bool),
    Runtime(Value),
}

impl Condition {
    pub const FALSE: Self = Self::Known(false);
    pub const TRUE: Self = Self::Known(true);

    pub fn of(ir: &Ir, value: Value) -> Self {
        ir.constant_integer(value).map_or(Self::Runtime(value), |number| Self::Known(number != 0))
    }

    pub fn value(self, builder: &mut Builder) -> Value {
        match self {
            Self::Known(truth) => builder.boolean(truth),
            Self::Runtime(value) => value,
        }
    }

    pub fn and(self, builder: &mut Builder, other: Self) -> Self {
        self.combine(builder, other, OpKind::ArithAndi, true)
    }

    pub fn or(self, builder: &mut Builder, other: Self) -> Self {
        self.combine(builder, other, OpKind::ArithOri, false)
    }

    pub fn not(self, builder: &mut Builder) -> Self {
        match self {
            Self::Known(truth) => Self::Known(!truth),
            Self::Runtime(value) => {
                let ones = builder.boolean(true);
                Self::Runtime(builder.binary(OpKind::ArithXori, value, ones))
            }
        }
    }

    fn combine(self, builder: &mut Builder, other: Self, kind: OpKind, neutral: bool) -> Self {
        match (self, other) {
            (Self::Known(truth), rest) | (rest, Self::Known(truth)) => {
                if truth == neutral {
                    rest
                } else {
                    Self::Known(truth)
                }
            }
            _ if self == other => self,
            (Self::Runtime(left), Self::Runtime(right)) => Self::Runtime(builder.binary(kind, left, right)),
        }
    }
}

pub fn compare(builder: &mut Builder, predicate: IntegerPredicate, left: Value, right: Value) -> Condition {
    Condition::Runtime(builder.compare(predicate, left, right))
}

/// A number that is the same for all views of one allocation. Given such a number, it is that number.
pub fn address(builder: &mut Builder, memref: Value) -> Value {
    if builder.ir.type_of(memref) == Type::INDEX {
        return memref;
    }
    builder.value(NewOp::new(OpKind::MemRefExtractAlignedPointerAsIndex).operand(memref), Type::INDEX)
}

pub fn dimension(builder: &mut Builder, memref: Value, dimension: Value) -> Value {
    builder.value(NewOp::new(OpKind::MemRefDim).operand(memref).operand(dimension), Type::INDEX)
}

pub fn copy(builder: &mut Builder, source: Value, target: Value) {
    builder.add(NewOp::new(OpKind::MemRefCopy).operand(source).operand(target));
}

pub fn load(builder: &mut Builder, memref: Value, index: Value) -> Value {
    let element = builder.ir.element_or_self(builder.ir.type_of(memref));
    builder.value(NewOp::new(OpKind::MemRefLoad).operand(memref).operand(index), element)
}

pub fn store(builder: &mut Builder, value: Value, memref: Value, index: Value) {
    builder.add(NewOp::new(OpKind::MemRefStore).operand(value).operand(memref).operand(index));
}

/// A memref that starts where the allocation of `view` does, if its layout lets one be made.
pub fn base_buffer(builder: &mut Builder, view: Value) -> Result<Value> {
    let (context, ty) = (builder.ir.context(), builder.ir.type_of(view));
    let Some(memref) = context.as_memref(ty) else {
        return Ok(view);
    };
    let start =
        context.memref_from(MemRefType { shape: Some(Shape::new()), layout: None, ..memref.clone() })?;
    Ok(match context.rank(ty) {
        None => {
            let at_zero = Slice {
                offsets: [Mixed::Static(0)].into_iter().collect(),
                sizes: Default::default(),
                strides: Default::default(),
            };
            builder.value(
                NewOp::new(OpKind::MemRefReinterpretCast).operand(view).slice(&context, &at_zero),
                start,
            )
        }
        Some(rank) if context.strided_layout(ty).is_some() => {
            let metadata = NewOp::new(OpKind::MemRefExtractStridedMetadata).operand(view).result(start);
            let metadata = builder.add(metadata.results(std::iter::repeat_n(Type::INDEX, 1 + 2 * rank)));
            builder.ir.results(metadata)[0]
        }
        Some(_) => view,
    })
}

/// A `memref.dealloc` that runs when `condition` holds.
pub fn free_if(builder: &mut Builder, condition: Condition, memref: Value) {
    when(builder, condition, |builder| _ = builder.add(NewOp::new(OpKind::MemRefDealloc).operand(memref)));
}

/// The code of `then`, which runs when `condition` holds.
pub fn when(builder: &mut Builder, condition: Condition, then: impl FnOnce(&mut Builder)) {
    match condition {
        Condition::Known(false) => {}
        Condition::Known(true) => then(builder),
        Condition::Runtime(value) => {
            let ((region, block), otherwise) =
                (builder.ir.new_region_with_block([]), builder.ir.new_region());
            then(&mut builder.at_end(block));
            builder.at_end(block).add(NewOp::new(OpKind::ScfYield));
            builder.add(NewOp::new(OpKind::ScfIf).operand(value).region(region).region(otherwise));
        }
    }
}

/// A `bufferization.dealloc`. Returns whether each retained memref has come to own its buffer.
pub fn release(builder: &mut Builder, owners: &[(Value, Condition)], retained: &[Value]) -> Vec<Condition> {
    let conditions: Values = owners.iter().map(|(_, condition)| condition.value(builder)).collect();
    let dealloc = NewOp::new(OpKind::BufferizationDealloc)
        .operands(owners.iter().map(|&(memref, _)| memref))
        .operands(conditions)
        .operands(retained)
        .results(retained.iter().map(|_| Type::I1));
    let dealloc = builder.add(dealloc);
    builder.ir.results(dealloc).iter().copied().map(Condition::Runtime).collect()
}

/// The memrefs of a `bufferization.dealloc`, each with its condition, leaving out those that it never frees.
pub fn released(ir: &Ir, dealloc: Op) -> Vec<(Value, Condition)> {
    let conditions = ir.group(dealloc, "conditions").iter().map(|&value| Condition::of(ir, value));
    let all = ir.group(dealloc, "memrefs").iter().copied().zip(conditions);
    all.filter(|&(_, condition)| condition != Condition::FALSE).collect()
}

/// Erases the op at which `builder` stands, with `conditions` in place of those of its results that are used.
pub fn replace_with_conditions(builder: &mut Builder, op: Op, conditions: &[Condition]) {
    for (result, condition) in builder.ir.results(op).to_vec().into_iter().zip(conditions) {
        if builder.ir.is_used(result) {
            let value = condition.value(builder);
            builder.ir.replace_all_uses(result, value);
        }
    }
    builder.ir.erase(op);
}

/// The value of `then` where `condition` holds and that of `otherwise` elsewhere; only that one's code runs.
pub fn choose(
    builder: &mut Builder,
    condition: Condition,
    then: impl FnOnce(&mut Builder) -> Result<Value>,
    otherwise: impl FnOnce(&mut Builder) -> Result<Value>,
) -> Result<Value> {
    match condition {
        Condition::Known(true) => then(builder),
        Condition::Known(false) => otherwise(builder),
        Condition::Runtime(value) => {
            let ((first, ty), (second, _)) = (arm(builder, then)?, arm(builder, otherwise)?);
            Ok(builder.value(NewOp::new(OpKind::ScfIf).operand(value).region(first).region(second), ty))
        }
    }
}

/// An `scf.for` from `start` to `end` that carries one value. `step` gets the index and that value.
pub fn fold_range(
    builder: &mut Builder,
    [start, end]: [Value; 2],
    initial: Value,
    step: impl FnOnce(&mut Builder, Value, Value) -> Value,
) -> Value {
    let (one, ty) = (builder.index(1), builder.ir.type_of(initial));
    let (region, body) = builder.ir.new_region_with_block([]);
    let (index, carried) = (builder.ir.add_argument(body, Type::INDEX), builder.ir.add_argument(body, ty));
    let next = step(&mut builder.at_end(body), index, carried);
    builder.at_end(body).add(NewOp::new(OpKind::ScfYield).operand(next));
    let bounded = NewOp::new(OpKind::ScfFor).operand(start).operand(end).operand(one);
    builder.value(bounded.operand(initial).region(region), ty)
}

/// An `scf.for` from zero to `end`. `step` gets the index.
pub fn repeat(builder: &mut Builder, end: Value, step: impl FnOnce(&mut Builder, Value)) {
    let (zero, one) = (builder.index(0), builder.index(1));
    let (region, body) = builder.ir.new_region_with_block([]);
    let index = builder.ir.add_argument(body, Type::INDEX);
    step(&mut builder.at_end(body), index);
    builder.at_end(body).add(NewOp::new(OpKind::ScfYield));
    let no_values: [Value; 0] = [];
    builder.add(
        NewOp::new(OpKind::ScfFor).operand(zero).operand(end).operand(one).operands(no_values).region(region),
    );
}

fn arm(builder: &mut Builder, build: impl FnOnce(&mut Builder) -> Result<Value>) -> Result<(Region, Type)> {
    let (region, block) = builder.ir.new_region_with_block([]);
    let value = build(&mut builder.at_end(block))?;
    builder.at_end(block).add(NewOp::new(OpKind::ScfYield).operand(value));
    Ok((region, builder.ir.type_of(value)))
}
