//! The fuzz targets on their corpora and on seeded bytes, and nothing written by hand: what `scripts/mutants` holds against each mutant.

use shakedown_engine::generate::seeded_bytes;
use shakedown_engine::target::Target;

const USUAL_ROUNDS: u64 = 20;

#[test]
fn no_input_of_a_corpus_shows_anything() {
    let checked_in = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpus").to_string();
    let mut inputs = 0;
    for corpus in [checked_in].into_iter().chain(std::env::var("SHAKEDOWN_GROWN_CORPUS")) {
        for target in Target::ALL {
            for file in std::fs::read_dir(format!("{corpus}/{}", target.name())).into_iter().flatten() {
                target.subject(&std::fs::read(file.unwrap().path()).unwrap()).check();
                inputs += 1;
            }
        }
    }
    assert!(inputs > 0);
}

#[test]
fn no_target_finds_anything() {
    let rounds = std::env::var("SHAKEDOWN_ROUNDS").map_or(USUAL_ROUNDS, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        for target in Target::ALL.into_iter().filter(|&target| target != Target::Parse) {
            target.subject(&seeded_bytes(target as u64, round, target.settings().input_length())).check();
        }
    }
}
