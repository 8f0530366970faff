//! What holds for any reduction, tried on generated programs with made-up failures.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use shakedown_engine::generate::{self, generate_seeded};
use shakedown_engine::oracle::{Case, read_program};
use shakedown_engine::reduce::{Settings, count_ops, reduce};

/// The names of the ops in `program`, which must be valid.
fn op_names(program: &str) -> Vec<String> {
    let ir =
        read_program(program, true).unwrap_or_else(|error| panic!("{}", error.render("candidate", program)));
    ir.walk(ir.root()).into_iter().map(|op| ir.op_name(op).into()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    /// The failure is that the program has two of its kinds of op.
    #[test]
    fn a_result_still_fails_stays_valid_and_shrinks_no_further(seed: u64, picks: [Index; 2], jobs in 1..4usize) {
        let small = generate::Settings { size: Some(16), ..generate::Settings::default() };
        let input = generate_seeded(&small, seed, 0).to_case();
        let names = op_names(&input.program);
        let wanted = picks.map(|pick| pick.get(&names));
        let fails = |case: &Case| {
            let names = op_names(&case.program);
            wanted.iter().all(|name| names.contains(name))
        };
        let settings = Settings { jobs, ..Settings::default() };
        let once = reduce(&input, &fails, settings).unwrap().unwrap().case;
        prop_assert!(fails(&once) && count_ops(&once.program) <= count_ops(&input.program));
        prop_assert_eq!(reduce(&once, &fails, settings).unwrap().unwrap().case, once);
    }
}
