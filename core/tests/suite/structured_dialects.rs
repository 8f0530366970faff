//! Rules, syntax and meaning of the linalg, vector, quant, ml_program and tosa ops.
//!
//! The `.out` files in `tests/programs` hold what `mlir-runner` 22 prints for the programs beside them.

use std::fs;
use std::path::Path;

use shakedown_core::interpret::{Budget, Machine, Run, Trap};
use shakedown_core::syntax::{PrintOptions, print};
use shakedown_core::{Ir, OpKind};

use crate::support::{accept, refuse, upstream_generic_after};

const ARGUMENTS: &str = "%row: tensor<4xf32>, %grid: tensor<4x4xf32>, %memory: memref<4xf32>, %i: index, \
                         %real: f32, %lanes: vector<4xf32>, %mask: vector<4xi1>, %bits: memref<4xi1>";

fn in_function(body: &str) -> String {
    format!("func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}")
}

fn run(ir: &Ir) -> Run<String> {
    let mut machine = Machine::new(ir, Budget::default());
    machine.call(ir.find_all(ir.root(), OpKind::FuncFunc)[0], Default::default())?;
    Ok(machine.printed_text())
}

/// Returns the custom form, which must hold the whole program.
#[track_caller]
fn check_round_trip(ir: &Ir) -> String {
    let generic = |ir: &Ir| print(ir, &PrintOptions { generic: true, ..Default::default() });
    let custom = ir.to_string();
    assert_eq!(generic(&accept(&custom)), generic(ir), "{custom}");
    custom
}

#[track_caller]
fn check_refused(body: &str, reason: &str) {
    refuse(&in_function(body), reason);
}

#[test]
fn programs_print_what_they_do_natively() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let programs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "mlir")).collect();
    assert!(!programs.is_empty());
    for path in programs {
        let ir = accept(&fs::read_to_string(&path).unwrap());
        assert_eq!(run(&ir).unwrap(), fs::read_to_string(path.with_extension("out")).unwrap(), "{path:?}");
        check_round_trip(&ir);
    }
}

#[test]
fn programs_print_the_same_in_the_llvm_dialect() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let lowering = "--test-vector-scan-lowering --lower-vector-multi-reduction --one-shot-bufferize \
                    --convert-complex-to-standard --test-lower-to-llvm --convert-to-llvm --reconcile-unrealized-casts";
    for name in ["complex", "index_and_affine", "rearranged_lanes"] {
        let [text, printed] =
            ["mlir", "out"].map(|it| fs::read_to_string(folder.join(name).with_extension(it)).unwrap());
        let Some(lowered) = upstream_generic_after(&lowering.split_whitespace().collect::<Vec<_>>(), &text)
        else {
            return;
        };
        let ir = accept(&lowered.unwrap());
        let main =
            ir.children(ir.root()).find(|&op| ir.symbol_name(op) == Some(ir.string_attr("main"))).unwrap();
        let mut machine = Machine::new(&ir, Budget::default());
        machine.call(main, Default::default()).unwrap();
        assert_eq!(machine.printed_text(), printed, "{name}");
    }
}

#[test]
fn broken_promises_of_indices_and_lanes_show() {
    let run_with = |body: &str| {
        let text = format!(
            "func.func @main() {{
               %five = index.constant 5  %zero = index.constant 0  %memory = memref.alloca() : memref<4xindex>
               %on = vector.constant_mask [2] : vector<2xi1>  %same = vector.broadcast %zero : index to vector<2xindex>
               {body}
               vector.print %r : index
               return }}"
        );
        run(&accept(&text)).map_err(|stop| stop.trap())
    };
    let undefined = Ok("?\n".into());
    assert_eq!(run_with("%r = affine.linearize_index [%zero, %five] by (4) : index"), Ok("5\n".into()));
    assert_eq!(run_with("%r = affine.linearize_index disjoint [%zero, %five] by (4) : index"), undefined);
    assert_eq!(run_with("%q, %r = affine.delinearize_index %five into (2, 2) : index, index"), undefined);
    assert_eq!(run_with("%r = index.divu %five, %zero"), Err(Some(Trap::InvalidOperand)));
    let scatter = "vector.scatter %memory[%zero] [%same], %on, %same
        : memref<4xindex>, vector<2xindex>, vector<2xi1>, vector<2xindex>  %r = index.sizeof";
    assert_eq!(run_with(scatter), Err(Some(Trap::InvalidOperand)));
}

#[test]
fn an_affine_dma_takes_runs_from_the_slower_memory() {
    let ir = accept(
        "memref.global @slow : memref<2x3xi8> = dense<[[1, 2, 3], [4, 5, 6]]>
         func.func @main() {
           %slow = memref.get_global @slow : memref<2x3xi8>
           %fast = memref.alloca() : memref<4xi8, 1>
           %tag = memref.alloca() : memref<1xi32>
           %two = index.constant 2  %three = index.constant 3  %four = index.constant 4
           affine.dma_start %slow[0, %two - 1], %fast[0], %tag[0], %four, %three, %two
             : memref<2x3xi8>, memref<4xi8, 1>, memref<1xi32>
           affine.dma_wait %tag[0], %four : memref<1xi32>
           %all = affine.vector_load %fast[0] : memref<4xi8, 1>, vector<4xi8>
           vector.print %all : vector<4xi8>
           return
         }",
    );
    assert_eq!(run(&ir).unwrap(), "( 2, 3, 5, 6 )\n");
    check_round_trip(&ir);
}

