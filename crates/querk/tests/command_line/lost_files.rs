//! No command replaces a file that it reads, however the two are spelled.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Folder, Outcome, outcome};

const SOURCE: &str =
    "#include \"h.h\"\nkernel void k(global int *p, global int *q) { *p += *q + STEP; }";
const HEADER: &str = "#define STEP 1\n";

fn project() -> Folder {
    let folder =
        Folder::with(&[("a.cl", SOURCE), ("h.h", HEADER), ("in.txt", "4\n"), ("sub/x", "")]);
    symlink("h.h", folder.path("to_header")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    fs::hard_link(folder.path("a.cl"), folder.path("twin")).unwrap();
    folder
}

/// `querk` and `clspv` in the script are the programs under test.
fn shell(folder: &Folder, script: &str) -> Outcome {
    let script = format!("querk() {{ \"$Q\" \"$@\"; }}; clspv() {{ \"$C\" \"$@\"; }}; {script}");
    let mut command = Command::new("sh");
    command.env("Q", env!("CARGO_BIN_EXE_querk")).env("C", env!("CARGO_BIN_EXE_querk-clspv"));
    outcome(command.args(["-c", &script]).current_dir(folder.path("")))
}

#[track_caller]
fn check_refused(folder: &Folder, script: &str) {
    let contents =
        || folder.files().into_iter().map(|it| (folder.read(&it), it)).collect::<Vec<_>>();
    let before = contents();
    let Outcome { code, stderr, .. } = shell(folder, script);
    assert!(code != 0 && stderr.contains("also an input"), "{script}: {code}, {stderr}");
    assert!(contents() == before, "{script} changed a file");
}

#[test]
fn no_output_replaces_a_source_or_a_header() {
    let folder = project();
    let run = "querk run a.cl k --global-size 1 --arg buffer:int:1 --arg buffer:int:2";
    for output in ["a.cl", "h.h", "sub/../h.h", "to_header", "here/here/a.cl", "twin", "$PWD/h.h"] {
        for command in [
            "querk compile a.cl -o ",
            "querk compile a.cl --emit pp -o ",
            "querk compile a.cl -MD -MF ",
            "clspv a.cl -o ",
            "clspv a.cl --output-format=bc -o ",
            "clspv a.cl -o a.spv -MD -MF ",
            &format!("{run}:save="),
            &format!("{run}:save-text="),
        ] {
            check_refused(&folder, &format!("{command}{output}"));
        }
    }
    check_refused(&folder, "querk compile a.cl -include in.txt --emit pp -o in.txt");
    check_refused(&folder, "clspv - -I. -o a.cl < a.cl");
    check_refused(&folder, "querk compile a.cl -o /dev/stdout >> h.h");
}

#[test]
fn no_output_replaces_an_object_or_a_module_that_is_read() {
    let folder = project();
    assert_eq!(
        shell(&folder, "clspv a.cl --output-format=bc -o a.bc; querk compile a.cl").stderr,
        ""
    );
    check_refused(&folder, "clspv -x ir a.bc -o a.bc");
    check_refused(
        &folder,
        "querk run a.spv k --global-size 1 --arg buffer:int:1:save=a.spv --arg same:0",
    );
}

#[test]
fn no_output_replaces_the_header_of_another_unit() {
    let folder = project();
    folder.write("b.cl", "#include \"a.i\"\n#include \"a.d\"\nkernel void b() {}");
    folder.write("a.i", "// Kept.\n");
    folder.write("a.d", "// Kept.\n");
    check_refused(&folder, "querk compile a.cl b.cl --emit pp -o .");
    check_refused(&folder, "querk compile a.cl b.cl -MD -o .");
    for (link, target) in
        [("a.spv", "../a.i"), ("b.spv", "../a.cl"), (".querk-record.json", "../h.h")]
    {
        let link = folder.path("sub").join(link);
        symlink(target, &link).unwrap();
        check_refused(&folder, "querk build --out-dir sub");
        fs::remove_file(link).unwrap();
    }
}

#[test]
fn data_is_replaced_only_by_its_own_buffer_in_the_same_form() {
    let folder = project();
    let run = "querk run a.cl k --global-size 1 --arg buffer:int:";
    check_refused(&folder, &format!("{run}1:save-text=in.txt --arg buffer:int:text=here/in.txt"));
    check_refused(&folder, &format!("{run}text=in.txt:save=in.txt --arg buffer:int:2"));
    let twice = shell(&folder, &format!("{run}1:save=new --arg buffer:int:2:save=here/new"));
    assert!(twice.code == 2 && twice.stderr.contains("two outputs"), "{}", twice.stderr);

    let update = shell(&folder, &format!("{run}text=in.txt:save-text=./in.txt --arg buffer:int:2"));
    assert_eq!((update.code, folder.read("in.txt")), (0, b"7\n".into()), "{}", update.stderr);
}

#[test]
fn a_module_can_be_optimised_in_place() {
    let folder = project();
    let done = shell(
        &folder,
        "querk compile a.cl -O0 && querk opt a.spv -o b.spv && querk opt a.spv -o a.spv",
    );
    assert_eq!((done.code, folder.read("a.spv")), (0, folder.read("b.spv")), "{}", done.stderr);
}

#[test]
fn an_open_file_is_written_where_the_caller_has_got_to() {
    let folder = project();
    let text = folder.succeeds("compile a.cl --emit pp");
    let compile = "querk compile a.cl --emit pp -o";
    for script in [
        format!("echo first > log; {compile} /dev/stdout >> log; echo last >> log"),
        format!("{{ echo first; {compile} /dev/stdout; echo last; }} > log"),
        format!("{{ echo first >&2; {compile} /dev/stderr; echo last >&2; }} 2> log"),
        format!("echo first > log; {compile} /dev/fd/3 3>> log; echo last >> log"),
    ] {
        assert_eq!(shell(&folder, &script).code, 0, "{script}");
        assert_eq!(folder.read("log"), format!("first\n{text}last\n").as_bytes(), "{script}");
    }
}

#[test]
fn a_dangling_link_is_written_through() {
    let folder = project();
    symlink("../second", folder.path("sub/first")).unwrap();
    symlink("sub/real.spv", folder.path("second")).unwrap();
    symlink("circle", folder.path("circle")).unwrap();
    folder.succeeds("compile a.cl -o sub/first");
    folder.succeeds("compile a.cl");
    assert_eq!(folder.read("sub/real.spv"), folder.read("a.spv"));
    assert!(folder.path("sub/first").is_symlink() && folder.path("second").is_symlink());
    assert!(folder.querk("compile a.cl -o circle").stderr.contains("levels of symbolic links"));
}
