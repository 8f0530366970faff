//! Buffer programs through placement and deallocation.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shakedown_engine::target::{Input, Target};

fuzz_target!(|input: Input<{ Target::Deallocate as usize }>| input.check());
