//! The functions of the C math library, which mean what the ops that are lowered to them mean.

use super::{Datum, Machine, Run};
use crate::types::FunctionType;
use crate::{OpKind, Type};

impl Machine<'_> {
    /// What the function `name` gives; `None` if none has that name and signature.
    pub(super) fn call_libm(
        &self,
        name: &str,
        signature: &FunctionType,
        arguments: &[Datum],
    ) -> Option<Run<Datum>> {
        let &[ty] = &signature.results[..] else { return None };
        let kind = match ty {
            Type::F32 => op_of(name.strip_suffix('f')?)?,
            Type::F64 => op_of(name)?,
            _ => return None,
        };
        let def = kind.def();
        let fits = def.operands.len() == arguments.len() && signature.inputs.iter().all(|&input| input == ty);
        fits.then(|| self.compute(kind, ty, &arguments.iter().collect::<Vec<_>>()))
    }
}

/// `name` is that of the function on `double`.
fn op_of(name: &str) -> Option<OpKind> {
    const NAMED_ALIKE: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 \
        floor fma log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc";
    match name {
        "fabs" => Some(OpKind::MathAbsf),
        "pow" => Some(OpKind::MathPowf),
        "fmod" => Some(OpKind::ArithRemf),
        _ if NAMED_ALIKE.split(' ').any(|known| known == name) => OpKind::from_name(&format!("math.{name}")),
        _ => None,
    }
}
