//! `shakedown run`.

use std::io::{BufRead, BufReader};

use crate::sandbox::{Ran, Sandbox};

#[test]
fn output_comes_as_it_is_printed_and_a_closed_pipe_ends_the_run() {
    let endless = "func.func @main() {\ncf.br ^loop\n^loop:\nvector.print str \"again\\n\"\ncf.br ^loop\n}";
    let sandbox = Sandbox::with(&[("a.mlir", endless)]);
    let mut running = sandbox.start("run a.mlir --max-elements 100 --fuel 1000000000000");
    let lines = BufReader::new(running.stdout.take().unwrap()).lines();
    assert_eq!(lines.take(1000).filter(|line| line.as_ref().unwrap() == "again").count(), 1000);
    let Ran(code, text) = running.into();
    assert_eq!((code, text.as_str()), (Some(0), ""));
}
