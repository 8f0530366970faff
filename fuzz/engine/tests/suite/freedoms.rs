//! What a pass may rightly change raises no report, and a fault right beside it still does.

use shakedown_core::Result;
use shakedown_engine::contract::Exemption;
use shakedown_engine::oracle::meaning::{Effort, compare};
use shakedown_engine::oracle::{Case, Compiler, Flags, Run, Text, Tool, judge, judge_pair, read_program};

/// The symptom, "agrees" or "skipped", when `pass` replaces `old` by `new` in `program`.
fn outcome(pass: &str, program: &str, old: &str, new: &str) -> &'static str {
    assert!(program.contains(old));
    let [before, after] =
        [program, &program.replace(old, new)].map(|text| read_program(text, false).unwrap());
    let comparison = compare(&before, &after, &[pass], Effort::Thorough);
    match comparison.difference {
        Some(difference) => difference.symptom.name(),
        None if comparison.skipped.is_empty() => "agrees",
        None => "skipped",
    }
}

/// `old` and `new` define `%r` from the arguments `%a` and `%b`, and from `%k`, which is `constant`.
fn rewrite(ty: &str, constant: &str, old: &str, new: &str) -> &'static str {
    let program = format!(
        "func.func @f(%a: T, %b: T) -> T {{ %k = arith.constant {constant} : T  {old}  return %r : T }}"
    );
    let [program, old, new] = [&program, old, new].map(|text| text.replace('T', ty));
    outcome("canonicalize", &program, &old, &new)
}

#[test]
fn poison_may_go_and_must_not_come() {
    let (wrapping, strict) = ("%r = arith.addi %a, %k : T", "%r = arith.addi %a, %k overflow<nsw> : T");
    assert_eq!(rewrite("i8", "127", strict, wrapping), "agrees");
    assert_eq!(rewrite("i8", "127", wrapping, strict), "undefined-value");
}

#[test]
fn fast_math_frees_rounding_and_not_exact_sums() {
    let product = "%i = arith.divf %a, %k FLAGS : T  %r = arith.mulf %i, %k FLAGS : T";
    let cancel = |flags| {
        rewrite(
            "f16",
            "49.0",
            &product.replace("FLAGS", flags),
            "%n = arith.negf %a : T  %r = arith.negf %n : T",
        )
    };
    assert_eq!((cancel("fastmath<reassoc>"), cancel("fastmath<nsz>")), ("agrees", "changed-value"));
    assert_eq!(
        rewrite("f32", "1.0", "%r = arith.addf %a, %b fastmath<fast> : T", "%r = arith.addf %a, %k : T"),
        "changed-value"
    );
}

#[test]
fn a_zero_has_either_sign_only_where_an_op_says_so() {
    let negated =
        |flags| rewrite("f32", "0.0", &format!("%r = arith.negf %k {flags} : T"), "%r = math.absf %k : T");
    assert_eq!((negated("fastmath<nsz>"), negated("")), ("agrees", "changed-value"));
    let least = |op| {
        rewrite(
            "f32",
            "-0.0",
            &format!("%z = arith.negf %k : T  %r = arith.{op} %z, %k : T"),
            "%r = arith.negf %k : T",
        )
    };
    assert_eq!((least("minnumf"), least("minimumf")), ("agrees", "changed-value"));
}

#[test]
fn complex_division_is_held_only_to_operands_that_can_be_squared() {
    let divide = |size| {
        let program = format!(
            "func.func @f() -> complex<f32> {{ %z = complex.constant [{size} : f32, 1.0 : f32] : complex<f32>
            %r = complex.div %z, %z : complex<f32>  return %r : complex<f32> }}"
        );
        outcome("convert-complex-to-llvm", &program, "complex.div", "complex.sub")
    };
    assert_eq!((divide("1.0e30"), divide("3.0")), ("agrees", "changed-value"));
}

