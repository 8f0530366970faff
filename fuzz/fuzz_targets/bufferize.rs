//! Tensor programs through one-shot bufferization, and the passes around it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shakedown_engine::target::{Input, Target};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fuzz_target!(|input: Input<{ Target::Bufferize as usize }>| input.check());
