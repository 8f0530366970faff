//! Functions and calls: arguments and results that alias, repeated calls, recursion, indirect calls.
//!
//! A function is built when it is first called, from the forms of the values at hand.

use shakedown_core::ir::Values;
use shakedown_core::{Attr, NewOp, Op, OpKind, Point, Region, Type, Value};

use super::scalars::NOT_EQUAL;
use super::structured::MAX_CARRIED;
use crate::generate::feature::Feature;
use crate::generate::form::{Carrier, Form, Lifetime, types};
use crate::generate::generator::{Emit, Frame, Generator, Scope, Step, op, require};
use crate::generate::pipeline::Risks;
use crate::generate::pool::Item;

/// How deep a recursive function calls itself.
const RECURSION_DEPTH: i64 = 2;

#[derive(Clone)]
pub(in crate::generate) struct Callee {
    pub name: Attr,
    arguments: Vec<Form>,
    results: Vec<Form>,
    /// It takes one more argument, which counts down to 0.
    is_recursive: bool,
    /// It neither prints nor writes to a global.
    is_quiet: bool,
    /// It may run in a kernel: it launches none.
    is_for_device: bool,
    /// The runs of its first call, which its loops were sized for.
    runs: i64,
    /// Every buffer that it returns is a new one.
    returns_new_buffers: bool,
}

