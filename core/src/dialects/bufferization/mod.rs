//! The `bufferization` dialect: the ops between tensors and buffers.

mod eval;
mod syntax;
mod verify;

use crate::ops::attr_rules::ANY_ATTR;
use crate::ops::type_rules::{I1, INDEX, MEMREF, SHAPED, TENSOR};
use crate::ops::{AttrRule, Effects, OpDef};
use crate::{OpKind, Traits};

pub(super) fn records() -> Vec<OpDef> {
    [tensors(), conversions(), buffers()].into_iter().flatten().collect()
}

fn tensors() -> Vec<OpDef> {
    vec![
        (OpDef::new(OpKind::BufferizationAllocTensor).traits(Traits::SEGMENTED))
            .operands("dynamic_sizes", INDEX)
            .optional_operand("copy", TENSOR)
            .optional_operand("size_hint", INDEX)
            .optional_attr("memory_space", ANY_ATTR)
            .result("result", TENSOR)
            .same_type(&["copy", "result"])
            .format(
                "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? \
                 attr-dict `:` type($result)",
            )
            .verify(verify::alloc_tensor)
            .evaluate(eval::alloc_tensor),
        (OpDef::new(OpKind::BufferizationDeallocTensor).operand("tensor", TENSOR))
            .format("$tensor attr-dict `:` type($tensor)")
            .evaluate_effect(|_, _| Ok(())),
        (OpDef::new(OpKind::BufferizationMaterializeInDestination).operand("source", TENSOR))
            .operand("dest", SHAPED)
            .effects("dest", Effects::WRITE)
            .optional_attr("restrict", AttrRule::Unit)
            .optional_attr("writable", AttrRule::Unit)
            .optional_result("result", TENSOR)
            .format(
                "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict \
                 `:` functional-type(operands, results)",
            )
            .verify(verify::materialize_in_destination)
            .evaluate_all(eval::materialize_in_destination),
    ]
}

fn conversions() -> Vec<OpDef> {
    vec![
        (OpDef::new(OpKind::BufferizationToTensor).operand("buffer", MEMREF).result("result", TENSOR))
            .effects("buffer", Effects::READ)
            .evaluate(eval::to_tensor)
            .optional_attr("restrict", AttrRule::Unit)
            .optional_attr("writable", AttrRule::Unit)
            .format(
                "$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict \
                 `:` custom<Types>(type($buffer), type($result))",
            )
            .directive("Types", syntax::parse_conversion_types, syntax::print_conversion_types).verify(verify::conversion),
        (OpDef::new(OpKind::BufferizationToBuffer).traits(Traits::PURE))
            .operand("tensor", TENSOR)
            .result("buffer", MEMREF)
            .optional_attr("read_only", AttrRule::Unit)
            .format("$tensor (`read_only` $read_only^)? attr-dict `:` custom<Types>(type($tensor), type($buffer))")
            .evaluate(eval::to_buffer)
            .directive("Types", syntax::parse_conversion_types, syntax::print_conversion_types).verify(verify::conversion),
    ]
}

fn buffers() -> Vec<OpDef> {
    vec![
        (OpDef::new(OpKind::BufferizationClone).operand("input", MEMREF).result("output", MEMREF))
            .effects("input", Effects::READ)
            .effects("output", Effects::ALLOCATE | Effects::WRITE)
            .format("$input attr-dict `:` type($input) `to` type($output)")
            .evaluate(eval::clone),
        (OpDef::new(OpKind::BufferizationDealloc).traits(Traits::SEGMENTED))
            .operands("memrefs", MEMREF)
            .operands("conditions", I1)
            .operands("retained", MEMREF)
            .results("updatedConditions", I1)
            .effects("memrefs", Effects::FREE)
            .effects("retained", Effects::INSPECTED)
            .syntax(syntax::parse_dealloc, syntax::print_dealloc)
            .verify(verify::dealloc)
            .evaluate_all(eval::dealloc),
    ]
}
