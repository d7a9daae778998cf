//! What users stored with earlier releases still opens. `test-data/stored` says what made each file.

use std::process::Command;

use querk_spirv::binary::words_from_bytes;
use querk_testkit::{run_test_kernel, test_data};

use crate::support::{Folder, outcome};

/// A copy of the stored files.
fn stored() -> Folder {
    let (folder, root) = (Folder::with(&[]), test_data().join("stored"));
    for entry in walkdir::WalkDir::new(&root).min_depth(1) {
        let entry = entry.unwrap();
        let copy = folder.path("").join(entry.path().strip_prefix(&root).unwrap());
        match entry.file_type().is_dir() {
            true => std::fs::create_dir(copy).unwrap(),
            false => _ = std::fs::copy(entry.path(), copy).unwrap(),
        }
    }
    folder
}

fn first_words(folder: &Folder, module: &str, count: usize) -> Vec<u32> {
    run_test_kernel(&words_from_bytes(&folder.read(module)).unwrap(), 1, 1, count).unwrap()
}

#[test]
fn objects_link_and_keep_their_meaning() {
    let folder = stored();
    for (objects, expected) in [
        (&["format-1.bc"][..], [1, 2 * (200 + 12_345), 23]),
        // `1.0` has four bytes in the caller and eight in the callee, which is OpenCL C 2.0.
        (&["caller.bc", "callee.ll"], [30 * 8, 4, 200]),
    ] {
        let mut link = Command::new(env!("CARGO_BIN_EXE_querk-clspv"));
        let linked = outcome(link.args(objects).args(["-x", "ir"]).current_dir(folder.path("")));
        assert_eq!((linked.code, linked.stderr.as_str()), (0, ""));
        assert_eq!(first_words(&folder, "a.spv", 3), expected);
    }
}

#[test]
fn every_key_of_a_project_keeps_its_meaning() {
    let folder = stored();
    folder.succeeds("build project");
    assert_eq!(first_words(&folder, "project/modules/kernels/scale.spv", 1), [3 + 10 + 200]);
    assert_eq!(first_words(&folder, "project/modules/kernels/shift.spv", 1), [5]);
    assert!(!folder.path("project/modules/old").exists());

    let summary = |line: &str| {
        let it: serde_json::Value = serde_json::from_str(line).unwrap();
        format!("{} {} {}", it["file"], it["severity"], it["code"]).replace('"', "")
    };
    let checked = folder.querk("check project --format json").stdout;
    assert_eq!(
        checked.lines().map(summary).collect::<Vec<_>>(),
        [
            "project/kernels/scale.cl error unused-variable",
            "project/kernels/shift.cl warning data-race",
        ]
    );
}

#[test]
fn a_record_gives_its_prelude_flags_and_launch() {
    let found = stored().succeeds("check recorded --format json");
    let sizes = "(as recorded: 32 work-items in groups of 16)";
    assert_eq!(found.lines().filter(|line| line.contains(sizes)).count(), 3, "{found}");
    assert!(found.contains("`data` has 96 bytes") && found.contains("data-race"), "{found}");
}
