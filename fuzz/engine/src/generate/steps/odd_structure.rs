//! Blocks, symbols, terminators and attributes that verify but that passes seldom expect.

use shakedown_core::ir::{Opaque, Values};
use shakedown_core::{Attr, NewOp, Op, OpKind, Point, Shape, Type};

use super::structured::MAX_CARRIED;
use crate::generate::form::{Carrier, Form, types};
use crate::generate::generator::{Emit, Generator, Module, Scope, Step, op, require};
use crate::generate::pipeline::Risks;

impl Generator<'_> {
    /// A block that nothing branches to. It leaves the region, or loops for ever.
    pub fn dead_block(&mut self) -> Step {
        self.require_room(1)?;
        let (terminator, results) = self.scope.exit.clone()?;
        let forms = self.carried_forms(MAX_CARRIED);
        let block = self.new_block(&types(&forms));
        self.fill_block(self.scope_of(block), |this, arguments| {
            this.keep_merged(arguments, &forms);
            if this.draw.one_in(3) {
                this.cast_cycle(Point::End(block));
            }
            this.fill_region();
            if this.draw.flip() {
                op(terminator).operands(this.results(&results))
            } else {
                op(OpKind::CfBr).operands(this.results(&forms)).successor(block)
            }
        });
        Some(())
    }

    /// A path that never comes back.
    pub fn endless_loop(&mut self) -> Step {
        self.require_room(1)?;
        self.side_exit(Self::spin)
    }

    /// A function with no `func.return`: it never ends, or ends in another dialect's terminator.
    pub fn function_without_return(&mut self) -> Step {
        self.require_room(1)?;
        let arguments = self.carried_forms(MAX_CARRIED);
        let is_endless = self.draw.flip();
        let results = if is_endless { arguments.clone() } else { Vec::new() };
        let body = self.function_body(
            self.scope_of(self.scope.block),
            OpKind::FuncReturn,
            &arguments,
            &results,
            |this| {
                this.fill_region();
                let name = this.draw.one_of(["llvm.return", "llvm.unreachable", "spirv.Return"]);
                if is_endless { this.spin() } else { this.opaque(name) }
            },
        );
        let name = self.new_name("f");
        self.define(name, body, &results, false);
        Some(())
    }

    /// Casts at module level that use each other.
    pub fn module_cycle(&mut self) -> Step {
        require(self.ir.kind(self.ir.block_owner(self.module.body)?) == OpKind::Module)?;
        let visible = self.frame.pool.len();
        self.cast_cycle(Point::End(self.module.body));
        self.frame.pool.truncate(visible);
        Some(())
    }

    /// A module of its own, with functions and globals whose names may recur outside.
    pub fn nested_module(&mut self) -> Step {
        self.require_room(1)?;
        require(!self.scope.is_on_device)?;
        let (region, block) = self.ir.new_region_with_block([]);
        let name = self.draw.flip().then(|| self.new_name("inner"));
        self.emit_symbol(op(OpKind::Module).attr("sym_name", name).region(region));
        let outer = std::mem::replace(&mut self.module, Module::new(block));
        self.entry_function(Scope { depth: self.scope.depth + 1, ..Scope::new(block) }, Self::fill_region);
        self.module = outer;
        Some(())
    }

    /// A call of a function that has no body.
    pub fn declared_call(&mut self) -> Step {
        let (arguments, results) = (self.carried_forms(MAX_CARRIED), self.carried_forms(2));
        let name = self.new_name("external");
        let declaration = self.declare(name, self.cx.function_type(types(&arguments), types(&results)));
        if arguments.first().is_some_and(|form| self.cx.is_tensor(form.ty)) && self.draw.flip() {
            let access = self.cx.string_attr(self.draw.one_of(["read", "write", "read-write"]));
            self.annotate_argument(declaration, 0, "bufferization.access", access);
        }
        let arguments = self.obtain_all(&arguments);
        self.call_of(name, &arguments).keep_all(self, &results);
        Some(())
    }

    /// An op that no pass knows, perhaps with a region.
    pub fn unknown_op(&mut self) -> Step {
        let (operands, results) = (self.carried_forms(MAX_CARRIED), self.carried_forms(2));
        let operands = self.obtain_all(&operands);
        let mut unknown = op(OpKind::UnrealizedConversionCast);
        if results.is_empty() || self.draw.flip() {
            self.risks |= Risks::UNREGISTERED;
            unknown = self.opaque("other.op");
            if self.draw.one_in(3) && self.require_room(1).is_some() {
                unknown = unknown.region(self.region(1, &[], |this, _| {
                    this.fill_region();
                    this.opaque("other.yield").operands(this.results(&results))
                }));
                // An unknown op with just one region may be a symbol table, which would hide all callees.
                unknown = unknown.region(self.ir.new_region());
            }
        }
        unknown.operands(operands).keep_all(self, &results);
        Some(())
    }

    /// Puts a reference to a symbol, which may be nested or missing, on the last op.
    pub fn stray_reference(&mut self) -> Step {
        let known = self.draw.choose(&self.module.callees).map(|callee| callee.name);
        let first = known.filter(|_| self.draw.flip()).unwrap_or_else(|| self.cx.string_attr("missing"));
        let reference = self.cx.symbol_ref_attr(&[first, first][..1 + usize::from(self.draw.one_in(3))]);
        let reference = if self.draw.one_in(4) { self.cx.array_attr([reference]) } else { reference };
        self.ir.set_attr(self.last_op()?, "note", reference);
        Some(())
    }

    /// Leaves on the last op what an earlier analysis might have, of any length or kind.
    pub fn stale_analysis(&mut self) -> Step {
        let marks =
            (0..self.draw.below(4)).map(|_| self.cx.string_attr(self.draw.one_of(["true", "false", "none"])));
        let marks: Vec<Attr> = marks.collect();
        let attr = if self.draw.one_in(4) { self.odd_attribute() } else { self.cx.array_attr(marks) };
        self.ir.set_attr(self.last_op()?, "__inplace_operands_attr__", attr);
        Some(())
    }

    /// `tensor.gather` of single elements along the first dimension, and `tensor.scatter` of them.
    pub fn gather_and_scatter(&mut self) -> Step {
        let source = self.pick_shaped(Carrier::Tensor, |this, form| {
            this.is_sliceable(form) && this.exact(form).ty == form.ty
        })?;
        let mut sizes = Shape::from(self.sizes(source.form));
        sizes[0] = 1;
        sizes.insert(0, 1);
        let coordinates =
            op(OpKind::TensorFromElements).operand(self.index_below(self.sizes(source.form)[0]));
        let coordinates = coordinates.value(self, self.tensor_type(&[1, 1], Type::INDEX));
        let form = self.form(self.reshaped(source.form.ty, Some(&sizes)), &sizes);
        let gather = op(OpKind::TensorGather).operand(source.value).operand(coordinates);
        let gathered = gather.attr("gather_dims", self.integer_list([0])).keep(self, form);
        let scatter =
            op(OpKind::TensorScatter).operand(gathered.value).operand(source.value).operand(coordinates);
        self.emit_update(
            scatter.attr("scatter_dims", self.integer_list([0])).attr("unique", Attr::UNIT),
            source,
        );
        Some(())
    }

    /// The branch into a loop of one block that has no way out.
    fn spin(&mut self) -> NewOp {
        let forms = self.carried_forms(MAX_CARRIED);
        let head = self.new_block(&types(&forms));
        self.fill_block(self.scope_of(head), |this, arguments| {
            this.keep_merged(arguments, &forms);
            this.fill_region();
            op(OpKind::CfBr).operands(this.next_iteration(arguments, &forms)).successor(head)
        });
        op(OpKind::CfBr).operands(self.obtain_all(&forms)).successor(head)
    }

    /// Two casts, each of which is the other's operand.
    fn cast_cycle(&mut self, point: Point) {
        let carrier = self.carrier();
        let forms: [Form; 2] = [self.new_form(carrier); 2];
        let kind = carrier.select(OpKind::TensorCast, OpKind::MemRefCast);
        let casts = forms.map(|form| self.emit_at(op(kind).result(form.ty), point));
        let results: Values = casts.iter().map(|&cast| self.ir.results(cast)[0]).collect();
        self.ir.set_operands(casts[0], &results[1..]);
        self.ir.set_operands(casts[1], &results[..1]);
        self.keep_merged(&results, &forms);
    }

    fn opaque(&self, name: &str) -> NewOp {
        NewOp::opaque(Opaque { name: self.cx.intern_name(name), properties: None })
    }

    fn last_op(&self) -> Option<Op> {
        self.ir.last_op(self.scope.block)
    }
}
