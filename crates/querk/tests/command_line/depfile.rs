//! `-MD` and its kin

use std::process::Command;

use expect_test::expect;

use crate::support::{BAD, Folder, GOOD, outcome};

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

fn project() -> Folder {
    let source = format!("#include <a.h>\n#include \"../inc/a.h\"\n{GOOD}\n#include \"late.h\"\n");
    Folder::with(&[
        ("src/k.cl", &source),
        ("src/late.h", "#if __has_include(\"probed.h\") || __has_include(\"absent.h\")\n#endif"),
        ("src/probed.h", ""),
        ("inc/a.h", "#pragma once\n#include \"step.h\"\n#if 0\n#include \"unused.h\"\n#endif"),
        ("inc/step.h", "#define STEP 1"),
        ("inc/unused.h", ""),
        ("first.h", ""),
    ])
}

#[test]
fn a_depfile_lists_each_file_once_and_is_named_after_the_output() {
    let folder = project();
    folder.succeeds("compile src/k.cl -Inone -Iinc -include first.h -MD -MP -o out/k.v1.spv");
    expect![[r#"
        out/k.v1.spv: \
          src/k.cl \
          first.h \
          inc/a.h \
          inc/step.h \
          src/late.h \
          src/probed.h
        first.h:
        inc/a.h:
        inc/step.h:
        src/late.h:
        src/probed.h:
    "#]]
    .assert_eq(&text(&folder, "out/k.v1.d"));
}

#[test]
fn the_path_and_the_targets_can_be_chosen() {
    let folder = Folder::with(&[("a.cl", GOOD), ("b.cl", GOOD)]);
    let rule = folder.succeeds("compile a.cl -DSTEP=1 -MD -MF - -MT $(OUT) -MQ$x -MTy");
    assert_eq!(rule, "$(OUT) $$x y: \\\n  a.cl\n");
    folder.succeeds("compile a.cl -DSTEP=1 -MMD -MFdeps/a -o -");
    assert_eq!(text(&folder, "deps/a"), "a.spv: \\\n  a.cl\n");
    folder.succeeds("compile a.cl b.cl -DSTEP=1 -MD -o out/");
    assert_eq!(text(&folder, "out/b.d"), "out/b.spv: \\\n  b.cl\n");
}

#[test]
fn every_language_has_a_depfile_without_querks_own_headers() {
    let hip = "#include <hip/hip_runtime.h>\n#include \"step.h\"
        __global__ void k(int *p) { *p = STEP; }";
    let llvm = "target triple = \"spir64\"\ndefine spir_kernel void @k() {\n  ret void\n}\n";
    let folder = Folder::with(&[("a.hip", hip), ("step.h", "#define STEP 1"), ("b.ll", llvm)]);
    for frontend in ["native", "clang"] {
        let rule = folder.succeeds(&format!("compile a.hip --frontend {frontend} -MD -MF -"));
        let own: Vec<_> = rule.lines().filter(|line| !line.starts_with("  /usr/")).collect();
        assert_eq!(own.concat().replace(" \\", ""), "a.spv:  a.hip  step.h", "{rule}");
    }
    assert_eq!(folder.succeeds("compile b.ll -MD -MF -"), "b.spv: \\\n  b.ll\n");
    assert_eq!(folder.succeeds("compile b.spv -o c.spv -MD -MF -"), "c.spv: \\\n  b.spv\n");
}

#[test]
fn clspvs_command_line_takes_the_same_flags() {
    let folder = project();
    let mut command = Command::new(env!("CARGO_BIN_EXE_querk-clspv"));
    command.current_dir(folder.path("")).args("src/k.cl -Iinc -MD -MT all -o k.spv".split(' '));
    assert_eq!(outcome(&mut command).stderr, "");
    let rule = folder.succeeds("compile src/k.cl -Iinc -MD -MT all -MF -");
    assert_eq!(text(&folder, "k.d"), rule);
}

#[test]
fn a_mistake_writes_nothing() {
    let folder = Folder::with(&[("a.cl", "#include \"a.h\""), ("a.h", GOOD), ("bad.cl", BAD)]);
    for (line, cause) in [
        ("a.cl -MF a.d", "need `-MD`"),
        ("a.cl -MD -MT", "`-MT` needs a value"),
        ("a.cl bad.cl -MD -MF a.d", "takes one input"),
        ("a.cl -MD -MF a.h", "also an input or output"),
        ("a.cl -MD -o a.d", "also an input or output"),
        ("a.cl -MD -o a\nb.spv", "line break"),
        ("bad.cl -MD", "undeclared-name"),
    ] {
        let outcome = folder.querk(&format!("compile -DSTEP=1 {line}"));
        assert!(outcome.code != 0 && outcome.stderr.contains(cause), "{line}: {}", outcome.stderr);
    }
    assert_eq!(folder.files(), ["a.cl", "a.h", "bad.cl"]);
}

#[cfg(unix)]
#[test]
fn make_and_ninja_read_awkward_names() {
    let headers = ["a b.h", "c#d.h", "e$f.h", "g\\h.h", "i:j.h", "k\\ l.h", "é.h"];
    let includes: String = headers.map(|name| format!("#include \"{name}\"\n")).concat();
    let command = format!("'{}' compile k.cl -DSTEP=1 -MD", env!("CARGO_BIN_EXE_querk"));
    let makefile = format!("k.spv:\n\t{command}\n-include k.d\n");
    let ninja = format!("rule querk\n command = {command}\n depfile = k.d\nbuild k.spv: querk\n");
    for (tool, file, rules) in [("make", "Makefile", makefile), ("ninja", "build.ninja", ninja)] {
        let folder = Folder::with(&[("k.cl", &(includes.clone() + GOOD)), (file, &rules)]);
        let rebuilds = || {
            let ran = outcome(Command::new(tool).current_dir(folder.path("")));
            assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
            ran.stdout.contains("compile k.cl")
        };
        headers.iter().for_each(|name| folder.write(name, ""));
        assert!(rebuilds() && !rebuilds(), "{tool}");
        for name in headers {
            let file = std::fs::File::open(folder.path(name)).unwrap();
            let date = file.metadata().unwrap().modified().unwrap();
            file.set_modified(date + std::time::Duration::from_secs(3600)).unwrap();
            assert!(rebuilds(), "{tool}: {name}");
            file.set_modified(date).unwrap();
        }
    }
}
