//! HIP in querk's own front end, through to SPIR-V and the checks.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_fuzz::{compile_and_check, mutate_text, with_source};

const FLAGS: &[&[&str]] = &[&[], &["-O0"], &["--target=opencl"]];

fuzz_target!(|bytes: &[u8]| with_source("fuzz.hip", FLAGS, bytes, compile_and_check));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
