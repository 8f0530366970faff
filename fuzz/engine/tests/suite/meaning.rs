//! Each oracle of meaning and memory trips on output that is broken on purpose, and not on right output.

use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Ir, verify};
use shakedown_engine::oracle::meaning::{Comparison, Effort, Standard, compare, compare_by};
use shakedown_engine::oracle::{Ending, PassFlag, Symptom, check_meaning};

const BUFFERIZE: &str = "one-shot-bufferize";
const DEALLOCATE: &str = "ownership-based-buffer-deallocation";

/// In the fixtures, `T` is a tensor type, `M` its memref type and `S` that with any layout. `START` defines
/// `%c0`, `%c1`, `%c2` and the element `%k`.
fn read(text: &str) -> Ir {
    let expand = |word| match word {
        "T" => "tensor<2xi32>",
        "M" => "memref<2xi32>",
        "S" => "memref<2xi32, strided<[?], offset: ?>>",
        "START" => {
            "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
             %k = arith.constant 99 : i32"
        }
        _ => word,
    };
    let is_end = |letter: char| !letter.is_ascii_alphanumeric();
    let pieces =
        text.split_inclusive(is_end).map(|piece| piece.split_at(piece.trim_end_matches(is_end).len()));
    let text: String = pieces.flat_map(|(word, end)| [expand(word), end]).collect();
    let options = ParseOptions { allow_unregistered: true };
    let ir = parse(&text, Default::default(), &options).unwrap_or_else(|error| panic!("{error}\n{text}"));
    verify(&ir).unwrap_or_else(|error| panic!("{error}\n{text}"));
    ir
}

fn judge(pass: &str, before: &str, after: &str) -> Comparison {
    compare(&read(before), &read(after), &[pass], Effort::Thorough)
}

/// `after` is right as it stands, and has the difference `signature` once `right` is replaced by `wrong`.
#[track_caller]
fn check(pass: &str, before: &str, after: &str, (right, wrong): (&str, &str), signature: &str) -> String {
    let good = judge(pass, before, after);
    assert!(good.difference.is_none() && good.skipped.is_empty() && good.runs > 0, "{good:?}");
    assert!(after.contains(right));
    let difference = judge(pass, before, &after.replace(right, wrong)).difference.expect("no difference");
    assert_eq!(difference.symptom.name(), signature, "{}", difference.detail);
    difference.detail
}

const INSERT: &str = "func.func private @f(%t: T {bufferization.writable = false}) -> T {
      START  %u = tensor.insert %k into %t[%c0] : T  return %u : T }";
const INSERT_INTO_COPY: &str = "func.func private @f(%t: S) -> M {
      START  %m = memref.alloc() : M  memref.copy %t, %m : S to M  memref.store %k, %m[%c0] : M  return %m : M }";

#[test]
fn a_changed_result_is_reported_with_both_values() {
    let detail = check(BUFFERIZE, INSERT, INSERT_INTO_COPY, ("%m[%c0]", "%m[%c1]"), "changed-value");
    let expected = "@f: result 0 differs at [0]: 99 became 2\nexpected: ( 99, 3 )\nactual:   ( 2, 99 )";
    assert!(detail.starts_with(expected), "{detail}");
}

#[test]
fn memory_faults_in_the_output() {
    let copy = "memref.copy %t, %m : S to M";
    let false_cast = "%d = memref.cast %t : S to M  memref.copy %d, %m : M to M";
    let free = "memref.dealloc %m : M";
    let cases = [
        (copy, "", "undefined-value"),
        (copy, false_cast, "false-cast"),
        ("%m[%c0]", "%m[%c2]", "out-of-bounds"),
        ("return", "memref.store %k, %t[%c0] : S  return", "read-only-write"),
        ("return", &format!("{free} return"), "use-after-free"),
        ("memref.alloc", "memref.alloca", "use-after-free"),
        ("return", &format!("{free} {free} return"), "double-free"),
        ("return", "memref.dealloc %t : S  return", "invalid-free"),
    ];
    for (right, wrong, signature) in cases {
        check(BUFFERIZE, INSERT, INSERT_INTO_COPY, (right, wrong), signature);
    }
}

