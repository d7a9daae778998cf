//! Compares a compiler with the host's C compiler on generated programs.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};

use crate::device::compare;
use crate::generate::{GLOBAL_SIZE, LOCAL_SIZE, OUT_WORDS};
use crate::{
    OPENCL_FLAG, PHYSICAL_FLAGS, generate, oracle, pocl, run_test_kernel, validator_version,
    vulkan_device,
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
    vulkan_device()?;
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

    let programs: Vec<String> = seeds.clone().map(generate).collect();
    let mut outputs = Vec::new();
    for batch in programs.chunks(BATCH) {
        outputs.extend(oracle::expected_outputs(batch)?);
    }
    check_each_seed(seeds.clone(), |seed| {
        let at = (seed - seeds.start) as usize;
        let check = || check_program(flags_for(seed), &programs[at], &outputs[at], &compile);
        saving_source(seed, &programs[at], check)
    })
}

/// The error lists every seed that failed.
pub(crate) fn check_each_seed(
    seeds: Range<u64>,
    check: impl FnMut(u64) -> Result<()>,
) -> Result<()> {
    let failures: Vec<String> =
        seeds.map(check).filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

/// If `check` fails or panics, saves the source in the temporary folder, and says where.
pub(crate) fn saving_source(
    seed: u64,
    source: &str,
    check: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(check));
    let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("there was a panic"))) else {
        return Ok(());
    };
    let path = env::temp_dir().join(format!("querk-seed-{seed}.cl"));
    fs::write(&path, source).with_context(|| format!("cannot write {}", path.display()))?;
    Err(error.context(format!("seed {seed}, saved as {}", path.display())))
}

fn check_program(
    target: &[&str],
    program: &str,
    expected: &[u32],
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    for level in ["-O0", "-O"] {
        let flags = [&[level], target].concat();
        compile(program, &flags)
            .map_err(|message| anyhow!(message))
            .and_then(|words| run_test_kernel(&words, GLOBAL_SIZE, LOCAL_SIZE, OUT_WORDS))
            .and_then(|actual| compare(&actual, expected))
            .with_context(|| format!("with {}", flags.join(" ")))?;
    }
    Ok(())
}
