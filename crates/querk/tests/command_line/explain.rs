use querk_base::{Code, Severity};

use crate::support::Folder;

/// The codes that `querk check`, or a checked run, reports for the page's example of this kind.
fn codes_of_example(page: &str, kind: &str) -> Vec<String> {
    let folder = Folder::with(&[("example.cl", "")]);
    let mut line = "check example.cl --format json".to_owned();
    let (mut has_example, mut is_run) = (false, false);
    for block in page.split("```").skip(1).step_by(2) {
        let (fence, text) = block.split_once('\n').unwrap();
        let mut words = fence.split(' ').skip(1);
        if words.next() != Some(kind) {
            continue;
        }
        has_example = true;
        let mut file = "example.cl";
        for word in words {
            match word.strip_prefix("file=") {
                Some(name) => file = name,
                None if word == "run" => is_run = true,
                None => line = format!("{line} {word}"),
            }
        }
        folder.write(file, text);
    }
    assert!(has_example, "no {kind} example in\n{page}");
    if is_run {
        let line = "run --check example.cl example --global-size 1 --arg buffer:int:1,2,3,4";
        let log = folder.querk(line).stderr;
        let headings =
            log.lines().filter(|it| it.starts_with("warning") || it.starts_with("error"));
        return headings.map(|it| it.split(['[', ']']).nth(1).unwrap_or(it).to_owned()).collect();
    }
    let outcome = folder.querk(&line);
    assert_eq!(outcome.stderr, "");
    let code = |line: &str| {
        let diagnostic: serde_json::Value = serde_json::from_str(line).unwrap();
        diagnostic["code"].as_str().unwrap().to_owned()
    };
    let mut codes: Vec<String> = outcome.stdout.lines().map(code).collect();
    codes.dedup();
    codes
}

#[test]
fn each_wrong_example_gives_only_its_code_and_each_fixed_one_is_clean() {
    let mut faults = Vec::new();
    for &code in Code::ALL {
        let page = Folder::with(&[]).succeeds(&format!("explain {code}"));
        assert!(page.starts_with(&format!("# {}[{code}]\n\n{}", code.severity(), code.summary())));
        if code == Code::InternalError {
            assert!(page.contains("there is no example"));
            continue;
        }
        if code.severity() == Severity::Note {
            assert_eq!(codes_of_example(&page, "shown"), [code.name()]);
            continue;
        }
        let [wrong, fixed] = ["wrong", "fixed"].map(|kind| codes_of_example(&page, kind));
        if wrong != [code.name()] || !fixed.is_empty() {
            faults.push(format!("{code}: wrong gives {wrong:?}, fixed gives {fixed:?}"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_list_has_every_code_and_an_unknown_one_points_to_it() {
    let folder = Folder::with(&[]);
    let list = folder.succeeds("explain");
    let listed = list.lines().map(|line| line.split(' ').next().unwrap());
    assert!(listed.eq(Code::ALL.iter().map(|code| code.name())));

    let outcome = folder.querk("explain nonsense");
    assert_eq!(outcome.code, 2);
    assert_eq!(outcome.stderr, "error: `nonsense` is not a code; `querk explain` lists them\n");
}