#[test]
fn what_was_undefined_may_become_anything() {
    let before = "func.func @f() -> T { START %e = tensor.empty() : T  %u = tensor.insert %k into %e[%c0] : T  return %u : T }";
    let after = "func.func @f() -> M { START %m = memref.alloc() : M  linalg.fill ins(%k : i32) outs(%m : M)  return %m : M }";
    check(
        BUFFERIZE,
        before,
        after,
        ("linalg.fill ins(%k", "%j = arith.constant 1 : i32  linalg.fill ins(%j"),
        "changed-value",
    );
}

#[test]
fn a_constant_must_not_be_written() {
    let before = "func.func @f() { START %t = arith.constant dense<1> : T  %u = tensor.insert %k into %t[%c0] : T  return }";
    let after = "memref.global constant @c : M = dense<1>  func.func @f() { START %m = memref.get_global @c : M  return }";
    check(BUFFERIZE, before, after, ("return", "memref.store %k, %m[%c0] : M  return"), "read-only-write");
}

#[test]
fn prints_calls_arguments_and_globals_are_compared() {
    let program = "memref.global @g : M = dense<1>  func.func private @ask(i32) -> i32  func.func private @other(i32) -> i32
        func.func @f(%m: M) { START
          %g = memref.get_global @g : M
          %r = func.call @ask(%k) : (i32) -> i32
          vector.print %r : i32
          memref.store %k, %m[%c0] : M  memref.store %k, %g[%c0] : M  return }";
    let cases = [
        ("print %r", "print %k", "changed-value"),
        ("vector.print %r : i32", "", "changed-effects"),
        ("call @ask", "call @other", "changed-effects"),
        ("%r = func.call @ask(%k)", "%j = arith.constant 5 : i32  %r = func.call @ask(%j)", "changed-value"),
        ("%m[%c0]", "%m[%c1]", "changed-value"),
        ("%g[%c0]", "%g[%c1]", "changed-value"),
        ("@f(", "@renamed(", "changed-signature"),
    ];
    for (right, wrong, signature) in cases {
        check("cse", program, program, (right, wrong), signature);
    }
}

#[test]
fn a_declared_function_may_write_a_tensor_unless_it_says_otherwise() {
    let before = "func.func private @use(T)  func.func private @look(T {bufferization.access = \"read\"})
        func.func @f(%t: T) -> T { call @use(%t) : (T) -> ()  call @look(%t) : (T) -> ()  return %t : T }";
    let after = "func.func private @use(M)  func.func private @look(M)
        func.func @f(%t: M) -> M { %m = memref.alloc() : M  memref.copy %t, %m : M to M
          call @use(%m) : (M) -> ()  call @look(%t) : (M) -> ()  return %t : M }";
    check(BUFFERIZE, before, after, ("@use(%m)", "@use(%t)"), "undefined-value");
}

#[test]
fn results_are_followed_into_arguments() {
    let before = "func.func @f(%t: T) -> (T, T) { START
        %s = tensor.splat %k : T  %u = tensor.insert %k into %t[%c0] : T  return %u, %s : T, T }";
    let dropped = "func.func @f(%t: M) -> M { START
        %s = memref.alloc() : M  linalg.fill ins(%k : i32) outs(%s : M)  memref.store %k, %t[%c0] : M  return %s : M }";
    check(BUFFERIZE, before, dropped, ("%t[%c0]", "%t[%c1]"), "changed-value");
    let out_param = "func.func @f(%t: M, %s: M) { START
        linalg.fill ins(%k : i32) outs(%s : M)  memref.store %k, %t[%c0] : M  return }";
    let fill = "linalg.fill ins(%k : i32) outs(%s : M)";
    check("buffer-results-to-out-params", before, out_param, (fill, ""), "undefined-value");
}

