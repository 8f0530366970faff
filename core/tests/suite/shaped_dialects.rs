//! Rules, syntax and meaning of the tensor, memref and bufferization ops. See also `tests/programs`.

use shakedown_core::OpKind;
use shakedown_core::dialects::memref::is_surely_collapsible;
use shakedown_core::interpret::{Budget, Machine, Trap};

use crate::support::{accept, refuse};

const ARGUMENTS: &str = "%row: tensor<4xf32>, %grid: tensor<4x4xf32>, %line: memref<4xf32>, \
                         %plane: memref<4x4xf32>, %i: index, %real: f32, %flag: i1";

fn in_function(body: &str) -> String {
    format!("func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}")
}

#[track_caller]
fn check_run(body: &str, expected: Result<&str, Trap>) {
    let constants = (0..4).map(|number| format!("%c{number} = arith.constant {number} : index\n"));
    let ir = accept(&format!("func.func @main() {{\n{}{body}\nreturn\n}}", constants.collect::<String>()));
    let mut machine = Machine::new(&ir, Budget::default());
    let ending = machine.call(ir.find_all(ir.root(), OpKind::FuncFunc)[0], Default::default());
    let printed = machine.printed_text().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        ending.map(|_| printed.as_str()).map_err(|stop| stop.trap()),
        expected.map_err(Some),
        "{body}"
    );
}

#[test]
fn broken_rules_are_named() {
    for (body, cause) in [
        ("tensor.cast %row : tensor<4xf32> to tensor<5xf32>", "agree in rank and static sizes"),
        ("tensor.extract %grid[%i] : tensor<4x4xf32>", "needs 2 indices"),
        ("tensor.empty(%i) : tensor<4xf32>", "needs 0 dynamic sizes"),
        ("tensor.from_elements %real : tensor<2xf32>", "one operand for each element"),
        ("tensor.extract_slice %row[1] [2] [3] : tensor<4xf32> to tensor<2xf32>", "reaches index 4"),
        (
            "tensor.extract_slice %row[1] [3] [9223372036854775807] : tensor<4xf32> to tensor<3xf32>",
            "reaches",
        ),
        (
            "tensor.extract_slice %grid[0, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2xf32>",
            "ones left out",
        ),
        ("tensor.collapse_shape %grid [[1, 0]] : tensor<4x4xf32> into tensor<16xf32>", "runs, in order"),
        ("tensor.collapse_shape %grid [] : tensor<4x4xf32> into tensor<f32>", "runs, in order"),
        ("tensor.concat dim(0) %row, %row : (tensor<4xf32>, tensor<4xf32>) -> tensor<9xf32>", "sizes [8]"),
        ("memref.subview %line[1] [2] [1] : memref<4xf32> to memref<2xf32>", "offset: 1"),
        ("memref.transpose %plane (a, b) -> (b, a) : memref<4x4xf32> to memref<4x4xf32>", "strided<[1, 4]>"),
        ("memref.cast %line : memref<4xf32> to memref<4xf32, strided<[2]>>", "layouts that agree"),
        ("memref.alloc() : memref<4xf32, strided<[?]>>", "needs 1 symbol operands"),
        ("memref.alloc() {alignment = 3} : memref<4xf32>", "power of two"),
        ("memref.atomic_rmw addi %real, %line[%i] : (f32, memref<4xf32>) -> f32", "cannot apply 'addi'"),
        ("memref.get_global @f : memref<4xf32>", "not a 'memref.global'"),
        ("bufferization.to_tensor %line : memref<4xf32> to tensor<?xf32>", "the same shape"),
        ("bufferization.dealloc (%line : memref<4xf32>) if (%flag, %flag)", "one condition for each"),
    ] {
        refuse(&in_function(body), cause);
    }
    refuse(r#"memref.global @g : memref<2xf32> = "text""#, "initial value");
}

#[test]
fn ops_print_as_they_are_written() {
    let program = "module {
  memref.global \"private\" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 8 : i64}
  memref.global @scratch : memref<2xi32> = uninitialized
  func.func @f(%arg0: memref<2xf32>, %arg1: i1, %arg2: index) {
    %0 = bufferization.dealloc (%arg0 : memref<2xf32>) if (%arg1) retain (%arg0 : memref<2xf32>)
    %1 = bufferization.to_tensor %arg0 restrict writable : memref<2xf32> to tensor<2xf32>
    %2 = bufferization.alloc_tensor() copy(%1) size_hint=%arg2 : tensor<2xf32>
    %3 = bufferization.to_buffer %2 read_only : tensor<2xf32> to memref<2xf32>
    %transpose = memref.transpose %3 (d0) -> (d0) : memref<2xf32> to memref<2xf32, strided<[1]>>
    return
  }
}";
    assert_eq!(accept(program).to_string().trim_end(), program);
}

