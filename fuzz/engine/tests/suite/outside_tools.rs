//! The judge of outside tools, on a tool whose passes go wrong in each way.

use shakedown_core::Result;
use shakedown_engine::oracle::meaning::Effort;
use shakedown_engine::oracle::{
    Case, Compiler, Ending, Finding, Flags, Kind, Run, Tool, judge, read_program, screen,
};

const PROGRAM: &str =
    "func.func @f(%a: i32, %b: i32) -> i32 {\n%0 = arith.addi %a, %b : i32\nreturn %0 : i32\n}\n";

struct Faulty;

impl Tool for Faulty {
    fn run(&self, program: &str, flags: &Flags) -> Result<Run> {
        let error =
            |message: &dyn std::fmt::Display| Ok(Run::Error(format!("<stdin>:1:1: error: {message}")));
        let mut text = program.to_string();
        for pass in ["read"].into_iter().chain(flags.pass_names()) {
            text = match pass {
                "crash" => return Ok(Run::Failed(Finding::new(Kind::Crash, "SIGSEGV in fold", ""))),
                "refuse" => return error(&"not today"),
                "misprint" => return Ok(Run::Output(text.replace("addi", "addi,"))),
                "mistype" => text.replace("-> i32", "-> i64"),
                "miscompile" => text.replace("addi", "subi"),
                _ => text,
            };
            if let Err(reason) = read_program(&text, false)
                && (pass == "read" || !flags.has_driver_flag("--verify-each=false"))
            {
                return error(&reason);
            }
        }
        Ok(Run::Output(text))
    }
}

fn ending(program: &str, flags: &str) -> Ending {
    judge(&Case::new(program, Flags::from_run_line(flags)), Compiler::Outside(&Faulty)).unwrap().ending
}

#[test]
fn each_kind_of_fault_is_seen_and_its_pass_named() {
    let faults = [
        ("crash", Kind::Crash),
        ("mistype", Kind::InvalidOutput),
        ("misprint", Kind::InvalidOutput),
        ("miscompile", Kind::WrongCode),
    ];
    for (pass, kind) in faults {
        let Ending::Failed(finding) = ending(PROGRAM, &format!("--harmless --{pass} --refuse")) else {
            panic!("{pass} went unseen");
        };
        assert_eq!((finding.kind, finding.pass.as_str(), finding.input_valid), (kind, pass, true));
        let ask = |pass: &str| {
            screen(&[PROGRAM], &Flags::parse(&[format!("--{pass}")]), &Faulty, &finding, Effort::Brief)
                .unwrap()
        };
        assert_eq!((ask(pass), ask("harmless")), (vec![Some(true)], vec![Some(false)]));
    }
}

#[test]
fn diagnostics_are_no_findings() {
    assert_eq!(ending(PROGRAM, "--harmless"), Ending::Compiled);
    assert!(
        matches!(ending(PROGRAM, "--harmless --refuse"), Ending::Refused(error) if error.message == "not today")
    );
    assert!(matches!(ending("func.func @", "--crash"), Ending::Rejected(_)));
}
