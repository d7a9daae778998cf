//! The `querk` binary that a task examines.

use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::repository;

/// Selects the programs and the libraries for Cargo.
pub(crate) const PRODUCT: [&str; 3] =
    ["--package=querk", "--package=querk-opencl", "--package=querk-hip"];

#[derive(clap::Args, Default)]
#[group(id = "binary")]
pub(crate) struct Choice {
    /// Use this binary instead of building querk in release mode
    #[arg(long, value_name = "PATH")]
    querk: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Target {
    #[default]
    Vulkan,
    Opencl,
}

impl Target {
    pub(crate) fn prepare_driver(self) -> Result<()> {
        match self {
            Target::Vulkan => Ok(()),
            Target::Opencl => crate::pocl::install_if_missing(&Shell::new()?),
        }
    }
}

pub(crate) struct Querk {
    path: PathBuf,
}

impl Choice {
    pub(crate) fn prepare(&self) -> Result<Querk> {
        self.build(&["--package=querk"])
    }

    /// With the OpenCL driver beside it.
    pub(crate) fn prepare_with_driver(&self) -> Result<Querk> {
        self.build(&PRODUCT)
    }

    fn build(&self, packages: &[&str]) -> Result<Querk> {
        if let Some(path) = &self.querk {
            ensure!(path.is_file(), "there is no file {}", path.display());
            return Ok(Querk { path: path::absolute(path)? });
        }
        let shell = Shell::new()?;
        let (cargo, manifest) = (env!("CARGO"), repository().join("Cargo.toml"));
        cmd!(shell, "{cargo} build --manifest-path {manifest} --release {packages...}").run()?;
        let target = crate::target_folder()?;
        Ok(Querk { path: target.join("release").join(format!("querk{}", env::consts::EXE_SUFFIX)) })
    }
}

impl Querk {
    pub(crate) fn subcommand(&self, name: &str) -> Command {
        let mut command = Command::new(&self.path);
        command.arg(name);
        command
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn compile(
        &self,
        flags: &[impl AsRef<OsStr>],
        source: &Path,
        output: &Path,
    ) -> Command {
        let mut command = self.subcommand("compile");
        command.args(flags).arg(source).arg("-o").arg(output);
        command
    }

    pub(crate) fn opt(&self, flag: &str, input: &Path, output: &Path) -> Command {
        let mut command = self.subcommand("opt");
        command.arg(flag).arg(input).arg("-o").arg(output);
        command
    }

    pub(crate) fn optimize(&self, words: &[u32], flag: &str) -> Result<Vec<u32>> {
        let folder = tempfile::tempdir()?;
        let (input, output) = (folder.path().join("in.spv"), folder.path().join("out.spv"));
        fs::write(&input, querk_interface::binary::bytes_from_words(words))?;
        finish(&mut self.opt(flag, &input, &output))?;
        read_module(&output)
    }
}

/// Runs a command to its end. The error is what it printed, and how it ended.
pub(crate) fn finish(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    // glslang complains on its standard output.
    let log = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
    let log = String::from_utf8_lossy(log);
    ensure!(output.status.success(), "{}", format!("{log}({})", output.status).trim_start());
    Ok(())
}

pub(crate) fn read_module(path: &Path) -> Result<Vec<u32>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(querk_interface::binary::words_from_bytes(&bytes)?)
}
