//! Gives a program a `@main` that calls one function on fixed arguments and prints all that it can see afterwards,
//! so that `mlir-runner` can show a difference. It works on text, which keeps the program as its reader knows it.

use std::fmt::Write as _;

use shakedown_core::interpret::{Budget, Cause, Data, Datum, Machine, MemRef, Number, Stop};
use shakedown_core::types::{MemRefType, Signedness, Strided};
use shakedown_core::{DYNAMIC, Ir, Op, OpKind, Type, TypeData};

use crate::oracle::meaning::Witness;
use crate::oracle::read_program;

const MAIN: &str = "main";
/// The new name of a `@main` that takes arguments, or does not print what differs.
const FORMER_MAIN: &str = "under_test";
/// The size of each dynamic dimension in what a stub returns.
const STUB_SIZE: i64 = 4;
/// An argument with more elements would drown the program.
const MOST_ELEMENTS: i64 = 1 << 12;

/// Some faults show only in one of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// Arguments have an offset and gaps wherever their types allow.
    Spread,
    /// Neighbouring memref arguments of one type are one buffer.
    Shared,
    /// Floats are printed as their bits.
    Bits,
}

impl Style {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Spread, Self::Shared, Self::Bits];
}

/// What the interpreter makes of a program's `@main`.
pub struct MainRun {
    pub printed: String,
    pub stop: Option<Stop>,
    /// The op at which it traps, races or loses alignment.
    pub faulty_op: Option<Op>,
}

/// `None` if `ir` has no `@main` that takes and gives nothing.
pub fn interpret_main(ir: &Ir) -> Option<MainRun> {
    let main = function_named(ir, MAIN).filter(|&main| *ir.signature(main) == Default::default())?;
    let mut machine = Machine::new(ir, Budget::default());
    let stop = machine.call(main, Data::new()).err();
    let trapped = stop.as_ref().filter(|stop| stop.trap().is_some()).and_then(|stop| stop.op);
    let faulty_op = trapped.or(machine.race().map(|race| race.parallel_op)).or(machine.misaligned());
    Some(MainRun { printed: machine.printed_text(), stop, faulty_op })
}

/// `text`, which `ir` was read from, with a `@main` that runs `witness`, and a printing body for each declared function
/// that it reaches. `None` if an argument cannot be written as a constant, or the interpreter cannot run the result.
pub fn with_main(text: &str, ir: &Ir, witness: &Witness, style: Style) -> Option<String> {
    let mut stubs = Vec::new();
    loop {
        let (program, driven) = assemble(text, ir, witness, &stubs, style)?;
        let Some(stop) = interpret_main(&driven)?.stop else { return Some(program) };
        let call = stop.op.filter(|_| stop.cause == Cause::Unsupported)?;
        let &callee = driven.as_symbol_ref(driven.attr(call, "callee")?)?.first()?;
        let callee = function_named(ir, driven.as_str(callee)?)?;
        if ir.body(callee).is_some() || stubs.contains(&callee) {
            return None;
        }
        stubs.push(callee);
    }
}

fn assemble(text: &str, ir: &Ir, witness: &Witness, stubs: &[Op], style: Style) -> Option<(String, Ir)> {
    let mut writer = Writer { ir, style, globals: String::new(), body: String::new(), values: 0 };
    let mut added = stubs.iter().map(|&stub| writer.stub(stub)).collect::<Option<String>>()?;
    added += &writer.main(witness)?;
    added.insert_str(0, &writer.globals);

    let declared: Vec<usize> = stubs.iter().filter_map(|&stub| ir.loc(stub).offset()).collect();
    let (mut kept, mut start) = (String::new(), 0);
    for line in text.split_inclusive('\n') {
        if !declared.iter().any(|offset| (start..start + line.len()).contains(offset)) {
            kept += &line.replace(&format!("@{MAIN}("), &format!("@{FORMER_MAIN}("));
        }
        start += line.len();
    }
    let inside_module = || {
        let indented: String = added.lines().flat_map(|line| ["  ", line, "\n"]).collect();
        Some(format!("{}{indented}}}\n", kept.trim_end().strip_suffix('}')?))
    };
    let read = |program: String| read_program(&program, true).ok().map(|driven| (program, driven));
    read(format!("{}\n{added}", kept.trim_end())).or_else(|| read(inside_module()?))
}

