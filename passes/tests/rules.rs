//! An example of each rule that `docs/passes` states, from the files in `rules/`.
//!
//! Cases are separated by `// -----`, and each starts with its rule. They pin the rule and leave the rest of the output free.
//!
//! | Line | Meaning |
//! |---|---|
//! | `// RUN: FLAGS` | The passes; by default those of the file's first case |
//! | `// CALL: 1 2 -> 3` | `@f` gives these integers, before and after. After deallocation it also frees all that it allocates |
//! | `// HAS: TEXT` | The output has this, further on than the `HAS` before it |
//! | `// LACKS: TEXT` | The output has it nowhere |
//! | `// REMARK: TEXT` | A remark says this |
//! | `// REFUSED: CODE` | The passes refuse the program, with this code and a location |

use shakedown_core::interpret::{Budget, Datum, Machine, Origin};
use shakedown_core::syntax::{ParseOptions, parse, split_cases};
use shakedown_core::{Ir, verify};
use shakedown_passes::Pipeline;

const ALIASES: &str = "!t = tensor<2xi32> !m = memref<2xi32> ";

fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

fn check_calls(ir: &Ir, case: &str, must_free: bool) -> Result<(), String> {
    let numbers =
        |text: &str| Vec::from_iter(text.split_whitespace().map(|it| Datum::from_bits(it.parse().unwrap())));
    for call in directives(case, "CALL") {
        let (arguments, expected) = call.split_once("->").unwrap();
        let is_f = |&op: &_| ir.symbol_name(op).and_then(|name| ir.as_str(name)) == Some("f");
        let function = ir.children(ir.root()).find(is_f).unwrap();
        let mut machine = Machine::new(ir, Budget::default());
        let results =
            machine.call(function, numbers(arguments).into()).map_err(|stop| format!("{call}: {stop:?}"))?;
        ensure(results[..] == numbers(expected), || format!("{call}: gives {results:?}"))?;
        let leaks = machine.buffers().any(|(_, buffer)| buffer.origin == Origin::Heap && !buffer.is_freed);
        ensure(!(must_free && leaks), || format!("{call}: leaks"))?;
    }
    Ok(())
}

fn check_text(output: &str, case: &str) -> Result<(), String> {
    let mut rest = output;
    for part in directives(case, "HAS") {
        rest = rest.split_once(part).ok_or(format!("lacks {part}"))?.1;
    }
    directives(case, "LACKS").try_for_each(|part| ensure(!output.contains(part), || format!("has {part}")))
}

fn check_case(case: &str, flags: &str) -> Result<(), String> {
    let text = format!("{ALIASES}{case}");
    let read = parse(&text, Default::default(), &ParseOptions { allow_unregistered: true });
    let mut ir = read.and_then(|ir| verify(&ir).map(|()| ir)).map_err(|error| error.render("case", &text))?;
    check_calls(&ir, case, false).map_err(|fault| format!("before the passes, {fault}"))?;
    let flags = Vec::from_iter(flags.split("--").skip(1).map(|flag| format!("--{}", flag.trim())));
    let outcome = Pipeline::from_flags(&flags).unwrap().0.run(&mut ir, true);
    match (outcome, directives(case, "REFUSED").next()) {
        (Ok(()), None) => {}
        (Ok(()), Some(_)) => return Err(format!("is not refused\n{ir}")),
        (Err(error), expected) => {
            let code = error.code.map(|code| format!("{code:?}"));
            let is_expected =
                expected.is_some() && code.as_deref() == expected && error.loc.offset().is_some();
            return ensure(is_expected, || format!("{code:?}: {}", error.render("case", &text)));
        }
    }
    for part in directives(case, "REMARK") {
        let is_said = ir.remarks.iter().any(|remark| remark.message.contains(part));
        ensure(is_said, || format!("no remark has {part}: {:?}", ir.remarks))?;
    }
    let must_free = flags.iter().any(|flag| flag.contains("dealloc"));
    let output = ir.to_string();
    check_text(&output, case)
        .and_then(|()| check_calls(&ir, case, must_free))
        .map_err(|fault| format!("{fault}\n{output}"))
}

#[track_caller]
fn check(file: &str) {
    let mut faults = Vec::new();
    for case in split_cases(file).into_iter().map(|range| &file[range]) {
        let rule = case.lines().find(|line| line.contains(char::is_alphabetic)).unwrap();
        let expects = |name| directives(case, name).next().is_some();
        assert!(["CALL", "HAS", "LACKS", "REMARK", "REFUSED"].into_iter().any(expects), "{rule}");
        let flags = directives(case, "RUN").chain(directives(file, "RUN")).next().unwrap();
        faults.extend(check_case(case, flags).err().map(|fault| format!("{rule}\n{fault}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("rules/", stringify!($name), ".mlir")));
        }
    )*};
}

files!(
    conflicts,
    slices,
    reuse,
    buffer_types,
    deallocation,
    lowering,
    placement,
    signatures,
    empty_tensors,
    gpu
);
