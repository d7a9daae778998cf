//! Finding clang and running it.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use querk_base::llvm_tools::clang::{ADVICE, PROGRAMS};

use crate::{Error, Result, cannot};

pub(crate) struct Clang {
    program: PathBuf,
    is_verbose: bool,
}

impl Clang {
    pub(crate) fn find(chosen: Option<&Path>, is_verbose: bool) -> Result<Clang> {
        let on_path = || {
            let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
            let mut paths =
                PROGRAMS.iter().flat_map(|name| folders.iter().map(move |it| it.join(name)));
            paths.find(|path| path.is_file())
        };
        let from_environment = || env::var_os("QUERK_CLANG").filter(|it| !it.is_empty());
        let program = chosen.map(Path::to_owned).or_else(|| from_environment().map(PathBuf::from));
        let program = program.or_else(on_path);
        let program =
            program.ok_or_else(|| Error::Failed(format!("there is no clang on PATH; {ADVICE}")))?;
        Ok(Clang { program, is_verbose })
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Flags that were meant for gcc, or for another step, must not fail a build with `-Werror`.
        command.args(["-Wno-unused-command-line-argument", "-Wno-unknown-warning-option"]);
        command.arg("-Wno-ignored-optimization-argument");
        command
    }

    pub(crate) fn start(&self, command: &mut Command) -> Result<Child> {
        if self.is_verbose {
            _ = writeln!(io::stderr(), "{command:?}");
        }
        let failure = |error| format!("cannot run `{}`: {error}; {ADVICE}", self.program.display());
        command.spawn().map_err(|error| Error::Failed(failure(error)))
    }

    pub(crate) fn run(&self, command: &mut Command) -> Result {
        verdict(self.start(command)?.wait())
    }

    /// Gives its standard output.
    pub(crate) fn read(&self, command: &mut Command) -> Result<String> {
        let output = self.start(command.stdout(Stdio::piped()))?.wait_with_output();
        let output = output.map_err(cannot("read clang's output"))?;
        verdict(Ok(output.status))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// clang gives its own reasons, unless it was killed.
pub(crate) fn verdict(status: io::Result<ExitStatus>) -> Result {
    let status = status.map_err(cannot("wait for clang"))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Error::Reported),
        None => Err(Error::Failed(format!("clang was stopped ({status})"))),
    }
}