#[test]
fn conversions_with_one_type_are_read() {
    let old =
        "%m = bufferization.to_memref %row : memref<4xf32>\n bufferization.to_tensor %m : memref<4xf32>";
    let new = "%m = bufferization.to_buffer %row : tensor<4xf32> to memref<4xf32>
               bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>";
    assert_eq!(accept(&in_function(old)).to_string(), accept(&in_function(new)).to_string());
}

#[test]
fn one_result_of_a_scope_needs_no_parentheses() {
    let ir = accept(&in_function("memref.alloca_scope -> f32 { memref.alloca_scope.return %real : f32 }"));
    assert!(ir.to_string().contains("memref.alloca_scope -> (f32) {"));
}

#[test]
fn only_a_provable_run_is_surely_collapsible() {
    for (ty, expected) in [
        ("memref<?x?xf32>", true),
        ("memref<?x4xf32, strided<[8, 2], offset: ?>>", true),
        ("memref<1x?xf32, strided<[?, ?]>>", true),
        ("memref<2x4xf32, strided<[5, 1]>>", false),
        ("memref<2x4xf32, strided<[?, 1]>>", false),
        ("memref<2x?xf32, strided<[4, 1]>>", false),
    ] {
        let ir = accept(&format!("func.func private @f({ty})"));
        let source = ir.signature(ir.find_all(ir.root(), OpKind::FuncFunc)[0]).inputs[0];
        assert_eq!(is_surely_collapsible(&ir, source, &[vec![0, 1]]), expected, "{ty}");
    }
}

#[test]
fn gather_and_scatter_move_whole_pieces() {
    let program = "%grid = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
        %from = arith.constant dense<[[2], [0]]> : tensor<2x1xindex>
        %to = arith.constant dense<[[1], [2]]> : tensor<2x1xindex>
        %rows = tensor.gather %grid[%from] gather_dims([0]) : (tensor<3x2xi32>, tensor<2x1xindex>) -> tensor<2x2xi32>
        %new = tensor.scatter %rows into %grid[%to] scatter_dims([0]) unique
            : (tensor<2x2xi32>, tensor<3x2xi32>, tensor<2x1xindex>) -> tensor<3x2xi32>
        scf.for %i = %c0 to %c3 step %c1 {
          %element = tensor.extract %new[%i, %c1] : tensor<3x2xi32>
          vector.print %element : i32
        }";
    check_run(program, Ok("2 6 2"));
}

#[test]
fn dealloc_frees_each_owned_buffer_once_unless_it_is_retained() {
    let program = "%yes = arith.constant true
        %a = memref.alloc() : memref<i8>
        %b = memref.alloc() : memref<i8>
        %c = memref.alloc() : memref<i8>
        %owned:2 = bufferization.dealloc (%a, %a, %b : memref<i8>, memref<i8>, memref<i8>) if (%yes, %yes, %yes)
            retain (%b, %c : memref<i8>, memref<i8>)
        vector.print %owned#0 : i1
        vector.print %owned#1 : i1
        memref.dealloc %b : memref<i8>";
    check_run(program, Ok("1 0"));
    check_run(&format!("{program}\n memref.dealloc %a : memref<i8>"), Err(Trap::DoubleFree));
}

#[test]
fn false_claims_trap() {
    let part = "memref<2x2xi8, strided<[?, 1], offset: ?>>";
    let setup = format!(
        "%t = tensor.empty(%c3) : tensor<?xi8>
         %m = memref.alloca() : memref<2x3xi8>
         %part = memref.subview %m[%c0, 0] [2, 2] [%c1, 1] : memref<2x3xi8> to {part}\n"
    );
    let collapse =
        format!("memref.collapse_shape %part [[0, 1]] : {part} into memref<4xi8, strided<[1], offset: ?>>");
    let transposed_insertion = "%two = arith.constant 2 : index
        %column = tensor.empty(%two, %c1) : tensor<?x?xi8>  %rows = tensor.empty() : tensor<1x1x2xi8>
        tensor.insert_slice %column into %rows[0, 0, 0] [%c1, 1, %two] [1, 1, 1] : tensor<?x?xi8> into tensor<1x1x2xi8>";
    for (body, trap) in [
        (&*format!("memref.cast %part : {part} to memref<2x2xi8>"), Trap::FalseCast),
        (&collapse, Trap::FalseCast),
        ("tensor.cast %t : tensor<?xi8> to tensor<2xi8>", Trap::FalseCast),
        ("tensor.extract_slice %t[2] [2] [1] : tensor<?xi8> to tensor<2xi8>", Trap::OutOfBounds),
        (transposed_insertion, Trap::ShapeMismatch),
        ("tensor.dim %t, %c1 : tensor<?xi8>", Trap::OutOfBounds),
        (
            "tensor.expand_shape %t [[0, 1]] output_shape [%c1, 2] : tensor<?xi8> into tensor<?x2xi8>",
            Trap::ShapeMismatch,
        ),
    ] {
        check_run(&format!("{setup}{body}"), Err(trap));
    }
}
