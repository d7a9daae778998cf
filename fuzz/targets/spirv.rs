//! Each reader of SPIR-V: the disassembler, reflection and `querk opt`.

#![no_main]

use libfuzzer_sys::fuzz_target;
use querk_fuzz::on_large_stack;
use querk_opt::{OptimizationLevel, Schedule};
use querk_spirv::{OptimizerSettings, binary, describe_kernels, disassemble, optimize};

fuzz_target!(|bytes: &[u8]| {
    let whole_words = &bytes[..bytes.len() / 4 * 4];
    let Ok(words) = binary::words_from_bytes(whole_words) else { return };
    on_large_stack(bytes, || {
        let schedule = Schedule::Level(OptimizationLevel::Speed);
        let settings = OptimizerSettings { schedule, observer: None };
        let errors = [
            disassemble(&words).err(),
            describe_kernels(&words).err(),
            optimize(&words, &settings).err(),
        ];
        for error in errors.into_iter().flatten() {
            assert!(error.offset <= words.len(), "{error}");
        }
    });
});
