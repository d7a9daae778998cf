mod parser;
mod preprocessor;
mod scopes;

use std::path::Path;

use querk_base::{BaseDatabase, Options, SourceFile, Unit};

/// A unit from one string. A line `//- path` starts another file, and the first file is `a.cl`.
fn fixture(flags: &[&str], text: &str) -> (BaseDatabase, Unit) {
    let mut db = BaseDatabase::default();
    let mut files = text.split("//- ");
    let root = SourceFile::set_text(&mut db, Path::new("a.cl"), files.next().unwrap().into());
    for file in files {
        let (path, text) = file.split_once('\n').unwrap();
        SourceFile::set_text(&mut db, Path::new(path), text.into());
    }
    let unit = Unit::with_options(&db, root, Options::from_flags(flags, Path::new("")).unwrap());
    (db, unit)
}

/// Runs `test` on a stack of the size that querk's threads have.
fn with_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(16 << 20).spawn(test).unwrap().join().unwrap();
}
