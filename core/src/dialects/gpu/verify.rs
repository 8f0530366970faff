//! The rules of `gpu` ops and attributes beyond their records.

use super::{Attributions, CLUSTER_SIZES, CONTAINER_MODULE, KERNEL, SIZE_HINT, index_argument_count};
use crate::analysis::SymbolTables;
use crate::dialects::memref::layout_symbol_count;
use crate::{Attr, Ir, Op, OpKind, Result, Traits, Type, Value, ensure};

pub(crate) fn check_discardable_attr(ir: &Ir, op: Op, name: &str, attr: Attr) -> Result<()> {
    match name {
        "gpu.known_block_size" | "gpu.known_grid_size" | "gpu.known_cluster_size" => {
            ensure!(
                ir,
                op,
                SIZE_HINT.accepts(ir, attr),
                "attribute '{name}' must be {}",
                SIZE_HINT.describe(ir)
            );
        }
        CONTAINER_MODULE if attr == Attr::UNIT => {
            ensure!(
                ir,
                op,
                ir.kind(op) == OpKind::Module,
                "cannot carry '{name}', which is for 'builtin.module'"
            );
        }
        _ => {}
    }
    Ok(())
}

pub fn launch(ir: &Ir, op: Op) -> Result<()> {
    cluster_is_whole(ir, op)?;
    attributions(ir, op)?;
    let indices = ir
        .body(op)
        .map(|body| ir.arguments(body))
        .unwrap_or_default()
        .iter()
        .take(index_argument_count(ir, op));
    for (position, &index) in indices.enumerate() {
        ensure!(ir, op, ir.type_of(index) == Type::INDEX, "body argument #{position} must be index");
    }
    for exit in ir.regions(op).iter().flat_map(|&region| ir.exits(region)) {
        ensure!(
            ir,
            exit,
            ir.kind(exit) == OpKind::GpuTerminator,
            "cannot end the body of a launch; use 'gpu.terminator'"
        );
    }
    Ok(())
}

pub fn launch_func(ir: &Ir, op: Op) -> Result<()> {
    let module = ir.ancestors(op).find(|&ancestor| ir.kind(ancestor) == OpKind::Module);
    let is_contained = module.is_some_and(|module| ir.attr(module, CONTAINER_MODULE) == Some(Attr::UNIT));
    ensure!(ir, op, is_contained, "needs the nearest module to have the attribute '{CONTAINER_MODULE}'");
    cluster_is_whole(ir, op)
}

/// As in MLIR, only a launch that stands directly in a function of a container module is checked.
pub fn launched_kernel(ir: &Ir, op: Op, tables: &SymbolTables) -> Result<()> {
    let module =
        ir.ancestors(op).nth(1).filter(|&module| ir.attr(module, CONTAINER_MODULE) == Some(Attr::UNIT));
    let (Some(module), Some(reference)) = (module, ir.attr(op, "kernel")) else { return Ok(()) };
    let Some((&first, rest)) = ir.as_symbol_ref(reference).and_then(<[Attr]>::split_first) else {
        return Ok(());
    };
    let missing = |what| {
        ir.error(op, format_args!("launches {}, but there is no such {what}", ir.show_attr(reference)))
    };
    let container = tables.find(ir, module, first).ok_or_else(|| missing("kernel module"))?;
    if ir.op_name(container) == "gpu.binary" {
        return Ok(());
    }
    ensure!(
        ir,
        op,
        ir.kind(container) == OpKind::GpuModule,
        "launches {}, which is not in a 'gpu.module'",
        ir.show_attr(reference)
    );
    let kernel = rest
        .iter()
        .try_fold(container, |table, &name| tables.find(ir, table, name))
        .ok_or_else(|| missing("function"))?;
    let may_be_function = ir.has_trait(kernel, Traits::FUNCTION) || ir.kind(kernel) == OpKind::Opaque;
    let is_kernel = may_be_function && ir.attr(kernel, KERNEL) == Some(Attr::UNIT);
    ensure!(
        ir,
        op,
        is_kernel,
        "launches {}, which is not a function marked '{KERNEL}'",
        ir.show_attr(reference)
    );
    if ir.kind(kernel) != OpKind::GpuFunc {
        return Ok(());
    }
    values_have_types(
        ir,
        op,
        ir.group(op, "kernelOperands"),
        &ir.signature(kernel).inputs,
        "the kernel takes",
    )
}

