//! The syntax and the meaning of `scf`, `affine` and `gpu` ops.

use shakedown_core::OpKind;
use shakedown_core::interpret::{Budget, Cause, Machine, Trap};
use shakedown_core::syntax::{PrintOptions, parse_data_layout, print};

use crate::interpret::{check, check_trap};
use crate::support::{accept, upstream_generic};

/// Written as the printer writes it.
const PROGRAM: &str = include_str!("fixtures/control_flow.mlir");

/// A launch of two blocks of three threads, whose ids are `%block` and `%thread`.
fn launch(memory: &str, body: &str) -> String {
    format!(
        "%two = arith.constant 2 : index\n%three = arith.constant 3 : index\n%one = arith.constant 1 : index
         gpu.launch blocks(%block, %by, %bz) in (%gx = %two, %gy = %one, %gz = %one)
                    threads(%thread, %ty, %tz) in (%sx = %three, %sy = %one, %sz = %one) {memory} {{
           {body}\ngpu.terminator\n}}"
    )
}

#[track_caller]
fn check_race(body: &str, is_expected: bool) {
    let ir = accept(&format!(
        "func.func @main() {{\n%m = memref.alloc() : memref<3xindex>\n%t = tensor.empty() : tensor<3xindex>\n{body}\nreturn\n}}"
    ));
    let mut machine = Machine::new(&ir, Budget::default());
    assert!(machine.call(ir.find_all(ir.root(), OpKind::FuncFunc)[0], Default::default()).is_ok(), "{body}");
    assert_eq!(machine.race().is_some(), is_expected, "{body}");
}

#[test]
fn custom_syntax_survives_both_forms() {
    let ir = accept(PROGRAM);
    assert_eq!(ir.to_string(), PROGRAM);
    let generic = print(&ir, &PrintOptions { generic: true, debug_info: false });
    assert_eq!(accept(&generic).to_string(), PROGRAM);
    if let Some(upstream) = upstream_generic(PROGRAM) {
        assert_eq!(upstream_generic(&generic), Some(upstream.clone()));
        assert_eq!(accept(&upstream.unwrap()).to_string(), PROGRAM);
    }
}

#[test]
fn an_access_that_custom_syntax_would_change_stays_generic() {
    let text = r#"func.func @f(%m: memref<2x2xi8>, %i: index) {
        "affine.load"(%m, %i, %i) <{map = affine_map<(a, b) -> (a, b)>}> : (memref<2x2xi8>, index, index) -> i8
        return }"#;
    assert!(accept(text).to_string().contains("\"affine.load\"(%arg0, %arg1, %arg1)"));
}

#[test]
fn loops_compute() {
    let cases = [
        ("%r = scf.for %i = %c1 to %c3 step %c1 iter_args(%x = %c3) -> index { %y = arith.addi %x, %i : index\nscf.yield %y : index }", "6"),
        (
            "%low = arith.constant 126 : i8\n%high = arith.constant 130 : i8\n%step = arith.constant 1 : i8
             %r = scf.for unsigned %i = %low to %high step %step iter_args(%x = %c0) -> index : i8 { %y = arith.addi %x, %c1 : index\nscf.yield %y : index }",
            "4",
        ),
        (
            "%r = scf.while (%x = %c1) : (index) -> index { %go = arith.cmpi slt, %x, %c3 : index\nscf.condition(%go) %x : index }
             do { ^a(%x: index): %y = arith.addi %x, %x : index\nscf.yield %y : index }",
            "4",
        ),
        ("%r = scf.index_switch %c2 -> index case 5 { scf.yield %c0 : index } case 2 { scf.yield %c1 : index } default { scf.yield %c3 : index }", "1"),
        (
            "%r = scf.parallel (%i, %j) = (%c0, %c1) to (%c3, %c3) step (%c2, %c1) init (%c1) -> index { %y = arith.addi %i, %j : index
             scf.reduce(%y : index) { ^a(%p: index, %q: index): %s = arith.muli %p, %q : index\nscf.reduce.return %s : index } }",
            "24",
        ),
        (
            "%t = tensor.splat %c0 : tensor<4xindex>
             %u = scf.forall (%i) = (1) to (4) step (2) shared_outs(%o = %t) -> tensor<4xindex> { %s = tensor.splat %i : tensor<1xindex>
             scf.forall.in_parallel { tensor.parallel_insert_slice %s into %o[%i][1][1] : tensor<1xindex> into tensor<4xindex> } }
             %r = tensor.extract %u[%c3] : tensor<4xindex>",
            "3",
        ),
        (
            "%r = affine.for %i = max affine_map<() -> (0, 2)>() to min affine_map<() -> (9, 7)>() step 2 iter_args(%x = %c0) -> index {
             %y = arith.addi %x, %i : index\naffine.yield %y : index }",
            "12",
        ),
        ("%r = affine.if affine_set<(i) : (i - 1 >= 0, i - 3 == 0)>(%c2) -> index { affine.yield %c1 : index } else { affine.yield %c2 : index }", "2"),
        (
            "%s = affine.parallel (%i) = (max(0, 1)) to (min(3, 9)) reduce (\"muli\") -> i32 { affine.yield %seven : i32 }
             %r = arith.index_cast %s : i32 to index",
            "49",
        ),
        (
            "%x = affine.linearize_index [%c3, %c1, %c2] by (2, 3) : index
             %y:2 = affine.delinearize_index %x into (5) : index, index
             %r = affine.apply affine_map<(a, b) -> (a * 10 + b)>(%y#0, %y#1)",
            "43",
        ),
    ];
    for (body, result) in cases {
        check("", &format!("{body}\nvector.print %r : index"), Ok(result));
    }
}

