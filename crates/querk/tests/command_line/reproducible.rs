//! A module does not depend on where, when or how it is made.

use crate::support::{Folder, outcome};

const FILES: [(&str, &str); 3] = [
    ("include/where.h", "#define WHERE __FILE__ \" \" __DATE__ \" \" __TIME__"),
    (
        "a.cl",
        "#include <where.h>\nkernel void k(global float *p) { printf(WHERE \"%f\", sin(*p)); }",
    ),
    (
        "b.hip",
        "#include <where.h>\n__global__ void k(int *p) { assert(*p); printf(WHERE \"%d\", *p); }",
    ),
];

#[test]
fn the_folder_and_the_spelling_of_paths_make_no_difference() {
    let (here, there) = (Folder::with(&FILES), Folder::with(&FILES));
    for (file, flag) in [
        ("a.cl", "-O"),
        ("a.cl", "--target=opencl"),
        ("b.hip", "-O"),
        ("b.hip", "--frontend=clang"),
    ] {
        here.succeeds(&format!("compile {file} {flag} -Iinclude -o out.spv"));
        let mut command = there.command(&["compile", flag, "-o", "../other.spv", "-I"]);
        command.arg(there.path("include")).arg(there.path(file)).current_dir(there.path("include"));
        assert_eq!(outcome(&mut command).stderr, "");
        assert!(here.read("out.spv") == there.read("other.spv"), "{file} {flag}");
    }
}

#[test]
fn the_clock_stands_at_the_epoch() {
    let folder = Folder::with(&FILES);
    for frontend in ["native", "clang"] {
        let text = folder
            .succeeds(&format!("compile b.hip -Iinclude --frontend {frontend} --emit spvasm"));
        assert!(text.contains("b.hip Jan  1 1970 00:00:00"), "{frontend}: {text}");
    }
}

#[test]
fn debug_lines_name_files_as_the_command_does() {
    let (here, there) = (Folder::with(&FILES), Folder::with(&FILES));
    let line = "compile a.cl -Iinclude -g --emit spvasm";
    assert!(here.succeeds(line).contains("OpString \"a.cl\""));
    assert_eq!(here.succeeds(line), there.succeeds(line));
}
