//! A write that is cut short leaves the previous output whole.

use std::process::Command;

use querk_testkit::vulkan_device_name;

use crate::support::{Folder, GOOD};

/// Runs a command with a limit on the size of files, which `output` exceeds. Such a write kills the
/// process or, if that ignores the signal, fails as on a full disk.
#[track_caller]
fn check(folder: &Folder, program: &str, args: &str, output: &str) {
    for (trap, is_killed) in [("trap '' XFSZ;", false), ("", true)] {
        folder.write(output, "previous");
        let files = folder.files();
        let script = format!("{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" {args}");
        let mut command = Command::new("sh");
        command.args(["-c", &script, program]);
        let ran = command.current_dir(folder.path("")).output().unwrap();
        let said = String::from_utf8_lossy(&ran.stderr);
        assert!(!ran.status.success(), "{args}");
        assert_eq!(ran.status.code().is_none(), is_killed, "{args}: {said}");
        assert_eq!(folder.read(output), b"previous", "{args}");
        if !is_killed {
            assert!(said.contains("cannot write") && said.contains(output), "{args}: {said}");
            assert_eq!(folder.files(), files, "{args}");
        }
    }
}

#[test]
fn modules_objects_and_depfiles_survive() {
    let kernels: String = (0..30).map(|n| GOOD.replace("void k", &format!("void k{n}"))).collect();
    let folder = Folder::with(&[("a.cl", &kernels.replace("STEP", "1"))]);
    folder.succeeds("compile a.cl -o in.spv");
    let (querk, clspv) = (env!("CARGO_BIN_EXE_querk"), env!("CARGO_BIN_EXE_querk-clspv"));
    check(&folder, querk, "compile a.cl", "a.spv");
    check(&folder, querk, "compile a.cl --emit spvasm -o a.txt", "a.txt");
    check(&folder, querk, &format!("compile a.cl -MD -MT {}", "t".repeat(2000)), "a.d");
    check(&folder, querk, "build", "querk-out/a.spv");
    check(&folder, querk, "opt in.spv -o b.spv", "b.spv");
    check(&folder, clspv, "a.cl -o c.spv", "c.spv");
    check(&folder, clspv, "a.cl --output-format=bc -o a.o", "a.o");
}

#[test]
fn a_closed_pipe_or_stream_does_no_harm() {
    let folder = Folder::with(&[("a.cl", &format!("#warning noted\n#define STEP 1\n{GOOD}"))]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut printing = folder.command(&["compile", "a.cl", "--emit", "ir", "-w"]);
    assert!(printing.stdout(writer).status().unwrap().success());

    folder.succeeds("compile a.cl -o usual.spv");
    let mut closed = Command::new("sh");
    closed.args(["-c", "exec \"$0\" compile a.cl <&- >&- 2>&-", env!("CARGO_BIN_EXE_querk")]);
    assert!(closed.current_dir(folder.path("")).status().unwrap().success());
    assert_eq!(folder.read("a.spv"), folder.read("usual.spv"));
}

/// lavapipe keeps its memory in a file, so it cannot run under the limit. A second name for the old
/// result shows instead that this is replaced, and never written into.
#[test]
fn saved_results_are_replaced_in_one_step() {
    let device = vulkan_device_name();
    for save in ["save", "save-text"] {
        let folder = Folder::with(&[("a.cl", GOOD), ("result", "previous")]);
        std::fs::hard_link(folder.path("result"), folder.path("old")).unwrap();
        folder.succeeds(&format!(
            "run a.cl k -DSTEP=1 --device {device} --global-size 1 \
             --arg buffer:int:1:{save}=result"
        ));
        assert_ne!(folder.read("result"), b"previous");
        assert_eq!(folder.read("old"), b"previous");
    }
}