#[test]
fn a_lowering_may_narrow_vector_indices_and_split_printed_integers() {
    let mask = |pass, length| {
        let program = format!(
            "func.func @f() -> vector<2xi1> {{ %n = arith.constant {length} : index  %z = arith.constant 0 : index
            %m = vector.create_mask %n : vector<2xi1>  return %m : vector<2xi1> }}"
        );
        outcome(pass, &program, "create_mask %n", "create_mask %z")
    };
    assert_eq!(mask("convert-vector-to-llvm", 1_i64 << 32), "skipped");
    assert_eq!([mask("convert-vector-to-llvm", 2), mask("canonicalize", 1 << 32)], ["changed-value"; 2]);

    let program = "func.func @f() { %c = arith.constant 0 : i64  vector.print %c : i64  return }";
    let halves = "dense<0> : vector<2xi32>  vector.print %c : vector<2xi32>";
    let split = |pass| outcome(pass, program, "0 : i64  vector.print %c : i64", halves);
    assert_eq!((split("arith-emulate-wide-int"), split("canonicalize")), ("skipped", "changed-value"));
    assert_eq!(outcome("arith-emulate-wide-int", program, "constant 0", "constant 1"), "changed-value");
}

#[test]
fn a_linear_index_has_no_meaning_if_a_term_of_its_sum_overflows() {
    let linearize = |outermost: i64| {
        let program = format!(
            "func.func @f() -> index {{ %a = arith.constant {outermost} : index  %b = arith.constant 2 : index
            %r = affine.linearize_index [%a, %b, %b] by (3, 2) : index  return %r : index }}"
        );
        outcome("lower-affine", &program, "return %r", "return %b")
    };
    assert_eq!((linearize(i64::MIN / 6 - 1), linearize(-5)), ("skipped", "changed-value"));
}

#[test]
fn an_address_has_no_remainder_that_a_pass_must_keep() {
    let program = "func.func @f(%m: memref<i8>) -> index { %k = arith.constant 3 : index
        %p = memref.extract_aligned_pointer_as_index %m : memref<i8> -> index
        %r = arith.remui %p, %k : index  return %r : index }";
    assert_eq!(outcome("cse", program, "return %r", "return %k"), "skipped");
}

#[test]
fn a_lowered_function_that_gives_its_number_in_another_form_is_not_compared() {
    let program = "func.func @f(%x: i32) -> i32 { return %x : i32 }";
    let lowered = |ty| {
        let output = format!(
            r#""llvm.func"() <{{sym_name = "f", function_type = !llvm.func<{ty} (i32)>}}> ({{ ^bb(%x: i32):
            %r = "llvm.mlir.zero"() : () -> {ty}  "llvm.return"(%r) : ({ty}) -> () }}) : () -> ()"#
        );
        outcome("their-lowering", program, program, &output)
    };
    assert_eq!((lowered("!llvm.ptr"), lowered("i32")), ("skipped", "changed-value"));
}

#[test]
fn an_outer_bound_may_be_trusted_and_a_stride_must_fit() {
    let with = |x: i64, op: &str| {
        let program = format!(
            "func.func @f() -> index {{ %x = arith.constant {x} : index  %z = arith.constant 0 : index
            %k = arith.constant 9 : index  {op}  return %r : index }}"
        );
        outcome("canonicalize", &program, "return %r", "return %k")
    };
    let delinearize = "%r, %s = affine.delinearize_index %x into (1, 4) : index, index";
    assert_eq!((with(-1, delinearize), with(1, delinearize)), ("agrees", "changed-value"));
    let linearize = "%r = affine.linearize_index [%z, %z, %z] by (%x, 2) : index";
    assert_eq!((with(i64::MAX, linearize), with(3, linearize)), ("skipped", "changed-value"));
}

#[test]
fn an_inlined_function_may_be_folded_by_another_library() {
    let program = "func.func @f(%x: f32) -> f32 { %r = math.asinh %x : f32  return %r : f32 }
        func.func @main() -> f32 { %k = arith.constant -0.5 : f32  %r = call @f(%k) : (f32) -> f32  return %r : f32 }";
    let folded = |value| {
        outcome("inline", program, "call @f(%k) : (f32) -> f32", &format!("arith.constant {value} : f32"))
    };
    assert_eq!((folded("-0.4812"), folded("0.4812")), ("agrees", "changed-value"));
}

#[test]
fn an_index_may_be_narrow_where_wide_integers_are_emulated() {
    let cast = |pass, value: i64| {
        let program = format!(
            "func.func @f() -> index {{ %x = arith.constant {value} : i64  %z = arith.constant 0 : index
            %r = arith.index_cast %x : i64 to index  return %r : index }}"
        );
        outcome(pass, &program, "return %r", "return %z")
    };
    assert_eq!(cast("arith-emulate-wide-int", 1 << 32), "skipped");
    assert_eq!([cast("arith-emulate-wide-int", -1), cast("canonicalize", 1 << 32)], ["changed-value"; 2]);
}