#[test]
fn dynamic_sizes_are_tried() {
    let program = "func.func @f(%m: memref<?xi32>) -> index { START %n = memref.dim %m, %c0 : memref<?xi32>
        %four = arith.constant 4 : index  return %n : index }";
    check("cse", program, program, ("return %n", "return %four"), "changed-value");
}

#[test]
fn deallocation_must_free_all_and_return_only_its_own() {
    let before = "func.func @f(%a: M) -> M { %m = memref.alloc() : M  return %a : M }";
    let after = "func.func @f(%a: M) -> M { %m = memref.alloc() : M  memref.dealloc %m : M
        %r = bufferization.clone %a : M to M  return %r : M }";
    let leak = ("memref.dealloc %m : M", "");
    check(DEALLOCATE, before, after, leak, "leak");
    check("buffer-deallocation-simplification", after, after, leak, "leak");
    check(DEALLOCATE, before, after, ("return %r", "memref.dealloc %r : M  return %a"), "unowned-result");
    assert_eq!(judge("buffer-hoisting", before, before).difference, None);
}

#[test]
fn a_function_that_frees_its_argument_must_go_on_doing_so() {
    let program = "func.func @f(%a: M) { memref.dealloc %a : M  return }";
    check("buffer-deallocation-simplification", program, program, ("memref.dealloc %a : M", ""), "leak");
}

#[test]
fn two_arguments_may_be_one_buffer() {
    let (store, load) = ("memref.store %k, %a[%c0] : M", "%x = memref.load %b[%c0] : M");
    let program = format!("func.func @f(%a: M, %b: M) -> i32 {{ START {store} {load} return %x : i32 }}");
    check(
        "cse",
        &program,
        &program,
        (&format!("{store} {load}"), &format!("{load} {store}")),
        "changed-value",
    );
}

#[test]
fn ownership_flags_say_who_frees() {
    let before = "func.func private @f(%a: M) -> (M, M) { %m = memref.alloc() : M  return %a, %m : M, M }";
    let after = "func.func private @f(%a: M) -> (M, M, i1, i1) { %m = memref.alloc() : M
        %no = arith.constant false  %yes = arith.constant true  return %a, %m, %no, %yes : M, M, i1, i1 }";
    check(DEALLOCATE, before, after, ("%no, %yes", "%no, %no"), "leak");
    check(DEALLOCATE, before, after, ("%no, %yes", "%yes, %yes"), "unowned-result");
}

#[test]
fn a_buffer_hoisted_out_of_a_parallel_loop_is_a_race() {
    let loops = [
        "scf.forall (%i) in (2) { BODY }",
        "scf.parallel (%i) = (%c0) to (%c2) step (%c1) { BODY }",
        "affine.parallel (%i) = (0) to (2) { BODY }",
        "gpu.launch blocks(%x, %y, %z) in (%p = %c1, %q = %c1, %r = %c1)
           threads(%i, %j, %l) in (%u = %c2, %v = %c1, %w = %c1) { BODY  gpu.terminator }",
    ];
    for parallel in loops {
        let body = "%own = memref.alloc() : M  memref.store %k, %own[%c0] : M";
        let program = format!(
            "func.func @f() {{ START %shared = memref.alloc() : M  {} return }}",
            parallel.replace("BODY", body)
        );
        check("buffer-loop-hoisting", &program, &program, ("%own[", "%shared["), "race");
    }
}

#[test]
fn an_option_that_allows_races_allows_nothing_else() {
    let program = "func.func @f() -> i32 { START %shared = memref.alloc() : M
        scf.forall (%i) in (2) { %own = memref.alloc() : M  memref.store %k, %own[%c0] : M }
        return %k : i32 }";
    let racing = program.replace("%own[", "%shared[");
    let signature = |options, after: &str| {
        let passes = [PassFlag::new(BUFFERIZE, options)];
        let outcome =
            check_meaning(&read(program), &read(after), &passes, Effort::Quick, &mut Ending::Compiled.into());
        outcome.err().map(|finding| finding.signature.to_string())
    };
    assert_eq!(signature("", &racing).as_deref(), Some("race"));
    assert_eq!(signature("check-parallel-regions=0", &racing), None);
    let wrong = racing.replace("return %k", "%sum = arith.addi %k, %k : i32  return %sum");
    assert_eq!(signature("check-parallel-regions=0", &wrong).as_deref(), Some("changed-value"));
}