#[test]
fn sizes_that_differ_at_run_time_trap() {
    let program = "func.func @main() {
        %two = arith.constant 2 : index
        %short = memref.alloca(%two) : memref<?xf32>
        %long = memref.alloca() : memref<3xf32>
        linalg.copy ins(%short : memref<?xf32>) outs(%long : memref<3xf32>)
        return
    }";
    assert_eq!(run(&accept(program)).unwrap_err().trap(), Some(Trap::ShapeMismatch));
}

#[test]
fn a_false_promise_to_stay_in_bounds_traps() {
    let program = "func.func @main() {
        %zero = arith.constant 0 : index
        %short = memref.alloca() : memref<2xindex>
        %lanes = vector.transfer_read %short[%zero], %zero {in_bounds = [true]} : memref<2xindex>, vector<3xindex>
        return
    }";
    assert_eq!(run(&accept(program)).unwrap_err().trap(), Some(Trap::OutOfBounds));
}

#[test]
fn a_named_op_with_another_body_keeps_it() {
    let body = r#""linalg.copy"(%memory, %memory) <{operandSegmentSizes = array<i32: 1, 1>}> ({
        ^bb0(%in: f32, %out: f32):
          linalg.yield %real : f32
        }) : (memref<4xf32>, memref<4xf32>) -> ()"#;
    assert!(check_round_trip(&accept(&in_function(body))).contains("\"linalg.copy\""));
}

#[test]
fn a_bare_print_does_not_swallow_the_next_result() {
    check_round_trip(&accept(&in_function("\"vector.print\"() : () -> ()\n%one = arith.constant 1 : i32")));
}

#[test]
fn a_quantized_constant_takes_the_older_attribute_name() {
    let body = r#""tosa.const"() <{value = dense<0> : tensor<i8>}> : () -> tensor<!quant.uniform<i8:f32, 0.5:-128>>"#;
    assert!(check_round_trip(&accept(&in_function(body))).contains("values = dense<0>"));
}

#[test]
fn broken_linalg_rules_are_named() {
    check_refused(
        "linalg.copy ins(%row : tensor<4xf32>) outs(%memory : memref<4xf32>)",
        "either on tensors or",
    );
    check_refused(
        "linalg.copy ins(%row : tensor<4xf32>) outs(%row : tensor<4xf32>)",
        "needs a result for each",
    );
    check_refused("linalg.fill ins(%i : index) outs(%bits : memref<4xi1>)", "the output's element type");
    check_refused("linalg.exp ins(%bits : memref<4xi1>) outs(%bits : memref<4xi1>)", "cannot apply exp");
    check_refused("linalg.index 0 : index", "structured op's body");
    check_refused(
        "linalg.conv_1d ins(%memory, %memory : memref<4xf32>, memref<4xf32>) outs(%memory : memref<4xf32>)",
        "runs from 0 to 6",
    );
    check_refused(
        "linalg.transpose ins(%grid : tensor<4x4xf32>) outs(%grid : tensor<4x4xf32>) permutation = [1, 1]",
        "needs a permutation",
    );
    check_refused(
        "linalg.pack %row inner_dims_pos = [0] inner_tiles = [4] into %grid : tensor<4xf32> -> tensor<4x4xf32>",
        "count the tiles",
    );
    check_refused(
        "linalg.matvec {linalg.memoized_indexing_maps = []} ins(%grid, %row : tensor<4x4xf32>, tensor<4xf32>) \
         outs(%row : tensor<4xf32>) -> tensor<4xf32>",
        "has other maps",
    );
}

#[test]
fn broken_vector_and_quant_rules_are_named() {
    check_refused("vector.extract %lanes[4] : f32 from vector<4xf32>", "index 4 in a dimension of size 4");
    check_refused("vector.broadcast %lanes : vector<4xf32> to vector<8xf32>", "can stretch only");
    check_refused("vector.reduction <xor>, %lanes : vector<4xf32> into f32", "cannot apply xor");
    check_refused(
        "vector.transfer_read %grid[%i], %real : tensor<4x4xf32>, vector<4xf32>",
        "needs 2 indices",
    );
    check_refused(
        "vector.mask %mask { arith.negf %lanes : vector<4xf32> } : vector<4xi1> -> vector<4xf32>",
        "cannot mask 'arith.negf'",
    );
    check_refused(
        "quant.qcast %row : tensor<4xf32> to tensor<4x!quant.uniform<i8:f32:0, {1.0}>>",
        "1 scales",
    );
    check_refused(
        "quant.qcast %row : tensor<4xf32> to tensor<4x!quant.uniform<i8:f32:{0:3}, {1.0}>>",
        "blocks of 3",
    );
    check_refused("quant.qcast %real : f32 to !quant.any<i8:f16>", "expresses 'f32'");
    check_refused("ml_program.global_load @f : f32", "not an 'ml_program.global'");
}
