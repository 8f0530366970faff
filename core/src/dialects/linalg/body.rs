//! The scalar bodies that named ops imply.
//!
//! A body is first planned without touching the program. The plan then either builds the region, or tells
//! whether an existing region is the implied one, so that custom syntax may leave it out.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::named::Named;
use super::structured::body_type;
use crate::interpret::Number;
use crate::ir::Values;
use crate::{
    Attr, AttrData, Builder, Context, Diagnostic, Ir, Loc, NewOp, Op, OpKind, Point, Region, Result, Type,
    TypeData,
};

/// What a named op computes. Functions are named as in [`FUNCTIONS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The input as it is.
    Forward,
    /// The input, converted to the output's type.
    Convert,
    /// A function of the inputs.
    Apply(&'static str),
    /// `output + a * b`.
    Product,
    /// `output + (a - a_zero) * (b - b_zero)`.
    OffsetProduct,
    /// A function of the output and the first input; the second only gives the window's shape.
    Pool(&'static str),
    /// A number between the first two inputs, made from the third and the element's place.
    Random,
}

/// The cases of `#linalg.elementwise_kind`.
pub const FUNCTIONS: &[&str] = &[
    "exp",
    "log",
    "abs",
    "ceil",
    "floor",
    "negf",
    "reciprocal",
    "round",
    "sqrt",
    "rsqrt",
    "square",
    "tanh",
    "erf",
    "add",
    "sub",
    "mul",
    "div",
    "div_unsigned",
    "max_signed",
    "min_signed",
    "max_unsigned",
    "min_unsigned",
    "powf",
    "select",
];

impl Formula {
    pub fn input_count(self) -> usize {
        match self {
            Self::Apply("select") | Self::Random => 3,
            Self::Apply(function) if function != "powf" && !is_arithmetic(function) => 1,
            Self::Forward | Self::Convert => 1,
            Self::Apply(_) | Self::Product | Self::Pool(_) => 2,
            Self::OffsetProduct => 4,
        }
    }

    /// `None` for an op that spells its body out.
    fn of(cx: &Context, kind: OpKind, attr: &dyn Fn(&str) -> Option<Attr>) -> Option<Self> {
        match kind {
            OpKind::LinalgTranspose | OpKind::LinalgBroadcast => Some(Self::Forward),
            OpKind::LinalgContract => Some(Self::Product),
            OpKind::LinalgElementwise => {
                let name = cx.as_dialect_attr(attr("kind")?, "linalg.elementwise_kind")?.trim();
                FUNCTIONS.iter().copied().find(|&function| function == name).map(Self::Apply)
            }
            _ => Named::of(kind).map(|named| named.formula),
        }
    }
}

/// A body in straight-line form. Values are numbered: first the arguments, then one for each step.
pub(super) struct Plan {
    arguments: SmallVec<[Type; 5]>,
    steps: SmallVec<[Step; 4]>,
    yielded: usize,
}

struct Step {
    op: ScalarOp,
    operands: SmallVec<[usize; 3]>,
    ty: Type,
}

#[derive(Clone, Copy)]
enum ScalarOp {
    Known(OpKind),
    Constant(Attr),
    /// The counter of the loop that this attribute numbers.
    Index(Attr),
}

impl Plan {
    /// The body that `kind` implies for these operand types; `attr` looks up the op's attributes.
    pub fn new(
        cx: &Context,
        kind: OpKind,
        operands: impl IntoIterator<Item = Type>,
        attr: &dyn Fn(&str) -> Option<Attr>,
    ) -> Result<Self> {
        let formula = Formula::of(cx, kind, attr)
            .ok_or_else(|| Diagnostic::unplaced("does not say what to compute for each element"))?;
        let arguments: SmallVec<_> = operands.into_iter().map(|ty| body_type(cx, ty)).collect();
        let (wanted, found) = (formula.input_count() + 1, arguments.len());
        if wanted != found {
            return Err(Diagnostic::unplaced(format!("takes {wanted} operands, not {found}")));
        }
        let has_cast = kind.def().attributes.iter().any(|spec| spec.name == "cast");
        let cast =
            attr("cast").filter(|_| has_cast).and_then(|cast| cx.as_dialect_attr(cast, "linalg.type_fn"));
        let is_unsigned = cast.is_some_and(|cast| cast.trim() == "cast_unsigned")
            || matches!(formula, Formula::Pool("max_unsigned" | "min_unsigned"));
        let plan = Self { arguments, steps: SmallVec::new(), yielded: 0 };
        let mut planner = Planner { cx, plan, is_unsigned };
        planner.plan.yielded = planner.formula(formula)?;
        Ok(planner.plan)
    }

    pub fn build(&self, ir: &mut Ir, loc: Loc) -> Region {
        let (region, block) = ir.new_region_with_block(self.arguments.iter().copied());
        let mut values: Values = ir.arguments(block).into();
        let mut builder = Builder::new(ir, Point::End(block), loc);
        for step in &self.steps {
            let new = match step.op {
                ScalarOp::Known(kind) => NewOp::new(kind),
                ScalarOp::Constant(value) => NewOp::new(OpKind::ArithConstant).attr("value", value),
                ScalarOp::Index(dim) => NewOp::new(OpKind::LinalgIndex).attr("dim", dim),
            };
            values.push(builder.value(new.operands(step.operands.iter().map(|&at| values[at])), step.ty));
        }
        builder.add(NewOp::new(OpKind::LinalgYield).operand(values[self.yielded]));
        region
    }

    /// Whether the body of `op` is what [`Plan::build`] would make.
    pub fn describes(&self, ir: &Ir, op: Op) -> bool {
        let Some(block) = ir.body(op) else { return false };
        let mut values: Values = ir.arguments(block).into();
        let mut ops = ir.children(op);
        let takes = |op: Op, values: &Values, operands: &[usize]| {
            ir.operands(op).iter().map(Some).eq(operands.iter().map(|&at| values.get(at)))
        };
        for step in &self.steps {
            match ops.next().map(|op| (op, ir.results(op))) {
                Some((op, &[result]))
                    if step.op.is(ir, op)
                        && ir.type_of(result) == step.ty
                        && takes(op, &values, &step.operands) =>
                {
                    values.push(result);
                }
                _ => return false,
            }
        }
        ops.next().is_some_and(|end| {
            ScalarOp::Known(OpKind::LinalgYield).is(ir, end) && takes(end, &values, &[self.yielded])
        })
    }
}

impl ScalarOp {
    fn is(self, ir: &Ir, op: Op) -> bool {
        let (kind, attr) = match self {
            Self::Known(kind) => (kind, None),
            Self::Constant(value) => (OpKind::ArithConstant, Some(value)),
            Self::Index(dim) => (OpKind::LinalgIndex, Some(dim)),
        };
        ir.kind(op) == kind && ir.attrs(op).iter().map(|entry| entry.1).eq(attr)
    }
}

struct Planner<'cx> {
    cx: &'cx Context,
    plan: Plan,
    is_unsigned: bool,
}

