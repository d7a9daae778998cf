//! Where a compile's time goes. Each stage is asked for in turn, and finds the earlier ones done.

use std::time::{Duration, Instant};

use querk_base::{Db, Diagnostic};
use querk_lower::LinkedUnit;

use crate::kernels::module_kernels;
use crate::optimized::optimized;
use crate::{diagnostics, module};

pub(crate) fn stage_times(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<(&'static str, Duration)> {
    let kernels = || module_kernels(db, unit).map(|entry| entry.function);
    let is_clean = |found: Vec<Diagnostic>| !found.iter().any(Diagnostic::is_error);
    // Each says whether the next can run.
    let stages: [(&str, &dyn Fn() -> bool); _] = [
        ("preprocess", &|| is_clean(diagnostics::token_diagnostics(db, unit))),
        ("parse and check", &|| is_clean(diagnostics::source_diagnostics(db, unit))),
        ("lower", &|| is_clean(diagnostics::program_diagnostics(db, unit))),
        ("optimise", &|| {
            kernels().for_each(|kernel| _ = optimized(db, kernel));
            true
        }),
        ("legalise", &|| is_clean(diagnostics::diagnostics(db, unit))),
        ("write", &|| !module::module(db, unit).is_empty()),
    ];
    let mut times = Vec::new();
    for (name, stage) in stages {
        let start = Instant::now();
        let can_go_on = stage();
        times.push((name, start.elapsed()));
        if !can_go_on {
            break;
        }
    }
    times
}
