//! Turns a panic into a finding. This is the one place where a panic is caught.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;

use super::{Finding, Kind, Signature, normalize};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Finding>> = const { RefCell::new(None) };
}

/// Runs `work`. If it panics nothing is printed, and what it was changing must be thrown away.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Finding> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        // libFuzzer's hook aborts, so it must see only the panics that are not ours to report.
        let outer_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IS_CATCHING.get() { CAUGHT.set(Some(describe(info))) } else { outer_hook(info) }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|_| CAUGHT.take().unwrap_or_else(|| Finding::from_message(Kind::Crash, "panic")))
}

fn describe(info: &PanicHookInfo) -> Finding {
    let path = info.location().map_or("", |location| location.file());
    let file = path.rsplit_once("src/").map_or(path, |(_, file)| file);
    let message = normalize(info.payload_as_str().unwrap_or_default());
    Finding::new(Kind::Crash, Signature::Panic { file: file.into(), message }, info.to_string())
}