#[test]
fn an_expanded_function_may_round_in_its_own_way() {
    let through_logarithm = |op| {
        format!(
            "%m = math.absf %a : T  %l = math.log %m : T  %p = arith.{op} %l, %k : T  %r = math.exp %p : T"
        )
    };
    let power = |op| {
        rewrite("f32", "2.5", "%m = math.absf %a : T  %r = math.powf %m, %k : T", &through_logarithm(op))
    };
    assert_eq!((power("mulf"), power("addf")), ("agrees", "changed-value"));
}

#[test]
fn a_private_function_may_be_fitted_to_its_callers() {
    let private =
        "func.func private @double(%x: i16) -> i16 { %r = arith.addi %x, %x : i16  return %r : i16 }";
    let called = format!(
        "{private} func.func @top() -> i16 {{ %x = arith.constant 20 : i16  %r = call @double(%x) : (i16) -> i16  return %r : i16 }}"
    );
    let fold = |pass, program, number| {
        outcome(pass, program, "arith.addi %x, %x", &format!("arith.constant {number}"))
    };
    assert_eq!(fold("sccp", &called, 40), "agrees");
    assert_eq!(fold("sccp", &called, 41), "changed-value");
    assert_eq!(fold("cse", &called, 40), "changed-value");
    assert_eq!(fold("sccp", private, 40), "skipped");
}

#[test]
fn an_argument_has_a_layout_that_the_input_allows() {
    for layout in ["", ", strided<[3], offset: 2>"] {
        let (narrow, wide) = (format!("memref<4xi8{layout}>"), "memref<4xi8, strided<[?], offset: ?>>");
        let start = |ty: &str| format!("(%m: {ty}) {{ %n = memref.cast %m : {ty} to {narrow}");
        assert_eq!(
            outcome(
                "widen",
                &format!("func.func @f{}  return }}", start(&narrow)),
                &start(&narrow),
                &start(wide)
            ),
            "agrees"
        );
    }
}

#[test]
fn a_function_whose_argument_is_laid_out_anew_is_not_judged() {
    let load = |ty: &str, index| format!("(%m: {ty}) -> i8 {{ %x = affine.load %m[{index}] : {ty}");
    let (old, new) =
        (load("memref<2x2xi8, affine_map<(i, j) -> (j, i)>>", "0, 1"), load("memref<2x2xi8>", "1, 0"));
    assert_eq!(
        outcome("normalize-memrefs", &format!("func.func @f{old}  return %x : i8 }}"), &old, &new),
        "skipped"
    );
}

/// A tool whose last pass replaces the first text by the second.
struct Replaces(&'static str, &'static str);

impl Tool for Replaces {
    fn run(&self, program: &str, flags: &Flags) -> Result<Run> {
        let acts = flags.pass_names().last().is_some_and(|&pass| pass != "buffer-deallocation-pipeline");
        Ok(Run::Output(if acts { program.replace(self.0, self.1) } else { program.into() }))
    }
}

#[track_caller]
fn exemption(flags: &str, body: &str, tool: Replaces) -> Option<Exemption> {
    let program = format!("func.func @f(%x: f32, %t: tensor<1xf32>) -> f32 {{ {body} }}");
    let verdict = judge(&Case::new(program, Flags::from_run_line(flags)), Compiler::Outside(&tool)).unwrap();
    verdict.finding().expect("no difference").exemption
}

