//! The objects of `querk-clspv`, linked into a module.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_db::Database;
use querk_fuzz::{assert_no_fault, mutate_text, names_other_folder, on_large_stack};

fn link(object: &[u8]) {
    let mut db = Database::new();
    if let Some(unit) = querk::clspv::open_object(&mut db, object) {
        assert_no_fault(&db, &db.compile(unit).diagnostics);
    }
}

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if names_other_folder(&text) {
        return;
    }
    on_large_stack(|| {
        link(bytes);
        // The checksum would stop every mutant, so it is mended.
        let Some((_, body)) = text.trim_end().split_once('\n') else { return };
        let checksum = crc32fast::hash(body.as_bytes());
        link(format!("; querk object 1 {checksum:08x}\n{body}").as_bytes());
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
