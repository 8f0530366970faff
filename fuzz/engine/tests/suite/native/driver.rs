//! Writes a `@main` that repeats the call in which the oracle saw a difference, and prints all that it compared.

use shakedown_core::interpret::{Datum, MemRef, Number};
use shakedown_core::{Ir, Op, OpKind, Type};
use shakedown_engine::oracle::meaning::Witness;

struct Driver<'ir> {
    ir: &'ir Ir,
    body: String,
    values: usize,
}

/// The text of `ir`, which is `original` or was made from it. Its own `@main` gets another name.
pub fn with_main_for(ir: &Ir, original: &Ir, witness: &Witness, shown_results: usize) -> String {
    let mut driver = Driver { ir, body: String::new(), values: 0 };
    let callee = name(original, witness.function);
    let signature = ir.signature(find(ir, &callee));
    let old = original.signature(witness.function);
    let typed = signature.inputs.iter().zip(&witness.arguments);
    let arguments: Vec<String> = typed.map(|(&ty, plain)| driver.value(ty, plain)).collect();
    let results: Vec<String> =
        (0..signature.results.len()).map(|number| format!("%result{number}")).collect();
    let ty = ir.show_type(ir.function_type(&*signature.inputs, &*signature.results));
    let call = format!("func.call {callee}({}) : {ty}\n", arguments.join(", "));
    driver.body += &if results.is_empty() { call } else { format!("{} = {call}", results.join(", ")) };
    for (value, &ty) in results.iter().zip(&signature.results).take(shown_results) {
        driver.print(value, ty, &[]);
    }
    for position in (0..old.inputs.len()).filter(|&position| original.is_memref(old.inputs[position])) {
        driver.print(&arguments[position], signature.inputs[position], &[]);
    }
    for global in original.children(original.root()).filter(|&op| original.has_attr(op, "type")) {
        driver.print_global(find(ir, &name(original, global)));
    }
    let rename = |text: &str| text.replace("@main(", "@original_main(");
    let module = rename(&ir.to_string());
    format!(
        "{}func.func @main() {{\n{}return\n}}\n}}",
        module.trim_end().strip_suffix('}').unwrap(),
        rename(&driver.body)
    )
}

impl Driver<'_> {
    fn emit(&mut self, op: String) -> String {
        self.values += 1;
        self.body += &format!("%v{} = {op}\n", self.values);
        format!("%v{}", self.values)
    }

    fn index(&mut self, number: i64) -> String {
        self.emit(format!("arith.constant {number} : index"))
    }

    fn value(&mut self, ty: Type, plain: &Datum) -> String {
        let (ir, shown) = (self.ir, self.ir.show_type(ty));
        let Datum::Array(array) = plain else {
            let bits = plain.as_bits().unwrap_or_default();
            let literal = match Number::of(ir, ty) {
                Ok(number) if number.float.is_some() => format!("{:?}", number.to_f64(bits)),
                _ => bits.to_string(),
            };
            return self.emit(format!("arith.constant {literal} : {shown}"));
        };
        let (sizes, element) = (array.shape(), ir.element_or_self(ty));
        let elements: Vec<String> = array.elements().iter().map(|datum| self.value(element, datum)).collect();
        if !ir.is_memref(ty) {
            let exact = ir.show_type(ir.tensor_type(sizes, element).unwrap());
            let tensor = self.emit(format!("tensor.from_elements {} : {exact}", elements.join(", ")));
            return self.emit(format!("tensor.cast {tensor} : {exact} to {shown}"));
        }
        let exact = ir.show_type(ir.memref_type(sizes, element).unwrap());
        let memref = self.emit(format!("memref.alloc() : {exact}"));
        for (position, element) in (0..).zip(elements) {
            let strides = MemRef::row_major(sizes);
            let index: Vec<String> = strides
                .iter()
                .zip(sizes)
                .map(|(stride, size)| self.index(position / stride % size))
                .collect();
            self.body += &format!("memref.store {element}, {memref}[{}] : {exact}\n", index.join(", "));
        }
        self.emit(format!("memref.cast {memref} : {exact} to {shown}"))
    }

    /// Prints the elements whose indices start with `outer`. Unranked values are left out.
    fn print(&mut self, value: &str, ty: Type, outer: &[String]) {
        let (ir, shown) = (self.ir, self.ir.show_type(ty));
        let (dialect, read) = if ir.is_memref(ty) { ("memref", "load") } else { ("tensor", "extract") };
        if ir.is_scalar(ty) || ir.is_vector(ty) {
            self.body += &format!("vector.print {value} : {shown}\n");
        } else if ir.rank(ty) == Some(outer.len()) {
            let element = self.emit(format!("{dialect}.{read} {value}[{}] : {shown}", outer.join(", ")));
            self.print(&element, ir.element_or_self(ty), &[]);
        } else if ir.rank(ty).is_some() {
            let [zero, one, dim] = [0, 1, outer.len() as i64].map(|number| self.index(number));
            let size = self.emit(format!("{dialect}.dim {value}, {dim} : {shown}"));
            let counter = format!("%i{}", outer.len());
            self.body += &format!("scf.for {counter} = {zero} to {size} step {one} {{\n");
            self.print(value, ty, &[outer, &[counter]].concat());
            self.body += "}\n";
        }
    }

    fn print_global(&mut self, global: Op) {
        let ir = self.ir;
        let load = match ir.kind(global) {
            OpKind::MemRefGlobal => "memref.get_global",
            OpKind::MlProgramGlobal => "ml_program.global_load",
            _ => return,
        };
        let ty = ir.as_type(ir.attr(global, "type").unwrap()).unwrap();
        let value = self.emit(format!("{load} {} : {}", name(ir, global), ir.show_type(ty)));
        self.print(&value, ty, &[]);
    }
}

pub fn name(ir: &Ir, symbol: Op) -> String {
    format!("@{}", ir.as_str(ir.symbol_name(symbol).unwrap()).unwrap())
}

pub fn find(ir: &Ir, symbol: &str) -> Op {
    ir.children(ir.root()).find(|&op| ir.symbol_name(op).is_some() && name(ir, op) == symbol).unwrap()
}
