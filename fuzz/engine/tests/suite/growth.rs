//! Shapes on which a pass could take quadratic time or give quadratic output. Steps and ops are counted, not time.

use shakedown_engine::oracle::{Case, Ending, Flags, Promise, judge_quickly, read_program};

const BUFFERIZE: &str = "--one-shot-bufferize=bufferize-function-boundaries";
const DEALLOCATE: &str = "--buffer-deallocation-pipeline";
/// Large enough for the linear way to be taken.
const SIZE: usize = 120;

/// `line` for each number below `count`, which stands for `$`; `#+` stands for the next.
fn repeat(count: usize, line: &str) -> String {
    (0..count).map(|k| line.replace("#+", &(k + 1).to_string()).replace('$', &k.to_string()) + "\n").collect()
}

/// `body` as a function of `%i`, and a `@main` that calls it with some numbers from 0 up to `count`.
fn program(count: usize, body: &str) -> String {
    let text = format!(
        "func.func private @f(%i: index) {{
           %zero = arith.constant 0 : index
           %code = arith.index_cast %i : index to i32
           {body}
         }}
         func.func @main() {{
           affine.for %i = 0 to {} step {} {{ func.call @f(%i) : (index) -> () }}
           return
         }}",
        count + 1,
        count / 6
    );
    text.replace("BUFFER", "memref<2xindex>").replace("TENSOR", "tensor<2xindex>")
}

/// Holds `flags` to linear steps and output on `shape`, and has every oracle judge the smaller size.
#[track_caller]
fn check(flags: &[&str], shape: impl Fn(usize) -> String) {
    let flags = Flags::parse(flags);
    let cost = |count| {
        let mut ir = read_program(&shape(count), false).unwrap();
        let start = ir.steps();
        flags.pipeline().unwrap().run(&mut ir, false).unwrap();
        (ir.steps() - start, ir.walk(ir.root()).len())
    };
    let (small, large) = (cost(SIZE), cost(SIZE * 8));
    assert!(large.0 < small.0 * 12 && large.1 < small.1 * 12, "steps and ops: {small:?}, then {large:?}");
    check_meaning(flags, shape(SIZE));
}

#[track_caller]
fn check_meaning(flags: Flags, program: String) {
    let verdict = judge_quickly(&Case { program, flags, promise: Promise::MustSucceed }).unwrap();
    assert_eq!((verdict.ending, verdict.skipped), (Ending::Compiled, Vec::new()));
}

const MAKE: &str = "%k$ = arith.constant $ : index
    %is$ = arith.cmpi eq, %i, %k$ : index
    %m$ = memref.alloc() : BUFFER
    memref.store %k$, %m$[%zero] : BUFFER";
const SHOW: &str = "%v$ = memref.load %m$[%zero] : BUFFER\nvector.print %v$ : index";
const SHOW_PASSED: &str =
    "^exit(%p: BUFFER):\n%v = memref.load %p[%zero] : BUFFER\nvector.print %v : index\nreturn";

/// Blocks that each allocate and may leave by `way_out`; the last one shows every buffer and ends with `tail`.
fn early_exits(way_out: &'static str, tail: String) -> impl Fn(usize) -> String {
    move |n| {
        program(n, &[repeat(n, &format!("{MAKE}\n{way_out}\n^b$:")), repeat(n, SHOW), tail.clone()].concat())
    }
}

#[test]
fn blocks_that_allocate_and_may_branch_to_one_exit() {
    check(&[DEALLOCATE], early_exits("cf.cond_br %is$, ^exit, ^b$", "cf.br ^exit\n^exit:\nreturn".into()));
}

#[test]
fn blocks_that_allocate_and_may_return() {
    check(&[DEALLOCATE], early_exits("cf.cond_br %is$, ^out$, ^b$\n^out$:\nreturn", "return".into()));
}

#[test]
fn blocks_that_may_hand_their_buffer_to_one_exit() {
    let tail = format!("cf.br ^exit(%m0 : BUFFER)\n{SHOW_PASSED}");
    check(&[DEALLOCATE], early_exits("cf.cond_br %is$, ^exit(%m$ : BUFFER), ^b$", tail));
}

#[test]
fn a_switch_whose_cases_each_need_one_buffer() {
    let switch = |n, case: &str, rest: String| {
        let cases = repeat(n, case);
        program(
            n,
            &format!(
                "{}cf.switch %code : i32, [default: ^none {cases}]\n^none:\nreturn\n{rest}",
                repeat(n, MAKE)
            ),
        )
    };
    check(&[DEALLOCATE], |n| switch(n, ", $: ^b$", repeat(n, &format!("^b$:\n{SHOW}\nreturn"))));
    check(&[DEALLOCATE], |n| switch(n, ", $: ^exit(%m$ : BUFFER)", SHOW_PASSED.into()));
    check(&[DEALLOCATE], |n| {
        let cases = repeat(n, "^b$(%p$: BUFFER):\ncf.br ^exit(%p$ : BUFFER)");
        switch(n, ", $: ^b$(%m$ : BUFFER)", cases + SHOW_PASSED)
    });
}

#[test]
fn a_switch_in_a_loop_whose_cases_each_make_a_tensor() {
    check(&[BUFFERIZE, "--buffer-hoisting", DEALLOCATE], |n| {
        let case = "^b$:
            %step$ = arith.constant $ : index
            %next$ = arith.addi %state, %step$ : index
            %after$ = arith.addi %next$, %third : index
            %t$ = tensor.splat %after$ : TENSOR
            cf.br ^head(%t$ : TENSOR)";
        let body = format!(
            "%third = arith.constant {} : index
             %first = tensor.splat %i : TENSOR
             cf.br ^head(%first : TENSOR)
             ^head(%t: TENSOR):
             %state = tensor.extract %t[%zero] : TENSOR
             vector.print %state : index
             %case = arith.index_cast %state : index to i32
             cf.switch %case : i32, [default: ^exit {}]
             {}^exit:\nreturn",
            n / 3,
            repeat(n, ", $: ^b$"),
            repeat(n, case)
        );
        program(n, &body)
    });
}

