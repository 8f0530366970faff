//! Every pass, by its upstream name.

use super::PassInfo;

pub static PASSES: &[&PassInfo] = &[];
