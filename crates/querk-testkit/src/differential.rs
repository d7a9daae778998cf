//! Compares a compiler with the host's C compiler on generated programs.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};

use crate::generate::{GLOBAL_SIZE, LOCAL_SIZE, OUT_WORDS};
use crate::lavapipe::compare;
use crate::{
    OPENCL_FLAG, PHYSICAL_FLAGS, generate, lavapipe, oracle, pocl, run_test_kernel,
    validator_version,
};

/// The number of programs in one run of the C compiler.
const BATCH: usize = 50;

/// Compiles each seed's program at `-O0` and at `-O`, with physical addressing for odd seeds, and
/// checks that it is valid and computes on lavapipe what it computes as C.
///
/// `compile` takes source text and flags. The error lists every seed that failed, with the file
/// to which its program was saved.
pub fn check_seeds(
    seeds: Range<u64>,
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    // A missing judge is one error, not one for each seed.
    lavapipe()?;
    check_with(seeds, |seed| if seed % 2 == 1 { &PHYSICAL_FLAGS } else { &[] }, compile)
}

/// As [`check_seeds`], for OpenCL and on PoCL.
pub fn check_opencl_seeds(
    seeds: Range<u64>,
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    pocl()?;
    check_with(seeds, |_| &[OPENCL_FLAG], compile)
}

fn check_with(
    seeds: Range<u64>,
    flags_for: fn(u64) -> &'static [&'static str],
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    validator_version()?;

    let seeds: Vec<u64> = seeds.collect();
    let mut failures = Vec::new();
    for batch in seeds.chunks(BATCH) {
        let programs: Vec<String> = batch.iter().copied().map(generate).collect();
        let outputs = oracle::expected_outputs(&programs)?;
        for ((&seed, program), expected) in batch.iter().zip(&programs).zip(&outputs) {
            if let Err(error) = check_program(flags_for(seed), program, expected, &compile) {
                let path = env::temp_dir().join(format!("querk-seed-{seed}.cl"));
                fs::write(&path, program)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                failures.push(format!("seed {seed}, saved as {}, {error:#}", path.display()));
            }
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn check_program(
    target: &[&str],
    program: &str,
    expected: &[u32],
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    for level in ["-O0", "-O"] {
        let flags = [&[level], target].concat();
        panic::catch_unwind(AssertUnwindSafe(|| compile(program, &flags)))
            .unwrap_or_else(|_| Err("the compiler panicked".to_owned()))
            .map_err(|message| anyhow!(message))
            .and_then(|words| run_test_kernel(&words, GLOBAL_SIZE, LOCAL_SIZE, OUT_WORDS))
            .and_then(|actual| compare(&actual, expected))
            .with_context(|| format!("with {}", flags.join(" ")))?;
    }
    Ok(())
}