impl Generator<'_> {
    /// Builds the function that the program starts in: `@main`, or for a hostile program one with
    /// whatever arguments it turns out to need.
    pub fn entry_function(&mut self, scope: Scope, fill: fn(&mut Self)) {
        let prints = self.swarm.features.contains(Feature::FinalPrints);
        let mut results = if self.is_hostile() && prints { self.entry_results() } else { Vec::new() };
        let (wanted, mut unprinted) = (results.clone(), Vec::new());
        let body = self.function_body(scope, OpKind::FuncReturn, &[], &wanted, |this| {
            this.frame.is_open = this.is_hostile();
            fill(this);
            // An early exit of a hostile program has fixed its results.
            if !(this.is_hostile() || prints && this.can_print()) {
                unprinted = this.unused_values();
            }
            let finish = |this: &mut Self| {
                this.observe_from(0);
                Some(this.results(&wanted))
            };
            let returned = prints.then(|| this.attempt(Feature::FinalPrints, finish)).flatten();
            op(OpKind::FuncReturn)
                .operands(returned.unwrap_or_default())
                .operands(unprinted.iter().map(|item| item.value))
        });
        results.extend(unprinted.iter().map(|item| item.form));
        let name = self.cx.string_attr(if self.is_hostile() { "entry" } else { "main" });
        self.define(name, body, &results, true);
    }

    pub fn call(&mut self) -> Step {
        self.require_room(1)?;
        let callee = match self.known_callee() {
            Some(callee) if self.draw.flip() => callee,
            _ => self.new_callee(false),
        };
        let depth = callee.is_recursive.then(|| self.index(RECURSION_DEPTH));
        self.emit_call(&callee, depth);
        Some(())
    }

    pub fn recursive_call(&mut self) -> Step {
        self.require_room(RECURSION_DEPTH + 1)?;
        let (callee, depth) = (self.new_callee(true), self.index(RECURSION_DEPTH));
        self.emit_call(&callee, Some(depth));
        Some(())
    }

    /// A function that nothing calls, which the oracles run on arguments of their own.
    pub fn uncalled_function(&mut self) -> Step {
        self.require_room(1)?;
        self.new_callee(false);
        Some(())
    }

    /// Calls a function that is told the sizes of the buffer which it returns.
    pub fn allocating_call(&mut self) -> Step {
        self.require_room(1)?;
        let (form, name) = (self.new_form(Carrier::Buffer), self.new_name("make"));
        if self.wants(Feature::ByteViews) {
            return self.call_for_views(name, form);
        }
        let sizes = self.dynamic_sizes(form);
        let arguments = vec![self.form(Type::INDEX, &[]); sizes.len()];
        // Run on arguments of the oracles' own, it has other sizes than `form` says, so it only fills the buffer.
        let body = self.function_body(
            self.scope_of(self.scope.block),
            OpKind::FuncReturn,
            &arguments,
            &[form],
            |this| {
                let buffer = op(OpKind::MemRefAlloc)
                    .operands(this.ir.arguments(this.frame.entry))
                    .value(this, form.ty);
                op(OpKind::FuncReturn).operand(this.fill_with_scalar(Item::new(buffer, form)).value)
            },
        );
        self.define(name, body, &[form], false);
        self.call_of(name, &sizes).keep(self, form);
        Some(())
    }

    /// Calls a function that returns a view of bytes, and either those bytes or a choice of it and another view.
    fn call_for_views(&mut self, name: Attr, form: Form) -> Step {
        let mut results = vec![form; 2];
        let body =
            self.function_body(self.scope_of(self.scope.block), OpKind::FuncReturn, &[], &[], |this| {
                let (view, mut second) = this.view_of_new_bytes(form);
                if this.draw.flip() {
                    let ((other, _), condition) = (this.view_of_new_bytes(form), this.condition());
                    second =
                        Item::new(this.either(condition, view.value, other.value).value(this, form.ty), form);
                }
                results[1] = second.form;
                op(OpKind::FuncReturn).operands([view.value, second.value])
            });
        self.define(name, body, &results, false);
        let call = self.any_call_of(name, &[], &types(&results)).emit(self);
        self.consume(Item::new(self.ir.results(call)[0], form))
    }

    /// Passes `item` to a new function that overwrites one element of it.
    pub fn write_in_callee(&mut self, item: Item) -> Step {
        self.require_room(1)?;
        self.call_new("write", &[item], &[], |this, given| {
            this.write_element(given[0]);
            Vec::new()
        });
        Some(())
    }

    /// Calls a new function, whose body `fill` makes from its arguments, and gives the results.
    pub fn call_new(
        &mut self,
        stem: &str,
        arguments: &[Item],
        results: &[Type],
        fill: impl FnOnce(&mut Self, &[Item]) -> Vec<Value>,
    ) -> Values {
        let (forms, values): (Vec<Form>, Values) =
            arguments.iter().map(|item| (item.form, item.value)).unzip();
        let name = self.define_new(stem, &forms, results, fill);
        let call = self.any_call_of(name, &values, results).emit(self);
        self.ir.results(call).into()
    }

    /// Defines such a function, and gives its name.
    pub fn define_new(
        &mut self,
        stem: &str,
        arguments: &[Form],
        results: &[Type],
        fill: impl FnOnce(&mut Self, &[Item]) -> Vec<Value>,
    ) -> Attr {
        let (name, scope) = (self.new_name(stem), self.scope_of(self.scope.block));
        let results: Vec<Form> = results.iter().map(|&ty| self.form_of_type(ty)).collect();
        let body = self.function_body(scope, OpKind::FuncReturn, arguments, &results, |this| {
            let given = this.frame.pool.clone();
            op(OpKind::FuncReturn).operands(fill(this, &given))
        });
        self.define(name, body, &results, false);
        name
    }

    /// Calls a function of a library, which has the same type in every call.
    pub fn call_declared(&mut self, name: &str, arguments: &[Value], results: &[Type]) {
        let name = self.cx.string_attr(name);
        if !self.module.declarations.contains_key(&name) {
            self.declare(name, self.cx.function_type(self.ir.types_of(arguments), results));
        }
        self.call_of(name, arguments).results(results).emit(self);
    }

    pub fn call_of(&self, name: Attr, arguments: &[Value]) -> NewOp {
        op(OpKind::FuncCall).operands(arguments).attr("callee", self.cx.symbol_ref_attr(&[name]))
    }

    /// A direct or an indirect call.
    pub fn any_call_of(&mut self, name: Attr, arguments: &[Value], results: &[Type]) -> NewOp {
        let indirect = self.maybe(Feature::IndirectCalls, |this| {
            this.risks |= Risks::FUNCTION_VALUE;
            let ty = this.cx.function_type(this.ir.types_of(arguments), results);
            let function =
                op(OpKind::FuncConstant).attr("value", this.cx.symbol_ref_attr(&[name])).value(this, ty);
            Some(op(OpKind::FuncCallIndirect).operand(function).operands(arguments))
        });
        indirect.unwrap_or_else(|| self.call_of(name, arguments)).results(results.iter().copied())
    }

    /// Declares a function of type `ty` that has no body.
    pub fn declare(&mut self, name: Attr, ty: Type) -> Op {
        self.module.declarations.insert(name, ty);
        let body = self.ir.new_region();
        self.emit_function(name, ty, body, false)
    }

    /// Adds a function with this body to the module.
    pub fn define(&mut self, name: Attr, body: Region, results: &[Form], is_public: bool) -> Op {
        let arguments = self.ir.types_of(self.ir.arguments(self.ir.blocks(body)[0]));
        let function =
            self.emit_function(name, self.cx.function_type(arguments, types(results)), body, is_public);
        self.maybe(Feature::ArgumentAttributes, |this| this.annotate_arguments(function));
        function
    }

    /// The body of a function, in a frame of its own. `fill` gives its last terminator.
    pub fn function_body(
        &mut self,
        scope: Scope,
        terminator: OpKind,
        arguments: &[Form],
        results: &[Form],
        fill: impl FnOnce(&mut Self) -> NewOp,
    ) -> Region {
        let (body, block) = self.ir.new_region_with_block(types(arguments));
        let caller = std::mem::replace(&mut self.frame, Frame::new(block));
        let scope = Scope { block, shared_items: 0, exit: Some((terminator, results.into())), ..scope };
        self.fill_block(scope, |this, values| {
            this.keep_merged(values, arguments);
            fill(this)
        });
        self.frame = caller;
        body
    }

    pub fn annotate_argument(&mut self, function: Op, position: usize, name: &str, attr: Attr) {
        let count = self.ir.signature(function).inputs.len();
        let old = self.ir.attr(function, "arg_attrs").and_then(|attr| self.cx.as_array(attr));
        let mut dictionaries = old.map_or_else(|| vec![self.cx.dictionary_attr([]); count], <[Attr]>::to_vec);
        dictionaries[position] = self.cx.dictionary_attr([(self.cx.intern_name(name), attr)]);
        self.ir.set_attr(function, "arg_attrs", self.cx.array_attr(dictionaries));
    }

    fn annotate_arguments(&mut self, function: Op) -> Step {
        let inputs = self.ir.signature(function).inputs.clone();
        let position = self.draw.below(inputs.len());
        let ty = inputs.get(position).copied().filter(|&ty| self.cx.is_tensor(ty))?;
        if self.is_hostile() && self.draw.flip() {
            let rank = if self.draw.one_in(4) { 1 } else { self.cx.rank(ty).unwrap_or(1) };
            let layout = self.odd_layout(rank);
            self.annotate_argument(function, position, "bufferization.buffer_layout", layout);
        } else {
            let is_writable = self.cx.bool_attr(self.draw.one_in(3));
            self.annotate_argument(function, position, "bufferization.writable", is_writable);
        }
        Some(())
    }

    fn emit_function(&mut self, name: Attr, ty: Type, body: Region, is_public: bool) -> Op {
        let function = op(OpKind::FuncFunc)
            .attr("sym_name", name)
            .attr("function_type", self.cx.type_attr(ty))
            .attr("sym_visibility", (!is_public).then(|| self.cx.string_attr("private")));
        self.emit_symbol(function.region(body))
    }

    /// Adds an op to the module, before or after those that use it.
    pub fn emit_symbol(&mut self, symbol: NewOp) -> Op {
        let body = self.module.body;
        let point = if self.draw.one_in(4) { Point::Start(body) } else { Point::End(body) };
        self.emit_at(symbol, point)
    }

    fn entry_results(&mut self) -> Vec<Form> {
        (0..self.draw.below(3)).map(|_| self.odd_form()).collect()
    }

    fn known_callee(&mut self) -> Option<Callee> {
        let callee = self.draw.choose(&self.module.callees)?;
        require(callee.runs >= self.scope.runs && (callee.is_quiet || !self.scope.is_unordered))?;
        require(callee.is_for_device || !self.scope.is_on_device)?;
        Some(callee)
    }

    fn new_callee(&mut self, is_recursive: bool) -> Callee {
        let arguments = self.carried_forms(MAX_CARRIED);
        let mut results = if self.draw.flip() { arguments.clone() } else { self.carried_forms(MAX_CARRIED) };
        results.iter_mut().for_each(|form| form.lifetime = Lifetime::Program);
        let mut callee = Callee {
            name: self.new_name("f"),
            arguments,
            results,
            is_recursive,
            is_quiet: self.scope.is_unordered,
            is_for_device: self.scope.is_on_device,
            runs: self.scope.runs,
            returns_new_buffers: false,
        };
        let mut arguments = callee.arguments.clone();
        arguments.extend(is_recursive.then(|| self.form(Type::INDEX, &[])));
        let mut returns_new_buffers = false;
        let body = self.function_body(
            self.scope_of(self.scope.block),
            OpKind::FuncReturn,
            &arguments,
            &callee.results,
            |this| {
                if is_recursive {
                    this.recurse(&callee);
                }
                this.fill_region();
                let returned = this.results(&callee.results);
                returns_new_buffers = this.scope.block == this.frame.entry && this.are_new_buffers(&returned);
                op(OpKind::FuncReturn).operands(returned)
            },
        );
        callee.returns_new_buffers = returns_new_buffers;
        let is_public = self.draw.one_in(3);
        self.define(callee.name, body, &callee.results, is_public);
        self.module.callees.push(callee.clone());
        callee
    }

    /// Calls `callee`, which is the function being built, unless its last argument has reached 0.
    fn recurse(&mut self, callee: &Callee) {
        self.scope.runs *= RECURSION_DEPTH + 1;
        let depth = self.ir.arguments(self.frame.entry)[callee.arguments.len()];
        let (zero, one) = (self.index(0), self.index(1));
        let deeper = self.region(1, &[], |this, _| {
            this.fill_region();
            let remaining = this.binary(OpKind::ArithSubi, depth, one);
            this.emit_call(callee, Some(remaining));
            op(OpKind::ScfYield).operands(this.results(&callee.results))
        });
        let bottom =
            self.region(1, &[], |this, _| op(OpKind::ScfYield).operands(this.results(&callee.results)));
        let conditional = op(OpKind::ScfIf).operand(self.compare(NOT_EQUAL, depth, zero));
        conditional.region(deeper).region(bottom).keep_all(self, &callee.results);
    }

    /// Whether the buffers among `values` are distinct allocations of the current function.
    fn are_new_buffers(&self, values: &[Value]) -> bool {
        values.iter().enumerate().all(|(position, &value)| {
            let is_new = self.ir.defined_by(value, OpKind::MemRefAlloc).is_some()
                && !values[..position].contains(&value);
            is_new || !self.cx.is_memref(self.ir.type_of(value))
        })
    }

    fn emit_call(&mut self, callee: &Callee, depth: Option<Value>) {
        let mut arguments = self.obtain_all(&callee.arguments);
        arguments.extend(depth);
        let call = self.any_call_of(callee.name, &arguments, &types(&callee.results)).emit(self);
        for (position, &form) in callee.results.iter().enumerate() {
            let result = Item::new(self.ir.results(call)[position], form);
            // Deallocation may return a copy in place of an alias, so the program must not tell them apart.
            if !self.cx.is_memref(form.ty) || callee.returns_new_buffers {
                self.keep(result);
            } else if self.wants(Feature::AliasedResults) {
                // This one does, and is judged only under passes that keep aliases.
                let result = self.keep(Item { origin: None, ..result });
                self.update(result);
            } else {
                self.consume(result);
            }
        }
    }
}