#[test]
fn memory_behind_a_writable_tensor_may_be_overwritten() {
    let before =
        "func.func @f(%m: M) -> i32 { START %t = bufferization.to_tensor %m restrict writable : M to T
        %u = tensor.insert %k into %t[%c0] : T  %x = tensor.extract %u[%c0] : T  return %x : i32 }";
    let after = "func.func @f(%m: M) -> i32 { START memref.store %k, %m[%c0] : M  %x = memref.load %m[%c0] : M  return %x : i32 }";
    check(BUFFERIZE, before, after, ("load %m[%c0]", "load %m[%c1]"), "changed-value");
    assert!(judge(BUFFERIZE, &before.replace("writable", ""), after).difference.is_some());
}

#[test]
fn a_layout_may_run_backwards() {
    let program = "func.func @f(%m: memref<2xi32, strided<[-1]>>) -> i32 { START
        %x = memref.load %m[%c1] : memref<2xi32, strided<[-1]>>  return %x : i32 }";
    check("cse", program, program, ("[%c1]", "[%c0]"), "changed-value");
}

#[test]
fn what_a_kernel_is_handed_is_no_leak() {
    let program = "module attributes {gpu.container_module} {
        gpu.module @kernels { func.func private @source() -> M
          gpu.func @kernel() kernel { %m = func.call @source() : () -> M  gpu.return } }
        func.func @f() { START
          gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)  return } }";
    check(DEALLOCATE, program, program, ("  return", " %m = memref.alloc() : M  return"), "leak");
}

#[test]
fn memrefs_inside_what_a_declared_function_returns_are_no_leak() {
    let program = "func.func private @source() -> memref<M>
        func.func @f() { %box = call @source() : () -> memref<M>  memref.dealloc %box : memref<M>  return }";
    check(DEALLOCATE, program, program, ("memref.dealloc %box : memref<M>", ""), "leak");
}

#[test]
fn input_with_no_defined_meaning_is_skipped() {
    let output = "func.func @f(%m: M) -> i32 { START return %k : i32 }";
    let cases = [
        ("%x = memref.load %m[%c2] : M", "@f: the input traps (out-of-bounds"),
        (
            "%box = memref.alloc() : memref<M>  %p = memref.load %box[] : memref<M>  %x = memref.load %m[%c0] : M",
            "@f: cannot evaluate a memref or tensor that",
        ),
        (
            "%t = tensor.empty() : T  bufferization.dealloc_tensor %t : T  %x = memref.load %m[%c0] : M",
            "@f: cannot evaluate which tensors",
        ),
        ("%x = \"other.op\"() : () -> i32", "@f: cannot evaluate the op 'other.op'"),
        (
            "%t = bufferization.to_tensor %m restrict : M to T  %j = arith.constant -1 : i32
             memref.store %j, %m[%c0] : M  %x = tensor.extract %t[%c0] : T",
            "@f: cannot evaluate a tensor that is used after",
        ),
    ];
    for (body, reason) in cases {
        let comparison = judge(
            BUFFERIZE,
            &format!("func.func @f(%m: M) -> i32 {{ START {body} return %x : i32 }}"),
            output,
        );
        assert!(
            comparison.difference.is_none() && comparison.skipped[0].starts_with(reason),
            "{comparison:?}"
        );
    }
}