fn function_named(ir: &Ir, name: &str) -> Option<Op> {
    ir.children(ir.root()).find(|&op| ir.kind(op) == OpKind::FuncFunc && name_of(ir, op) == Some(name))
}

fn name_of(ir: &Ir, symbol: Op) -> Option<&str> {
    ir.as_str(ir.symbol_name(symbol)?)
}

struct Writer<'a> {
    ir: &'a Ir,
    style: Style,
    globals: String,
    /// Of the function that is being written.
    body: String,
    values: usize,
}

impl Writer<'_> {
    fn main(&mut self, Witness { function, arguments }: &Witness) -> Option<String> {
        let ir = self.ir;
        let signature = ir.signature(*function);
        let mut operands: Vec<String> = Vec::new();
        for (at, (&ty, argument)) in signature.inputs.iter().zip(arguments).enumerate() {
            let is_twin =
                self.style == Style::Shared && ir.is_memref(ty) && signature.inputs[..at].ends_with(&[ty]);
            operands.push(if is_twin { operands.last()?.clone() } else { self.value(ty, argument)? });
        }
        let results: Vec<String> = (0..signature.results.len()).map(|at| format!("%result{at}")).collect();
        let callee = name_of(ir, *function).map(|name| if name == MAIN { FORMER_MAIN } else { name })?;
        self.line(&format!(
            "{}{}call @{callee}({}) : ({}) -> ({})",
            results.join(", "),
            if results.is_empty() { "" } else { " = " },
            operands.join(", "),
            self.types(&signature.inputs),
            self.types(&signature.results)
        ));
        let buffers = operands.iter().zip(&signature.inputs).filter(|&(_, &ty)| ir.is_memref(ty));
        for (value, &ty) in results.iter().zip(&signature.results).chain(buffers) {
            self.print(value, ty);
        }
        for global in ir.children(ir.root()) {
            let load = match ir.kind(global) {
                OpKind::MemRefGlobal if !ir.has_attr(global, "constant") => "memref.get_global",
                OpKind::MlProgramGlobal if ir.has_attr(global, "is_mutable") => "ml_program.global_load",
                _ => continue,
            };
            let ty = ir.as_type(ir.attr(global, "type")?)?;
            let value = self.define(&format!("{load} @{} : {}", name_of(ir, global)?, ir.show_type(ty)));
            self.print(&value, ty);
        }
        Some(format!("func.func @{MAIN}() {{\n{}  return\n}}\n", std::mem::take(&mut self.body)))
    }

    /// A definition of the declared `function`, which prints its arguments and returns ones.
    fn stub(&mut self, function: Op) -> Option<String> {
        let ir = self.ir;
        let signature = ir.signature(function);
        let (mut arguments, mut results) = (Vec::new(), Vec::new());
        for (at, &ty) in signature.inputs.iter().enumerate() {
            self.print(&format!("%arg{at}"), ty);
            arguments.push(format!("%arg{at}: {}", ir.show_type(ty)));
        }
        for &ty in &signature.results {
            let mut one = Number::of(ir, ir.element_or_self(ty)).ok()?.from_integer(1);
            if ir.is_shaped(ty) {
                let sizes = ir.shape(ty)?.iter().map(|&size| if size == DYNAMIC { STUB_SIZE } else { size });
                one = Machine::new(ir, Budget::default()).filled(&Vec::from_iter(sizes), one).ok()?.into();
            }
            results.push(self.value(ty, &one)?);
        }
        let types = self.types(&signature.results);
        self.line(&if results.is_empty() {
            "return".into()
        } else {
            format!("return {} : {types}", results.join(", "))
        });
        let (name, body) = (name_of(ir, function)?, std::mem::take(&mut self.body));
        Some(format!("func.func @{name}({}) -> ({types}) {{\n{body}}}\n", arguments.join(", ")))
    }

    /// The name of a new value of type `ty` that holds `plain`.
    fn value(&mut self, ty: Type, plain: &Datum) -> Option<String> {
        let (ir, shown) = (self.ir, self.ir.show_type(ty));
        let Datum::Array(array) = plain else {
            let suffix = if ty == Type::I1 { String::new() } else { format!(" : {shown}") };
            return Some(self.define(&format!("arith.constant {}{suffix}", self.literal(ty, plain)?)));
        };
        let element =
            if let TypeData::Complex(part) = *ir.type_data(ty) { part } else { ir.element_type(ty)? };
        let elements = array.elements().iter().map(|datum| self.literal(element, datum));
        let (elements, sizes) = (elements.collect::<Option<Vec<_>>>()?, array.shape());
        if !ir.is_shaped(ty) {
            let parts = elements.iter().map(|part| format!("{part} : {}", ir.show_type(element)));
            return Some(
                self.define(&format!("complex.constant [{}] : {shown}", Vec::from_iter(parts).join(", "))),
            );
        }
        if ir.is_vector(ty) {
            return Some(self.define(&format!("arith.constant {} : {shown}", dense(sizes, &elements)?)));
        }
        let (value, exact, cast) = if let Some(memref) = ir.as_memref(ty) {
            let (value, exact) = self.memref(ty, memref, sizes, &elements)?;
            (value, exact, "memref.cast")
        } else {
            let exact = ir.tensor_type(sizes, element).ok()?;
            (self.tensor(exact, sizes, &elements)?, exact, "tensor.cast")
        };
        Some(if exact == ty {
            value
        } else {
            self.define(&format!("{cast} {value} : {} to {shown}", ir.show_type(exact)))
        })
    }

    fn tensor(&mut self, ty: Type, sizes: &[i64], elements: &[String]) -> Option<String> {
        let ir = self.ir;
        if self.style != Style::Spread || sizes.is_empty() || elements.is_empty() {
            return Some(self.define(&format!(
                "arith.constant {} : {}",
                dense(sizes, elements)?,
                ir.show_type(ty)
            )));
        }
        // Every second element of a larger tensor.
        let larger: Vec<i64> = sizes.iter().map(|size| 2 * size).collect();
        let steps = MemRef::row_major(&larger);
        let layout =
            Strided { offset: steps.iter().sum(), strides: steps.iter().map(|step| 2 * step).collect() };
        let all = self.laid_out(ir.element_type(ty)?, &layout, sizes, elements)?;
        let whole = ir.show_type(ir.tensor_type(&larger, ir.element_type(ty)?).ok()?);
        let source = self.define(&format!("arith.constant {} : {whole}", dense(&larger, &all)?));
        let (offsets, strides, ty) = (vec![1; sizes.len()], vec![2; sizes.len()], ir.show_type(ty));
        Some(self.define(&format!(
            "tensor.extract_slice {source}{offsets:?} {sizes:?} {strides:?} : {whole} to {ty}"
        )))
    }

    /// A view of a new global, and its type, which has no dynamic part.
    fn memref(
        &mut self,
        ty: Type,
        memref: &MemRefType,
        sizes: &[i64],
        elements: &[String],
    ) -> Option<(String, Type)> {
        let ir = self.ir;
        let dense_type = |sizes: &[i64]| {
            ir.memref_from(MemRefType { shape: Some(sizes.into()), layout: None, ..memref.clone() }).ok()
        };
        let exact = dense_type(sizes)?;
        if memref.layout.is_none() || self.style != Style::Spread && ir.is_legal_memref_cast(exact, ty) {
            return Some((self.global(exact, &dense(sizes, elements)?), exact));
        }
        let (mut layout, gap) = (ir.strided_layout(ty)?, i64::from(self.style == Style::Spread));
        let mut extent = 1 + gap;
        for (stride, size) in layout.strides.iter_mut().zip(sizes).rev() {
            *stride = if *stride == DYNAMIC { extent } else { *stride };
            extent = extent.max(stride.checked_mul(*size)?);
        }
        layout.offset = if layout.offset == DYNAMIC { gap } else { layout.offset };
        let all = self.laid_out(memref.element, &layout, sizes, elements)?;
        let length = [all.len() as i64];
        let (flat, view) = (dense_type(&length)?, ir.with_layout(exact, Some(layout.clone())).ok()?);
        let source = self.global(flat, &dense(&length, &all)?);
        let value = self.define(&format!(
            "memref.reinterpret_cast {source} to offset: [{}], sizes: {sizes:?}, strides: {:?} : {} to {}",
            layout.offset,
            layout.strides,
            ir.show_type(flat),
            ir.show_type(view)
        ));
        Some((value, view))
    }

    /// The memory in which `elements` lie by `layout`, with zeros between them.
    fn laid_out(
        &self,
        element: Type,
        layout: &Strided,
        sizes: &[i64],
        elements: &[String],
    ) -> Option<Vec<String>> {
        let (mut memory, steps) = (Vec::new(), MemRef::row_major(sizes));
        for (position, literal) in elements.iter().enumerate() {
            let index = steps.iter().zip(sizes).map(|(step, size)| position as i64 / step % size);
            let reaches = index.zip(&layout.strides).map(|(index, stride)| index.saturating_mul(*stride));
            let address = reaches.fold(layout.offset, i64::saturating_add);
            let address = (0..MOST_ELEMENTS).contains(&address).then_some(address as usize)?;
            memory.resize(memory.len().max(address + 1), self.literal(element, &Datum::ZERO)?);
            memory[address].clone_from(literal);
        }
        Some(memory)
    }

    fn global(&mut self, ty: Type, contents: &str) -> String {
        let (name, ty) = (format!("@buffer_{}", self.globals.lines().count()), self.ir.show_type(ty));
        writeln!(self.globals, "memref.global \"private\" {name} : {ty} = {contents}").ok();
        self.define(&format!("memref.get_global {name} : {ty}"))
    }

    fn literal(&self, ty: Type, scalar: &Datum) -> Option<String> {
        let (number, bits) = (Number::of(self.ir, ty).ok()?, scalar.as_bits()?);
        let decimal = format!("{:?}", number.to_f64(bits));
        Some(match number.float {
            None if ty == Type::I1 => (bits != 0).to_string(),
            None => number.signed(bits).to_string(),
            // MLIR reads no float without a point.
            Some(_) if decimal.contains('.') => decimal,
            Some(_) => format!("{bits:#X}"),
        })
    }

    /// Leaves out what `vector.print` cannot show.
    fn print(&mut self, value: &str, ty: Type) {
        let (ir, shown) = (self.ir, self.ir.show_type(ty));
        let element = ir.element_or_self(ty);
        if let TypeData::Complex(part) = *ir.type_data(ty) {
            for op in ["re", "im"] {
                let part_value = self.define(&format!("complex.{op} {value} : {shown}"));
                self.print(&part_value, part);
            }
        } else if ir.is_memref(ty) || ir.is_tensor(ty) {
            self.print_elements(value, ty);
        } else if let Ok(Number { width: width @ ..=u64::BITS, float }) = Number::of(ir, element) {
            let bits = ir.integer_type(width, Signedness::Signless);
            let bits = if ir.is_vector(ty) { ir.with_element(ty, bits).unwrap_or(ty) } else { bits };
            if float.is_some() && self.style == Style::Bits {
                let cast = self.define(&format!("arith.bitcast {value} : {shown} to {}", ir.show_type(bits)));
                self.line(&format!("vector.print {cast} : {}", ir.show_type(bits)));
            } else {
                self.line(&format!("vector.print {value} : {shown}"));
            }
        }
    }

    fn print_elements(&mut self, value: &str, ty: Type) {
        let (ir, shown) = (self.ir, self.ir.show_type(ty));
        let Some(sizes) = ir.shape(ty) else { return };
        let (dialect, read) = if ir.is_memref(ty) { ("memref", "load") } else { ("tensor", "extract") };
        let (mut indices, mut loops) = (Vec::new(), Vec::new());
        for (dimension, &size) in sizes.iter().enumerate() {
            let zero = self.index(0);
            if size == 1 {
                indices.push(zero);
                continue;
            }
            let (step, bound) =
                (self.index(1), self.index(if size == DYNAMIC { dimension as i64 } else { size }));
            let bound = if size == DYNAMIC {
                self.define(&format!("{dialect}.dim {value}, {bound} : {shown}"))
            } else {
                bound
            };
            loops.push(format!("scf.for %i{dimension} = {zero} to {bound} step {step} {{"));
            indices.push(format!("%i{dimension}"));
        }
        let outside = std::mem::take(&mut self.body);
        let element = self.define(&format!("{dialect}.{read} {value}[{}] : {shown}", indices.join(", ")));
        self.print(&element, ir.element_or_self(ty));
        for head in loops.iter().rev() {
            let inside: String = self.body.lines().flat_map(|line| ["  ", line, "\n"]).collect();
            self.body = format!("  {head}\n{inside}  }}\n");
        }
        self.body.insert_str(0, &outside);
    }

    fn index(&mut self, number: i64) -> String {
        let name = format!("%c{number}");
        if !self.body.contains(&format!("{name} = ")) {
            self.line(&format!("{name} = arith.constant {number} : index"));
        }
        name
    }

    fn define(&mut self, op: &str) -> String {
        let name = format!("%{}", self.values);
        self.values += 1;
        self.line(&format!("{name} = {op}"));
        name
    }

    fn line(&mut self, text: &str) {
        writeln!(self.body, "  {text}").ok();
    }

    fn types(&self, types: &[Type]) -> String {
        Vec::from_iter(types.iter().map(|&ty| self.ir.show_type(ty))).join(", ")
    }
}

