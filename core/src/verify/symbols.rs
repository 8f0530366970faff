//! Ops that define symbols, hold symbol tables or are functions.

use crate::tables::IdMap;
use crate::{Ir, Op, OpKind, Result, Traits, ensure};

pub(super) fn check(ir: &Ir, op: Op) -> Result<()> {
    let traits = ir.def(op).traits;
    if traits.contains(Traits::SYMBOL) {
        check_symbol(ir, op)?;
    }
    if traits.contains(Traits::SYMBOL_TABLE) {
        check_names_are_unique(ir, op)?;
    }
    if traits.contains(Traits::FUNCTION) {
        check_attr_list(ir, op, "arg_attrs", ir.signature(op).inputs.len())?;
        check_attr_list(ir, op, "res_attrs", ir.signature(op).results.len())?;
        check_entry_block(ir, op)?;
    }
    Ok(())
}

fn check_symbol(ir: &Ir, op: Op) -> Result<()> {
    if ir.kind(op) == OpKind::Module && !ir.has_attr(op, "sym_name") {
        return Ok(());
    }
    ensure!(ir, op, ir.symbol_name(op).is_some(), "needs the attribute 'sym_name', a string");
    if let Some(visibility) = ir.attr(op, "sym_visibility") {
        let is_known = matches!(ir.as_str(visibility), Some("public" | "private" | "nested"));
        ensure!(
            ir,
            op,
            is_known,
            "visibility must be \"public\", \"private\" or \"nested\", but is {}",
            ir.show_attr(visibility)
        );
    }
    let is_declaration = ir.has_trait(op, Traits::FUNCTION) && ir.body(op).is_none();
    ensure!(ir, op, !is_declaration || !ir.is_public(op), "has no body, so it cannot be public");
    let may_be_table =
        |parent| ir.kind(parent) == OpKind::Opaque || ir.has_trait(parent, Traits::SYMBOL_TABLE);
    ensure!(
        ir,
        op,
        ir.parent_op(op).is_none_or(may_be_table),
        "defines a symbol, so it must stand directly inside a module"
    );
    Ok(())
}

fn check_names_are_unique(ir: &Ir, table: Op) -> Result<()> {
    let mut seen = IdMap::default();
    for op in ir.children(table) {
        if let Some(name) = ir.symbol_name(op)
            && let Some(earlier) = seen.insert(name, op)
        {
            let error = ir.error(op, format_args!("defines the symbol {} again", ir.show_attr(name)));
            return Err(error.with_note(ir.loc(earlier), "the first definition is here"));
        }
    }
    Ok(())
}

fn check_attr_list(ir: &Ir, function: Op, list: &str, wanted: usize) -> Result<()> {
    let Some(attr) = ir.attr(function, list) else { return Ok(()) };
    let dictionaries = ir.as_array(attr).unwrap_or_default();
    ensure!(
        ir,
        function,
        dictionaries.len() == wanted,
        "needs {wanted} entries in '{list}', but has {}",
        dictionaries.len()
    );
    for &dictionary in dictionaries {
        let Some(entries) = ir.as_dictionary(dictionary) else {
            return Err(ir.error(function, format_args!("attribute '{list}' must hold only dictionaries")));
        };
        for name in entries.iter().map(|&(name, _)| ir.name_text(name)) {
            ensure!(
                ir,
                function,
                name.contains('.'),
                "attribute '{name}' on an argument or result needs a dialect prefix"
            );
        }
    }
    Ok(())
}

fn check_entry_block(ir: &Ir, function: Op) -> Result<()> {
    let Some(entry) = ir.body(function) else { return Ok(()) };
    let (arguments, inputs) = (ir.arguments(entry), &ir.signature(function).inputs);
    // The memory attributions of a `gpu.func` follow its inputs.
    let has_attributions = ir.kind(function) == OpKind::GpuFunc && arguments.len() > inputs.len();
    ensure!(
        ir,
        function,
        arguments.len() == inputs.len() || has_attributions,
        "takes {} arguments, but its entry block has {}",
        inputs.len(),
        arguments.len()
    );
    for (position, (&argument, &input)) in arguments.iter().zip(inputs).enumerate() {
        let ty = ir.type_of(argument);
        ensure!(
            ir,
            function,
            ty == input,
            "argument #{position} is {} in its type, but {} in its entry block",
            ir.show_type(input),
            ir.show_type(ty)
        );
    }
    Ok(())
}
