//! Each reader of SPIR-V: the disassembler, reflection, `querk opt` and `querk check`.

#![no_main]

use std::io;
use std::path::Path;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_base::{BaseDatabase, FileSystem, Options};
use querk_fuzz::{assert_no_fault, mutate_module, on_large_stack};
use querk_opt::{OptimizationLevel, Schedule};
use querk_queries::Compiler;
use querk_spirv::{OptimizerSettings, binary, describe_kernels, disassemble, optimize};

const NAME: &str = "fuzz.spv";

/// A module names its source files, and the machine's own must not stand for those.
struct OnlyModule(Vec<u8>);

impl FileSystem for OnlyModule {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path.ends_with(NAME) { Ok(self.0.clone()) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

fuzz_target!(|bytes: &[u8]| {
    let whole_words = &bytes[..bytes.len() / 4 * 4];
    let Ok(words) = binary::words_from_bytes(whole_words) else { return };
    on_large_stack(bytes, || {
        let db = Compiler::from(BaseDatabase::with_files(OnlyModule(whole_words.to_vec())));
        let mut options = Options::default();
        (options.checks.shows_hints, options.checks.is_strict) = (true, words.len() % 2 == 1);
        assert_no_fault(&db, &db.check(db.unit(NAME, &options)));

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

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_module(data, size, max_size, seed)
});