#[test]
fn a_folded_math_function_may_round_in_another_way_but_other_folds_may_not() {
    let difference = |op: &str| {
        let before = format!(
            "func.func @f() -> f32 {{ %a = arith.constant 1.0 : f32  %b = {op} %a : f32  return %b : f32 }}"
        );
        let after = "func.func @f() -> f32 { %b = arith.constant 2.718282 : f32  return %b : f32 }";
        judge("canonicalize", &before, after).difference.map(|difference| difference.symptom.name())
    };
    assert_eq!(difference("math.exp"), None);
    assert_eq!(difference("arith.negf"), Some("changed-value"));
}

#[test]
fn deallocation_may_stop_a_free_by_hand_only_of_a_buffer_that_is_not_marked() {
    const MARK: &str = "{bufferization.manual_deallocation}";
    let difference = |mark: &str| {
        let before = format!(
            "func.func @f() {{ %m = memref.alloc() {mark} : M  memref.dealloc %m {MARK} : M  return }}"
        );
        let after = before.replace("return", "%no = arith.constant false  cf.assert %no, \"owned\"  return");
        judge(DEALLOCATE, &before, &after).difference.map(|difference| difference.symptom.name())
    };
    assert_eq!(difference(""), None);
    assert_eq!(difference(MARK), Some("assertion"));
}

#[test]
fn a_leak_that_an_unused_tensor_hid_is_not_the_fault_of_the_pass_that_drops_it() {
    let unused = "%u = bufferization.to_tensor %lost : M to T";
    let before = format!(
        "func.func @f() -> T {{ %m = memref.alloc() : M  %lost = memref.alloc() : M  {unused}
         %t = bufferization.to_tensor %m : M to T  return %t : T }}"
    );
    assert_eq!(judge("canonicalize", &before, &before.replace(unused, "")).difference, None);
}

const WRITES_THROUGH_RESULT: &str = "func.func private @same(%m: M) -> M { return %m : M }
    func.func @f(%m: M) { START  %r = call @same(%m) : (M) -> M  memref.store %k, %r[%c0] : M  return }";

#[test]
fn only_our_out_params_must_keep_an_alias() {
    let copied = "func.func private @same(%m: M, %out: M) { memref.copy %m, %out : M to M  return }
        func.func @f(%m: M) { START  %r = memref.alloc() : M  call @same(%m, %r) : (M, M) -> ()
          memref.store %k, %r[%c0] : M  return }";
    let difference = |standard| {
        let (before, after) = (read(WRITES_THROUGH_RESULT), read(copied));
        let comparison =
            compare_by(standard, &before, &after, &["buffer-results-to-out-params"], Effort::Quick);
        comparison.difference.map(|difference| difference.symptom.name())
    };
    assert_eq!([Standard::Mlir, Standard::Own].map(difference), [None, Some("changed-value")]);
}

#[test]
fn a_write_to_one_possible_copy_leaves_only_that_element_of_the_others_open() {
    let caller = "func.func @f(%m: M) -> (i32, i32) { START  %a, %b = call @twice(%m) : (M) -> (M, M)
        %other = arith.constant 5 : i32  memref.store %k, %a[%c0] : M  memref.store %other, %b[%c0] : M
        %first = memref.load %a[%c0] : M  %second = memref.load %a[%c1] : M
        memref.dealloc %a : M  memref.dealloc %b : M  return %first, %second : i32, i32 }";
    let input = caller.replace("memref.dealloc %a : M  memref.dealloc %b : M", "")
        + "func.func private @twice(%m: M) -> (M, M) { return %m, %m : M, M }";
    let output = caller.to_string()
        + "func.func private @twice(%m: M) -> (M, M) { %a = bufferization.clone %m : M to M
           %b = bufferization.clone %m : M to M  return %a, %b : M, M }";
    let detail = check(DEALLOCATE, &input, &output, ("%first, %second :", "%first, %k :"), "changed-value");
    assert!(detail.contains("result 1"), "{detail}");
}

#[test]
fn a_leak_is_seen_beside_one_that_the_input_had() {
    let program =
        "func.func @f() { %a = memref.alloc() : M  %b = memref.alloc() : M  memref.dealloc %b : M  return }";
    check("optimize-allocation-liveness", program, program, ("memref.dealloc %b : M", ""), "leak");
}

