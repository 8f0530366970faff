//! A campaign on programs of your own: `cargo run --example own_source -- mlir-opt campaign`.

use shakedown_campaign::source::{Batch, Plan};
use shakedown_campaign::target::{Limits, Outside};
use shakedown_campaign::{Options, Outcome};
use shakedown_core::Result;
use shakedown_engine::oracle::Flags;

/// The same plan must give the same batch.
fn shifts(plan: Plan) -> Result<Batch> {
    let program = |&byte: &u8| {
        format!(
            "func.func @f(%x: i8) -> i8 {{
               %by = arith.constant {} : i8
               %up = arith.shli %x, %by : i8
               %down = arith.shrsi %up, %by : i8
               return %down : i8
             }}",
            byte % 8
        )
    };
    Batch::parse(plan.bytes(0, 32).iter().map(program), Flags::parse(&["--canonicalize"]))
}

pub fn fuzz(tool: &str, folder: &str) -> Result<Outcome> {
    let target = Box::new(Outside::start(tool, Limits::default())?);
    let options = Options { folder: folder.into(), batches: Some(2), ..Options::default() };
    shakedown_campaign::run(target, || shifts, &options, |_progress| {})
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let outcome = fuzz(&arguments[1], &arguments[2])?;
    outcome.records.iter().for_each(|record| println!("{}", record.cause));
    outcome.check_tested(&[])
}
