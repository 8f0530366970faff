//! Values to put in place of one that is going away.

use shakedown_core::{Attr, AttrData, Builder, Ir, NewOp, Op, OpKind, Traits, Type, Value};

use super::functions;

#[derive(Clone, Copy)]
pub enum StandIn {
    /// An operand or an earlier value of the same type; failing that a constant or an argument.
    Nearby,
    /// This operand, even if it has another type.
    Operand(usize),
    /// A new argument of the function.
    Argument,
    /// A constant with this number in every element.
    Constant(u8),
}

impl StandIn {
    pub const ALL: [Self; 4] = [Self::Nearby, Self::Argument, Self::Constant(0), Self::Constant(1)];

    /// Gives the uses of `old` a value that is available just before `place`.
    pub fn replace(self, ir: &mut Ir, old: Value, place: Op) -> Option<()> {
        if ir.is_used(old) {
            let new = self.value(ir, ir.type_of(old), place, Some(old))?;
            ir.replace_all_uses(old, new);
        }
        Some(())
    }

    /// A value for just before `place`, other than `except`.
    pub fn value(self, ir: &mut Ir, ty: Type, place: Op, except: Option<Value>) -> Option<Value> {
        match self {
            Self::Operand(index) => ir.operands(place).get(index).copied(),
            Self::Argument => functions::add_argument(ir, place, ty),
            Self::Constant(number) => constant(ir, ty, place, number),
            Self::Nearby => {
                // The last operand of its type is mostly the one that an op updates.
                let operands =
                    ir.operands(place).iter().rev().copied().filter(|&value| ir.type_of(value) == ty);
                let existing = operands.chain(available(ir, place, ty)).find(|&value| Some(value) != except);
                existing
                    .or_else(|| constant(ir, ty, place, 0))
                    .or_else(|| functions::add_argument(ir, place, ty))
                    .or_else(|| {
                        Some(
                            Builder::before(ir, place)
                                .value(NewOp::new(OpKind::UnrealizedConversionCast), ty),
                        )
                    })
            }
        }
    }
}

/// Values of type `ty` that `place` can use, nearest first: those of its own block, of the blocks around it
/// and of their entry blocks.
pub fn available(ir: &Ir, place: Op, ty: Type) -> impl Iterator<Item = Value> {
    let around = ir.ancestors(place).take_while(|&op| !ir.has_trait(op, Traits::ISOLATED));
    let ends = std::iter::once(place).chain(around).flat_map(|op| {
        let entry = ir.parent_region(op).and_then(|region| ir.blocks(region).first().copied());
        let other_entry = entry.filter(|&entry| Some(entry) != ir.parent_block(op));
        [Some(op), other_entry.and_then(|entry| ir.last_op(entry))].into_iter().flatten()
    });
    let values = ends.flat_map(|end| {
        let earlier = std::iter::successors(ir.previous_op(end), |&op| ir.previous_op(op));
        let arguments = ir.parent_block(end).into_iter().flat_map(|block| ir.arguments(block).iter().rev());
        earlier.flat_map(|op| ir.results(op).iter().rev()).chain(arguments)
    });
    values.copied().filter(move |&value| ir.type_of(value) == ty)
}

/// `number` as a scalar of type `ty`, or in every element of it.
pub fn number_attr(ir: &Ir, ty: Type, number: u8) -> Option<Attr> {
    let element = ir.element_or_self(ty);
    let bits = ir.as_float_kind(element).map(|kind| kind.encode(number.into()));
    match bits {
        _ if ir.is_memref(ty) || !ir.is_scalar(element) => None,
        _ if ty != element => ir.dense_attr_from_bits(ty, [bits.unwrap_or(number.into())]).ok(),
        Some(bits) => Some(ir.intern_attr(AttrData::Float { bits, ty })),
        None => Some(ir.integer_attr(number, ty)),
    }
}

fn constant(ir: &mut Ir, ty: Type, place: Op, number: u8) -> Option<Value> {
    let value = number_attr(ir, ty, number)?;
    Some(Builder::before(ir, place).value(NewOp::new(OpKind::ArithConstant).attr("value", value), ty))
}