#[test]
fn a_finding_names_the_rule_that_its_input_breaks() {
    let negates = || Replaces("math.absf", "arith.negf");
    let (plain, blocks) = (
        "%r = math.absf %x : f32  return %r : f32",
        "cf.br ^end  ^end: %r = math.absf %x : f32  return %r : f32",
    );
    let boundaries = "--one-shot-bufferize=bufferize-function-boundaries";
    assert_eq!(exemption(boundaries, blocks, negates()), Some(Exemption::SeveralBlocks));
    assert_eq!(exemption(boundaries, plain, negates()), None);
    assert_eq!(exemption(&format!("{boundaries}=0"), blocks, negates()), None);

    assert_eq!(
        exemption("--optimize-allocation-liveness", plain, negates()),
        Some(Exemption::NotDeallocated)
    );
    assert_eq!(
        exemption("--buffer-deallocation-pipeline --optimize-allocation-liveness", plain, negates()),
        None
    );

    let pad = |inner| {
        format!(
            "%p = tensor.pad %t low[1] high[0] {{ ^bb(%i: index): {inner} tensor.yield %x : f32 }} : tensor<1xf32> to tensor<2xf32> {plain}"
        )
    };
    assert_eq!(exemption("--cse", &pad("vector.print %x : f32"), negates()), Some(Exemption::EffectsInPad));
    assert_eq!(exemption("--cse", &pad("%y = arith.addf %x, %x : f32"), negates()), None);

    let fill = format!(
        r#"%f = "linalg.fill"(%x, %t) <{{operandSegmentSizes = array<i32: 1, 1>}}> ({{ ^bb(%new: f32, %old: f32): linalg.yield %old : f32 }})
            : (f32, tensor<1xf32>) -> tensor<1xf32> {plain}"#
    );
    assert_eq!(exemption("--cse", &fill, negates()), Some(Exemption::ForeignBody));

    let promising = "%r = math.absf %x {lower = 0.0} : f32  return %r : f32";
    assert_eq!(exemption("--their-pass", promising, negates()), Some(Exemption::UnknownAttribute));
    assert_eq!(exemption("--buffer-hoisting", promising, negates()), None);
}

#[test]
fn a_rule_excuses_only_what_it_can_explain() {
    let negates = || Replaces("math.absf", "arith.negf");
    let quantized = "%q = quant.qcast %x : f32 to !quant.uniform<i8:f32, 5.0>
        %d = quant.dcast %q : !quant.uniform<i8:f32, 5.0> to f32  %r = math.absf %d : f32  return %r : f32";
    let folds = Replaces("quant.dcast %q : !quant.uniform<i8:f32, 5.0> to f32", "math.absf %x : f32");
    assert_eq!(exemption("--cse", quantized, folds), Some(Exemption::QuantizedRoundTrip));
    assert_eq!(exemption("--cse", quantized, negates()), None);

    let frees_view =
        "%m = memref.alloc() : memref<1xi8>  %v = memref.collapse_shape %m [] : memref<1xi8> into memref<i8>
        memref.dealloc %v : memref<i8>  %r = math.absf %x : f32  return %r : f32";
    assert_eq!(exemption("--cse", frees_view, Replaces("alloc()", "alloca()")), Some(Exemption::FreeOfView));
    assert_eq!(exemption("--cse", frees_view, negates()), None);

    let overlapping = "%m = memref.alloc() : memref<2x2xf32, strided<[1, 1]>>
        affine.for %i = 0 to 2 { affine.for %j = 0 to 2 { memref.store %x, %m[%i, %j] : memref<2x2xf32, strided<[1, 1]>> } }
        %r = math.absf %x : f32  return %r : f32";
    let parallel = Replaces("affine.for %i = 0 to 2", "affine.parallel (%i) = (0) to (2)");
    assert_eq!(exemption("--cse", overlapping, parallel), Some(Exemption::OverlappingLayout));
    assert_eq!(exemption("--cse", overlapping, negates()), None);
}

#[test]
fn a_linalg_op_writes_all_of_its_outputs_and_nothing_else() {
    let rules = |map: &str, statement: &str| {
        let program = format!(
            r#"func.func @f(%in: memref<2xf32>, %out: memref<2xf32>, %cell: memref<f32>) {{
              linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ({map})>], iterator_types = ["parallel"]}}
                  ins(%in : memref<2xf32>) outs(%out : memref<2xf32>) {{
              ^bb(%x: f32, %old: f32): {statement} linalg.yield %x : f32
              }}
              return
            }}"#
        );
        Vec::from_iter(Exemption::broken_by(&read_program(&program, false).unwrap(), &[]))
    };
    assert_eq!(rules("i", "%y = memref.load %cell[] : memref<f32>"), []);
    assert_eq!(rules("i", "memref.store %x, %cell[] : memref<f32>"), [Exemption::WriteInPayload]);
    assert_eq!(rules("0", ""), [Exemption::PartlyWrittenOutput]);
}