fn dense(sizes: &[i64], elements: &[String]) -> Option<String> {
    fn nested(sizes: &[i64], elements: &[String]) -> String {
        let Some((&size, inner)) = sizes.split_first() else { return elements.concat() };
        let rows = elements.chunks(elements.len() / size as usize).map(|row| nested(inner, row));
        format!("[{}]", Vec::from_iter(rows).join(", "))
    }
    match elements {
        [] => Some("dense<>".into()),
        [first, rest @ ..] if rest.iter().all(|other| other == first) => Some(format!("dense<{first}>")),
        _ => (elements.len() as i64 <= MOST_ELEMENTS).then(|| format!("dense<{}>", nested(sizes, elements))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::meaning::{Effort, compare};

    /// What `@main` prints in each style, once it drives the run that tells `text` from its edited form.
    fn printed(text: &str, from: &str, to: &str) -> [String; 4] {
        let [before, after] = [text, &text.replace(from, to)].map(|text| read_program(text, true).unwrap());
        let witness = compare(&before, &after, &[], Effort::Brief).witness.unwrap();
        Style::ALL.map(|style| {
            let program = with_main(text, &before, &witness, style).unwrap();
            interpret_main(&read_program(&program, true).unwrap()).unwrap().printed.replace('\n', " ")
        })
    }

    #[test]
    fn results_and_buffers_are_printed_in_every_style() {
        let text = "module {
          func.func @main(%t: tensor<2x?xi8>, %m: memref<2xi8, strided<[?], offset: ?>>) -> tensor<2x?xi8> {
            %c1 = arith.constant 1 : index
            %v = arith.constant 77 : i8
            memref.store %v, %m[%c1] : memref<2xi8, strided<[?], offset: ?>>
            return %t : tensor<2x?xi8>
          }
        }";
        let [plain, others @ ..] = printed(text, "77", "78");
        assert!(plain.ends_with(" 77 ") && plain.split_whitespace().count() == 10, "{plain}");
        assert!(others.iter().all(|other| *other == plain), "{others:?}");
    }

    #[test]
    fn a_declared_function_prints_what_it_gets() {
        let text = "func.func private @sink(f32) -> i32
          func.func @f() -> i32 {
            %0 = arith.constant 2.0 : f32
            %1 = call @sink(%0) : (f32) -> i32
            return %1 : i32
          }";
        assert_eq!(printed(text, "2.0", "3.0"), ["2 1 ", "2 1 ", "2 1 ", "1073741824 1 "]);
    }
}
