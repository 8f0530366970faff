//! The interpreter's machine: what programs print, and how they stop.

use shakedown_core::interpret::{Budget, Cause, Machine, Trap};
use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{OpKind, verify};

/// Runs the last function of `program`.
fn run(program: &str) -> Result<String, Cause> {
    let options = ParseOptions { allow_unregistered: true };
    let ir =
        parse(program, Default::default(), &options).unwrap_or_else(|error| panic!("{error}\n{program}"));
    verify(&ir).unwrap_or_else(|error| panic!("{error}\n{program}"));
    let main = ir.find_all(ir.root(), OpKind::FuncFunc).pop().unwrap();
    let mut machine = Machine::new(&ir, Budget { fuel: 100_000, elements: 10_000, ..Budget::default() });
    machine.call(main, Default::default()).map_err(|stop| stop.cause)?;
    Ok(machine.printed_text().split_whitespace().collect::<Vec<_>>().join(" "))
}

fn main_with(body: &str) -> String {
    let constants: String =
        (0..4).map(|number| format!("%c{number} = arith.constant {number} : index\n")).collect();
    format!("func.func @main() {{\n{constants}%seven = arith.constant 7 : i32\n{body}\nreturn\n}}")
}

#[track_caller]
pub fn check(declarations: &str, body: &str, expected: Result<&str, Cause>) {
    assert_eq!(
        run(&format!("{declarations}\n{}", main_with(body))).as_deref(),
        expected.as_deref(),
        "{body}"
    );
}

#[track_caller]
pub fn check_trap(body: &str, trap: Trap) {
    check("", body, Err(Cause::Trap(trap)));
}

#[test]
fn scalar_arithmetic() {
    // The op with its predicate, the operands, their type, the result's type and the result.
    let cases = [
        ("arith.addi", "127, 1", "i8", "i8", "-128"),
        ("arith.floordivsi", "-7, 2", "i32", "i32", "-4"),
        ("arith.ceildivsi", "-7, -2", "i32", "i32", "4"),
        ("arith.remsi", "-7, 2", "i3000", "i3000", ""),
        ("arith.shrsi", "-8, 1", "i5", "i5", "-4"),
        ("arith.shli", "1, 8", "i8", "i8", "?"),
        ("arith.cmpi ult,", "-1, 1", "i16", "i1", "0"),
        ("arith.cmpi slt,", "-1, 1", "i16", "i1", "1"),
        ("arith.cmpf une,", "0x7FC00000, 1.0", "f32", "i1", "1"),
        ("arith.cmpf one,", "0x7FC00000, 1.0", "f32", "i1", "0"),
        ("arith.minimumf", "0.0, -0.0", "f32", "f32", "-0"),
        ("arith.maxnumf", "0x7FC00000, 2.0", "f32", "f32", "2"),
        ("arith.addf", "2048.0, 1.0", "f16", "f16", "2048"),
        ("arith.divf", "1.0, 8.0", "f128", "f128", "0.125"),
        ("math.ipowi", "-1, -3", "i32", "i32", "-1"),
        ("math.ipowi", "3, 4", "i32", "i32", "81"),
        ("math.ctlz", "1", "i7", "i7", "6"),
        ("math.roundeven", "2.5", "f32", "f32", "2"),
        ("math.isnormal", "1.0e-40", "f32", "i1", "0"),
    ];
    for (op, operands, ty, result_type, result) in cases {
        let (mut body, mut names) = (String::new(), Vec::new());
        for (number, value) in operands.split(", ").enumerate() {
            body += &format!("%x{number} = arith.constant {value} : {ty}\n");
            names.push(format!("%x{number}"));
        }
        body += &format!("%r = {op} {} : {ty}\nvector.print %r : {result_type}", names.join(", "));
        check("", &body, if result.is_empty() { Err(Cause::Unsupported) } else { Ok(result) });
    }
}

#[test]
fn extended_products_and_rounding_modes() {
    let body = "%a = arith.constant -3 : i128
        %low, %high = arith.mulsi_extended %a, %a : i128
        %l, %h = arith.mului_extended %a, %a : i128
        vector.print %low : i128  vector.print %high : i128  vector.print %h : i128
        %x = arith.constant 2049.0 : f32
        %up = arith.truncf %x upward : f32 to f16
        %even = arith.truncf %x : f32 to f16
        vector.print %up : f16  vector.print %even : f16";
    check("", body, Ok("9 0 -6 2050 2048"));
}

#[test]
fn a_tensor_keeps_its_value_when_a_copy_changes() {
    let body = "%t = arith.constant dense<[1, 2]> : tensor<2xi32>
        scf.for %i = %c0 to %c2 step %c1 {
          %u = tensor.insert %seven into %t[%i] : tensor<2xi32>
          %x = tensor.extract %u[%c0] : tensor<2xi32>
          vector.print %x : i32
        }";
    check("", body, Ok("7 1"));
}

