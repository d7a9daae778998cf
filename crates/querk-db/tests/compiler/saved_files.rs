//! A file as people really save it gives the clean file's module.

use std::fs;

use querk_db::{Database, Options};

const HEADER: &str = "// Scaling\n#define SCALE(x) \\\n    ((x) * 3)\n";
const KERNEL: &str = "#include \"scale.h\"\n/* Scales. */\nkernel void k(global int *p) {\n    *p = SCALE(*p) + __LINE__;\n}\n";

fn module(folder: &str, save: impl Fn(&str) -> Vec<u8>) -> Vec<u32> {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(folder);
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("scale.h"), save(HEADER)).unwrap();
    fs::write(folder.join("noyau été.cl"), save(KERNEL)).unwrap();
    let db = Database::new();
    let compiled = db.compile(db.unit(folder.join("noyau été.cl"), &Options::default()));
    assert!(compiled.diagnostics.is_empty(), "{:?}", compiled.diagnostics);
    compiled.output.unwrap()
}

#[test]
fn line_endings_marks_encodings_and_paths_change_nothing() {
    let clean = module("plain", |text| text.into());
    querk_testkit::validate(&clean).unwrap();
    let latin1 =
        |text: &str| text.replace("Scal", "\u{e9}chell").chars().map(|c| c as u8).collect();
    assert_eq!(module("crlf", |text| text.replace('\n', "\r\n").into()), clean);
    assert_eq!(module("bom", |text| format!("\u{feff}{text}").into()), clean);
    assert_eq!(module("latin1", latin1), clean);
    assert_eq!(module("splice", |text| text.replace("\\\n", "\\ \t\r\n").into()), clean);
    assert_eq!(module("no final newline", |text| text.trim_end().into()), clean);
    assert_eq!(module("dossier à côté", |text| text.into()), clean);
}
