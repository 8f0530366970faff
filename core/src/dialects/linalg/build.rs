//! Making structured ops with their bodies. Each output that is a tensor gives the op a result.

use super::body::Plan;
use super::structured::{IteratorKind, default_maps, has_explicit_maps, looped_shape};
use crate::affine::AffineMap;
use crate::{Attr, Builder, Context, Ir, NewOp, Op, OpKind, Result, Value};

/// A structured op to be made.
#[derive(Clone, Copy)]
pub struct NewStructured<'a> {
    pub kind: OpKind,
    pub inputs: &'a [Value],
    pub outputs: &'a [Value],
    pub attrs: &'a [(&'static str, Attr)],
}

impl NewStructured<'_> {
    /// Adds an op whose kind implies its body: any but `generic`, `map` and `reduce`. Fails if that body does not
    /// exist for these element types.
    pub fn build(self, builder: &mut Builder) -> Result<Op> {
        let ir = &*builder.ir;
        let types = self.operands().map(|operand| ir.type_of(operand));
        let plan = Plan::new(ir, self.kind, types, &|name| self.attr(name))?;
        let region = plan.build(builder.ir, builder.loc);
        Ok(builder.add(self.without_body(builder.ir).region(region)))
    }

    /// The op with no region yet, for a caller that has one.
    pub fn without_body(self, ir: &Ir) -> NewOp {
        let output_types = || self.outputs.iter().map(|&output| ir.type_of(output));
        let mut new = NewOp::new(self.kind).operands(self.inputs).operands(self.outputs);
        new.attrs.extend_from_slice(self.attrs);
        if has_explicit_maps(self.kind) && self.attr("indexing_maps").is_none() {
            let rank = output_types().next().map_or(0, |ty| looped_shape(ir, ty).len());
            new = new
                .attr("indexing_maps", maps_attr(ir, default_maps(self.kind, self.operands().count(), rank)));
        }
        new.results(output_types().filter(|&ty| ir.is_tensor(ty)))
    }

    fn operands(self) -> impl Iterator<Item = Value> {
        self.inputs.iter().chain(self.outputs).copied()
    }

    fn attr(self, name: &str) -> Option<Attr> {
        self.attrs.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

/// A value for the attribute `indexing_maps`.
pub fn maps_attr(cx: &Context, maps: impl IntoIterator<Item = AffineMap>) -> Attr {
    cx.array_attr(maps.into_iter().map(|map| cx.map_attr(map)))
}

/// A value for the attribute `iterator_types`.
pub fn iterators_attr(cx: &Context, iterators: impl IntoIterator<Item = IteratorKind>) -> Attr {
    cx.array_attr(iterators.into_iter().map(|kind| kind.to_attr(cx)))
}
