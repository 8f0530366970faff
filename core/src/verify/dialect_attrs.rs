//! Attributes named `dialect.name`, which any op or function argument may carry and their dialect checks.

use crate::dialects::gpu;
use crate::ops::Effects;
use crate::{Attr, AttrData, Ir, Op, OpKind, Result, Traits, ensure};

pub(super) fn check(ir: &Ir, op: Op) -> Result<()> {
    for &(name, attr) in ir.attrs(op) {
        let name = ir.name_text(name);
        if name.starts_with("gpu.") {
            gpu::check_discardable_attr(ir, op, name, attr)?;
        } else if name.starts_with("bufferization.") {
            ensure!(
                ir,
                op,
                name == "bufferization.manual_deallocation",
                "cannot carry the attribute '{name}'"
            );
            ensure!(
                ir,
                op,
                may_allocate_or_free(ir, op),
                "neither allocates nor frees, so it cannot carry '{name}'"
            );
        } else if name.starts_with("linalg.") {
            ensure!(ir, op, name == "linalg.memoized_indexing_maps", "cannot carry the attribute '{name}'");
        } else if name == "arg_attrs" && ir.has_trait(op, Traits::FUNCTION) {
            let dictionaries = ir.as_array(attr).unwrap_or_default().iter();
            for &(name, attr) in dictionaries.filter_map(|&entries| ir.as_dictionary(entries)).flatten() {
                check_on_argument(ir, op, ir.name_text(name), attr)?;
            }
        }
    }
    Ok(())
}

fn may_allocate_or_free(ir: &Ir, op: Op) -> bool {
    let def = ir.def(op);
    let wanted = Effects::ALLOCATE | Effects::ALLOCATE_STACK | Effects::FREE;
    def.kind == OpKind::Opaque
        || def.operands.iter().chain(&def.results).any(|group| group.effects.intersects(wanted))
}

fn check_on_argument(ir: &Ir, function: Op, name: &str, attr: Attr) -> Result<()> {
    let (is_right, wanted) = match name.strip_prefix("bufferization.") {
        None => return Ok(()),
        Some("writable") => {
            ensure!(
                ir,
                function,
                ir.body(function).is_some(),
                "has no body, so no argument can carry '{name}'"
            );
            (ir.as_bool(attr).is_some(), "true or false")
        }
        Some("access") => (
            matches!(ir.as_str(attr), Some("none" | "read" | "write" | "read-write")),
            r#""none", "read", "write" or "read-write""#,
        ),
        Some("buffer_layout") => {
            (matches!(ir.attr_data(attr), AttrData::Map(_) | AttrData::Strided(_)), "a memref layout")
        }
        Some(_) => {
            return Err(ir.error(function, format_args!("argument cannot carry the attribute '{name}'")));
        }
    };
    ensure!(ir, function, is_right, "argument attribute '{name}' must be {wanted}");
    Ok(())
}
