//! The lexer and the preprocessor. The input can include itself, as `"fuzz.cl"`.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_fuzz::{assert_no_fault, mutate_text, with_source};
use querk_queries::Stage;

const FLAGS: &[&[&str]] = &[&[], &["-DA=B", "-DF(x,...)=#x __VA_ARGS__"], &["-x", "hip"]];

fuzz_target!(|bytes: &[u8]| {
    with_source("fuzz.cl", FLAGS, bytes, |db, unit| {
        assert_no_fault(db, &db.dump(unit, Stage::Preprocessed).diagnostics);
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
