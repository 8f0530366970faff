//! The fuzz targets on their corpora and on seeded bytes, and nothing written by hand: what `scripts/mutants` holds against each mutant.

use shakedown_engine::generate::seeded_bytes;
use shakedown_engine::target::Target;

const USUAL_ROUNDS: u64 = 20;

#[test]
fn no_input_of_a_corpus_shows_anything() {
    for target in Target::ALL {
        let corpus = format!("{}/../../corpus/{}", env!("CARGO_MANIFEST_DIR"), target.name());
        for file in std::fs::read_dir(corpus).into_iter().flatten() {
            target.subject(&std::fs::read(file.unwrap().path()).unwrap()).check();
        }
    }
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