#[test]
fn updated_tensors_that_live_across_as_many_blocks() {
    let make = "%k$ = arith.constant $ : index
        %is$ = arith.cmpi eq, %i, %k$ : index
        %t$ = tensor.splat %k$ : TENSOR
        cf.cond_br %is$, ^exit, ^b$\n^b$:";
    // The second round reads each tensor again, so no update may be made in place.
    let update = "%old$ = tensor.extract %t$[%zero] : TENSOR
        %u$ = tensor.insert %i into %t$[%zero] : TENSOR
        cf.br ^c$\n^c$:
        %new$ = tensor.extract %u$[%zero] : TENSOR
        %both$ = arith.addi %old$, %new$ : index
        vector.print %both$ : index";
    let open = "%yes = arith.constant true\n%no = arith.constant false\ncf.br ^round(%yes : i1)\n^round(%again: i1):\n";
    let close = "cf.cond_br %again, ^round(%no : i1), ^exit\n^exit:\nreturn";
    check(&[BUFFERIZE], |n| program(n, &[&repeat(n, make), open, &repeat(n, update), close].concat()));
}

#[test]
fn a_chain_of_comparisons_that_many_launches_use() {
    check(&["--gpu-launch-sink-index-computations"], |n| {
        let launch = format!(
            r#"gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
                          threads(%g, %h, %j) in (%k = %one, %l = %one, %m = %one) {{
                 gpu.printf "%d", %p{n} : i1
                 gpu.terminator
               }}"#
        );
        let chain = repeat(n, "%p#+ = arith.cmpi ne, %p$, %p0 : i1");
        let start = "%one = arith.constant 1 : index\n%p0 = arith.constant true\n";
        program(n, &[start, &chain, &repeat(n / 10, &launch), "return"].concat())
    });
}

#[test]
fn globals_that_a_kernel_shares_through_one_callee() {
    check(&["--gpu-kernel-outlining"], |n| {
        let launch = "%one = arith.constant 1 : index
            gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
                       threads(%g, %h, %j) in (%k = %one, %l = %one, %m = %one) {
              func.call @set(%i) : (index) -> ()
              gpu.terminator
            }
            return";
        let globals = repeat(n, "memref.global @g$ : memref<index> = dense<0>");
        let stores =
            repeat(n, "%g$ = memref.get_global @g$ : memref<index>\nmemref.store %i, %g$[] : memref<index>");
        format!("{globals}func.func private @set(%i: index) {{\n{stores}return\n}}\n{}", program(n, launch))
    });
}

/// The caller must tell at run time which results are one buffer. A quadratic search would run out of fuel.
#[test]
fn a_declared_function_with_many_results() {
    let shape = |n| {
        let types = vec!["memref<2xindex>"; n].join(", ");
        format!(
            "func.func private @g() -> ({types})\nfunc.func @f() {{\n%r:{n} = call @g() : () -> ({types})\nreturn\n}}"
        )
    };
    check(&[DEALLOCATE], shape);
    check_meaning(Flags::parse(&[DEALLOCATE]), shape(3000));
}

#[test]
fn buffers_of_tensors_joined_by_selects() {
    let step = "%t$ = tensor.splat %i : TENSOR
        %m$ = bufferization.to_buffer %t$ : TENSOR to BUFFER
        %s#+ = arith.select %first, %s$, %m$ : BUFFER";
    let start = "%first = arith.cmpi eq, %i, %zero : index\n%s0 = memref.alloca() : BUFFER
        memref.store %i, %s0[%zero] : BUFFER\n";
    check(&[BUFFERIZE], |n| {
        let show = format!("%v = memref.load %s{n}[%zero] : BUFFER\nvector.print %v : index\nreturn");
        program(n, &[start, &repeat(n, step), &show].concat())
    });
}

const SHOW_TENSOR: &str = "%v$ = tensor.extract %t$[%zero] : TENSOR\nvector.print %v$ : index";

#[test]
fn concats_that_each_extend_the_one_before() {
    check(&[BUFFERIZE, DEALLOCATE], |n| {
        let extend = |k: usize| {
            let (next, longer) = (k + 1, k + 2);
            format!(
                "%p{k} = tensor.from_elements %i : tensor<1xindex>
                 %t{next} = tensor.concat dim(0) %t{k}, %p{k} : (tensor<{next}xindex>, tensor<1xindex>) -> tensor<{longer}xindex>\n"
            )
        };
        let show = format!(
            "%v = tensor.extract %t{n}[%zero] : tensor<{}xindex>\nvector.print %v : index\nreturn",
            n + 1
        );
        let start = "%t0 = tensor.from_elements %i : tensor<1xindex>\n";
        program(n, &[start, &String::from_iter((0..n).map(extend)), &show].concat())
    });
}

#[test]
fn views_of_one_half_that_outlast_many_writes_to_the_other() {
    check(&[BUFFERIZE, DEALLOCATE], |n| {
        let start = "%whole = tensor.splat %i : tensor<4xindex>
            %w0 = tensor.extract_slice %whole[0] [2] [1] : tensor<4xindex> to TENSOR\n";
        let step = "%t$ = tensor.extract_slice %whole[2] [2] [1] : tensor<4xindex> to TENSOR
            %w#+ = tensor.insert %zero into %w$[%zero] : TENSOR";
        program(n, &[start, &repeat(n, step), &repeat(n, SHOW_TENSOR), "return"].concat())
    });
}
