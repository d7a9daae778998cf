use std::path::Path;

use expect_test::expect;
use querk_base::Options;
use querk_project::{Settings, SettingsFinder};
use querk_queries::Compiler;

/// No such folder exists, so the files are only those that the test gives.
const ROOT: &str = "/querk-test-project";

fn project(files: &[(&str, &str)]) -> Compiler {
    let mut db = Compiler::new();
    for (name, text) in files {
        db.set_text(Path::new(ROOT).join(name), *text);
    }
    db
}

/// Without the folders that are searched for headers whatever the flags are.
fn settings(db: &Compiler, file: &Path) -> Settings {
    let mut found = SettingsFinder::default().settings(db, file);
    found.variants[0].options.language.last_quote_dirs.clear();
    found
}

#[track_caller]
fn check(files: &[(&str, &str)], folder: &str, flags: &[&str]) {
    let found = settings(&project(files), &Path::new(ROOT).join("src/a.cl"));
    assert_eq!(found.problem, None);
    assert_eq!(
        found.variants[0].options,
        Options::from_flags(flags, Path::new(ROOT).join(folder)).unwrap()
    );
}

const COMMANDS: &str = r#"[
    {"directory": "/querk-test-project/build", "file": "../src/b.cl", "arguments": ["clang", "-DB"]},
    {"directory": "/querk-test-project/build", "file": "../src/a.cl",
     "command": "clang -c -x cl -Wall --target=spir64-unknown -std=cl3.0 -Xclang -finclude-default-header '-DA(x)=x + 1' -isystem inc -o a.o ../src/a.cl"}
]"#;

#[test]
fn querk_toml_comes_first() {
    let config = "flags = ['-Iinc']\n[[kernels]]\nfiles = ['src/*.cl']\nflags = ['-DA']\n[[kernels]]\nfiles = ['*.cl']\nflags = ['-DB']";
    check(&[("querk.toml", config), ("src/compile_flags.txt", "-DC")], "", &["-Iinc", "-DA"]);
}

#[test]
fn a_compile_command_gives_the_flags_that_querk_knows() {
    let flags = ["-arch=spir64", "-cl-std=CL3.0", "-DA(x)=x + 1", "-Iinc"];
    check(
        &[("build/compile_commands.json", COMMANDS), ("compile_flags.txt", "-DC")],
        "build",
        &flags,
    );
}

#[test]
fn a_flag_list_serves_files_without_a_command() {
    let files = [
        ("compile_commands.json", "[]"),
        ("compile_flags.txt", "\u{feff}-xcl\r\n-I\r\nmy headers \r\n\r\n-Wextra\r\n-DC=1\r\n"),
    ];
    check(&files, "", &["-Imy headers", "-DC=1"]);
}

#[test]
fn a_target_of_querks_own_is_not_taken_for_a_triple() {
    check(&[("compile_flags.txt", "--target=opencl")], "", &["--target=opencl"]);
}

#[test]
fn without_any_the_defaults_apply() {
    check(&[], "", &[]);
}

#[test]
fn mistakes_are_located() {
    let problem = |file: (&str, &str)| {
        let db = project(&[file]);
        let found = settings(&db, &Path::new(ROOT).join("a.cl"));
        assert_eq!(found.variants[0].options, Options::default());
        format!("{}\n", found.problem.unwrap().render_short(db.base())).replace(ROOT, "")
    };
    let files = [
        ("querk.toml", "\u{feff}flags = ['-DA',\n  '-cl-std=CL9']"),
        ("querk.toml", "[[kernels]]\nfiles = ['*.cl']\nflags = ['-w', '-fast']"),
        ("querk.toml", "\nflag = []"),
        ("querk.toml", "exclude = ['a**']"),
        ("compile_commands.json", "[\n  {\"file\": 3}]"),
        ("compile_flags.txt", "-w\n-cl-std=CL9"),
    ];
    expect![[r#"
        /querk.toml:2:3: error[invalid-config]: `CL9` is not a value of `-cl-std`; expected CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CLC++ or CLC++2021
        /querk.toml:3:16: error[invalid-config]: unknown flag `-fast`
        /querk.toml:2:1: error[invalid-config]: unknown field `flag`, expected one of `flags`, `out-dir`, `exclude`, `global-size`, `local-size`, `levels`, `launches`, `kernels`
        /querk.toml:1:11: error[invalid-config]: Pattern syntax error near position 0: recursive wildcards must form a single path component
        /compile_commands.json:2:12: error[invalid-config]: invalid type: integer `3`, expected path string at line 2 column 12
        /compile_flags.txt:2:1: error[invalid-config]: `CL9` is not a value of `-cl-std`; expected CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CLC++ or CLC++2021
    "#]].assert_eq(&files.map(problem).concat());
}