#[test]
fn a_step_of_zero_traps() {
    check_trap("scf.for %i = %c0 to %c1 step %c0 { }", Trap::InvalidOperand);
}

#[test]
fn a_block_knows_its_cluster_and_its_place_in_it() {
    let clustered = |blocks: u32| {
        format!(
            r#"%n = arith.constant {blocks} : index
            gpu.launch clusters(%id, %ky, %kz) in (%size = %c2, %cy = %c1, %cz = %c1)
                       blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
                       threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {{
              %count = gpu.cluster_dim x
              %blocks = gpu.cluster_dim_blocks x
              %place = gpu.cluster_block_id x
              gpu.printf "%d%d%d%d%d ", %id, %count, %place, %size, %blocks : index, index, index, index, index
              gpu.terminator
            }}"#
        )
    };
    check("", &clustered(6), Ok("03022 03122 13022 13122 23022 23122"));
    check_trap(&clustered(5), Trap::InvalidOperand);
}

#[test]
fn a_kernel_module_has_its_own_globals() {
    let global = r#"memref.global "private" @g : memref<index> = dense<1>"#;
    let get = "%g = memref.get_global @g : memref<index>";
    let program = format!(
        "module attributes {{gpu.container_module}} {{ {global}
           gpu.module @m {{ {global}  gpu.func @k(%x: index) kernel {{ {get}
             memref.store %x, %g[] : memref<index>  gpu.return }} }}
           func.func @run(%x: index) {{ {get}
             gpu.launch_func @m::@k blocks in (%x, %x, %x) threads in (%x, %x, %x) args(%x : index)
             %seen = memref.load %g[] : memref<index>  vector.print %seen : index  return }} }}"
    );
    let ir = accept(&program);
    let mut machine = Machine::new(&ir, Budget::default());
    let run = ir.find_all(ir.root(), OpKind::FuncFunc)[0];
    machine.call(run, [2_i64.into()].into_iter().collect()).unwrap();
    assert_eq!(machine.printed_text().trim(), "1");
}

#[test]
fn threads_meet_at_a_barrier_and_share_their_blocks_memory() {
    let body = r#"%id = affine.apply affine_map<(b, t) -> (b * 3 + t)>(%block, %thread)
        affine.store %id, %shared[%thread] : memref<3xindex>
        gpu.barrier
        %next = affine.load %shared[(%thread + 1) mod 3] : memref<3xindex>
        gpu.printf "%d:%d ", %id, %next : index, index"#;
    check("", &launch("workgroup(%shared: memref<3xindex>)", body), Ok("0:1 1:2 2:0 3:4 4:5 5:3"));
    check("", &launch("", "affine.for %i = 0 to 1 { gpu.barrier }"), Err(Cause::Unsupported));
}

