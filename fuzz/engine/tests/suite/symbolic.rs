//! The symbolic checker, on the pairs of programs in `tests/symbolic`, which are far too large to run.
//!
//! A file holds an input and then outputs. Each output starts with `// PROVED`, `// TRIED`, `// UNDECIDED` or
//! `// DIFFERS symptom`, and perhaps `after PASS`. The error must be on the line marked `// error`, and a note on each
//! that is marked `// note`.

use shakedown_core::syntax::{Source, split_cases};
use shakedown_engine::oracle::read_program;
use shakedown_engine::oracle::symbolic::{self, Outcome, Side};

const FUEL: u64 = 1 << 16;

fn check(file: &str) {
    let read =
        |text| read_program(text, false).unwrap_or_else(|error| panic!("{}", error.render("case", text)));
    let mut parts = split_cases(file).into_iter().map(|range| &file[range]);
    let before = read(parts.next().unwrap());
    for text in parts {
        let header = text.lines().nth(1).unwrap().trim_start_matches("// ").split(':').next().unwrap();
        let (expected, pass) = header.split_once(" after ").unwrap_or((header, "one-shot-bufferize"));
        let after = read(text);
        let (_, outcome) = symbolic::check(&before, &after, &[pass], FUEL).remove(0);
        let found = match &outcome {
            Outcome::Proved => "PROVED".into(),
            Outcome::Tried(_) => "TRIED".into(),
            Outcome::Undecided(..) => "UNDECIDED".into(),
            Outcome::Differs(fault) => format!("DIFFERS {}", fault.symptom),
        };
        assert_eq!(found, expected, "{outcome:?}\n{text}");
        let Outcome::Differs(fault) = outcome else { continue };
        let remarks = fault.remarks.iter().filter(|remark| remark.side == Side::Output);
        let lines: Vec<usize> =
            remarks.map(|it| Source::new("", text).line_and_column(after.loc(it.op)).0).collect();
        let marked =
            |mark| (1..).zip(text.lines()).filter(move |(_, line)| line.ends_with(mark)).map(|(at, _)| at);
        assert_eq!(marked("// error").collect::<Vec<_>>(), lines[..1], "{fault:?}\n{text}");
        assert!(marked("// note").all(|line| lines[1..].contains(&line)), "{fault:?}\n{text}");
    }
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("../symbolic/", stringify!($name), ".mlir")));
        }
    )*};
}

files!(reuse lifetimes placement relayout dynamic tiles cache branches hand_frees nested);
files!(decided narrowed folds zero_stride alignment address stack accumulator idle_loop racy_input);
files!(evaluated folded_index equal_elements known_condition);

#[test]
fn a_loop_with_no_way_out_is_not_followed_to_the_end_of_the_fuel() {
    let program = read_program("func.func @f() { cf.br ^a  ^a: cf.br ^b  ^b: cf.br ^a }", false).unwrap();
    let (_, outcome) = symbolic::check(&program, &program, &["cse"], FUEL).remove(0);
    assert_eq!(outcome, Outcome::Undecided("cannot follow a run that never ends".into(), None));
}
