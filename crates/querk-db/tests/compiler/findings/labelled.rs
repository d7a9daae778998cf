//! The kernels of `test-data/check`.

use std::fs;

use querk_db::Options;
use querk_testkit::test_data;

use super::diagnostics;

fn size(source: &str, key: &str) -> [u32; 3] {
    let list = source.split_once(key).unwrap().1.split_whitespace().next().unwrap();
    let mut sizes = list.split(',').map(|size| size.parse().unwrap());
    std::array::from_fn(|_| sizes.next().unwrap_or(1))
}

fn check_all(options: impl Fn(&str) -> Options) {
    let folder = test_data().join("check");
    let labels = fs::read_to_string(folder.join("labels.tsv")).unwrap();
    assert_eq!(labels.lines().skip(1).count(), 32);
    for row in labels.lines().skip(1) {
        let [file, code, lines, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let source = fs::read_to_string(folder.join(file)).unwrap();
        let (_, found) = diagnostics(&source, &options(&source));
        assert_eq!(found.is_empty(), code == "none", "{file}: {found:#?}");
        for finding in found {
            let is_on_a_line = lines.split(',').any(|line| line == finding.line.to_string());
            assert!(finding.code == code && is_on_a_line, "{file}: {finding}");
        }
    }
}

#[test]
fn every_label_holds_at_its_launch() {
    check_all(|source| {
        Options::default()
            .with_global_size(size(source, "global="))
            .with_local_size(size(source, "local="))
    });
}

#[test]
fn every_label_holds_with_no_sizes() {
    check_all(|_| Options::default());
}
