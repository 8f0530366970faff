//! What makes a program odd, and that reducing it adds none of that.

use shakedown_engine::oracle::{Case, Flags, read_program};
use shakedown_engine::reduce::{Settings, reduce};
use shakedown_engine::standing::Standing;

fn function(body: &str) -> String {
    format!("func.func @f(%i: index, %c: i1, %t: tensor<4xi8>, %m: memref<4xi8>) {{ {body} }}")
}

fn standing(program: &str) -> String {
    Standing::of(&read_program(program, true).unwrap(), &[]).to_string()
}

#[test]
fn each_corner_case_is_named() {
    for (body, expected) in [
        ("%x = memref.load %m[%i] : memref<4xi8>  memref.dealloc %m : memref<4xi8>  return", "ordinary"),
        ("return  ^dead: %x = arith.addi %x, %x : i8  return", "odd: value cycle, dead block"),
        ("cf.cond_br %c, ^spin, ^end  ^spin: cf.br ^spin  ^end: return", "odd: endless loop"),
        (
            "%s = tensor.extract_slice %t[0] [2] [0] : tensor<4xi8> to tensor<2xi8>  return",
            "odd: zero stride",
        ),
        (
            "%k = arith.constant 1 : index  %v = memref.view %m[%k][] : memref<4xi8> to memref<f32>  return",
            "odd: view beyond its buffer",
        ),
        (
            "%k = arith.constant 4 : index  %x = tensor.extract %t[%k] : tensor<4xi8>  return",
            "odd: undefined behaviour",
        ),
    ] {
        assert_eq!(standing(&function(body)), expected, "{body}");
    }
    let launch = |body: &str, [x, y]: [char; 2]| {
        let ids = |n| format!("(%{n}0, %{n}1, %{n}2) in (%{n}3 = %i, %{n}4 = %i, %{n}5 = %i)");
        format!("gpu.launch blocks{} threads{} {{ {body} gpu.terminator }}", ids(x), ids(y))
    };
    let with_layout =
        |layout| format!("func.func private @f(tensor<4xi8> {{bufferization.buffer_layout = {layout}}})");
    for (program, expected) in [
        (function(&(launch("", ['a', 'b']) + " return")), "ordinary"),
        (function(&(launch(&launch("", ['x', 'y']), ['a', 'b']) + " return")), "odd: nested launch"),
        (
            function("%p = memref.extract_aligned_pointer_as_index %m : memref<4xi8> -> index  return"),
            "odd: raw address",
        ),
        ("ml_program.global private @g(dense<0> : tensor<5xi8>) : tensor<?xi8>".into(), "ordinary"),
        (
            "ml_program.global private @g(dense<0> : tensor<5xi8>) : tensor<1xi8>".into(),
            "odd: false initializer",
        ),
        (with_layout("strided<[2]>"), "ordinary"),
        (with_layout("strided<[2, 1]>"), "odd: false layout"),
        (
            function("%d = builtin.unrealized_conversion_cast %m : memref<4xi8> to !llvm.ptr  return"),
            "odd: cast to a descriptor",
        ),
        (
            function(
                "%k = vector.create_mask %i : vector<2xi1>  vector.mask %k { vector.yield } : vector<2xi1>  return",
            ),
            "odd: empty mask",
        ),
        (function("%k = async.execute { async.yield }  return"), "odd: unawaited task"),
        (function("%k = async.execute { async.yield }  async.await %k : !async.token  return"), "ordinary"),
        ("func.func private @f(tensor<!llvm.ptr>)".into(), "odd: odd element type"),
    ] {
        assert_eq!(standing(&program), expected, "{program}");
    }
}

#[test]
fn an_ordinary_program_stays_ordinary() {
    for (body, words) in [
        (
            "%s = tensor.extract_slice %t[1] [2] [2] : tensor<4xi8> to tensor<2xi8>  return",
            &["extract_slice", "2x"][..],
        ),
        (
            "%s = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>  return",
            &["expand_shape"],
        ),
        (
            "%k = arith.constant 0 : index  %v = memref.view %m[%k][] : memref<4xi8> to memref<f32>  return",
            &["memref.view"],
        ),
        (
            "cf.cond_br %c, ^bb1, ^bb2  ^bb1: vector.print %i : index  return  ^bb2: return",
            &["vector.print", "^bb"],
        ),
        ("%k = arith.constant 3 : index  %q = arith.divui %i, %k : index  return", &["divui", "constant"]),
    ] {
        let has_words = |case: &Case| words.iter().all(|word| case.program.contains(word));
        let case = Case::new(function(body), Flags::default());
        let reduced = reduce(&case, &has_words, Settings::default()).unwrap().unwrap().case.program;
        assert_eq!(standing(&reduced), "ordinary", "{reduced}");
        assert!(!reduced.contains("%arg3"), "{reduced}");
    }
}

#[test]
fn a_pass_keeps_the_one_that_it_must_follow() {
    let kept = "--buffer-deallocation-pipeline --optimize-allocation-liveness";
    let case = Case::new(function("return"), Flags::from_run_line(&format!("--cse {kept}")));
    let has_pass = |case: &Case| case.flags.pass_names().contains(&"optimize-allocation-liveness");
    assert_eq!(reduce(&case, &has_pass, Settings::default()).unwrap().unwrap().case.flags.to_string(), kept);
}

#[test]
fn a_corner_case_may_lie_in_an_attribute_or_behind_a_call() {
    let wrapped = "func.func @f(%t: tensor<4xi8> {bufferization.buffer_layout = affine_map<(i) -> (i mod 2)>}) { return }";
    assert_eq!(standing(wrapped), "odd: layout without strides");
    let launching = |name: &str, body: &str| {
        format!(
            "func.func @{name}() {{
              %n = arith.constant 1 : index
              gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {{
                {body} gpu.terminator
              }}
              return
            }}"
        )
    };
    assert_eq!(standing(&launching("inner", "")), "ordinary");
    let both = launching("inner", "") + &launching("outer", "func.call @inner() : () -> ()");
    assert_eq!(standing(&both), "odd: nested launch");
    let between = "func.func @between() { func.call @inner() : () -> ()\n return }";
    let distant = launching("inner", "") + between + &launching("outer", "func.call @between() : () -> ()");
    assert_eq!(standing(&distant), "odd: nested launch");
}
