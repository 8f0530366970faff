//! Carries out a [`Plan`]: one walk over the unit, in which each op finds its operands already turned into buffers.
//!
//! An operand that is still a tensor comes from an op that stays, and gets a `to_buffer`. A user that stays gets a
//! `to_tensor` right where its operand is made.

mod control;
mod globals;
mod producers;
mod relayout;
mod updates;

use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{
    Attr, Block, Builder, Diagnostic, Ir, NewOp, Op, OpKind, Owner, Point, Result, Type, Use, Value,
};

pub use globals::Globals;

use super::analysis::{Action, Plan};
use super::buffers::Buffers;
use super::infer::BufferTypes;
use super::reuse::Made;
use super::scope::{Role, Scope, is_tensor};
use super::timeline::Step;

pub struct Rewriter<'a> {
    ir: &'a mut Ir,
    scope: &'a Scope<'a>,
    plan: &'a Plan,
    types: &'a BufferTypes,
    globals: &'a mut Globals,
    unit: Op,
    alignment: Option<Attr>,
    exposed: IdMap<Value, Value>,
    /// Ops that go if nothing comes to use them.
    disposable: Vec<Op>,
    /// Whether a buffer was copied for its layout, so that tensors planned to be one buffer may be two.
    has_copied_for_layout: bool,
    /// The extractions of slices that were so copied, which says nothing of any other tensor.
    moved_slices: IdSet<Op>,
    made: Made,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        ir: &'a mut Ir,
        scope: &'a Scope,
        unit: Op,
        plan: &'a Plan,
        types: &'a BufferTypes,
        globals: &'a mut Globals,
    ) -> Self {
        let alignment = Some(scope.options.buffer_alignment).filter(|&bytes| bytes > 0);
        let alignment = alignment.map(|bytes| ir.integer_attr(bytes, Type::I64));
        Self {
            made: Made::from_now_on(ir),
            ir,
            scope,
            plan,
            types,
            globals,
            unit,
            alignment,
            exposed: IdMap::default(),
            disposable: Vec::new(),
            has_copied_for_layout: false,
            moved_slices: IdSet::default(),
        }
    }

    pub fn run(mut self, steps: &[Step]) -> Result<Made> {
        for &step in steps {
            match step {
                Step::Enter(op) if self.scope.role(op) == Role::Forall => {
                    self.enter_forall(op).map_err(|error| self.ir.blame(op, error))?
                }
                Step::Enter(_) => {}
                Step::Block(block) => self.convert_arguments(block)?,
                Step::Leave(op) => self.convert(op).map_err(|error| self.ir.blame(op, error))?,
            }
        }
        while let Some(op) = self.disposable.pop() {
            if !self.ir.is_erased(op) && !self.ir.results(op).iter().any(|&result| self.ir.is_used(result)) {
                self.ir.erase(op);
            }
        }
        Ok(self.made)
    }

    fn convert(&mut self, op: Op) -> Result<()> {
        use OpKind::*;
        match (self.scope.role(op), self.ir.kind(op)) {
            (Role::Unrelated | Role::Stays | Role::Function | Role::Global, _) => Ok(()),
            (Role::Plain, _) if self.is_pointless(op) => {
                self.ir.erase(op);
                Ok(())
            }
            (Role::Forall, _) => self.leave_forall(op),
            (Role::Choice, VectorMask) => self.mask(op),
            (Role::Choice | Role::Loop | Role::Branch | Role::Yield, _) | (_, ArithSelect) => {
                self.hand_over(op)
            }
            (_, FuncCall | FuncReturn) => self.cross_boundary(op),
            (_, BufferizationToBuffer) => self.remove_to_buffer(op),
            (_, BufferizationToTensor) => self.remove_to_tensor(op),
            (_, ArithConstant | MlProgramGlobalLoad | MlProgramGlobalStore) => self.access_global(op),
            (
                _,
                TensorCast | TensorCollapseShape | TensorExpandShape | TensorExtractSlice | TensorReshape,
            ) => self.view(op),
            (_, TensorInsertSlice | TensorParallelInsertSlice) => self.insert_slice(op),
            (_, TensorEmpty | BufferizationAllocTensor | TensorFromElements | TensorSplat) => {
                self.produce(op)
            }
            (_, TensorGenerate | TensorPad | TensorConcat | UbPoison) => self.produce(op),
            (_, LinalgPack | LinalgUnpack) => self.relayout(op),
            _ => self.update(op),
        }
    }

    /// Emits just before `op`, or before the op around it if that may hold nothing else.
    fn before(&mut self, op: Op) -> Buffers<'_> {
        let is_closed =
            |&parent: &Op| matches!(self.ir.kind(parent), OpKind::VectorMask | OpKind::ScfForallInParallel);
        let (anchor, loc) = (self.ir.parent_op(op).filter(is_closed).unwrap_or(op), self.ir.loc(op));
        Buffers { b: Builder::new(self.ir, Point::Before(anchor), loc), alignment: self.alignment }
    }

    fn buffer_type(&self, tensor: Value) -> Result<Type> {
        let ty = self.ir.type_of(tensor);
        self.types
            .get(tensor)
            .ok_or_else(|| Diagnostic::unplaced(format!("has no buffer for '{}'", self.ir.show_type(ty))))
    }

    /// The buffer that holds the operand now.
    fn source(&mut self, at: Use) -> Result<Value> {
        let value = self.ir.used_value(at);
        if !is_tensor(self.ir, value) {
            return Ok(value);
        }
        if let Some(&buffer) = self.exposed.get(&value) {
            return Ok(buffer);
        }
        let (ty, loc) = (self.buffer_type(value)?, self.ir.value_loc(value));
        let point = point_after(self.ir, value);
        let buffer = Builder::new(self.ir, point, loc)
            .value(NewOp::new(OpKind::BufferizationToBuffer).operand(value), ty);
        self.exposed.insert(value, buffer);
        Ok(buffer)
    }

    /// The buffer that the op is to work on: the operand's own, or the one that the plan asks for.
    fn operand(&mut self, at: Use) -> Result<Value> {
        let buffer = self.source(at)?;
        match self.plan.copies.get(&at).map(|decision| decision.action) {
            None => Ok(buffer),
            Some(Action::CopyBack(argument)) => {
                self.before(at.op).copy(buffer, argument);
                Ok(argument)
            }
            Some(Action::HandBack(argument)) => Ok(argument),
            Some(action) => self.own_buffer(at, buffer, action),
        }
    }

    /// A new buffer like `buffer`, with its contents if the plan for `at` keeps them.
    fn own_buffer(&mut self, at: Use, buffer: Value, action: Action) -> Result<Value> {
        match self.plan.fills.get(&at) {
            Some(&fill) => self.before(at.op).filled_like(buffer, fill),
            None => self.before(at.op).duplicate(buffer, action == Action::Copy),
        }
    }

    /// [`Rewriter::operand`], brought to the type `ty`.
    fn operand_as(&mut self, at: Use, ty: Type) -> Result<Value> {
        let buffer = self.operand(at)?;
        let from = self.ir.type_of(buffer);
        self.has_copied_for_layout |= from != ty && !super::types::is_safe_cast(self.ir, from, ty);
        let is_read = !self.plan.unread.contains(&at);
        self.before(at.op).coerce(buffer, ty, is_read)
    }

    /// Gives the users that stay a tensor of their own, made from `buffer` at `point`.
    fn serve_staying_users(&mut self, tensor: Value, buffer: Value, point: Point) {
        let stays = |at: Use| !self.scope.converts(at.op);
        if self.ir.uses(tensor).any(stays) {
            let (ty, loc) = (self.ir.type_of(tensor), self.ir.value_loc(tensor));
            let users: Vec<Use> = self.ir.uses(tensor).filter(|&at| stays(at)).collect();
            let wrapped = Builder::new(self.ir, point, loc)
                .value(NewOp::new(OpKind::BufferizationToTensor).operand(buffer), ty);
            users.into_iter().for_each(|at| self.ir.set_operand(at.op, at.index, wrapped));
        }
    }

    /// Lets `buffer` take the place of `tensor`, whose contents it has from the definition of that tensor on.
    fn replace(&mut self, tensor: Value, buffer: Value) {
        self.serve_staying_users(tensor, buffer, point_after(self.ir, tensor));
        self.ir.replace_all_uses(tensor, buffer);
    }

    /// Replaces the one result of `op`, and erases it.
    fn replace_op(&mut self, op: Op, buffer: Value) {
        if let Some(&result) = self.ir.results(op).first() {
            self.replace(result, buffer);
        }
        self.ir.erase(op);
    }

    /// Turns the tensors among `values` into their buffers where they stand.
    fn retype(&mut self, values: &[Value]) -> Result<()> {
        for &value in values {
            if is_tensor(self.ir, value) {
                self.serve_staying_users(value, value, point_after(self.ir, value));
                self.ir.set_type(value, self.buffer_type(value)?);
            }
        }
        Ok(())
    }

    fn retype_results(&mut self, op: Op) -> Result<()> {
        self.retype(&shakedown_core::ir::Values::from_slice(self.ir.results(op)))
    }

    fn convert_arguments(&mut self, block: Block) -> Result<()> {
        let arguments = self.ir.arguments(block);
        if arguments.iter().any(|&argument| is_tensor(self.ir, argument))
            && self.scope.converts_arguments(self.ir, block)
        {
            self.retype(&shakedown_core::ir::Values::from_slice(arguments))?;
        }
        Ok(())
    }

    fn result(&self, op: Op) -> Result<Value> {
        self.ir.results(op).first().copied().ok_or_else(|| Diagnostic::unplaced("has no result"))
    }
}

fn point_after(ir: &Ir, value: Value) -> Point {
    match ir.owner(value) {
        Owner::Op(op) => Point::After(op),
        Owner::Block(block) => Point::Start(block),
    }
}
