//! The crate's examples, each run in a process of its own.

#![expect(unreachable_pub, reason = "an example's `main` is public so that it can be called here")]

#[path = "../../examples/build_script.rs"]
mod build_script;
#[path = "../../examples/edits.rs"]
mod edits;

use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use expect_test::expect;
use querk_db::{Database, Options};

const IS_CHILD: &str = "QUERK_RUNS_EXAMPLE";
const MARK: &str = "[example]\n";

/// In the process that [`printed_by_child`] starts, calls `main` and ends.
fn run_if_child<E: std::fmt::Debug>(main: fn() -> Result<(), E>) {
    if env::var_os(IS_CHILD).is_some() {
        print!("{MARK}");
        main().unwrap();
        std::process::exit(0);
    }
}

/// Starts this test again in `folder`.
fn printed_by_child(folder: &Path) -> String {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let ran = command.env(IS_CHILD, "1").env("OUT_DIR", ".").current_dir(folder).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap().split_once(MARK).unwrap().1.to_owned()
}

#[test]
fn the_build_script_tells_cargo_of_headers_and_faults() {
    run_if_child(build_script::main);
    let examples = querk_testkit::test_data().join("examples");
    let package = tempfile::tempdir().unwrap();
    let path = |name: &str| package.path().join(name);
    ["kernels", "include"].iter().for_each(|name| fs::create_dir(path(name)).unwrap());
    fs::copy(examples.join("histogram.cl"), path("kernels/histogram.cl")).unwrap();
    fs::copy(examples.join("include/group.h"), path("include/group.h")).unwrap();
    fs::write(path("kernels/bad.cl"), "#warning mind\nconstant int x = y;").unwrap();
    let printed = printed_by_child(package.path());
    let mut lines: Vec<&str> = printed.lines().collect();
    lines.sort_unstable();
    expect![[r#"
        cargo::error=kernels/bad.cl:2:18: error[undeclared-name]: `y` is not declared
        cargo::rerun-if-changed=include/group.h
        cargo::rerun-if-changed=kernels
        cargo::rerun-if-changed=kernels/bad.cl
        cargo::rerun-if-changed=kernels/histogram.cl
        cargo::warning=kernels/bad.cl:1:2: warning[user-warning]: #warning mind"#]]
    .assert_eq(&lines.join("\n"));
    let module = fs::read(path("histogram.spv")).unwrap();
    querk_testkit::validate(&querk_spirv::binary::words_from_bytes(&module).unwrap()).unwrap();
    assert!(!path("bad.spv").exists());
}

#[test]
fn the_database_lives_through_edits() {
    run_if_child(edits::main);
    expect![[r#"
        first compile: a new module
        a comment: the same module
        a mistake: the old module stays
          gain.h:1:27: error[undeclared-name]: `GAIN` is not declared
        a flag that mends it: a new module
    "#]]
    .assert_eq(&printed_by_child(Path::new(".")));
}

#[test]
fn inputs_follow_edits_and_include_what_is_missing() {
    let mut db = Database::new();
    db.set_text("src/a.cl", "#include \"a.h\"\n#include \"b.h\"");
    db.set_text("inc/a.h", "");
    let unit = db.unit("src/a.cl", &Options::from_flags(&["-Iinc"], "").unwrap());
    assert_eq!(db.inputs(unit).read, ["src/a.cl", "inc/a.h"].map(Path::new));
    assert_eq!(db.inputs(unit).missing, ["inc/b.h", "src/a.h", "src/b.h"].map(Path::new));
    db.set_text("src/a.h", "");
    assert_eq!(db.inputs(unit).read, ["src/a.cl", "src/a.h"].map(Path::new));
}