#[test]
fn undefined_elements_spread_but_do_not_decide() {
    let load = "%m = memref.alloc() : memref<2xi32>
        %x = memref.load %m[%c0] : memref<2xi32>
        %sum = arith.addi %x, %seven : i32\n";
    check("", &format!("{load}vector.print %sum : i32"), Ok("?"));
    check_trap(&format!("{load}%b = arith.cmpi eq, %sum, %seven : i32\nscf.if %b {{}}"), Trap::UndefinedUse);
}

#[test]
fn an_undefined_operand_traps_where_some_value_would() {
    let values = "%x = ub.poison : i32
        %i = ub.poison : index
        %zero = arith.constant 0 : i32
        %minus = arith.constant -1 : i32\n";
    for op in [
        "arith.divui %seven, %x : i32",
        "arith.remsi %x, %x : i32",
        "arith.divui %x, %zero : i32",
        "arith.floordivsi %x, %minus : i32",
        "math.ipowi %x, %minus : i32",
        "math.ipowi %zero, %x : i32",
        "math.ipowi %x, %x : i32",
        "affine.apply affine_map<(d0)[s0] -> (d0 mod (s0 + 1))>(%c1)[%i]",
        "affine.delinearize_index %c1 into (2, %i) : index, index",
    ] {
        check_trap(&format!("{values}{op}"), Trap::UndefinedUse);
    }
    for (op, ty) in [
        ("arith.divsi %x, %seven : i32", "i32"),
        ("arith.divui %x, %minus : i32", "i32"),
        ("math.ipowi %x, %seven : i32", "i32"),
        ("affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%i)[%c2]", "index"),
    ] {
        check("", &format!("{values}%r = {op}\nvector.print %r : {ty}"), Ok("?"));
    }
}

#[test]
fn recursion_keeps_the_values_of_each_call() {
    let sum = "func.func @sum(%n: i32) -> i32 {
          %one = arith.constant 1 : i32
          cf.switch %n : i32, [default: ^more, 1: ^done(%one : i32)]
        ^more:
          %less = arith.subi %n, %one : i32
          %rest = func.call @sum(%less) : (i32) -> i32
          %all = arith.addi %rest, %n : i32
          cf.br ^done(%all : i32)
        ^done(%r: i32):
          return %r : i32
        }";
    let body = "%f = func.constant @sum : (i32) -> i32
        %r = func.call_indirect %f(%seven) : (i32) -> i32
        vector.print %r : i32";
    check(sum, body, Ok("28"));
}

#[test]
fn a_view_is_printed_as_the_runner_prints_it() {
    let declarations = "func.func private @printMemrefI32(memref<*xi32>)
        memref.global constant @g : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>";
    let body = "%g = memref.get_global @g : memref<2x3xi32>
        %v = memref.subview %g[0, 1] [2, 2] [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[3, 1], offset: 1>>
        %u = memref.cast %v : memref<2x2xi32, strided<[3, 1], offset: 1>> to memref<*xi32>
        func.call @printMemrefI32(%u) : (memref<*xi32>) -> ()";
    let header = "Unranked Memref base@ = 0x0 rank = 2 offset = 1 sizes = [2, 2] strides = [3, 1]";
    check(declarations, body, Ok(&format!("{header} data = [[2, 3], [5, 6]]")));
}

#[test]
fn bytes_can_be_seen_as_wider_elements() {
    let body = "%bytes = memref.alloc() : memref<8xi8>
        %words = memref.view %bytes[%c2][] : memref<8xi8> to memref<1xi32>
        memref.store %seven, %words[%c0] : memref<1xi32>
        %low = memref.load %bytes[%c2] : memref<8xi8>
        %before = memref.load %bytes[%c1] : memref<8xi8>
        vector.print %low : i8  vector.print %before : i8";
    check("", body, Ok("7 ?"));
}

#[test]
fn misuse_of_memory_traps() {
    let with_buffer = |rest: &str| format!("%m = memref.alloc() : memref<3xi32>\n{rest}");
    let free = "memref.dealloc %m : memref<3xi32>\n";
    check_trap(&with_buffer("memref.load %m[%c3] : memref<3xi32>"), Trap::OutOfBounds);
    check_trap(&with_buffer(&format!("{free}memref.load %m[%c0] : memref<3xi32>")), Trap::UseAfterFree);
    check_trap(&with_buffer(&free.repeat(2)), Trap::DoubleFree);
    check_trap(&format!("%m = memref.alloca() : memref<3xi32>\n{free}"), Trap::InvalidFree);
    let halves = "%a = memref.subview %m[0] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1]>>
        %b = memref.subview %m[1] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1], offset: 1>>
        memref.copy %a, %b : memref<2xi32, strided<[1]>> to memref<2xi32, strided<[1], offset: 1>>";
    check_trap(&with_buffer(halves), Trap::OverlappingCopy);
}

