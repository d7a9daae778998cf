//! A program keeps the headers that its build read.

use std::fs;

use querk_program::Builder;

use crate::{TEST, assert_mentions, cleanly, full, run};

fn source_with(directives: &str) -> String {
    format!("{directives}\n{TEST} {{ *out = VALUE; }}")
}

#[test]
fn a_header_that_changes_affects_only_later_builds() {
    let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
    let [near, far] = ["near", "far"].map(|name| folder.path().join(name));
    let options = format!("-I \"{}\" -I\"{}\"", near.display(), far.display());
    let (builder, source) = (Builder::new(full()), source_with("#include <value.h>"));
    let define = |folder: &std::path::Path, value: u32| {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("value.h"), format!("\u{feff}#define VALUE {value}\r\n")).unwrap();
        cleanly(builder.build(&source, &options))
    };
    let programs = [define(&far, 1), define(&far, 2), define(&near, 3)];
    folder.close().unwrap();
    assert_mentions(&builder.build(&source, &options).log, &["value.h", "<source>:1:"]);
    for (program, value) in programs.iter().zip(1..) {
        assert_eq!(run(program, 1), [value]);
    }
    let loaded = builder.load(programs[0].binary()).unwrap();
    assert_eq!(run(&cleanly(builder.finish(&loaded, "")), 1), [1]);
}

#[cfg(unix)]
#[test]
fn a_header_that_was_reached_through_a_link_is_kept_too() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("real/inner")).unwrap();
    fs::write(folder.path().join("real/value.h"), "#define VALUE 4").unwrap();
    std::os::unix::fs::symlink("real/inner", folder.path().join("link")).unwrap();
    let builder = Builder::new(full());
    let options = format!("-I \"{}/link\"", folder.path().display());
    let program = cleanly(builder.build(&source_with("#include \"../value.h\""), &options));
    folder.close().unwrap();
    cleanly(builder.build("", ""));
    assert_eq!(run(&program, 1), [4]);
}

/// Cargo runs a test in its crate's folder.
#[test]
fn headers_are_found_from_the_current_folder() {
    let builder = Builder::new(full());
    let cases = [
        ("tests/programs/value.h", ""),
        ("value.h", "-I tests/programs"),
        ("../querk-program/tests/programs/value.h", ""),
    ];
    for (name, options) in cases {
        let built = builder.build(&source_with(&format!("#include \"{name}\"")), options);
        assert_eq!(run(&cleanly(built), 1), [17]);
    }
}

#[test]
fn the_hosts_headers_come_first_and_belong_to_one_call() {
    let builder = Builder::new(full());
    let compile = |value: &str| {
        let headers = [
            ("lib/outer.h", "#include \"inner.h\"\n#include <value.h>"),
            ("lib/inner.h", "#define BASE 100"),
            ("value.h", &format!("#define VALUE BASE + {value}")),
            ("value.h", "#error the first of one name counts"),
        ];
        let headers = headers.map(|(name, text)| (name.to_owned(), text.to_owned()));
        builder.compile(&source_with("#include \"lib/outer.h\""), "-I tests/programs", &headers)
    };
    let objects = [cleanly(compile("1")), cleanly(compile("2"))];
    assert_mentions(&compile("nothing").log, &["--> value.h:1:"]);
    assert!(builder.build("#include \"lib/outer.h\"", "").program.is_err());
    for (object, value) in objects.into_iter().zip(101..) {
        assert_eq!(run(&cleanly(builder.link(&[object], "")), 1), [value]);
    }
}
