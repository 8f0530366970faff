//! Constants and `ml_program` globals become `memref.global`s.

use shakedown_core::tables::IdMap;
use shakedown_core::{
    Attr, Builder, Code, Diagnostic, Ir, NewOp, Op, OpKind, Point, Result, Traits, Type, Use,
};

use super::Rewriter;
use crate::bufferize::scope::Scope;

/// The reference to the global that holds each constant, for each symbol table.
#[derive(Default)]
pub struct Globals(IdMap<(Op, Attr, Type), Attr>);

impl Globals {
    /// Turns an `ml_program.global` into a `memref.global` where it stands.
    pub fn convert(ir: &mut Ir, scope: &Scope, global: Op) -> Result<()> {
        let tensor = ir.attr(global, "type").and_then(|attr| ir.as_type(attr)).unwrap_or(Type::NONE);
        let ty = scope.options.fresh_type(ir, tensor)?;
        if !ir.has_static_shape(ty) {
            return Err(Diagnostic::refusal(
                Code::UnsupportedGlobal,
                format!("needs a static shape to become a buffer, not '{}'", ir.show_type(tensor)),
            ));
        }
        if ir.remove_attr(global, "is_mutable").is_none() {
            ir.set_attr(global, "constant", Attr::UNIT);
        }
        if let Some(value) = ir.remove_attr(global, "value") {
            require_elements(ir, value, tensor)?;
            ir.set_attr(global, "initial_value", value);
        }
        ir.set_attr(global, "type", ir.type_attr(ty));
        ir.set_kind(global, OpKind::MemRefGlobal);
        Ok(())
    }
}

impl Rewriter<'_> {
    pub(super) fn access_global(&mut self, op: Op) -> Result<()> {
        let (name, ty) =
            match self.ir.attr(op, "global").filter(|_| self.ir.kind(op) != OpKind::ArithConstant) {
                Some(name) => {
                    let global = self.scope.symbols.resolve(self.ir, op, name);
                    let ty = global.and_then(|global| self.ir.as_type(self.ir.attr(global, "type")?));
                    (name, ty.ok_or_else(|| Diagnostic::unplaced("names no global"))?)
                }
                None => self.constant_global(op)?,
            };
        let mut buffer = self.before(op).b.value(NewOp::new(OpKind::MemRefGetGlobal).attr("name", name), ty);
        if self.ir.kind(op) == OpKind::MlProgramGlobalStore {
            let source = self.source(Use { op, index: 0 })?;
            self.before(op).copy(source, buffer);
        } else if self.plan.copied_loads.contains_key(&op) {
            buffer = self.before(op).duplicate(buffer, true)?;
        }
        // Fills may stand in for all copies of a constant.
        self.disposable.extend(
            self.ir.defined_by(buffer, OpKind::MemRefGetGlobal).filter(|_| !self.plan.fills.is_empty()),
        );
        self.replace_op(op, buffer);
        Ok(())
    }

    /// The name and type of a global with the value of `constant`; equal constants share one.
    fn constant_global(&mut self, constant: Op) -> Result<(Attr, Type)> {
        let result = self.result(constant)?;
        let (tensor, ty) = (self.ir.type_of(result), self.buffer_type(result)?);
        let table = self.ir.enclosing(constant, Traits::SYMBOL_TABLE);
        let (Some(table), Some(value)) = (table, self.ir.attr(constant, "value")) else {
            return Err(Diagnostic::unplaced("needs a symbol table around it to hold its elements"));
        };
        if let Some(&name) = self.globals.0.get(&(table, value, ty)) {
            return Ok((name, ty));
        }
        require_elements(self.ir, value, tensor)?;
        let body =
            self.ir.body(table).ok_or_else(|| Diagnostic::unplaced("is in a symbol table with no body"))?;
        let global = NewOp::new(OpKind::MemRefGlobal)
            .attr("sym_visibility", self.ir.string_attr("private"))
            .attr("type", self.ir.type_attr(ty))
            .attr("initial_value", value)
            .attr("constant", Attr::UNIT)
            .attr("alignment", self.alignment);
        let loc = self.ir.loc(constant);
        let global = Builder::new(self.ir, Point::Start(body), loc).add(global);
        let sizes: Vec<String> =
            self.ir.shape(tensor).unwrap_or_default().iter().map(i64::to_string).collect();
        let wanted =
            format!("__constant_{}x{}", sizes.join("x"), self.ir.show_type(self.ir.element_or_self(tensor)));
        let name = self.scope.symbols.add_unique(self.ir, table, global, &wanted);
        let name = self.ir.symbol_ref_attr(&[name]);
        self.globals.0.insert((table, value, ty), name);
        Ok((name, ty))
    }
}

/// A global's initial value must be elements of its very shape.
fn require_elements(ir: &Ir, value: Attr, tensor: Type) -> Result<()> {
    let fits = |ty| {
        ir.is_tensor(ty)
            && ir.has_static_shape(ty)
            && ir.shape(ty) == ir.shape(tensor)
            && ir.element_type(ty) == ir.element_type(tensor)
    };
    if ir.attr_type(value).is_some_and(fits)
        && !matches!(ir.attr_data(value), shakedown_core::AttrData::Dialect { .. })
    {
        return Ok(());
    }
    Err(Diagnostic::refusal(
        Code::UnsupportedGlobal,
        format!("has a value that is not the elements of a '{}', which a buffer needs", ir.show_type(tensor)),
    ))
}