#[test]
fn a_loop_with_no_way_out_is_not_run_to_the_end_of_the_fuel() {
    let program = "func.func @f() { cf.br ^a  ^a: cf.br ^b  ^b: cf.br ^a }";
    assert_eq!(judge("cse", program, program).skipped, ["@f: the run never ends"]);
}

#[test]
fn what_mlir_leaves_open_is_not_judged() {
    let shrinks = "func.func @f(%m: M) { %n = memref.realloc %m : M to memref<1xi32>  return }";
    assert_eq!(judge("expand-realloc", shrinks, "func.func @f(%m: M) { return }").difference, None);
    // Each lane would be an element, if rows followed each other.
    for (row, column, step, bits) in [(0, 0, 2, 32), (2, -1, 0, 32), (1, 0, -1, 1)] {
        let gather = |ty: &str| {
            format!(
                "func.func @f(%base: {ty}, %v: vector<1xi32>) {{
                  %row = arith.constant {row} : index  %column = arith.constant {column} : index
                  %step = arith.constant dense<{step}> : vector<1xi{bits}>  %all = vector.constant_mask [1] : vector<1xi1>
                  %r = vector.gather %base[%row, %column] [%step], %all, %v
                    : {ty}, vector<1xi{bits}>, vector<1xi1>, vector<1xi32> into vector<1xi32>
                  return }}"
            )
        };
        let (before, after) =
            (gather("tensor<2x2xi32>"), gather("memref<2x2xi32, strided<[?, ?], offset: ?>>"));
        assert_eq!(judge(BUFFERIZE, &before, &after).difference, None, "from [{row}, {column}] by {step}");
    }
}

const ADDRESS: &str = r#"%a = memref.extract_aligned_pointer_as_index %m : M -> index
    %i = arith.index_cast %a : index to i64  %p = "llvm.inttoptr"(%i) : (i64) -> !llvm.ptr"#;

#[test]
fn a_buffer_is_followed_through_its_address() {
    let program = |end: &str| {
        format!(
            r#"func.func private @note(index)
            func.func @f() -> i32 {{ START  %m = memref.alloc() : M  memref.store %k, %m[%c0] : M  {ADDRESS}
              func.call @note(%a) : (index) -> ()  %v = "llvm.load"(%p) : (!llvm.ptr) -> i32  {end} return %v : i32 }}"#
        )
    };
    let free = "memref.dealloc %m : M";
    // Another buffer comes first, so that the address differs.
    let after = program(free).replace("%m = memref", "%other = memref.alloca() : M  %m = memref");
    check(DEALLOCATE, &program(""), &after, ("%v = ", &format!("{free} %v = ")), "use-after-free");
    check(DEALLOCATE, &program(""), &after, (free, ""), "leak");
}

#[test]
fn a_buffer_whose_address_is_kept_in_a_global_is_no_leak() {
    let keep = "memref.store %i, %g[] : memref<i64>";
    let program = format!(
        "memref.global @g : memref<i64> = dense<0>  func.func @f() {{ START  %m = memref.alloc() : M  {ADDRESS}
           %g = memref.get_global @g : memref<i64>  {keep}  return }}"
    );
    assert_eq!(judge(DEALLOCATE, &program, &program).difference, None);
    let lost = program.replace(keep, "");
    assert_eq!(judge(DEALLOCATE, &lost, &lost).difference.unwrap().symptom.name(), "leak");
}

