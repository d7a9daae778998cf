//! What a second `querk build` compiles.

use std::fs;
use std::process::Command;

use crate::support::{BAD, Folder, GOOD, outcome};

const RECORD: &str = "out/.querk-record.json";

/// `a.cl` and `b.cl` share a header, and `c.cl` has none. All are built.
fn project() -> Folder {
    let with_header = format!("#include \"step.h\"\n{GOOD}");
    let folder = Folder::with(&[
        ("querk.toml", "flags = ['-Iearly', '-Iinclude']\nout-dir = 'out'"),
        ("include/step.h", "#define STEP 1"),
        ("a.cl", &with_header),
        ("sub/b.cl", &with_header),
        ("c.cl", &GOOD.replace("STEP", "3")),
    ]);
    compiles(&folder, 3);
    folder
}

/// A build compiles so many files and gives the modules of a cold one, and the next does nothing.
#[track_caller]
fn compiles(folder: &Folder, count: usize) {
    let summary = folder.querk("build").stderr;
    assert!(summary.contains(&format!("compiled {count} file")), "{summary}");
    _ = fs::remove_dir_all(folder.path("cold"));
    folder.succeeds("build --out-dir cold");
    let written: Vec<_> = folder.files().into_iter().filter(|it| it.starts_with("out/")).collect();
    for name in written.iter().filter(|name| name.ends_with(".spv")) {
        assert!(folder.read(name) == folder.read(&name.replace("out/", "cold/")), "{name}");
    }
    written.iter().for_each(|name| folder.age(name));
    let summary = folder.querk("build").stderr;
    assert!(
        summary.contains("compiled 0 files") && summary.ends_with(" 3 up to date\n"),
        "{summary}"
    );
    assert!(!written.iter().any(|name| folder.was_written(name)));
}

#[test]
fn contents_count_and_dates_do_not() {
    let folder = project();
    folder.age("include/step.h");
    compiles(&folder, 0);
    folder.write("include/step.h", "#define STEP 2");
    folder.age("include/step.h");
    compiles(&folder, 2);
    folder.write("c.cl", &GOOD.replace("STEP", "4"));
    compiles(&folder, 1);
}

#[test]
fn a_header_is_shadowed_and_uncovered() {
    let folder = project();
    folder.write("early/step.h", "#define STEP 5");
    compiles(&folder, 2);
    folder.write("sub/step.h", "#define STEP 6");
    compiles(&folder, 1);
    fs::remove_file(folder.path("early/step.h")).unwrap();
    compiles(&folder, 1);
    folder.write("c.cl", "#if __has_include(<new.h>)\nkernel void k(void) {}\n#endif");
    compiles(&folder, 1);
    folder.write("include/new.h", "");
    compiles(&folder, 1);
}

#[test]
fn flags_count_for_the_files_that_get_them() {
    let folder = project();
    let groups =
        "\n[[kernels]]\nfiles = ['**/*.cl']\n[[kernels]]\nfiles = ['c.cl']\nflags = ['-O0']";
    folder.write("querk.toml", &(String::from_utf8(folder.read("querk.toml")).unwrap() + groups));
    compiles(&folder, 1);
    assert!(folder.querk("build -g").stderr.contains("compiled 3 files"));
    compiles(&folder, 3);
}

#[test]
fn an_output_that_is_deleted_or_altered_is_made_again() {
    let folder = project();
    fs::remove_file(folder.path("out/a.spv")).unwrap();
    compiles(&folder, 1);
    fs::copy(folder.path("out/a.spv"), folder.path("out/c.spv")).unwrap();
    compiles(&folder, 1);
}

#[test]
fn a_record_that_is_missing_damaged_or_foreign_only_causes_a_rebuild() {
    let folder = project();
    let record = String::from_utf8(folder.read(RECORD)).unwrap();
    fs::remove_file(folder.path(RECORD)).unwrap();
    compiles(&folder, 3);
    for text in [
        &record[..record.len() / 2],
        &record.replace("\"version\":1", "\"version\":2"),
        &record.replace("\"warnings\":[]", "\"warnings\":[\"forged\"]"),
        &record.replace("\"files\":[", "\"files\":[\"querk.toml\","),
    ] {
        folder.write(RECORD, text);
        compiles(&folder, 3);
    }
}

#[test]
fn another_querk_compiles_everything() {
    let folder = project();
    // A link, since a file that was just written may be too busy to run.
    let elsewhere = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let other = elsewhere.path().join("querk.exe");
    fs::hard_link(env!("CARGO_BIN_EXE_querk"), &other).unwrap();
    let summary = outcome(Command::new(other).arg("build").current_dir(folder.path(""))).stderr;
    assert!(summary.contains("compiled 3 files"), "{summary}");
}

#[test]
fn warnings_are_shown_again_and_failures_tried_again() {
    let folder = Folder::with(&[("a.cl", &format!("#warning mind\n{GOOD}")), ("bad.cl", BAD)]);
    let [first, second] = [(); 2].map(|()| folder.querk("build -DSTEP=1"));
    assert_eq!((first.code, second.code), (1, 1));
    let (diagnostics, summary) = second.stderr.split_once("compiled 0 files").unwrap();
    assert!(diagnostics.contains("#warning mind") && diagnostics.contains("undeclared-name"));
    assert!(first.stderr.starts_with(diagnostics));
    assert!(summary.ends_with("1 failed, 1 warning, 1 up to date\n"), "{summary}");
}

#[test]
fn what_clang_reads_is_compiled_every_time() {
    let folder = Folder::with(&[
        ("querk.toml", "flags = ['--frontend=clang']\n[[kernels]]\nfiles = ['*.hip']"),
        ("a.hip", "__global__ void k(int *p) { *p = 1; }"),
    ]);
    folder.succeeds("build");
    folder.age("querk-out/a.spv");
    assert!(folder.querk("build").stderr.contains("compiled 1 file"));
    assert!(!folder.was_written("querk-out/a.spv"));
}
