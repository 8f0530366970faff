//! What holds of the output of our passes, though running it cannot show that.
//!
//! Each property is stated of the output as a whole, with none of the reasoning by which a pass gets there. That a
//! pass does its work well, and heeds its options, is left to the examples in `passes/tests`.

use rustc_hash::FxHashMap;
use shakedown_core::analysis::SymbolTables;
use shakedown_core::{Ir, Op, OpKind, Traits, Use};
use shakedown_passes::Pass;

use super::{Finding, Kind};
use crate::contract::{self, Freedom, pass};

/// With one of these options, bufferization may leave ops on tensors.
const PARTIAL: [&str; 3] = ["allow-unknown-ops", "dialect-filter", "test-analysis-only"];

pub(super) fn check_postconditions(pass: &Pass, input: &Ir, output: &Ir) -> Result<(), Finding> {
    let breach = if let Some(op) = leftover(pass, output) {
        &format!("a '{}' is left", output.op_name(op))
    } else if changes_public_type(pass, input, output) {
        "a public function changes its type"
    } else if launches_on_device(output) > launches_on_device(input) {
        "a launch has moved into device code"
    } else if splits_global(input, output) {
        "a global that is stored to is split into several"
    } else {
        return Ok(());
    };
    Err(Finding::from_message(Kind::InvalidOutput, breach))
}

/// An op that `pass` was to replace.
fn leftover(pass: &Pass, output: &Ir) -> Option<Op> {
    let ops = || output.walk(output.root()).into_iter();
    match pass.info.name {
        _ if !pass.nesting.is_empty() => None,
        pass::ONE_SHOT_BUFFERIZE if pass.options.given().iter().any(|(name, _)| PARTIAL.contains(name)) => {
            None
        }
        pass::ONE_SHOT_BUFFERIZE => {
            let crosses_boundaries = pass.options.flag("bufferize-function-boundaries");
            ops().find(|&op| works_on_tensors(output, op, crosses_boundaries))
        }
        pass::FINALIZING_BUFFERIZE => {
            ops().find(|&op| has_tensor(output, op) && is_in_outermost_function(output, op))
        }
        name => {
            let mut left =
                contract::of(name).replaces.iter().flat_map(|&kind| output.find_all(output.root(), kind));
            left.find(|&op| is_in_outermost_function(output, op))
        }
    }
}

/// An op keeps its id through a pass.
fn changes_public_type(pass: &Pass, input: &Ir, output: &Ir) -> bool {
    let may_change =
        contract::of(pass.info.name).may(Freedom::BUFFERIZE) || pass.options.flag("modify-public-functions");
    let mut public =
        input.children(input.root()).filter(|&op| input.kind(op) == OpKind::FuncFunc && input.is_public(op));
    !may_change && public.any(|function| input.signature(function) != output.signature(function))
}

/// A launch in a `gpu.module` verifies, but no device can run it.
fn launches_on_device(ir: &Ir) -> usize {
    let device_ops = ir.find_all(ir.root(), OpKind::GpuModule).into_iter().flat_map(|module| ir.walk(module));
    device_ops.filter(|&op| matches!(ir.kind(op), OpKind::GpuLaunch | OpKind::GpuLaunchFunc)).count()
}

/// The interpreter gives host and device one memory, so it cannot see a store go to one of several copies.
fn splits_global(input: &Ir, output: &Ir) -> bool {
    if !input.may_have(OpKind::GpuLaunch) || !input.may_have(OpKind::MemRefGlobal) {
        return false;
    }
    let before = copies_of_globals(input);
    copies_of_globals(output).iter().any(|(place, copies)| {
        let original = before.get(place).filter(|original| original.is_stored_to);
        original.is_some_and(|original| original.in_use.len() <= 1) && copies.in_use.len() > 1
    })
}

#[derive(Default)]
struct Copies {
    /// Those that device code or `@main` names; two at most.
    in_use: Vec<Op>,
    is_stored_to: bool,
}

/// The mutable globals by their place in the text, which copies share.
fn copies_of_globals(ir: &Ir) -> FxHashMap<usize, Copies> {
    let (symbols, mut globals) = (SymbolTables::default(), FxHashMap::<usize, Copies>::default());
    for user in ir.find_all(ir.root(), OpKind::MemRefGetGlobal) {
        let Some(global) = symbols.resolve_attr(ir, user, "name") else { continue };
        let (Some(place), false) = (ir.loc(global).offset(), ir.has_attr(global, "constant")) else {
            continue;
        };
        let copies = globals.entry(place).or_default();
        let is_store = |at: Use| ir.kind(at.op) == OpKind::MemRefStore && at.index == 1;
        copies.is_stored_to |= ir.uses(ir.results(user)[0]).any(is_store);
        let is_entry = |outer: Op| {
            ir.kind(outer) == OpKind::FuncFunc
                && ir.symbol_name(outer).and_then(|name| ir.as_str(name)) == Some("main")
        };
        let is_in_use =
            ir.ancestors(user).any(|outer| ir.kind(outer) == OpKind::GpuModule || is_entry(outer));
        if is_in_use && copies.in_use.len() < 2 && !copies.in_use.contains(&global) {
            copies.in_use.push(global);
        }
    }
    globals
}