#[test]
fn a_task_needs_its_memory_until_the_wait_unless_the_input_races_with_it() {
    let program = |early: &str, late: &str| {
        format!(
            "func.func @f(%to: M) {{ START  %m = memref.alloc() : M  linalg.fill ins(%k : i32) outs(%m : M)
               %zero = arith.constant 0 : i32  %t = async.execute {{ memref.copy %m, %to : M to M  async.yield }}
               {early}  async.await %t : !async.token  {late}  return }}"
        )
    };
    let overwrite = "memref.store %zero, %m[%c0] : M";
    let (patient, hasty) = (program("", overwrite), program(overwrite, ""));
    assert_eq!(judge(BUFFERIZE, &patient, &hasty).difference.unwrap().symptom.name(), "changed-value");
    let of_a_race = judge(BUFFERIZE, &hasty, &patient);
    assert!(of_a_race.difference.is_none() && of_a_race.skipped.len() == 1, "{of_a_race:?}");
}

#[test]
fn a_task_that_a_declared_function_is_handed_ends_with_its_token_or_else_with_the_call() {
    let program = |steps: &str| {
        format!(
            "func.func private @then(!async.token) -> !async.token  func.func private @finish(!async.token)
             func.func @f(%to: M) {{ START  %m = memref.alloc() : M  linalg.fill ins(%k : i32) outs(%m : M)
               %t = async.execute {{ memref.copy %m, %to : M to M  async.yield }}
               %u = func.call @then(%t) : (!async.token) -> !async.token
               {steps}  return }}"
        )
    };
    let free = "memref.dealloc %m : M";
    for wait in ["async.await %u : !async.token", "func.call @finish(%u) : (!async.token) -> ()"] {
        let (patient, hasty) = (format!("{wait}  {free}"), format!("{free}  {wait}"));
        check(DEALLOCATE, &program(wait), &program(&patient), (&patient, &hasty), "use-after-free");
    }
}

#[test]
fn a_declared_function_calls_back_what_it_is_handed() {
    let load = "%v = memref.load %g[%c0] : M";
    let program = format!(
        "memref.global @g : M = dense<1>  func.func private @later(() -> ())
         func.func private @set() {{ START  %g = memref.get_global @g : M  memref.store %k, %g[%c0] : M  return }}
         func.func @f() -> i32 {{ START  %g = memref.get_global @g : M  %f = func.constant @set : () -> ()
           {load} func.call @later(%f) : (() -> ()) -> ()  return %v : i32 }}"
    );
    let sunk = program.replace(load, "").replace("return %v", &format!("{load} return %v"));
    assert_eq!(judge("cse", &program, &sunk).difference.unwrap().symptom.name(), "changed-value");
}

#[test]
fn an_alignment_that_the_program_relies_on_must_stay() {
    let program = |reliance: &str| {
        format!("func.func @f() {{ START  %m = memref.alloc() {{alignment = 64}} : M  {reliance}  return }}")
    };
    let remainder = format!(
        "{ADDRESS}  %n = arith.constant 64 : index  %r = arith.remui %a, %n : index  vector.print %r : index"
    );
    for (reliance, signature) in
        [("%v = memref.assume_alignment %m, 64 : M", "lost-alignment"), (&remainder, "changed-value")]
    {
        let before = program(reliance);
        check("cse", &before, &before.replace("= 64}", "= 128}"), ("= 128}", "= 32}"), signature);
    }
    let unpromised = program(&remainder).replace("{alignment = 64}", "");
    assert_eq!(judge("cse", &unpromised, &program(&remainder)).difference, None);
}

#[test]
fn the_stack_must_not_grow_with_a_loop() {
    let program = |trips: u32, body: &str| {
        format!(
            "func.func @f() {{ START  %n = arith.constant {trips} : index  scf.for %i = %c0 to %n step %c1 {{ {body} }}  return }}"
        )
    };
    let (heap, stack) = ("%m = memref.alloc() : memref<128xi64>", "%m = memref.alloca() : memref<128xi64>");
    let (pass, scoped) = ("promote-buffers-to-stack", format!("memref.alloca_scope {{ {stack} }}"));
    check(pass, &program(2000, heap), &program(2000, &scoped), (&scoped, stack), "stack-growth");
    assert_eq!(judge(pass, &program(2000, stack), &program(2000, stack)).difference, None);
    assert_eq!(judge(pass, &program(3, heap), &program(3, stack)).difference, None);
}

