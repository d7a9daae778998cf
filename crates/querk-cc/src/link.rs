//! From objects to a program or a library.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use querk_program::DeviceCode;

use crate::clang::verdict;
use crate::{Error, Result, Session, cannot};

impl Session<'_> {
    fn output(&self, default: &str) -> PathBuf {
        self.invocation.output.clone().unwrap_or_else(|| default.into())
    }

    pub(crate) fn link(&self, words: &[OsString]) -> Result {
        let library = self.installation.library.as_ref().map_err(|it| Error::Failed(it.clone()))?;
        let folder = library.parent().expect("a file is in a folder");
        let (output, mut command) = (self.output("a.out"), self.clang.command());
        command.arg("--driver-mode=g++").args(&self.invocation.host_flags).args(words);
        command.arg("-o").arg(&output).arg("-L").arg(folder).arg("-lquerk_hip");
        command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
        // A clang with a sysroot of its own may have an older C library than querk was built with.
        command.args(["-Wl,--allow-shlib-undefined", "-lpthread", "-ldl", "-lrt"]);
        self.clang.run(&mut command)?;
        self.check_relocatable(&output).inspect_err(|_| _ = fs::remove_file(&output))
    }

    /// The runtime links relocatable code. This does the same, so that its faults show in the build.
    fn check_relocatable(&self, program: &Path) -> Result {
        if !program.is_file() {
            return Ok(());
        }
        let bytes =
            fs::read(program).map_err(cannot(format_args!("read {}", program.display())))?;
        let members: Vec<_> = DeviceCode::all_in(&bytes).filter(|it| it.is_relocatable).collect();
        // A shared library's code may use that of whatever loads it.
        let is_partial = self.invocation.host_flags.iter().any(|it| it == "-shared" || it == "-r");
        if members.is_empty() { Ok(()) } else { self.check(&members, is_partial).map(drop) }
    }

    /// There is nothing to do before the program runs, but a Makefile will link the result.
    pub(crate) fn device_link(&self) -> Result {
        let mut command = self.clang.command();
        command.args(["-x", "c", "-c", "/dev/null", "-o"]).arg(self.output("a_dlink.o"));
        self.clang.run(&mut command)
    }

    pub(crate) fn archive(&self, objects: &[OsString]) -> Result {
        let output = self.output("a.a");
        // `ar` would keep the members of an earlier build.
        if output.is_file() {
            fs::remove_file(&output)
                .map_err(cannot(format_args!("replace {}", output.display())))?;
        }
        let status = Command::new("ar").arg("qcs").arg(output).args(objects).status();
        verdict(Ok(status.map_err(cannot("run `ar`"))?))
    }
}
