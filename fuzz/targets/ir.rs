//! The text form of querk's IR. What is read must be valid, and print as text that reads back.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_fuzz::{mutate_text, on_large_stack};
use querk_ir::text::parse;

fuzz_target!(|bytes: &[u8]| {
    on_large_stack(bytes, || {
        let Ok(program) = parse(&String::from_utf8_lossy(bytes)) else { return };
        for function in program.functions.values() {
            querk_ir::verify(function).expect("what is read is valid");
        }
        parse(&program.to_string()).expect("printed IR reads back");
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
