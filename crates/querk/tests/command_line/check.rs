use expect_test::expect;
use serde_json::Value;

use crate::support::{BAD, Folder, GOOD, outcome};

const UNUSED: &str = "kernel void k(void) { int idle; }";

#[test]
fn warnings_fail_only_under_werror() {
    let folder = Folder::with(&[("a.cl", UNUSED)]);
    let outcome = folder.querk("check a.cl");
    assert_eq!((outcome.code, &*outcome.stdout), (0, ""));
    expect![[r#"
        warning[unused-variable]: `idle` is never used
         --> a.cl:1:27
          |
        1 | kernel void k(void) { int idle; }
          |                           ^^^^

        checked 1 file: 0 errors, 1 warning
    "#]]
    .assert_eq(&outcome.stderr);
    assert_eq!(folder.querk("check a.cl -Werror").code, 1);
    assert_eq!(folder.succeeds("check a.cl -w --format json"), "");
    assert_eq!(folder.files(), ["a.cl"]);
}

#[test]
fn a_folder_is_checked_in_order_and_a_shared_header_is_reported_once() {
    let root = format!("#include <shared.h>\n{UNUSED}");
    let folder = Folder::with(&[
        ("p/querk.toml", "flags = ['-Iinclude']\nexclude = ['old']"),
        ("p/include/shared.h", "#warning say \"é\\\\\"\n"),
        ("p/a.cl", &root),
        ("p/more/b.cl", &root),
        ("p/old/bad.cl", BAD),
    ]);
    let printed = folder.succeeds("check p p/a.cl --format json -j 1");
    expect![[r##"
        {"file":"p/include/shared.h","line":1,"column":2,"severity":"warning","code":"user-warning","message":"#warning say \"é\\\\\""}
        {"file":"p/a.cl","line":2,"column":27,"severity":"warning","code":"unused-variable","message":"`idle` is never used"}
        {"file":"p/more/b.cl","line":2,"column":27,"severity":"warning","code":"unused-variable","message":"`idle` is never used"}
    "##]].assert_eq(&printed);
    assert_eq!(folder.succeeds("check p --format json -j 4"), printed);
    assert!(
        folder.querk("check p/more").stderr.ends_with("checked 1 file: 0 errors, 2 warnings\n")
    );
}

#[test]
fn a_folders_cuda_files_are_checked_only_if_its_project_names_them() {
    let idle_in_cuda = "__global__ void k() { int idle; }";
    let folder = Folder::with(&[("p/a.cl", UNUSED), ("p/b.cu", idle_in_cuda), ("p/c.clh", BAD)]);
    let checked = || {
        let printed = folder.succeeds("check p --format json");
        let file_of = |line| serde_json::from_str::<Value>(line).unwrap()["file"].take();
        printed.lines().map(file_of).collect::<Vec<Value>>()
    };
    assert_eq!(checked(), ["p/a.cl"]);
    folder.write("p/querk.toml", "[[kernels]]\nfiles = ['*.cl', '*.cu']");
    assert_eq!(checked(), ["p/a.cl", "p/b.cu"]);
}

#[test]
fn flags_come_from_the_project_and_then_the_command_line() {
    let folder = Folder::with(&[
        ("toml/querk.toml", "flags = ['-DSTEP=1']"),
        ("toml/deep/a.cl", GOOD),
        ("list/compile_flags.txt", "-DSTEP=1\n"),
        ("list/a.cl", GOOD),
    ]);
    folder.succeeds("check toml/deep/a.cl list");
    assert_eq!(folder.querk("check toml/deep/a.cl -USTEP").code, 1);
}

#[test]
fn a_header_is_one_file_by_every_route() {
    let folder = Folder::with(&[
        ("querk.toml", "flags = ['-Iinclude']"),
        ("include/once.h", "#pragma once\nint one(void) { return 1; }"),
        ("a.cl", "#include <once.h>\n#include \"include/once.h\"\n"),
    ]);
    folder.succeeds("check a.cl");
}

#[test]
fn a_bad_config_is_reported_once() {
    let folder =
        Folder::with(&[("querk.toml", "flags = ['-nonsense']"), ("a.cl", GOOD), ("b.cl", GOOD)]);
    let outcome = folder.querk("check a.cl b.cl . --format json");
    assert_eq!(outcome.code, 1);
    expect![[r#"
        {"file":"querk.toml","line":1,"column":10,"severity":"error","code":"invalid-config","message":"unknown flag `-nonsense`"}
    "#]].assert_eq(&outcome.stdout);
}

#[test]
fn wrong_command_lines_exit_with_2_and_wrong_inputs_with_1() {
    let folder = Folder::with(&[("a.cl", UNUSED), ("empty/notes.txt", "")]);
    for (line, code, cause) in [
        ("check", 2, "<FILE>"),
        ("check a.cl --format xml", 2, "possible values"),
        ("check a.cl -Xnonsense", 2, "unknown flag `-Xnonsense`"),
        ("check a.cl -Wnonsense", 2, "needs `--frontend clang`"),
        ("check missing.cl", 1, "file-not-found"),
        ("check empty", 1, "no kernel file under `empty`"),
    ] {
        let outcome = folder.querk(line);
        assert_eq!(outcome.code, code, "{line}");
        assert!(outcome.stderr.contains(cause), "{line}: {}", outcome.stderr);
    }
}

#[test]
fn sarif_has_regions_macro_expansions_and_encoded_names() {
    let source = "#define FIRST(p) p[nothing]\n/* 🙂 */ kernel void k(global int *p) { FIRST(p) = 1; }\n#warning {0}";
    let folder = Folder::with(&[("my kernels/é#1.cl", source)]);
    let outcome = outcome(&mut folder.command(&["check", "my kernels", "--format", "sarif"]));
    assert_eq!((outcome.code, &*outcome.stderr), (1, ""));
    let log: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let run = &log["runs"][0];
    let mut lines = String::new();
    for result in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        for (key, value) in result.as_object().unwrap().iter().filter(|it| it.0 != "ruleIndex") {
            lines += &format!("{key}: {value}\n");
        }
    }
    expect![[r##"
        level: "error"
        locations: [{"physicalLocation":{"artifactLocation":{"uri":"my%20kernels/%C3%A9%231.cl","uriBaseId":"SRCROOT"},"region":{"endColumn":45,"endLine":2,"startColumn":40,"startLine":2}}}]
        message: {"text":"`nothing` is not declared"}
        relatedLocations: [{"id":0,"message":{"text":"in expansion of macro `FIRST`"},"physicalLocation":{"artifactLocation":{"uri":"my%20kernels/%C3%A9%231.cl","uriBaseId":"SRCROOT"},"region":{"endColumn":27,"endLine":1,"startColumn":20,"startLine":1}}}]
        ruleId: "undeclared-name"
        level: "warning"
        locations: [{"physicalLocation":{"artifactLocation":{"uri":"my%20kernels/%C3%A9%231.cl","uriBaseId":"SRCROOT"},"region":{"endColumn":9,"endLine":3,"startColumn":2,"startLine":3}}}]
        message: {"text":"#warning {{0}}"}
        ruleId: "user-warning"
    "##]].assert_eq(&lines);
    let base = run["originalUriBaseIds"]["SRCROOT"]["uri"].as_str().unwrap();
    assert!(base.starts_with("file:///") && base.ends_with('/'), "{base}");
}

#[test]
fn sarif_without_findings_has_an_empty_list() {
    let folder = Folder::with(&[("a.cl", GOOD)]);
    let log: Value =
        serde_json::from_str(&folder.succeeds("check a.cl -DSTEP=1 --format sarif")).unwrap();
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(log["runs"][0]["columnKind"], "unicodeCodePoints");
    assert_eq!(log["runs"][0]["results"], Value::Array(Vec::new()));
}

/// It is right only in groups of 32.
const MIRROR: &str = "kernel void k(global int *p, local int *t) {
    t[get_local_id(0) % 32] = p[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    p[get_global_id(0)] = t[get_local_id(0) % 32 ^ 1];
    barrier(CLK_LOCAL_MEM_FENCE);
}";

fn verdicts(config: &str, arguments: &str) -> (i32, Vec<String>) {
    let folder = Folder::with(&[("a.cl", MIRROR), ("querk.toml", config)]);
    let outcome = folder.querk(format!("check a.cl --format json {arguments}").trim_end());
    let verdict = |line: &str| {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        format!("{} {}", line["severity"].as_str().unwrap(), line["code"].as_str().unwrap())
    };
    (outcome.code, outcome.stdout.lines().map(verdict).collect())
}

#[test]
fn launch_sizes_come_from_the_command_line_and_then_the_project() {
    let race = (0, vec!["warning data-race".to_owned()]);
    assert_eq!(verdicts("", ""), (0, vec![]));
    assert_eq!(verdicts("", "--local-size 64"), race);
    assert_eq!(verdicts("local-size = [64]", ""), race);
    assert_eq!(verdicts("local-size = [64]", "--local-size 32 --global-size 64,1"), (0, vec![]));
    assert_eq!(
        verdicts("local-size = [32]\n[[kernels]]\nfiles = ['a.cl']\nlocal-size = [64]", ""),
        race
    );
    for wrong in ["0", "1,2,3,4", "many"] {
        assert_eq!(verdicts("", &format!("--local-size {wrong}")), (2, vec![]));
    }
}

#[test]
fn levels_hints_and_proofs() {
    let only = |status, verdict: &str| (status, vec![verdict.to_owned()]);
    let at = |level: &str| format!("local-size = [64]\n[levels]\ndata-race = '{level}'");
    assert_eq!(verdicts(&at("error"), ""), only(1, "error data-race"));
    assert_eq!(verdicts(&at("warning"), "-Werror"), only(1, "error data-race"));
    assert_eq!(verdicts(&at("allow"), ""), (0, vec![]));
    assert_eq!(verdicts(&at("hint"), ""), (0, vec![]));
    assert_eq!(verdicts("", "--hints -Werror"), only(0, "hint redundant-barrier"));
    assert_eq!(
        verdicts("levels.redundant-barrier = 'warning'", ""),
        only(0, "warning redundant-barrier")
    );
    assert_eq!(verdicts("local-size = [32]", "--strict -Werror"), only(0, "note race-free"));
    assert_eq!(verdicts("", "--strict -Werror"), only(0, "note undecided"));
    for wrong in
        [&at("loud"), "levels.syntax = 'allow'", "levels.races = 'allow'", "local-size = []"]
    {
        assert_eq!(verdicts(wrong, ""), only(1, "error invalid-config"));
    }
    let folder = Folder::with(&[("a.cl", MIRROR), ("querk.toml", &at("error"))]);
    folder.succeeds("build");
}
