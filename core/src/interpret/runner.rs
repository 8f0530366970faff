//! The print helpers of `mlir-runner`'s support libraries, such as `printMemrefF32` and `printI64`.

use std::rc::Rc;

use super::{Array, Datum, Event, Machine, MemRef, Run, show_datum};
use crate::types::{FunctionType, Signedness};
use crate::{Context, Type};

const PUNCTUATION: [(&str, &str); 4] =
    [("printNewline", "\n"), ("printComma", ", "), ("printOpen", "( "), ("printClose", " )")];
const SCALAR_SUFFIXES: [&str; 6] = ["I64", "U64", "F16", "BF16", "F32", "F64"];
/// What stands for the address of a buffer, which differs in every native run.
const ADDRESS: &str = "0x0";

impl Machine<'_> {
    /// Does what the helper `name` does; false if no helper has that name and signature.
    pub(super) fn call_runner_helper(
        &mut self,
        name: &str,
        signature: &FunctionType,
        arguments: &[Datum],
    ) -> Run<bool> {
        let ir = self.ir;
        let name = name.strip_prefix("_mlir_ciface_").unwrap_or(name);
        let suffix = name.strip_prefix("print").filter(|_| signature.results.is_empty()).unwrap_or_default();
        match (&signature.inputs[..], arguments) {
            ([], []) if let Some(&(_, text)) = PUNCTUATION.iter().find(|entry| entry.0 == name) => {
                self.print_text(text);
            }
            (&[ty], [scalar]) if SCALAR_SUFFIXES.contains(&suffix) && ir.is_scalar(ty) => {
                let shown = match suffix {
                    "U64" => ir.integer_type(64, Signedness::Unsigned),
                    "I64" if ty == Type::INDEX => Type::I64,
                    _ => ty,
                };
                self.print_value(shown, scalar.clone());
            }
            (&[ty], [shaped])
                if suffix.starts_with("Memref") && !suffix.contains("Shape") && ir.is_shaped(ty) =>
            {
                let (contents, descriptor) = match shaped {
                    Datum::MemRef(memref) => (Rc::new(self.load_all(memref)?), Some(Rc::clone(memref))),
                    tensor => (tensor.array()?, None),
                };
                self.output.push(Event::Contents { ty, contents, descriptor });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

pub(super) fn show_memref(cx: &Context, ty: Type, contents: &Array, descriptor: Option<&MemRef>) -> String {
    let (sizes, element) = (contents.shape(), cx.element_or_self(ty));
    let unranked = if cx.rank(ty).is_none() { "Unranked " } else { "" };
    let (offset, strides) = descriptor
        .map_or_else(|| (0, MemRef::row_major(sizes)), |memref| (memref.offset, memref.strides.clone()));
    let rank = sizes.len();
    let data = show_rows(cx, element, sizes, contents.elements(), 1);
    let data = if rank == 0 { format!("[{data}]") } else { data };
    format!(
        "{unranked}Memref base@ = {ADDRESS} rank = {rank} offset = {offset} sizes = {sizes:?} \
         strides = {strides:?} data = \n{data}\n"
    )
}

/// `depth` counts the brackets that are open once this list has opened its own.
fn show_rows(cx: &Context, element: Type, sizes: &[i64], elements: &[Datum], depth: usize) -> String {
    let Some((&size, inner)) = sizes.split_first() else {
        return elements.iter().map(|datum| show_datum(cx, element, datum)).collect();
    };
    let length = elements.len() / size.max(1) as usize;
    let row = |at: usize| show_rows(cx, element, inner, &elements[at * length..][..length], depth + 1);
    let separator = if inner.is_empty() { ", " } else { ", \n" };
    let rows: Vec<String> = (0..size as usize).map(row).collect();
    format!("[{}]", rows.join(&format!("{separator}{}", " ".repeat(depth))))
}
