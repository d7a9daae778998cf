use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::{BAD, Folder, GOOD};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// `querk build p --watch --out-dir p/out`, running.
struct Watch {
    child: Child,
    lines: Receiver<String>,
    folder: Folder,
}

impl Watch {
    fn start(files: &[(&str, &str)]) -> Watch {
        let folder = Folder::with(files);
        let mut command = folder.command(&["build", "p", "--watch", "--out-dir", "p/out"]);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Watch { child, lines, folder }
    }

    /// What the next round prints.
    #[track_caller]
    fn round(&self) -> String {
        let mut printed = String::new();
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) if line == "watching for changes" => return printed,
                Ok(line) => printed += &format!("{line}\n"),
                Err(error) => panic!("{error}, after:\n{printed}"),
            }
        }
    }

    #[track_caller]
    fn prints(&self, text: &str) {
        let printed = self.round();
        assert!(printed.contains(text), "{printed}");
    }

    /// The next round succeeds and writes just these modules, and all equal a cold build's.
    #[track_caller]
    fn writes(&self, modules: &[&str]) {
        let printed = self.round();
        let written: Vec<_> =
            printed.lines().filter_map(|it| it.strip_prefix("wrote p/out/")).collect();
        assert!(written == modules && printed.contains(" 0 failed"), "{printed}");
        self.folder.succeeds("build p --out-dir cold");
        for module in modules {
            let [warm, cold] =
                ["p/out", "cold"].map(|it| self.folder.read(&format!("{it}/{module}")));
            assert!(warm == cold, "{module}");
        }
    }

    /// Saves by rename. That is one step, so it causes exactly one round.
    fn save(&self, name: &str, text: &str) {
        self.folder.write("draft", text);
        fs::create_dir_all(self.folder.path(name).parent().unwrap()).unwrap();
        self.rename("draft", name);
    }

    /// Writes in place, and in one step.
    fn append(&self, name: &str, text: &str) {
        let mut file = fs::File::options().append(true).open(self.folder.path(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.folder.path(from), self.folder.path(to)).unwrap();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn step(value: u32) -> String {
    format!("#define STEP {value}\n")
}

fn kernel(value: u32) -> String {
    step(value) + GOOD
}

#[test]
fn only_changed_outputs_are_written_and_they_cause_no_round() {
    let watch = Watch::start(&[("p/a.cl", &kernel(1)), ("p/b.cl", &kernel(2))]);
    watch.writes(&["a.spv", "b.spv"]);
    watch.folder.age("p/out/b.spv");
    watch.save("p/a.cl", &kernel(3));
    watch.writes(&["a.spv"]);
    watch.save("p/b.cl", &(kernel(2) + "// A comment."));
    watch.writes(&[]);
    watch.save("p/b.cl", BAD);
    watch.prints("p/b.cl:1:37");
    watch.save("p/b.cl", &kernel(2));
    watch.writes(&[]);
    assert!(!watch.folder.was_written("p/out/b.spv"));
}

#[test]
fn a_file_may_be_written_in_place() {
    // The maths library is source too, but not on disk.
    let source = "kernel void k(global float *p) { *p = tgamma(*p); }";
    let watch = Watch::start(&[("p/a.cl", source)]);
    watch.writes(&["a.spv"]);
    watch.append("p/a.cl", "kernel void other(void) {}");
    watch.writes(&["a.spv"]);
}

#[test]
fn an_edit_in_place_may_bring_in_a_header_or_change_the_flags() {
    let watch = Watch::start(&[
        ("p/querk.toml", ""),
        ("p/a.cl", &kernel(1)),
        ("elsewhere/more.h", "kernel void second(void) {}\n"),
    ]);
    watch.writes(&["a.spv"]);
    watch.append("p/a.cl", "\n#include \"../elsewhere/more.h\"\n");
    watch.writes(&["a.spv"]);
    watch.append("elsewhere/more.h", "kernel void third(void) {}\n");
    watch.writes(&["a.spv"]);
    watch.append("p/querk.toml", "flags = ['-Dthird=last']");
    watch.writes(&["a.spv"]);
}

#[test]
fn kernel_files_come_move_and_go() {
    let watch = Watch::start(&[("p/notes.txt", "")]);
    watch.prints("there is no `.cl` file");
    watch.save("p/a.cl", &kernel(1));
    watch.writes(&["a.spv"]);
    watch.save("p/new/deep/b.cl", &kernel(2));
    watch.writes(&["new/deep/b.spv"]);
    watch.rename("p/new", "p/moved");
    watch.writes(&["moved/deep/b.spv"]);
    watch.save("p/moved/deep/b.cl", &kernel(3));
    watch.writes(&["moved/deep/b.spv"]);
    fs::remove_file(watch.folder.path("p/a.cl")).unwrap();
    watch.prints("compiled 1 file ");
    watch.save("p/a.cl", &kernel(4));
    watch.writes(&["a.spv"]);
}

#[test]
fn headers_outside_the_folder_appear_change_and_are_shadowed() {
    let watch = Watch::start(&[
        ("p/querk.toml", "flags = ['-I../shared/include']"),
        ("p/a.cl", &format!("#include \"step.h\"\n{GOOD}")),
        ("p/b.cl", &kernel(1)),
    ]);
    watch.prints("file-not-found");
    watch.save("shared/include/step.h", &step(2));
    watch.writes(&["a.spv"]);
    watch.save("shared/include/step.h", &step(3));
    watch.writes(&["a.spv"]);
    watch.rename("shared/include", "shared/gone");
    watch.prints("file-not-found");
    watch.save("shared/include/step.h", &step(4));
    watch.writes(&["a.spv"]);
    watch.save("p/step.h", &step(5));
    watch.writes(&["a.spv"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_to_its_file() {
    let watch = Watch::start(&[("p/a.cl", &kernel(1)), ("elsewhere/b.cl", &kernel(2))]);
    watch.writes(&["a.spv"]);
    std::os::unix::fs::symlink("../elsewhere/b.cl", watch.folder.path("p/b.cl")).unwrap();
    watch.writes(&["b.spv"]);
    watch.save("elsewhere/b.cl", &kernel(3));
    watch.writes(&["b.spv"]);
    watch.append("elsewhere/b.cl", "kernel void other(void) {}");
    watch.writes(&["b.spv"]);
}

#[test]
fn querk_toml_appears_breaks_and_changes() {
    let watch = Watch::start(&[("p/a.cl", GOOD), ("p/b.cl", &GOOD.replace("STEP", "7"))]);
    watch.prints("`STEP` is not declared");
    watch.save("p/querk.toml", "flags = ['-DSTEP=1']");
    watch.writes(&["a.spv"]);
    watch.save("p/querk.toml", "flags = ['-DSTEP=1'");
    watch.prints("invalid-config");
    watch.save("p/querk.toml", "flags = ['-DSTEP=2']");
    watch.writes(&["a.spv"]);
}

#[test]
fn a_wrong_command_line_ends_at_once() {
    let folder = Folder::with(&[("a.cl", GOOD)]);
    assert_eq!(folder.querk("build nowhere --watch").code, 2);
    assert_eq!(folder.querk("build --watch -Wnonsense").code, 2);
}

#[cfg(unix)]
#[test]
fn a_link_on_the_way_to_a_header_may_be_retargeted() {
    let source = "#include \"../current/lib/step.h\"\n".to_owned() + GOOD;
    let watch = Watch::start(&[
        ("p/a.cl", &source),
        ("one/lib/step.h", &step(1)),
        ("two/lib/step.h", &step(2)),
        ("three/lib/step.h", &step(3)),
    ]);
    watch.prints("1 failed");
    let point = |link: &str, target: &str| {
        std::os::unix::fs::symlink(target, watch.folder.path("new link")).unwrap();
        watch.rename("new link", link);
    };
    point("current", "one");
    watch.writes(&["a.spv"]);
    point("stable", "two");
    point("current", "stable");
    watch.writes(&["a.spv"]);
    point("stable", "three");
    watch.writes(&["a.spv"]);
    watch.save("three/lib/step.h", &step(4));
    watch.writes(&["a.spv"]);
}

#[test]
fn a_deleted_output_folder_is_filled_again() {
    let watch = Watch::start(&[("p/a.cl", &kernel(1)), ("p/sub/b.cl", &kernel(2))]);
    watch.writes(&["a.spv", "sub/b.spv"]);
    for trash in ["first", "second"] {
        watch.rename("p/out", trash);
        watch.writes(&["a.spv", "sub/b.spv"]);
    }
    fs::remove_dir_all(watch.folder.path("p/out/sub")).unwrap();
    watch.writes(&["sub/b.spv"]);
}
