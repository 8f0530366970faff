//! Memref layouts as strides and an offset, and which casts between them are legal or safe.

use smallvec::smallvec;

use super::MemRefType;
use crate::affine::{AffineExpr, AffineOp};
use crate::{AttrData, Context, DYNAMIC, Diagnostic, Result, Shape, Type};

/// Element `i` lies at `offset + sum(i[d] * strides[d])`. Any of the numbers may be [`DYNAMIC`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    pub offset: i64,
    pub strides: Shape,
}

impl Strided {
    /// What the identity layout means for `shape`.
    pub fn contiguous(shape: &[i64]) -> Self {
        let mut strides: Shape = smallvec![1; shape.len()];
        for dim in (1..shape.len()).rev() {
            // MLIR takes the strides outside an empty dimension to be unknown.
            strides[dim - 1] =
                if shape[dim] > 0 { multiply_sizes(strides[dim], shape[dim]) } else { DYNAMIC };
        }
        Self { offset: 0, strides }
    }

    pub fn fully_dynamic(rank: usize) -> Self {
        Self { offset: DYNAMIC, strides: smallvec![DYNAMIC; rank] }
    }

    /// The offset, then the strides.
    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        std::iter::once(self.offset).chain(self.strides.iter().copied())
    }

    /// Adds `expr * factor`; `None` if that is not linear in the dimensions.
    fn add_term(&mut self, expr: &AffineExpr, factor: i64) -> Option<()> {
        let static_value = |expr: &AffineExpr| expr.as_constant().unwrap_or(DYNAMIC);
        match expr {
            AffineExpr::Dim(dim) => {
                let stride = self.strides.get_mut(*dim)?;
                *stride = add_sizes(*stride, factor);
            }
            AffineExpr::Binary(AffineOp::Add, sides) => {
                self.add_term(&sides.0, factor)?;
                self.add_term(&sides.1, factor)?;
            }
            AffineExpr::Binary(AffineOp::Mul, sides) => {
                let (term, scale) =
                    if sides.1.has_dims() { (&sides.1, &sides.0) } else { (&sides.0, &sides.1) };
                self.add_term(term, multiply_sizes(factor, static_value(scale)))?;
            }
            AffineExpr::Binary(..) => return None,
            _ => self.offset = add_sizes(self.offset, multiply_sizes(static_value(expr), factor)),
        }
        Some(())
    }
}

/// `a + b`, or [`DYNAMIC`] if either is or the sum overflows.
pub fn add_sizes(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

/// `a * b`, or [`DYNAMIC`] if either is or the product overflows. Zero times anything is zero.
pub fn multiply_sizes(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => a.checked_mul(b).unwrap_or(DYNAMIC),
    }
}

/// Whether two lists are equally long, and equal wherever both are static.
pub fn sizes_agree(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}

impl Context {
    /// The layout of a ranked memref; `None` for any other type, and for a layout that is not strided.
    pub fn strided_layout(&self, ty: Type) -> Option<Strided> {
        let memref = self.as_memref(ty)?;
        let shape = memref.shape.as_deref()?;
        match memref.layout.map(|layout| self.attr_data(layout)) {
            None => Some(Strided::contiguous(shape)),
            Some(AttrData::Strided(strided)) => Some(strided.clone()),
            Some(AttrData::Map(map)) if let [address] = &map.results[..] => {
                let mut strided = Strided { offset: 0, strides: smallvec![0; shape.len()] };
                strided.add_term(address, 1)?;
                Some(strided)
            }
            Some(_) => None,
        }
    }

    /// The memref `ty` with another layout: strided, or the identity for `None`.
    pub fn with_layout(&self, ty: Type, layout: Option<Strided>) -> Result<Type> {
        let Some(memref) = self.as_memref(ty) else {
            return Err(Diagnostic::unplaced(format!("'{}' is not a memref", self.show_type(ty))));
        };
        let layout = layout.map(|strided| self.intern_attr(AttrData::Strided(strided)));
        self.memref_from(MemRefType { layout, ..memref.clone() })
    }

    /// Whether `memref.cast` from `from` to `to` verifies. It may still be false at run time.
    pub fn is_legal_memref_cast(&self, from: Type, to: Type) -> bool {
        let (Some(source), Some(target)) = (self.as_memref(from), self.as_memref(to)) else { return false };
        if source.element != target.element || source.space != target.space {
            return false;
        }
        let layouts_agree = || match (self.strided_layout(from), self.strided_layout(to)) {
            (Some(a), Some(b)) => {
                sizes_agree(&[a.offset], &[b.offset]) && sizes_agree(&a.strides, &b.strides)
            }
            _ => false,
        };
        match (&source.shape, &target.shape) {
            (Some(a), Some(b)) => sizes_agree(a, b) && (source.layout == target.layout || layouts_agree()),
            (a, b) => a.is_some() || b.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affine::AffineMap;

    fn layout_of(address: AffineExpr) -> Option<Strided> {
        let cx = Context::default();
        let layout = Some(cx.map_attr(AffineMap { dims: 2, symbols: 1, results: vec![address] }));
        let memref = MemRefType { shape: Some(smallvec![2, 3]), element: Type::F32, layout, space: None };
        cx.strided_layout(cx.memref_from(memref).unwrap())
    }

    #[test]
    fn a_linear_map_is_strided() {
        use AffineExpr::{Constant, Dim, Symbol};
        let layout = layout_of((Dim(0) + Constant(1)) * Constant(8) + Dim(1) * Symbol(0));
        assert_eq!(layout, Some(Strided { offset: 8, strides: smallvec![8, DYNAMIC] }));
        assert_eq!(layout_of(AffineExpr::binary(AffineOp::Mod, Dim(0), Constant(2))), None);
    }

    #[test]
    fn a_stride_that_overflows_is_dynamic() {
        assert_eq!(Strided::contiguous(&[2, 1 << 40, 1 << 40]).strides[..], [DYNAMIC, 1 << 40, 1]);
    }
}
