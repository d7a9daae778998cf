mod bodies;
mod clang;
mod diagnostics;
mod incremental;
mod layout;
mod printer;
mod robustness;
mod versions;

use std::path::Path;

use querk_base::{BaseDatabase, Options, SourceFile, Unit};

fn unit_in(db: &mut BaseDatabase, flags: &[&str], text: &str) -> Unit {
    let root = SourceFile::set_text(db, Path::new("a.cl"), text.to_owned());
    Unit::with_options(db, root, Options::from_flags(flags, Path::new("")).unwrap())
}

fn fixture(flags: &[&str], text: &str) -> (BaseDatabase, Unit) {
    let mut db = BaseDatabase::default();
    let unit = unit_in(&mut db, flags, text);
    (db, unit)
}

fn messages(db: &BaseDatabase, unit: Unit) -> String {
    querk_sema::diagnostics(db, unit).iter().map(|it| it.render_short(db) + "\n").collect()
}

/// A unit that must have no diagnostics.
#[track_caller]
fn clean_fixture(flags: &[&str], text: &str) -> (BaseDatabase, Unit) {
    let (db, unit) = fixture(flags, text);
    assert_eq!(messages(&db, unit), "");
    (db, unit)
}
