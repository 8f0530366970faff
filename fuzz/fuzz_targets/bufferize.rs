//! Tensor programs through one-shot bufferization, and the passes around it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shakedown_engine::target::{Input, Target};

fuzz_target!(|input: Input<{ Target::Bufferize as usize }>| input.check());