/// The symptom that `pass` would be charged with for turning the body `before` of a function of `%a` into `after`.
fn symptom_of_rewrite(pass: &str, ty: &str, before: &str, after: &str) -> (Option<Symptom>, usize) {
    let read = |body: &str| {
        let library = if body.contains("@library") { "func.func private @library(i32) -> i32" } else { "" };
        let text = format!("{library}\nfunc.func @f(%a: {ty}) -> {ty} {{\n{body}\nreturn %r : {ty}\n}}");
        shakedown_engine::oracle::read_program(&text, false).unwrap()
    };
    let comparison = compare(&read(before), &read(after), &[pass], Effort::Thorough);
    (comparison.difference.map(|difference| difference.symptom), comparison.runs)
}

#[test]
fn arguments_reach_the_edges_of_types_and_the_neighbours_of_constants() {
    let bounded = |kind, bound| format!("%c = arith.constant {bound} : i32\n%r = arith.{kind} %a, %c : i32");
    for (ty, before, after) in [
        ("i32", bounded("maxsi", 0), bounded("maxui", 0)),
        ("i32", bounded("minui", 1_000_003), bounded("minui", 1_000_004)),
        ("f32", "%r = math.floor %a : f32".into(), "%r = math.trunc %a : f32".into()),
        (
            "index",
            "%n = arith.index_cast %a : index to i32\n%r = arith.index_cast %n : i32 to index".into(),
            "%r = arith.maxsi %a, %a : index".into(),
        ),
    ] {
        assert_eq!(symptom_of_rewrite("cse", ty, &before, &after).0, Some(Symptom::ChangedValue), "{after}");
    }
}

#[test]
fn an_affine_map_that_overflows_and_a_call_to_a_library_are_not_judged() {
    let mapped = |map| format!("%r = affine.apply affine_map<(d0) -> ({map})>(%a)");
    let (symptom, runs) = symptom_of_rewrite("cse", "index", &mapped("d0"), &mapped("(d0 * 4) floordiv 4"));
    assert!(symptom.is_none() && runs > 0);
    let (op, call) = ("%r = math.absi %a : i32", "%r = func.call @library(%a) : (i32) -> i32");
    assert_eq!(symptom_of_rewrite("convert-to-library", "i32", op, call), (None, 0));
    assert_eq!(symptom_of_rewrite("cse", "i32", op, call).0, Some(Symptom::ChangedEffects));
}

#[test]
fn a_library_function_may_be_declared_already_but_the_inputs_own_calls_must_stay_as_they_are() {
    let call = "func.call @hook() : () -> ()\n";
    let program = |calls| {
        read(&format!("func.func private @hook()\nfunc.func @f() {{\n{}return\n}}", call.repeat(calls)))
    };
    let judged = |old, new| compare(&program(old), &program(new), &["their-pass"], Effort::Thorough);
    let first_call = judged(0, 1);
    assert!(first_call.difference.is_none() && !first_call.skipped.is_empty());
    assert_eq!(judged(1, 2).difference.unwrap().symptom, Symptom::ChangedEffects);
}

#[test]
fn a_lowered_program_is_held_to_no_edge_value_and_may_lose_a_function() {
    let reduced = "func.func @f(%x: i64) -> i64 { %m = arith.constant 65537 : i64  %r = arith.remui %x, %m : i64  return %r : i64 }";
    let differs = |output: &str, standard| {
        let [before, after] =
            [reduced, output].map(|text| shakedown_engine::oracle::read_program(text, false).unwrap());
        compare_by(standard, &before, &after, &["their-pass"], Effort::Thorough).difference.is_some()
    };
    for output in [reduced.replace("return %r", "return %x"), reduced.replace("@f", "@g")] {
        assert!(differs(&output, Standard::Mlir) && !differs(&output, Standard::Lowered));
    }
    assert!(differs(&reduced.replace("return %r", "return %m"), Standard::Lowered));
}
