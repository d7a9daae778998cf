//! `querk cc`, and the programs that it builds.

mod build_systems;
mod driver;
mod programs;

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Folder, Outcome, outcome};

impl Folder {
    /// With a copy of the files in a folder of the repository.
    pub(crate) fn copy_of(folder: &Path) -> Folder {
        let copy = Folder::with(&[]);
        for entry in fs::read_dir(folder).unwrap().flatten() {
            fs::copy(entry.path(), copy.path(entry.file_name().to_str().unwrap())).unwrap();
        }
        copy
    }

    /// A command here that leaves the user's cache alone, and finds querk's links first on PATH.
    fn tool(&self, program: &str) -> Command {
        if fs::create_dir(self.path("links")).is_ok() {
            for name in ["links/nvcc", "links/hipcc", "links/querk"] {
                std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_querk"), self.path(name)).unwrap();
            }
        }
        let path = format!("{}:{}", self.path("links").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("PATH", path).env_remove("LD_LIBRARY_PATH");
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("my cache"));
        command.env("QUERK_VALIDATE", "1").env("QUERK_DEVICE", querk_testkit::vulkan_device_name());
        command
    }

    pub(crate) fn shell(&self, line: &str) -> Outcome {
        outcome(self.tool("sh").args(["-ec", line]))
    }

    /// Gives its standard output. It must print no warning.
    #[track_caller]
    pub(crate) fn quietly(&self, line: &str) -> String {
        let Outcome { code, stdout, stderr } = self.shell(line);
        assert_eq!((code, stderr.as_str()), (0, ""), "{stdout}");
        stdout
    }

    /// Gives its standard error.
    #[track_caller]
    fn fails(&self, line: &str) -> String {
        let outcome = self.shell(line);
        assert_eq!(outcome.code, 1, "{}", outcome.stderr);
        outcome.stderr
    }
}
