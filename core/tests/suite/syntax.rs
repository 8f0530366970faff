//! Text in and out, on fixed examples.

use shakedown_core::syntax::{ParseOptions, PrintOptions, Source, expectations, parse, print};
use shakedown_core::{Diagnostic, Loc, OpKind};

use crate::support::{accept, read, refuse, upstream_generic};

/// Written as the printer writes it.
pub const PROGRAM: &str = include_str!("fixtures/syntax.mlir");
const GENERIC: PrintOptions = PrintOptions { generic: true, debug_info: false };

/// Attributes, each with how it is printed if that differs.
const ATTRIBUTES: &[(&str, &str)] = &[
    ("255 : i8", "-1 : i8"),
    ("0x10", "16 : i64"),
    ("340282366920938463463374607431768211455 : ui128", ""),
    ("-340282366920938463463374607431768211456 : i200", ""),
    ("[1, 2.5, 0x7FF0000000000000 : f64, unit]", "[1, 2.500000e+00, 0x7FF0000000000000 : f64, unit]"),
    ("1.23456789 : f32", "1.2345679 : f32"),
    ("1.0e10 : f16", "0x7C00 : f16"),
    ("5.0 : f4E2M1FN", "4.000000e+00 : f4E2M1FN"),
    ("0x3FFF0000000000000000000000000001 : f128", ""),
    (r#""a\n\"\ff" : i32"#, r#""a\0A\22\FF" : i32"#),
    (r#"{z, "a b" = @x::@"y z"}"#, r#"{"a b" = @x::@"y z", z}"#),
    ("dense<[[1, 1], [1, 1]]> : tensor<2x2xi8>", "dense<1> : tensor<2x2xi8>"),
    ("dense<[[1, -2], [3, 4]]> : vector<2x2xindex>", ""),
    ("dense<[[], []]> : tensor<2x0xf32>", "dense<> : tensor<2x0xf32>"),
    (r#"dense<"0x05"> : tensor<3xi1>"#, "dense<[true, false, true]> : tensor<3xi1>"),
    (r#"dense<"0x0000803F"> : tensor<9xf32>"#, "dense<1.000000e+00> : tensor<9xf32>"),
    ("dense<[(1,2), (3,-4)]> : tensor<2xcomplex<i4>>", ""),
    (r#"dense<["a>", "b"]> : tensor<2x!user.string>"#, ""),
    ("sparse<[[0, 1]], [5]> : tensor<2x2xi8>", ""),
    ("array<i8: 255, 1>", "array<i8: -1, 1>"),
    ("array<i1: true>", ""),
    ("distinct[0]<[1]>", ""),
    ("memref<2 x ? x f32, affine_map<(i, j) -> (i, j)>, 0>", "memref<2x?xf32>"),
    (
        "memref<2xf32, strided<[?], offset: 4>, #gpu<address_space< private >>>",
        "memref<2xf32, strided<[?], offset: 4>, #gpu.address_space<private>>",
    ),
    ("tensor<0x8xvector<2x[4]xbf16>, 1 : i64>", ""),
    ("(tuple<>, tensor<*xsi4>) -> (() -> none)", ""),
    ("!quant.uniform<i8<-8:7>:f32, 0.5:3>", "!quant.uniform<i8<-8:7>:f32, 5.000000e-01:3>"),
    ("!quant.uniform<u8:f16:1, {1.000000e+00, 2.000000e+00:1}>", ""),
    ("!quant.uniform<u8:f32:{0:1, 1:2}, {{1.000000e+00}, {2.000000e+00:1}}>", ""),
    (
        "affine_map<(i)[n] -> (2 + i + 3, i - 2 * n, -(i + n) floordiv 2)>",
        "affine_map<(d0)[s0] -> (d0 + 5, d0 - s0 * 2, (-(d0 + s0)) floordiv 2)>",
    ),
    ("affine_set<(i) : (i <= 3, i == 2)>", "affine_set<(d0) : (-d0 + 3 >= 0, d0 - 2 == 0)>"),
    (r#"loc(fused<1 : i64>[callsite("f" at "a":1:2 to 3:4), unknown])"#, ""),
    ("#user.thing< a,b > : i32", ""),
];

/// Attributes that are refused, each with part of the message.
const BAD_ATTRIBUTES: &[(&str, &str)] = &[
    ("128 : si8", "not a value of type 'si8'"),
    ("-1 : ui8", "not a value of type 'ui8'"),
    ("1 : f32", "decimal point"),
    ("0x10000 : f16", "do not fit 'f16'"),
    (r#""\q""#, "unknown escape"),
    ("{a, a}", "given twice"),
    ("dense<[1]> : tensor<2xi8>", "has 1 items, but its type has 2"),
    ("dense<1> : tensor<?xi8>", "static shape"),
    (r#"dense<"0x0102"> : tensor<3xi8>"#, "neither one element nor all"),
    ("sparse<[[3]], [1]> : tensor<3xi8>", "not within the shape"),
    ("array<i7>", "whole bytes"),
    ("[distinct[0]<1>, distinct[0]<2>]", "another attribute"),
    ("memref<2x!llvm.ptr>", "invalid memref element type"),
    ("memref<2xf32, #user.space>", "cannot be a memory space"),
    ("vector<0xf32>", "positive"),
    ("!quant.uniform<i8<8:7>:f32, 1.0>", "storage range"),
    ("!quant.uniform<i8:f16, 1.0e10>", "range of f16"),
    ("affine_map<(i, j) -> (i * j)>", "not affine"),
    ("#arith.fastmath<quick>", "must be #arith.fastmath"),
    ("#user.thing<(]>", "does not match"),
    ("#missing", "not defined"),
];

pub fn op_with(attribute: &str) -> String {
    format!("\"user.op\"() {{a = {attribute}}} : () -> ()")
}

#[test]
fn every_format_fits_its_record() {
    for def in OpKind::ALL.iter().map(|kind| kind.def()) {
        def.format.iter().for_each(|format| format.check(def).unwrap());
    }
}

#[test]
fn an_op_that_its_custom_form_cannot_hold_is_printed_generically() {
    let text = r#"func.func @f() {
        %pair:2 = "user.pair"() : () -> (i8, i8)
        cf.switch %pair#0 : i8, [default: ^end(%pair#1 : i8)]
      ^end(%a: i8):
        return
    }"#;
    let printed = accept(text).to_string();
    assert!(
        printed.contains(r#""cf.switch"(%0#0, %0#1)[^bb1]"#) && printed.contains("func.func @f"),
        "{printed}"
    );
    assert!(upstream_generic(&printed).is_none_or(|read| read.is_ok()));
}

#[test]
fn a_program_survives_both_forms() {
    assert_eq!(accept(PROGRAM).to_string(), PROGRAM);
    assert_eq!(accept(&print(&accept(PROGRAM), &GENERIC)).to_string(), PROGRAM);
}

#[test]
fn attributes_and_types_are_read_and_written() {
    for &(text, printed) in ATTRIBUTES {
        let ir = accept(&op_with(text));
        let op = ir.children(ir.root()).next().unwrap();
        assert_eq!(ir.show_attr(ir.attr(op, "a").unwrap()), if printed.is_empty() { text } else { printed });
    }
    BAD_ATTRIBUTES.iter().for_each(|(text, cause)| refuse(&op_with(text), cause));
}

#[test]
fn upstream_reads_our_output_as_it_reads_our_input() {
    let attributes: Vec<_> = ATTRIBUTES.iter().map(|(text, _)| op_with(text)).collect();
    for text in [PROGRAM, &attributes.join("\n")] {
        let Some(expected) = upstream_generic(text) else { return };
        assert_eq!(upstream_generic(&accept(text).to_string()), Some(Ok(expected.unwrap())));
    }
    for (text, _) in BAD_ATTRIBUTES {
        assert!(upstream_generic(&op_with(text)).unwrap().is_err(), "{text}");
    }
}

#[test]
fn bad_programs_are_refused_with_their_cause() {
    let in_function =
        |body: &str, cause| refuse(&format!("func.func @f(%a: i32, %c: i1) {{ {body} }}"), cause);
    in_function("return %b : i32", "'%b' is not defined");
    in_function("return %a : f32", "is used as 'f32', but has type 'i32'");
    in_function("return %a#1 : i32", "there is no #1");
    in_function("%a = arith.constant 1 : i32 return", "defined twice");
    in_function("%x, %y = arith.constant 1 : i32 return", "1 results, but 2 are named");
    in_function("cf.br ^gone", "no block '^gone'");
    in_function("cf.br ^b ^b: return ^b: return", "defined twice");
    in_function("return %a : i32", "has 1 operands, but the function's type has 0");
    in_function("call @g() : () -> () return", "names @g");
    in_function("call @f(%c, %c) : (i1, i1) -> () return", "argument #0 has type 'i1'");
    in_function(
        r#""user.scope"() ({ func.call @f(%a, %c) : (i32, i1) -> () "user.end"() : () -> () }) : () -> () return"#,
        "names @f",
    );
    in_function("cf.cond_br %c weights([0, 0]), ^b, ^b ^b: return", "cannot all be zero");
    in_function("%x = arith.adi %a, %a : i32", "did you mean 'arith.addi'");
    in_function("llvm.return", "--mlir-print-op-generic");
    refuse("module { return }", "did you mean 'func.return'");
    refuse(r#"{-# dialect_resources: { builtin: { a: "0x03000000" } } #-}"#, "alignment");
}

#[test]
fn only_dialects_that_upstream_lacks_need_permission() {
    let strict = |text: &str| parse(text, Default::default(), &ParseOptions::default()).map(drop);
    assert_eq!(strict(r#""llvm.mlir.undef"() : () -> !llvm.ptr"#), Ok(()));
    for text in [r#""user.op"() : () -> ()"#, "!t = !user.type", "#a = #user.attr"] {
        assert!(strict(text).unwrap_err().message.contains("--allow-unregistered-dialect"));
    }
}

#[test]
fn old_spellings_are_read() {
    let old = r#"%0 = "tosa.const"() {value = dense<0> : tensor<2xi8>} : () -> tensor<2xi8>
                 %1 = bufferization.to_memref %0 : memref<2xi8>"#;
    let printed = accept(old).to_string();
    assert!(
        printed.contains("<{values = dense<0>") && printed.contains("bufferization.to_buffer"),
        "{printed}"
    );
}

#[test]
fn aliases_are_expanded_in_the_types_of_any_dialect() {
    for (written, expected) in [
        ("!llvm.array<4  x !word>", "!llvm.array<4 x i32>"),
        (r#"!my.ring<  of=!word,"!word">"#, r#"!my.ring<  of=i32,"!word">"#),
    ] {
        let printed = accept(&format!("!word = i32 {}", op_with(written))).to_string();
        assert!(printed.contains(expected), "{printed}");
    }
}

#[test]
fn locations_are_kept_and_completed() {
    let text = "func.func @f(%a: i1 loc(#late)) {\n  return loc(\"r\")\n}\n#late = loc(\"a.py\":1:2)";
    let mut ir = accept(text);
    Source::new("in.mlir", text).attach_locations(&mut ir);
    let expected = r#"#loc = loc("a.py":1:2)
#loc1 = loc("r")
#loc2 = loc("in.mlir":1:1)
#loc3 = loc("in.mlir":0:0)
module {
  func.func @f(%arg0: i1 loc(#loc)) {
    return loc(#loc1)
  } loc(#loc2)
} loc(#loc3)
"#;
    assert_eq!(print(&ir, &PrintOptions { generic: false, debug_info: true }), expected);
}

#[test]
fn pasted_text_reads_as_the_original() {
    let indented_with = |space: &str| PROGRAM.replace("  ", space);
    let fenced = format!("```mlir\n{PROGRAM}```\n");
    for text in [
        PROGRAM.replace('\n', "\r\n"),
        format!("\u{feff}{PROGRAM}"),
        indented_with("\t"),
        indented_with("\u{a0}"),
        fenced,
    ] {
        assert_eq!(accept(&text).to_string(), PROGRAM);
    }
    refuse("\u{201c}user.op\u{201d}() : () -> ()", "typographic quote");
}

#[test]
fn a_diagnostic_shows_its_line_and_notes() {
    let text = "func.func @f(%a: i32) {\r\n\treturn %a : i1\r\n}";
    let expected = "f.mlir:2:9: error: '%a' is used as 'i1', but has type 'i32'\n\treturn %a : i1\n\t       ^\n\
                    f.mlir:1:14: note: it gets that type here\nfunc.func @f(%a: i32) {\n             ^\n";
    assert_eq!(read(text).err().unwrap().render("f.mlir", text), expected);
    assert_eq!(Diagnostic::unplaced("no\u{1b}").render("f.mlir", text), "f.mlir:0:0: error: no\u{fffd}\n");
}

#[test]
fn expectations_match_by_line_severity_and_text() {
    let differences = |comments: &str| {
        let text = format!("{comments}\nhere");
        let place = Loc::at(text.len() - 1);
        let error = Diagnostic::new(place, "found 12 (bad)").with_note(place, "why");
        let found = expectations::check(&Source::new("", &text), 0..text.len(), error.messages("error"));
        found.iter().map(|difference| difference.message.clone()).collect::<Vec<_>>()
    };
    assert_eq!(differences("// expected-error @below {{(bad)}}\n// expected-note@+1 {{why}}"), [""; 0]);
    assert_eq!(differences("// expected-error-re @+1 {{found {{[0-9]+}} (bad)}}"), ["unexpected note: why"]);
    assert_eq!(
        differences("// expected-error {{found}}\n// expected-note @below {{why}}"),
        ["unexpected error: found 12 (bad)", "expected error \"found\" was not produced"]
    );
}