impl Planner<'_> {
    fn formula(&mut self, formula: Formula) -> Result<usize> {
        let output = formula.input_count();
        let ty = self.type_of(output);
        let (function, term) = match formula {
            Formula::Forward => return Ok(0),
            Formula::Convert => return self.convert(0, ty),
            Formula::Random => return self.random(ty),
            Formula::Apply("select") => {
                return Ok(self.known(OpKind::ArithSelect, &[0, 1, 2], self.type_of(1)));
            }
            Formula::Apply(function) if output == 1 => return self.unary(function),
            Formula::Apply(function) => return self.binary(function, 0, 1),
            Formula::Pool(function) => (function, self.convert(0, ty)?),
            Formula::Product => {
                let (left, right) = (self.convert(0, ty)?, self.convert(1, ty)?);
                ("add", self.binary("mul", left, right)?)
            }
            Formula::OffsetProduct => {
                let (left, right) = (self.difference(0, 2, ty)?, self.difference(1, 3, ty)?);
                ("add", self.binary("mul", left, right)?)
            }
        };
        self.binary(function, output, term)
    }

    /// One step of a linear congruential generator for each loop, and then a scaling into the range.
    fn random(&mut self, ty: Type) -> Result<usize> {
        let (least, most, mut state) = (0, 1, 2);
        let [multiplier, increment] = [1_103_515_245, 12_345].map(|number: i64| {
            self.step(ScalarOp::Constant(self.cx.integer_attr(number, Type::I32)), &[], Type::I32)
        });
        for dim in 0..2i64 {
            let counter = self.step(ScalarOp::Index(self.cx.integer_attr(dim, Type::I64)), &[], Type::INDEX);
            let counter = self.convert(counter, Type::I32)?;
            let sum = self.binary("add", counter, state)?;
            let product = self.binary("mul", sum, multiplier)?;
            state = self.binary("add", product, increment)?;
        }
        let (signed, shift) = (self.convert(state, Type::F64)?, self.float(i32::MAX.into(), Type::F64));
        let unsigned = self.binary("add", signed, shift)?;
        // MLIR rounds 2^-32 to these digits.
        let (range, unit) = (self.binary("sub", most, least)?, self.float(2.328_306_4e-10, Type::F64));
        let scale = self.binary("mul", range, unit)?;
        let distance = self.binary("mul", unsigned, scale)?;
        let number = self.binary("add", distance, least)?;
        self.convert(number, ty)
    }

    fn difference(&mut self, value: usize, zero_point: usize, ty: Type) -> Result<usize> {
        let (value, zero_point) = (self.convert(value, ty)?, self.convert(zero_point, ty)?);
        self.binary("sub", value, zero_point)
    }

    fn unary(&mut self, function: &str) -> Result<usize> {
        let ty = self.type_of(0);
        let kind = match function {
            _ if !self.cx.is_float(ty) => None,
            "reciprocal" => {
                let one = self.float(1.0, ty);
                return Ok(self.known(OpKind::ArithDivf, &[one, 0], ty));
            }
            "square" => return Ok(self.known(OpKind::ArithMulf, &[0, 0], ty)),
            "negf" => Some(OpKind::ArithNegf),
            "abs" => Some(OpKind::MathAbsf),
            "ceil" => Some(OpKind::MathCeil),
            "erf" => Some(OpKind::MathErf),
            "exp" => Some(OpKind::MathExp),
            "floor" => Some(OpKind::MathFloor),
            "log" => Some(OpKind::MathLog),
            "round" => Some(OpKind::MathRound),
            "rsqrt" => Some(OpKind::MathRsqrt),
            "sqrt" => Some(OpKind::MathSqrt),
            "tanh" => Some(OpKind::MathTanh),
            _ => None,
        };
        Ok(self.known(kind.ok_or_else(|| self.undefined(function, ty))?, &[0], ty))
    }

    fn binary(&mut self, function: &str, left: usize, right: usize) -> Result<usize> {
        use OpKind::*;
        use ScalarOp::Known;
        let ty = self.type_of(left);
        let op = match (self.cx.type_data(ty), function) {
            (TypeData::Float(_), "add") => Known(ArithAddf),
            (TypeData::Float(_), "sub") => Known(ArithSubf),
            (TypeData::Float(_), "mul") => Known(ArithMulf),
            (TypeData::Float(_), "div") => Known(ArithDivf),
            (TypeData::Float(_), "max_signed") => Known(ArithMaximumf),
            (TypeData::Float(_), "min_signed") => Known(ArithMinimumf),
            (TypeData::Float(_), "powf") => Known(MathPowf),
            (TypeData::Complex(_), "add") => Known(ComplexAdd),
            (TypeData::Complex(_), "sub") => Known(ComplexSub),
            (TypeData::Complex(_), "mul") => Known(ComplexMul),
            (TypeData::Complex(_), "div") => Known(ComplexDiv),
            (TypeData::Integer { width, .. }, _) => {
                Known(integer_op(function, *width).ok_or_else(|| self.undefined(function, ty))?)
            }
            _ => return Err(self.undefined(function, ty)),
        };
        if self.type_of(right) != ty {
            let (left, right) = (self.cx.show_type(ty), self.cx.show_type(self.type_of(right)));
            return Err(Diagnostic::unplaced(format!("cannot apply {function} to '{left}' and '{right}'")));
        }
        Ok(self.step(op, &[left, right], ty))
    }

    fn convert(&mut self, value: usize, to: Type) -> Result<usize> {
        use OpKind::*;
        use TypeData::{Complex, Float, Index, Integer};
        let (cx, from) = (self.cx, self.type_of(value));
        let by_sign = |signed, unsigned| if self.is_unsigned { unsigned } else { signed };
        let kind = match (cx.type_data(from), cx.type_data(to), cx.bit_width(from).cmp(&cx.bit_width(to))) {
            _ if from == to => return Ok(value),
            (Float(_), Integer { .. }, _) => by_sign(ArithFptosi, ArithFptoui),
            (Integer { .. }, Float(_), _) => by_sign(ArithSitofp, ArithUitofp),
            (Index, Integer { .. }, _) => ArithIndexCast,
            (Integer { .. }, Integer { .. }, Ordering::Less) => by_sign(ArithExtsi, ArithExtui),
            (Integer { .. }, Integer { .. }, Ordering::Greater) => ArithTrunci,
            (Float(_), Float(_), Ordering::Less) => ArithExtf,
            (Float(_), Float(_), Ordering::Greater) => ArithTruncf,
            (_, &Complex(part), _) if cx.is_float(part) => return self.convert_to_complex(value, part, to),
            _ => {
                let (from, to) = (cx.show_type(from), cx.show_type(to));
                return Err(Diagnostic::unplaced(format!(
                    "cannot convert an element from '{from}' to '{to}'"
                )));
            }
        };
        Ok(self.known(kind, &[value], to))
    }

    fn convert_to_complex(&mut self, value: usize, part: Type, to: Type) -> Result<usize> {
        let parts = if let &TypeData::Complex(old_part) = self.cx.type_data(self.type_of(value)) {
            let [real, imaginary] =
                [OpKind::ComplexRe, OpKind::ComplexIm].map(|kind| self.known(kind, &[value], old_part));
            [self.convert(real, part)?, self.convert(imaginary, part)?]
        } else {
            [self.convert(value, part)?, self.float(0.0, part)]
        };
        Ok(self.known(OpKind::ComplexCreate, &parts, to))
    }

    fn float(&mut self, number: f64, ty: Type) -> usize {
        let bits = Number::of(self.cx, ty).map_or(0, |float| float.round(number));
        self.step(ScalarOp::Constant(self.cx.intern_attr(AttrData::Float { bits, ty })), &[], ty)
    }

    fn known(&mut self, kind: OpKind, operands: &[usize], ty: Type) -> usize {
        self.step(ScalarOp::Known(kind), operands, ty)
    }

    fn step(&mut self, op: ScalarOp, operands: &[usize], ty: Type) -> usize {
        self.plan.steps.push(Step { op, operands: operands.into(), ty });
        self.plan.arguments.len() + self.plan.steps.len() - 1
    }

    fn type_of(&self, value: usize) -> Type {
        let Plan { arguments, steps, .. } = &self.plan;
        arguments.get(value).copied().unwrap_or_else(|| steps[value - arguments.len()].ty)
    }

    fn undefined(&self, function: &str, ty: Type) -> Diagnostic {
        Diagnostic::unplaced(format!(
            "cannot apply {function} to elements of type '{}'",
            self.cx.show_type(ty)
        ))
    }
}

fn is_arithmetic(function: &str) -> bool {
    integer_op(function, 64).is_some()
}

/// On single bits, a sum is an `or` and a product an `and`.
fn integer_op(function: &str, width: u32) -> Option<OpKind> {
    Some(match (function, width) {
        ("add", 1) => OpKind::ArithOri,
        ("mul", 1) => OpKind::ArithAndi,
        ("sub" | "div" | "div_unsigned" | "max_unsigned" | "min_unsigned", 1) => return None,
        ("add", _) => OpKind::ArithAddi,
        ("sub", _) => OpKind::ArithSubi,
        ("mul", _) => OpKind::ArithMuli,
        ("div", _) => OpKind::ArithDivsi,
        ("div_unsigned", _) => OpKind::ArithDivui,
        ("max_signed", _) => OpKind::ArithMaxsi,
        ("min_signed", _) => OpKind::ArithMinsi,
        ("max_unsigned", _) => OpKind::ArithMaxui,
        ("min_unsigned", _) => OpKind::ArithMinui,
        _ => return None,
    })
}