#[test]
fn a_run_that_cannot_be_finished_is_no_trap() {
    check("", "\"other.op\"() : () -> ()", Err(Cause::Unsupported));
    check("func.func private @f()", "func.call @f() : () -> ()", Err(Cause::Unsupported));
    check("", "cf.br ^again\n^again: cf.br ^again\n^never:", Err(Cause::Fuel));
    check("", "func.call @main() : () -> ()", Err(Cause::Limit));
    check("", "%t = tensor.empty() : tensor<4000000000x4000000000x9xi8>", Err(Cause::Limit));
}

#[test]
fn a_broken_flag_gives_poison() {
    // The op with its flags, its type, operands that keep the promise with their result, and operands that break it.
    let cases = [
        ("arith.addi %a, %b overflow<nsw>", "i8", ["-1", "127", "126"], ["1", "127"]),
        ("arith.addi %a, %b overflow<nuw>", "i8", ["1", "127", "-128"], ["-1", "1"]),
        ("arith.subi %a, %b overflow<nsw, nuw>", "i8", ["5", "5", "0"], ["4", "5"]),
        ("arith.muli %a, %b overflow<nsw>", "i64", ["-4294967296", "0", "0"], ["4294967296", "2147483648"]),
        ("arith.shli %a, %b overflow<nsw>", "i8", ["-1", "7", "-128"], ["1", "7"]),
        ("arith.shli %a, %b overflow<nuw>", "i8", ["1", "7", "-128"], ["2", "7"]),
        ("arith.shrsi %a, %b exact", "i8", ["-8", "3", "-1"], ["-7", "3"]),
        ("arith.divsi %a, %b exact", "i8", ["-9", "3", "-3"], ["-8", "3"]),
        ("arith.divui %a, %b exact", "i8", ["9", "3", "3"], ["8", "3"]),
        ("arith.divf %a, %b fastmath<nnan>", "f32", ["1.0", "0.0", "inf"], ["0.0", "0.0"]),
        ("arith.divf %a, %b fastmath<ninf>", "f32", ["1.0", "2.0", "0.5"], ["1.0", "0x7F800000"]),
    ];
    for (op, ty, [left, right, result], broken) in cases {
        let body = |[a, b]: [&str; 2]| {
            format!(
                "%a = arith.constant {a} : {ty}  %b = arith.constant {b} : {ty}  %r = {op} : {ty}  vector.print %r : {ty}"
            )
        };
        check("", &body([left, right]), Ok(result));
        check("", &body(broken), Ok("?"));
    }
    let cut = |flag| {
        format!(
            "%r = arith.trunci %seven overflow<{flag}> : i32 to i3  %w = arith.extui %r : i3 to i8  vector.print %w : i8"
        )
    };
    check("", &cut("nuw"), Ok("7"));
    check("", &cut("nsw"), Ok("?"));
}

#[test]
fn a_remainder_or_a_counter_that_overflows_traps() {
    let numbers =
        "%least = arith.constant -128 : i8  %minus = arith.constant -1 : i8  %most = arith.constant 127 : i8";
    check_trap(&format!("{numbers} %r = arith.remsi %least, %minus : i8"), Trap::InvalidOperand);
    let count = |flag, step| {
        format!(
            "{numbers} %low = arith.constant 27 : i8  %step = arith.constant {step} : i8
            scf.for {flag} %i = %low to %most step %step : i8 {{ vector.print %i : i8 }}"
        )
    };
    check("", &count("", 50), Ok("27 77"));
    check_trap(&count("", 51), Trap::InvalidOperand);
    check("", &count("unsigned", 51), Ok("27 78"));
}

#[test]
fn lanes_loaded_out_of_bounds_are_undefined() {
    let body = "%m = memref.alloca() : memref<2xi32>  memref.store %seven, %m[%c1] : memref<2xi32>
        %v = vector.load %m[%c1] : memref<2xi32>, vector<2xi32>  vector.print %v : vector<2xi32>";
    check("", body, Ok("( 7, ? )"));
}

#[test]
fn libm_means_what_math_does() {
    let body = |name| {
        format!("%x = arith.constant 9.0 : f32  %r = call @{name}(%x) : (f32) -> f32  vector.print %r : f32")
    };
    check("func.func private @sqrtf(f32) -> f32", &body("sqrtf"), Ok("3"));
    check("func.func private @sqrt(f32) -> f32", &body("sqrt"), Err(Cause::Unsupported));
}
