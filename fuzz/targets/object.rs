//! The objects of `querk-clspv`, linked into a module.

#![no_main]

use std::num::NonZeroUsize;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_fuzz::{assert_no_fault, mutate_text, names_other_folder, on_large_stack, with_checksum};
use querk_queries::{Compiler, object};

fn link(bytes: &[u8]) {
    let db = Compiler::new();
    if let Ok(members) = object::read(bytes)
        && let Ok(units) = object::open(db.base(), &members, &[])
    {
        assert_no_fault(&db, &db.link(&units, Some(NonZeroUsize::MIN)).diagnostics);
    }
}

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if names_other_folder(&text) {
        return;
    }
    on_large_stack(bytes, || {
        link(bytes);
        let Some((_, body)) = text.trim_end().split_once('\n') else { return };
        link(with_checksum("; querk object 1", body).as_bytes());
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