#[test]
fn an_affine_op_is_undefined_on_a_bad_divisor_or_a_basis_that_overflows() {
    let huge = i64::MAX.to_string();
    let split = "%all:3 = affine.delinearize_index %a into (4, %k) : T, T, T  %r = arith.addi %all#0, %b : T";
    assert_eq!(rewrite("index", &huge, split, "%r = arith.addi %k, %k : T"), "skipped");
    let quotient =
        |dividend| format!("%r = affine.apply affine_map<(x)[y] -> (x floordiv y)>({dividend})[%k]");
    let of_poison = format!("%p = ub.poison : T  {}", quotient("%p"));
    assert_eq!(rewrite("index", "0", &of_poison, &quotient("%a")), "skipped");
}

#[test]
fn a_dialect_conversion_may_fold() {
    let program = "func.func @f(%a: i8) -> i8 {
      %v = arith.constant dense<7> : vector<1x4xi8>
      %0 = vector.extract %v[0, 0] : i8 from vector<1x4xi8>
      return %0 : i8
    }";
    let is_finding = |pass: &str, number: u8| {
        let folded = format!("arith.constant {number} : i8");
        let output = program.replace("vector.extract %v[0, 0] : i8 from vector<1x4xi8>", &folded);
        let (input, output) = (Text::new("input", program), Text::new("output", &output));
        judge_pair(input, output, &Flags::parse(&[pass]), None, Effort::Thorough).unwrap().finding().is_some()
    };
    for pass in
        ["--expand-realloc", "--bufferization-lower-deallocations", "--convert-bufferization-to-memref"]
    {
        assert!(!is_finding(pass, 7) && is_finding(pass, 8), "{pass}");
    }
}

#[test]
fn a_given_output_is_excused_by_the_rule_of_any_pass_that_made_it() {
    let exemption = |flags| {
        let input =
            "func.func @f(%x: f32) -> f32 { cf.br ^end  ^end: %r = math.absf %x : f32  return %r : f32 }";
        let output = input.replace("math.absf", "arith.negf");
        let [input, output] = [input, &output].map(|text| Text::new("", text));
        let verdict = judge_pair(input, output, &Flags::from_run_line(flags), None, Effort::Brief).unwrap();
        verdict.finding().expect("no difference").exemption
    };
    assert_eq!(
        exemption("--one-shot-bufferize=bufferize-function-boundaries --cse"),
        Some(Exemption::SeveralBlocks)
    );
    assert_eq!(exemption("--one-shot-bufferize --cse"), None);
}

#[test]
fn a_dma_is_judged_only_if_something_waits_for_it() {
    let freed_early = |wait: &str| {
        let program = format!(
            "func.func @f(%to: memref<1xi8>) {{
              %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
              %from = memref.alloc() : memref<1xi8>  %tag = memref.alloca() : memref<1xi32>
              memref.dma_start %from[%c0], %to[%c0], %c1, %tag[%c0] : memref<1xi8>, memref<1xi8>, memref<1xi32>
              // here
              {wait}
              return
            }}"
        );
        outcome("cse", &program, "// here", "memref.dealloc %from : memref<1xi8>")
    };
    assert_eq!(freed_early("memref.dma_wait %tag[%c0], %c1 : memref<1xi32>"), "use-after-free");
    assert_eq!(freed_early(""), "skipped");
}

#[test]
fn a_scatter_may_become_a_masked_store_even_past_its_row() {
    let scatter = "vector.scatter %m[%c0, %c1] [%first], %on, %v : memref<2x1xi8>, vector<1xi32>, vector<1xi1>, vector<1xi8>";
    let program = format!(
        "func.func @f(%m: memref<2x1xi8>, %v: vector<1xi8>) {{
          %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
          %first = arith.constant dense<0> : vector<1xi32>  %on = arith.constant dense<true> : vector<1xi1>
          {scatter}
          return
        }}"
    );
    let store = "vector.maskedstore %m[%c0, %c1], %on, %v : memref<2x1xi8>, vector<1xi1>, vector<1xi8>";
    assert_eq!(outcome("canonicalize", &program, scatter, store), "skipped");
    assert_eq!(outcome("cse", &program, scatter, store), "out-of-bounds");
}