pub fn module(ir: &Ir, op: Op) -> Result<()> {
    ensure!(
        ir,
        op,
        ir.child_blocks(op).all(|block| ir.arguments(block).is_empty()),
        "body takes no arguments"
    );
    Ok(())
}

pub fn function(ir: &Ir, op: Op) -> Result<()> {
    let is_kernel = ir.attr(op, KERNEL) == Some(Attr::UNIT);
    ensure!(
        ir,
        op,
        !is_kernel || ir.signature(op).results.is_empty(),
        "is a kernel, so it cannot have results"
    );
    attributions(ir, op)
}

pub fn return_op(ir: &Ir, op: Op) -> Result<()> {
    let Some(function) = ir.parent_op(op) else { return Ok(()) };
    values_have_types(ir, op, ir.operands(op), &ir.signature(function).results, "the function returns")
}

pub fn alloc(ir: &Ir, op: Op) -> Result<()> {
    let Some(ty) = ir.results(op).first().map(|&result| ir.type_of(result)) else { return Ok(()) };
    let symbols = layout_symbol_count(ir, ty);
    for (group, wanted) in [("dynamicSizes", ir.dynamic_dims(ty).count()), ("symbolOperands", symbols)] {
        let count = ir.group(op, group).len();
        ensure!(
            ir,
            op,
            count == wanted,
            "needs {wanted} '{group}' for {}, but has {count}",
            ir.show_type(ty)
        );
    }
    Ok(())
}

pub fn memcpy(ir: &Ir, op: Op) -> Result<()> {
    let &[.., target, source] = ir.operands(op) else { return Ok(()) };
    let (target, source) = (ir.type_of(target), ir.type_of(source));
    let fits = ir.element_type(target) == ir.element_type(source) && ir.shapes_agree(target, source);
    ensure!(ir, op, fits, "cannot copy {} to {}", ir.show_type(source), ir.show_type(target));
    Ok(())
}

fn cluster_is_whole(ir: &Ir, op: Op) -> Result<()> {
    let given = CLUSTER_SIZES.map(|group| ir.operand(op, group).is_some());
    ensure!(ir, op, given == [given[0]; 3], "needs all three cluster sizes or none");
    Ok(())
}

fn attributions(ir: &Ir, op: Op) -> Result<()> {
    ensure!(ir, op, ir.body(op).is_some(), "needs a body");
    let Some(Attributions { workgroup, private }) = Attributions::of(ir, op) else {
        return Err(ir.error(op, "has too few arguments in its body"));
    };
    for (values, wanted) in [(workgroup, "workgroup"), (private, "private")] {
        for ty in values.iter().map(|&value| ir.type_of(value)) {
            let Some(memref) = ir.as_memref(ty).filter(|memref| memref.shape.is_some()) else {
                return Err(ir.error(
                    op,
                    format_args!("{wanted} attribution must be a ranked memref, but is {}", ir.show_type(ty)),
                ));
            };
            let space = memref.space.and_then(|space| ir.as_dialect_attr(space, "gpu.address_space"));
            ensure!(
                ir,
                op,
                space.is_none_or(|space| space.trim() == wanted),
                "{wanted} attribution is in another address space: {}",
                ir.show_type(ty)
            );
        }
    }
    Ok(())
}

fn values_have_types(ir: &Ir, op: Op, values: &[Value], types: &[Type], source: &str) -> Result<()> {
    ensure!(
        ir,
        op,
        values.len() == types.len(),
        "passes {} values, but {source} {}",
        values.len(),
        types.len()
    );
    for (position, (&value, &wanted)) in values.iter().zip(types).enumerate() {
        let ty = ir.type_of(value);
        ensure!(
            ir,
            op,
            ty == wanted,
            "passes {} as value #{position}, but {source} {}",
            ir.show_type(ty),
            ir.show_type(wanted)
        );
    }
    Ok(())
}
