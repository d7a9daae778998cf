use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use querk_testkit::{POCL_NAME, pocl_loader};
use tempfile::TempDir;

pub(crate) const GOOD: &str = "kernel void k(global int *p) { p[get_global_id(0)] += STEP; }";
pub(crate) const BAD: &str = "kernel void k(global int *p) { *p = nothing; }";

pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Dates a file 1970, so that [`Folder::was_written`] does not depend on the clock's grain.
    pub(crate) fn age(&self, name: &str) {
        let file = fs::File::options().write(true).open(self.path(name)).unwrap();
        file.set_modified(UNIX_EPOCH).unwrap();
    }

    pub(crate) fn was_written(&self, name: &str) -> bool {
        fs::metadata(self.path(name)).unwrap().modified().unwrap() != UNIX_EPOCH
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_querk"));
        command.args(args).current_dir(self.0.path()).env("QUERK_VALIDATE", "1");
        command
    }

    /// `line` is split at spaces.
    pub(crate) fn querk(&self, line: &str) -> Outcome {
        outcome(&mut self.command(&line.split(' ').collect::<Vec<_>>()))
    }

    /// `querk run` with `line`, on Vulkan, on the interpreter and on OpenCL.
    pub(crate) fn run_everywhere(&self, line: &str) -> [Outcome; 3] {
        let line = format!("run {line}");
        let on_opencl = self.on_pocl(&format!("{line} --target opencl"));
        [self.querk(&line), self.querk(&format!("{line} --check")), on_opencl]
    }

    pub(crate) fn on_pocl(&self, line: &str) -> Outcome {
        let mut command = self.command(&line.split(' ').collect::<Vec<_>>());
        outcome(command.args(["--device", POCL_NAME]).env("OPENCL_DYLIB_PATH", pocl_loader()))
    }

    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, code: i32, message: &str) {
        let outcome = self.querk(line);
        assert_eq!(outcome.code, code, "{line}\n{}", outcome.stderr);
        assert!(outcome.stderr.contains(message), "{line}\n{}", outcome.stderr);
    }

    #[track_caller]
    pub(crate) fn succeeds(&self, line: &str) -> String {
        let outcome = self.querk(line);
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome.stdout
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn files(&self) -> Vec<String> {
        let entries =
            walkdir::WalkDir::new(self.0.path()).sort_by_file_name().into_iter().flatten();
        let relative =
            |path: &Path| path.strip_prefix(self.0.path()).unwrap().display().to_string();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| relative(entry.path()))
            .collect()
    }
}

pub(crate) fn outcome(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    Outcome { code: output.status.code().unwrap(), stdout, stderr }
}
