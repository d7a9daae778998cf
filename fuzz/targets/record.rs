//! The record of a host, and what `querk exec --record` and `querk check` do with it.
//!
//! An input is the files of [`FILES`], with a form feed after each. In those, `ROOT` stands for the
//! folder in which the host was run.

#![no_main]

use std::fs;
use std::path::Path;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_fuzz::{assert_no_fault, mutate_text, names_other_folder, on_large_stack};
use querk_project::{Records, SettingsFinder, place_recorded_files};
use querk_queries::Compiler;

const FILES: [&str; 5] = [
    ".querk/record/source.json",
    ".querk/record/source.cl",
    ".querk/record/places.json",
    "kernel.cl",
    "kernel.cu",
];

fn check(root: &Path, file: &Path) {
    let mut db = Compiler::new();
    let mut finder = SettingsFinder::new(vec![root.to_owned()], Records::default());
    let invalid = finder.recorded_files(&db, root).err();
    let settings = finder.settings(&db, file);
    let problems: Vec<_> = invalid.into_iter().chain(settings.problem).map(|it| *it).collect();
    assert_no_fault(&db, &problems);
    for variant in settings.variants.iter().filter(|_| problems.is_empty()) {
        variant.give_texts(&mut db);
        assert_no_fault(&db, &db.check(db.unit(variant.root(file), &variant.options)));
    }
}

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if names_other_folder(&text) {
        return;
    }
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let root = folder.path();
    fs::create_dir_all(root.join(querk_record::FOLDER)).expect("the folder can be written");
    let text = text.replace("ROOT", &root.to_string_lossy());
    for (name, contents) in FILES.iter().zip(text.split('\x0c')).filter(|it| !it.1.is_empty()) {
        fs::write(root.join(name), contents).expect("the folder can be written");
    }
    on_large_stack(bytes, || {
        let kernels = FILES[3..].iter().map(|name| root.join(name));
        kernels.filter(|file| file.exists()).for_each(|file| check(root, &file));
        // A record that cannot be used gives an error, which is no fault.
        _ = place_recorded_files(root);
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
