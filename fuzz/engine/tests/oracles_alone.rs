//! The fuzz targets on seeded bytes and on their corpora, and nothing written by hand: what `scripts/mutants` holds
//! against each mutant. It is one test, so that the first finding ends it.

use shakedown_engine::generate::seeded_bytes;
use shakedown_engine::target::Target;

const USUAL_ROUNDS: u64 = 20;

#[test]
fn no_target_finds_anything() {
    let rounds = std::env::var("SHAKEDOWN_ROUNDS").map_or(USUAL_ROUNDS, |rounds| rounds.parse().unwrap());
    let targets = || Target::ALL.into_iter().filter(|&target| target != Target::Parse);
    for round in 0..rounds {
        for target in targets() {
            target.subject(&seeded_bytes(target as u64, round, target.settings().input_length())).check();
        }
    }
    let checked_in = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpus").to_string();
    for corpus in [checked_in].into_iter().chain(std::env::var("SHAKEDOWN_GROWN_CORPUS")) {
        for target in targets() {
            for file in std::fs::read_dir(format!("{corpus}/{}", target.name())).into_iter().flatten() {
                target.subject(&std::fs::read(file.unwrap().path()).unwrap()).check();
            }
        }
    }
}
