//! `querk exec`, from a prefix whose name has a space and a colon.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Outcome, outcome};

const DRIVER: &str = "libquerk_opencl.so";
const SHOW_DRIVERS: &str = r#"cat "$OCL_ICD_VENDORS"*"#;

struct Prefix(TempDir);

impl Prefix {
    fn without_driver() -> Prefix {
        let folder = TempDir::with_prefix_in("my: prefix", env!("CARGO_TARGET_TMPDIR"));
        let prefix = Prefix(folder.unwrap());
        for name in ["bin", "lib"] {
            fs::create_dir(prefix.path(name)).unwrap();
        }
        fs::hard_link(env!("CARGO_BIN_EXE_querk"), prefix.path("bin/querk")).unwrap();
        prefix
    }

    fn with_driver_in(folder: &str) -> Prefix {
        let prefix = Prefix::without_driver();
        fs::write(prefix.path(folder).join(DRIVER), "").unwrap();
        prefix
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn exec(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.path("bin/querk"));
        command.arg("exec").args(args).env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    fn script(&self, script: &str) -> Outcome {
        outcome(&mut self.exec(&["--", "sh", "-c", script]))
    }

    fn compile_c(&self, source: &str, flags: &[&str], output: &str) {
        fs::write(self.path("source.c"), source).unwrap();
        let mut cc = Command::new("cc");
        let built = outcome(cc.args(["source.c", "-o", output]).args(flags).current_dir(&self.0));
        assert_eq!(built.code, 0, "{}", built.stderr);
    }
}

#[test]
fn the_driver_is_found_beside_querk_or_in_lib() {
    for folder in ["bin", "lib"] {
        let prefix = Prefix::with_driver_in(folder);
        let driver = prefix.path(folder).join(DRIVER);
        assert_eq!(prefix.script(SHOW_DRIVERS).stdout, format!("{}\n", driver.display()));
    }
}

#[test]
fn the_systems_loader_opens_that_driver_and_no_other() {
    let prefix = Prefix::without_driver();
    let announce = "#include <stdio.h>
        __attribute__((constructor)) static void announce(void) { puts(NAME); }";
    let flags = |name| ["-shared", "-fPIC", name];
    prefix.compile_c(announce, &flags("-DNAME=\"querk\""), &format!("lib/{DRIVER}"));
    prefix.compile_c(announce, &flags("-DNAME=\"other\""), "other.so");
    let host = "int clGetPlatformIDs(unsigned, void *, unsigned *);
        int main(void) { unsigned count; clGetPlatformIDs(0, 0, &count); return 0; }";
    prefix.compile_c(host, &["-l:libOpenCL.so.1"], "host");

    let mut command = prefix.exec(&["--", "./host"]);
    command.env("OCL_ICD_VENDORS", "./other.so").env("OCL_ICD_FILENAMES", "./other.so");
    assert_eq!(outcome(command.current_dir(&prefix.0)).stdout, "querk\n");
}

#[test]
fn arguments_and_the_device_reach_the_program() {
    let prefix = Prefix::with_driver_in("lib");
    let script = r#"printf '[%s]' "$QUERK_DEVICE" "$@""#;
    let args = ["--device", "0", "--", "sh", "-c", script, "sh", "-O0", "--", "a b", ""];
    assert_eq!(outcome(&mut prefix.exec(&args)).stdout, "[0][-O0][--][a b][]");
    let absent = outcome(&mut prefix.exec(&["--device", "my gpu", "--", "true"]));
    assert_eq!(absent.code, 2);
    assert!(absent.stderr.contains("no Vulkan device matches `my gpu`"), "{}", absent.stderr);
}

#[test]
fn the_programs_status_or_signal_is_querks() {
    let prefix = Prefix::with_driver_in("lib");
    assert_eq!(prefix.script("exit 42").code, 42);
    // Rust ignores this signal, and the program must not inherit that.
    let status = prefix.exec(&["--", "sh", "-c", "kill -PIPE $$"]).status().unwrap();
    assert_eq!(status.signal(), Some(13));
}

#[test]
fn the_program_keeps_the_callers_limit_on_the_stack() {
    let prefix = Prefix::with_driver_in("lib");
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -S -s 4096; "$0" exec -- sh -c 'ulimit -S -s'"#]);
    shell.arg(prefix.path("bin/querk")).env("XDG_CACHE_HOME", prefix.path("cache"));
    assert_eq!(outcome(&mut shell).stdout, "4096\n");
}

#[test]
fn runs_share_one_file_and_mend_it() {
    let prefix = Prefix::with_driver_in("lib");
    let first = prefix.script(r#"cd "$OCL_ICD_VENDORS"; cat querk.icd; echo damaged > querk.icd"#);
    assert_eq!(prefix.script(SHOW_DRIVERS).stdout, first.stdout);
    let entries = walkdir::WalkDir::new(prefix.path("cache")).into_iter().flatten();
    assert_eq!(entries.filter(|entry| entry.file_type().is_file()).count(), 1);
}

#[test]
fn what_stops_the_program_from_starting_is_named() {
    let fails = |command: &mut Command, code, text: &str| {
        let outcome = outcome(command);
        assert!(outcome.code == code && outcome.stderr.contains(text), "{}", outcome.stderr);
    };
    let bare = Prefix::without_driver();
    let remedy = format!(
        "cargo xtask install --prefix '{}'",
        bare.path("").components().as_path().display()
    );
    fails(&mut bare.exec(&["--", "true"]), 1, &remedy);
    let prefix = Prefix::with_driver_in("lib");
    fails(&mut prefix.exec(&["--", "no-such-program"]), 1, "cannot run no-such-program: ");
    fails(&mut prefix.exec(&["-O0", "--", "true"]), 2, "takes no `-O0`");
    fails(&mut prefix.exec(&[]), 2, "<PROGRAM>");
    let mut without_cache = prefix.exec(&["--", "true"]);
    fails(without_cache.env("XDG_CACHE_HOME", prefix.path("bin/querk")), 1, "set XDG_CACHE_HOME");
}
