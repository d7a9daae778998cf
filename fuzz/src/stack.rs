//! The stack that the compiler asks for.

use std::path::Path;
use std::{fs, process};

/// Runs `work` on a thread with a deep stack.
///
/// An overflow of that stack ends the process before libFuzzer can save the input. So `input` is
/// kept in `artifacts/unfinished-PID` until `work` returns.
pub fn on_large_stack(input: &[u8], work: impl FnOnce() + Send) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("artifacts");
    let copy = folder.join(format!("unfinished-{}", process::id()));
    fs::create_dir_all(&folder).and_then(|()| fs::write(&copy, input)).expect("the input is saved");
    querk_queries::threads::on_deep_stack(work).expect("there is room for a stack");
    fs::remove_file(copy).expect("the saved input is removed");
}
