//! The judges must tell right modules from wrong ones.

use std::fs;

use querk_testkit::{Case, assemble, check_seeds, execution_cases, validate};

/// `out[id] = in[id]`.
const COPY: &str = include_str!("copy.spvasm");

#[test]
fn a_case_accepts_only_its_recorded_words() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("copy.cl");
    let check = |out: &str| {
        fs::write(&path, format!("// launch: global=2 local=1\r\n// flags:\r\n// out: {out}"))
            .unwrap();
        Case::load(&path)
            .unwrap()
            .check(&assemble(COPY).unwrap())
            .map_err(|error| format!("{error:#}"))
    };
    assert_eq!(check("12345 2654448106 0"), Ok(()));
    let complaint = "case copy: 1 of 3 words are wrong: out[2] is 0, not 7";
    assert_eq!(check("12345 2654448106 7"), Err(complaint.to_owned()));
}

#[test]
fn an_invalid_module_is_rejected() {
    let invalid = COPY.replace("OpStore %to %value", "OpStore %to %ids");
    let error = validate(&assemble(&invalid).unwrap()).unwrap_err().to_string();
    assert!(error.contains("OpStore"), "{error}");
}

#[test]
fn wrong_code_for_a_seed_is_reported() {
    let error = check_seeds(3..4, |_, _| Ok(assemble(COPY).unwrap())).unwrap_err().to_string();
    assert!(error.starts_with("seed 3, saved as "), "{error}");
    assert!(error.contains("with -O0 -arch=spir64 -physical-storage-buffers: "), "{error}");
    assert!(error.contains("words are wrong"), "{error}");
}

#[test]
fn the_bundled_cases_load() {
    let cases = execution_cases().unwrap();
    assert!(cases.iter().any(|case| case.name == "irreducible_goto"));
    for case in cases {
        assert_eq!(case.expected.len(), 64, "{}", case.name);
    }
}
