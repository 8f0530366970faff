//! Programs that reach a buffer behind a pass's back, from the files in `escapes/`.
//!
//! A file is `prelude.mlir` and one module, which goes through each `// RUN:` line. Each function under a `// PRINTS:`
//! line must then print that, without touching freed memory or piling up stack. `// HAS:` and `// LACKS:` are about its
//! text. After deallocation it leaves as many buffers as `// LEAVES:` says, or none.

use shakedown_core::interpret::{Budget, Data, Machine, Origin};
use shakedown_core::syntax::{ParseOptions, parse};
use shakedown_core::{Code, Ir, Result, verify};
use shakedown_passes::Pipeline;

const PRELUDE: &str = include_str!("escapes/prelude.mlir");

fn run(flags: &str, text: &str) -> Result<Ir> {
    let text = format!("{PRELUDE}{text}");
    let read = parse(&text, Default::default(), &ParseOptions { allow_unregistered: true });
    let mut ir = read
        .and_then(|ir| verify(&ir).map(|()| ir))
        .unwrap_or_else(|error| panic!("{}", error.render("", &text)));
    Pipeline::from_flags(&flags.split(' ').collect::<Vec<_>>()).unwrap().0.run(&mut ir, true).map(|()| ir)
}

fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(": "))
}

/// What is wrong with the function of `case` in `ir`, if anything.
fn fault(ir: &Ir, flags: &str, case: &str) -> Option<String> {
    let name = case.split_once('@')?.1.split('(').next()?;
    let is_named = |&op: &_| ir.symbol_name(op).and_then(|name| ir.as_str(name)) == Some(name);
    let (function, module) = (ir.children(ir.root()).find(is_named).unwrap(), ir.to_string());
    let text = module
        .split("  func.func ")
        .find(|text| text.split('(').next().unwrap().ends_with(&format!("@{name}")))
        .unwrap();
    let mut faults: Vec<String> = Vec::new();
    faults.extend(
        directives(case, "HAS").filter(|part| !text.contains(part)).map(|part| format!("lacks {part}")),
    );
    faults.extend(
        directives(case, "LACKS").filter(|part| text.contains(part)).map(|part| format!("has {part}")),
    );
    if let Some(expected) = directives(case, "PRINTS").next() {
        let mut machine = Machine::new(ir, Budget::default());
        faults.extend(machine.call(function, Data::new()).err().map(|stop| format!("stops: {stop:?}")));
        let printed = machine.printed_text().split_whitespace().collect::<Vec<_>>().join(" ");
        faults.extend((printed != expected).then(|| format!("prints {printed}")));
        faults.extend((machine.stack_pile().bytes > 0).then(|| "piles up stack".to_owned()));
        let left =
            machine.buffers().filter(|(_, info)| info.origin == Origin::Heap && !info.is_freed).count();
        let allowed = directives(case, "LEAVES").next().map_or(0, |count| count.parse().unwrap());
        faults
            .extend((flags.contains("dealloc") && left != allowed).then(|| format!("leaves {left} buffers")));
    }
    (!faults.is_empty()).then(|| format!("{flags}: @{name} {}\n{text}", faults.join(", ")))
}

#[track_caller]
fn check(file: &str) {
    let mut faults = Vec::new();
    for flags in directives(file, "RUN") {
        let ir = run(flags, file)
            .unwrap_or_else(|error| panic!("{}", error.render(flags, &format!("{PRELUDE}{file}"))));
        faults.extend(file.split("\n\n").skip(1).filter_map(|case| fault(&ir, flags, case)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("escapes/", stringify!($name), ".mlir")));
        }
    )*};
}

files!(
    addresses,
    c_interop,
    tasks,
    tensors,
    tensor_tasks,
    globals,
    stack,
    alignment,
    needed_alignment,
    out_params,
    unknown_ops
);

#[test]
fn what_cannot_be_kept_is_refused_with_a_place() {
    let alloc = "%m = memref.alloc() : !m";
    let copy = "%t = gpu.memcpy async %a, %m : !m, !m";
    let (token, other) = ("!gpu.async.token", "%u = gpu.wait async");
    let choice =
        format!("%s = scf.if %c -> {token} {{ scf.yield %t : {token} }} else {{ scf.yield %u : {token} }}");
    let transfer = "%i = arith.constant 0 : index memref.dma_start %m[%i], %a[%i], %i, %tag[%i] : !m, !m, !m";
    let wait = |tag: &str| format!("memref.dma_wait {tag}, %i : !m");
    for (results, body, code) in [
        ("", format!("{alloc} {copy} return"), Code::BufferEscapes),
        ("", format!("{alloc} {copy} scf.if %c {{ gpu.wait [%t] }} return"), Code::BufferEscapes),
        ("!gpu.async.token", format!("{alloc} {copy} return %t : !gpu.async.token"), Code::BufferEscapes),
        ("", format!("{alloc} func.call @keep(%m) : (!m) -> () return"), Code::BufferEscapes),
        (
            "",
            format!("{alloc} {copy} {other} %s = arith.select %c, %t, %u : {token} gpu.wait [%s] return"),
            Code::BufferEscapes,
        ),
        ("", format!("{alloc} {copy} {other} {choice} gpu.wait [%s] return"), Code::BufferEscapes),
        ("", format!("{alloc} {copy} func.call @ignore(%t) : ({token}) -> () return"), Code::BufferEscapes),
        (
            "",
            format!("{alloc} {transfer} %own = memref.alloca() : !m {} return", wait("%own[%i]")),
            Code::BufferEscapes,
        ),
        ("", format!("{alloc} {transfer} scf.if %c {{ {} }} return", wait("%tag[%i]")), Code::BufferEscapes),
        (
            "",
            format!("{alloc} {transfer} %j = arith.constant 1 : index {} return", wait("%tag[%j]")),
            Code::BufferEscapes,
        ),
        (
            "!m, !gpu.async.token",
            format!("%m = memref.cast %tag : !m to !m {copy} return %a, %t : !m, {token}"),
            Code::BufferEscapes,
        ),
        ("!m", "%m = gpu.alloc () : !m return %m : !m".to_owned(), Code::DeviceMemoryReturned),
    ] {
        let text = format!(
            "func.func @ignore(%t: {token}) {{ return }}
             func.func @f(%a: !m, %tag: !m, %c: i1) -> ({results}) {{ {body} }}"
        );
        let error =
            run("--buffer-deallocation-pipeline", &text).err().unwrap_or_else(|| panic!("accepted: {body}"));
        assert_eq!((error.code, error.loc.offset().is_some()), (Some(code), true), "{body}");
    }
}