fn is_in_outermost_function(ir: &Ir, op: Op) -> bool {
    ir.enclosing(op, Traits::ISOLATED)
        .is_some_and(|outer| ir.kind(outer) == OpKind::FuncFunc && ir.parent_op(outer) == Some(ir.root()))
}

/// Whether `op` has a tensor, and is none of those that bufferization may leave.
fn works_on_tensors(ir: &Ir, op: Op, crosses_boundaries: bool) -> bool {
    let is_out_of_reach = || match crosses_boundaries {
        true => ir.enclosing(op, Traits::SYMBOL_TABLE) != Some(ir.root()),
        false => ir.dialect(op) == "func",
    };
    let is_bridge = matches!(ir.kind(op), OpKind::BufferizationToTensor | OpKind::BufferizationToBuffer);
    // The buffer behind a tensor that stays is not the pass's to free.
    let frees_what_stays = ir.kind(op) == OpKind::BufferizationDeallocTensor
        && ir.defined_by(ir.operands(op)[0], OpKind::BufferizationToTensor).is_none();
    has_tensor(ir, op) && !is_bridge && !frees_what_stays && !is_unused(ir, op) && !is_out_of_reach()
}

fn has_tensor(ir: &Ir, op: Op) -> bool {
    ir.operands(op).iter().chain(ir.results(op)).any(|&value| ir.is_tensor(ir.type_of(value)))
}

fn is_unused(ir: &Ir, op: Op) -> bool {
    ir.has_trait(op, Traits::PURE)
        && !ir.has_trait(op, Traits::TERMINATOR)
        && !ir.results(op).iter().any(|&result| ir.is_used(result))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::read_program;

    const LAUNCH: &str = "gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n)
        threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) { gpu.terminator }";

    fn breach((name, options): (&str, &str), input: &str, change: impl FnOnce(&mut Ir)) -> String {
        let input = read_program(input, false).unwrap();
        let mut output = input.clone();
        change(&mut output);
        let outcome = check_postconditions(&Pass::parse(name, options).unwrap(), &input, &output);
        outcome.err().map(|finding| finding.signature.to_string()).unwrap_or_default()
    }

    #[test]
    fn a_pass_that_does_nothing_is_a_finding() {
        let input =
            "func.func @f() -> tensor<i8> {\n%t = tensor.empty() : tensor<i8>\nreturn %t : tensor<i8>\n}";
        assert_eq!(breach((pass::ONE_SHOT_BUFFERIZE, ""), input, |_| ()), "a 'tensor.empty' is left");
        assert_eq!(
            breach((pass::EMPTY_TENSOR_TO_ALLOC_TENSOR, ""), input, |_| ()),
            "a 'tensor.empty' is left"
        );
        assert_eq!(breach((pass::ONE_SHOT_BUFFERIZE, "test-analysis-only"), input, |_| ()), "");
    }

    #[test]
    fn a_public_function_keeps_its_type_unless_an_option_frees_it() {
        let input = "func.func @f(%m: memref<i8>) -> memref<i8> { return %m : memref<i8> }";
        let (name, public_too) = (pass::BUFFER_RESULTS_TO_OUT_PARAMS, "modify-public-functions");
        let change_type = |ir: &mut Ir| Pass::parse(name, public_too).unwrap().run(ir).unwrap();
        assert_eq!(breach((name, ""), input, change_type), "a public function changes its type");
        assert_eq!(breach((name, public_too), input, change_type), "");
    }

    #[test]
    fn what_moves_to_the_device_must_work_there() {
        let input = format!(
            "memref.global @g : memref<index>
            func.func @main(%n: index) {{ %m = memref.get_global @g : memref<index>  memref.store %n, %m[] : memref<index>  return }}
            func.func private @reads() {{ %m = memref.get_global @g : memref<index>  return }}
            func.func private @launches(%n: index) {{ {LAUNCH} return }}
            gpu.module @device {{}}"
        );
        let copying = |positions: &'static [usize]| {
            breach((pass::SINK_INDEX_COMPUTATIONS, ""), &input, |ir| {
                let symbols: Vec<Op> = ir.children(ir.root()).collect();
                for &at in positions {
                    let copy = ir.clone_op(symbols[at], &mut Default::default());
                    ir.place(copy, shakedown_core::Point::End(ir.body(symbols[4]).unwrap()));
                }
            })
        };
        assert_eq!(copying(&[0]), "");
        assert_eq!(copying(&[0, 2]), "a global that is stored to is split into several");
        assert_eq!(copying(&[3]), "a launch has moved into device code");
    }
}
