//! The decisions in words (`print-conflicts`) and in attributes (`test-analysis-only`).

use std::fmt;

use indexmap::IndexMap;
use shakedown_core::{Diagnostic, Ir, Op, OpKind, Owner, Type, Use};

use super::analysis::{Action, Cause, Plan};
use super::scope::{Role, Scope, is_tensor};
use super::timeline::Step;

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Overwrites { .. } => "a write would destroy a tensor that is read later",
            Self::WritesTwice(_) => "one op would write to one buffer twice",
            Self::ReadOnly(_) => "a write would reach a read-only buffer",
            Self::Race => "parallel iterations would write to one buffer",
            Self::NotOwned => "the next iteration needs a buffer that nothing else sees",
            Self::Escapes => "the buffer goes where its uses cannot be followed",
            Self::CopyBeforeWrite => "copy-before-write is set",
            Self::SharedEmpty => "other ops start from the same empty tensor",
        })
    }
}

impl Cause {
    /// Adds the places that take part in the conflict.
    pub fn add_notes(self, ir: &Ir, diagnostic: Diagnostic) -> Diagnostic {
        let by = |op, verb| format!("'{}' {verb} here", ir.op_name(op));
        match self {
            Self::Overwrites { write, value, read } => diagnostic
                .with_note(ir.value_loc(value), format!("the tensor is {}", describe(ir, value)))
                .with_note(ir.loc(write), by(write, "writes"))
                .with_note(ir.loc(read), by(read, "still needs the tensor")),
            Self::WritesTwice(op) => diagnostic.with_note(ir.loc(op), by(op, "writes")),
            Self::ReadOnly(value) => {
                diagnostic.with_note(ir.value_loc(value), format!("{} is read-only", describe(ir, value)))
            }
            _ => diagnostic,
        }
    }
}

/// One remark for each new buffer, in program order.
pub fn remarks(ir: &Ir, steps: &[Step], plan: &Plan) -> Vec<Diagnostic> {
    let mut remarks = Vec::new();
    for op in ops(steps) {
        if let Some(cause) = plan.copied_loads.get(&op) {
            remarks.push(cause.add_notes(ir, ir.error(op, format_args!("copies the global: {cause}"))));
        }
        for index in 0..ir.operands(op).len() {
            let Some(decision) = plan.copies.get(&Use { op, index }) else { continue };
            let action = match decision.action {
                Action::Allocate if matches!(decision.cause, Cause::SharedEmpty) => continue,
                Action::Copy if plan.fills.contains_key(&Use { op, index }) => "fills a new buffer for",
                Action::Allocate => "gets a new buffer for",
                Action::Copy | Action::CopyBack(_) => "copies",
                Action::HandBack(_) => "hands on its region's argument for",
            };
            let remark = ir.error(op, format_args!("{action} operand #{index}: {}", decision.cause));
            remarks.push(decision.cause.add_notes(ir, remark));
        }
    }
    remarks
}

/// Writes the decisions into the attributes that upstream uses for them.
pub fn annotate(ir: &mut Ir, scope: &Scope, unit: Op, steps: &[Step], plan: &Plan) {
    for op in ops(steps).filter(|&op| scope.role(op) != Role::Unrelated) {
        if ir.operands(op).iter().any(|&operand| is_tensor(ir, operand)) {
            let word = |(index, &operand)| match is_tensor(ir, operand) {
                false => "none",
                true if plan.copies.contains_key(&Use { op, index }) => "false",
                true => "true",
            };
            let words = ir
                .array_attr(ir.operands(op).iter().enumerate().map(|operand| ir.string_attr(word(operand))));
            ir.set_attr(op, "__inplace_operands_attr__", words);
        }
        if ir.kind(op) == OpKind::FuncReturn && scope.converts(op) {
            let mut sources = vec![-1; ir.operands(op).len()];
            for (facts, argument) in plan.summary.arguments.iter().zip(0..) {
                facts
                    .returned_as
                    .and_then(|result| sources.get_mut(result))
                    .into_iter()
                    .for_each(|slot| *slot = argument);
            }
            let sources =
                ir.array_attr(sources.into_iter().map(|source: i64| ir.integer_attr(source, Type::I64)));
            ir.set_attr(op, "__equivalent_func_args__", sources);
        }
    }
    if scope.role(unit) == Role::Function {
        annotate_accesses(ir, unit, plan);
    }
    annotate_alias_sets(ir, plan);
}

fn annotate_accesses(ir: &mut Ir, function: Op, plan: &Plan) {
    let name = ir.intern_name("bufferization.access");
    let old = ir.attr(function, "arg_attrs").and_then(|attr| ir.as_array(attr)).unwrap_or_default();
    let arguments = ir.signature(function).inputs.iter().zip(&plan.summary.arguments).enumerate();
    let dictionaries = arguments.map(|(position, (&ty, facts))| {
        let mut entries =
            old.get(position).and_then(|&attr| ir.as_dictionary(attr)).unwrap_or_default().to_vec();
        if ir.is_tensor(ty) {
            let access = match (facts.is_read, facts.is_written) {
                (true, true) => "read-write",
                (true, false) => "read",
                (false, true) => "write",
                (false, false) => "none",
            };
            entries.retain(|&(key, _)| key != name);
            entries.push((name, ir.string_attr(access)));
        }
        ir.dictionary_attr(entries)
    });
    let dictionaries: Vec<_> = dictionaries.collect();
    if !dictionaries.is_empty() {
        ir.set_attr(function, "arg_attrs", ir.array_attr(dictionaries));
    }
}

/// Gives each op the set numbers of its tensor results, and of the tensor arguments of its blocks.
fn annotate_alias_sets(ir: &mut Ir, plan: &Plan) {
    let mut numbers = IndexMap::<(Op, &str), Vec<_>>::new();
    let mut sets = plan.alias_sets.clone();
    sets.sort_unstable();
    for (value, set) in sets {
        let key = match ir.owner(value) {
            Owner::Op(op) => Some((op, "__opresult_alias_set_attr__")),
            Owner::Block(block) => ir.block_owner(block).map(|op| (op, "__bbarg_alias_set_attr__")),
        };
        if let Some(key) = key {
            numbers.entry(key).or_default().push(ir.integer_attr(set as i64, Type::I64));
        }
    }
    for ((op, name), sets) in numbers {
        ir.set_attr(op, name, ir.array_attr(sets));
    }
}

fn describe(ir: &Ir, value: shakedown_core::Value) -> String {
    let (what, op) = match ir.owner(value) {
        Owner::Op(op) => ("result", Some(op)),
        Owner::Block(block) => ("argument", ir.block_owner(block)),
    };
    format!("{what} #{} of this '{}'", ir.position(value), op.map_or("", |op| ir.op_name(op)))
}

fn ops(steps: &[Step]) -> impl Iterator<Item = Op> {
    steps.iter().filter_map(|step| if let Step::Leave(op) = step { Some(*op) } else { None })
}
