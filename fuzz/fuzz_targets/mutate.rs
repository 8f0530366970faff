//! Generated programs, changed with no knowledge of their ops.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shakedown_engine::target::{Input, Target};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fuzz_target!(|input: Input<{ Target::Mutate as usize }>| input.check());