#[test]
fn threads_pause_inside_loops_and_branches() {
    let body = r#"%is_first = arith.cmpi eq, %block, %c0 : index
        scf.if %is_first {
          %sum = scf.for %i = %c1 to %c3 step %c1 iter_args(%total = %thread) -> index {
            gpu.printf "%d ", %total : index
            gpu.barrier
            %next = arith.addi %total, %i : index
            scf.yield %next : index
          }
          %end = scf.while (%x = %sum) : (index) -> index {
            gpu.barrier
            %go = arith.cmpi eq, %x, %sum : index
            scf.condition(%go) %x : index
          } do {
          ^again(%x: index):
            %twice = arith.addi %x, %x : index
            scf.yield %twice : index
          }
          gpu.printf "%d ", %end : index
        }"#;
    check("", &launch("", body), Ok("0 1 2 1 2 3 6 8 10"));
}

#[test]
fn printf_follows_c() {
    let body = r#"%x = arith.constant -1.5 : f32
        gpu.printf "%+d|%03x|%-3lu|%%|%7.2f|%e|%g", %seven, %seven, %c2, %x, %x, %x : i32, i32, index, f32, f32, f32"#;
    check("", body, Ok("+7|007|2 |%| -1.50|-1.500000e+00|-1.5"));
}

#[test]
fn races_are_found_between_blocks_threads_and_iterations() {
    check_race(&launch("", "memref.store %block, %m[%thread] : memref<3xindex>"), true);
    check_race(
        &launch("workgroup(%w: memref<3xindex>)", "memref.store %block, %w[%block] : memref<3xindex>"),
        true,
    );
    check_race(
        &launch("workgroup(%w: memref<3xindex>)", "memref.store %block, %w[%thread] : memref<3xindex>"),
        false,
    );
    let forall = |read: &str, written: &str| {
        format!(
            "scf.forall (%i) in (3) shared_outs(%o = %t) -> tensor<3xindex> {{
               %s = tensor.extract_slice %o[{read}][1][1] : tensor<3xindex> to tensor<1xindex>
               scf.forall.in_parallel {{ tensor.parallel_insert_slice %s into %o[{written}][1][1] : tensor<1xindex> into tensor<3xindex> }} }}"
        )
    };
    check_race(&forall("%i", "%i"), false);
    check_race(&forall("0", "%i"), true);
    check_race(&forall("%i", "0"), true);
}

#[test]
fn the_threads_of_a_block_share_its_dynamic_memory() {
    let program = |size: i32| {
        let body = "%bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
            %row = memref.view %bytes[%zero][]
              : memref<?xi8, #gpu.address_space<workgroup>> to memref<3xindex, #gpu.address_space<workgroup>>
            %id = gpu.global_id x
            memref.store %id, %row[%thread] : memref<3xindex, #gpu.address_space<workgroup>>
            gpu.barrier
            %last = memref.load %row[%two] : memref<3xindex, #gpu.address_space<workgroup>>
            vector.print %last : index";
        let launch = launch("dynamic_shared_memory_size %size", body);
        format!("%zero = arith.constant 0 : index\n%size = arith.constant {size} : i32\n{launch}")
    };
    check("", &program(24), Ok("2 2 2 5 5 5"));
    check_trap(&program(16), Trap::OutOfBounds);
}

#[test]
fn a_memset_fills_its_buffer() {
    check("",
        "%m = memref.alloca() : memref<2xi32>  %x = arith.constant 7 : i32  gpu.memset %m, %x : memref<2xi32>, i32
         %y = affine.load %m[1] : memref<2xi32>  vector.print %y : i32",
        Ok("7"),
    );
}

#[test]
fn a_data_layout_is_read_entry_by_entry() {
    let read =
        |text| parse_data_layout(text, &Default::default()).map(drop).map_err(|error| error.to_string());
    assert_eq!(read(r#"#dlti.dl_spec<#dlti.dl_entry<index, 32 : i32>, "dlti.endianness" = "big">"#), Ok(()));
    for (text, cause) in [
        ("none", "expected a #dlti.dl_spec"),
        ("#dlti.dl_spec<> more", "unexpected text"),
        ("#dlti.dl_spec<index = 8, index = 16>", "twice"),
        ("#dlti.dl_spec<index = unit>", "must be an integer"),
        ("#dlti.dl_spec<1 = 2>", "a type or a string"),
    ] {
        assert!(read(text).is_err_and(|error| error.contains(cause)), "{text}");
    }
}
