//! What a host function promises of its arguments, as far as it stays true of a kernel that captures them.
//!
//! `llvm.align` describes the pointer, and goes wherever that does. `llvm.noalias` says that nothing else leads to the
//! memory, so it is kept only where the kernel has one way there. The uses of each argument are followed once.

use shakedown_core::dialects::foreign::property;
use shakedown_core::ops::Effects;
use shakedown_core::tables::{IdMap, IdSet};
use shakedown_core::{Attr, Ir, Op, OpKind, Use, Value};

use super::captures::{captured_values, ops_inside};
use crate::analysis::{ViewFlow, effects_on};

const ALIGN: &str = "llvm.align";
const NOALIAS: &str = "llvm.noalias";

/// It must be asked before any launch is outlined, since that hides the uses in its body.
#[derive(Default)]
pub struct Promises {
    functions: IdMap<Op, Unaliased>,
}

/// The `llvm.noalias` arguments of one function.
#[derive(Default)]
struct Unaliased {
    /// For each of them and each view of one, that argument.
    arguments: IdMap<Value, Value>,
    /// For each that may come to be reached in other ways, the first op of the entry block in which that can happen;
    /// `None` if it can only in later blocks.
    first_escapes: IdMap<Value, Option<Op>>,
}

impl Promises {
    /// The `arg_attrs` of the kernel of `launch`, if it gets any.
    pub fn of_kernel(&mut self, ir: &Ir, launch: Op) -> Option<Attr> {
        let function = ir.ancestors(launch).find(|&op| property(ir, op, "function_type").is_some())?;
        property(ir, function, "arg_attrs")?;
        let unaliased = self.functions.entry(function).or_insert_with(|| Unaliased::new(ir, function));
        let (captured, entry) = (captured_values(ir, launch), ir.body(function)?);
        let mut ways = IdMap::<Value, usize>::default();
        for &argument in captured.iter().filter_map(|value| unaliased.arguments.get(value)) {
            *ways.entry(argument).or_default() += 1;
        }
        let exchanged = unaliased.exchanged_by_threads(ir, launch);
        let top = outermost_in_entry(ir, function, launch);
        let is_sole_way = |argument: &Value| {
            let escapes_too_late = |escape: &Option<Op>| match (top, *escape) {
                (Some(top), Some(escape)) => ir.is_before(top, escape) || escape == launch,
                (top, _) => top.is_some(),
            };
            ways[argument] == 1
                && !exchanged.contains(argument)
                && unaliased.first_escapes.get(argument).is_none_or(escapes_too_late)
        };
        let promises = |value: &Value| {
            let is_argument = ir.arguments(entry).get(ir.position(*value)) == Some(value);
            let align = argument_attr(ir, function, *value, ALIGN).filter(|_| is_argument);
            let noalias = unaliased.arguments.get(value).is_some_and(is_sole_way).then_some(Attr::UNIT);
            let kept = [(ALIGN, align), (NOALIAS, noalias)];
            ir.dictionary_attr(
                kept.into_iter().filter_map(|(name, attr)| Some((ir.intern_name(name), attr?))),
            )
        };
        let dictionaries: Vec<Attr> = captured.iter().map(promises).collect();
        let empty = ir.dictionary_attr([]);
        dictionaries.iter().any(|&dictionary| dictionary != empty).then(|| ir.array_attr(dictionaries))
    }
}

impl Unaliased {
    fn new(ir: &Ir, function: Op) -> Self {
        let mut unaliased = Self::default();
        for &argument in ir.body(function).map_or(&[][..], |entry| ir.arguments(entry)) {
            if argument_attr(ir, function, argument, NOALIAS).is_some() {
                unaliased.follow(ir, function, argument);
            }
        }
        unaliased
    }

    fn follow(&mut self, ir: &Ir, function: Op, argument: Value) {
        // A view has one source and these start at no view, so none is met twice.
        let mut views = vec![argument];
        while let Some(view) = views.pop() {
            self.arguments.insert(view, argument);
            for at in ir.uses(view) {
                if effects_on(ir, at).contains(Effects::VIEWED) {
                    views.extend(ir.results(at.op).get(at.index));
                } else if may_escape(ir, at) {
                    let first = self.first_escapes.entry(argument).or_default();
                    let top = outermost_in_entry(ir, function, at.op);
                    *first = first
                        .iter()
                        .copied()
                        .chain(top)
                        .reduce(|a, b| if ir.is_before(a, b) { a } else { b });
                }
            }
        }
    }

    /// The arguments through which one thread may hand data to another. To each, the others' pointers are aliases, and
    /// LLVM may move an access that has none across a barrier.
    fn exchanged_by_threads(&self, ir: &Ir, launch: Op) -> IdSet<Value> {
        let ops = ops_inside(ir, launch);
        let may_synchronize =
            |&op: &Op| ["barrier", "fence", "call"].iter().any(|word| ir.op_name(op).contains(word));
        if !ops.iter().any(may_synchronize) {
            return IdSet::default();
        }
        let uses = ops.iter().flat_map(|&op| (0..ir.operands(op).len()).map(move |index| Use { op, index }));
        let writes = uses.filter(|&at| effects_on(ir, at).contains(Effects::WRITE) || may_escape(ir, at));
        writes.filter_map(|at| self.arguments.get(&ir.used_value(at)).copied()).collect()
    }
}

/// Whether the use may leave a way to the memory that is no view of it.
fn may_escape(ir: &Ir, at: Use) -> bool {
    let effects = effects_on(ir, at);
    let passing = Effects::READ | Effects::WRITE | Effects::INSPECTED | Effects::VIEWED | Effects::FREE;
    let is_passing = !effects.is_empty() && passing.contains(effects)
        || matches!(ir.kind(at.op), OpKind::GpuHostRegister | OpKind::FuncReturn);
    // A structured op reads a memref as a scalar if it fills another with it.
    !is_passing || ir.operands(at.op).iter().any(|&operand| ViewFlow::holds_memrefs(ir, operand))
}

/// The op of the entry block of `function` that is `op` or holds it. No op of that block runs after a later one.
fn outermost_in_entry(ir: &Ir, function: Op, op: Op) -> Option<Op> {
    let outermost = ir.ancestor_in(op, *ir.regions(function).first()?)?;
    (ir.parent_block(outermost) == ir.body(function)).then_some(outermost)
}

fn argument_attr(ir: &Ir, function: Op, argument: Value, name: &str) -> Option<Attr> {
    let dictionary = *ir.as_array(property(ir, function, "arg_attrs")?)?.get(ir.position(argument))?;
    ir.find_entry(ir.as_dictionary(dictionary)?, name)
}
