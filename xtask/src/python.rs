//! Python's virtual environments, and `cargo xtask lint-python`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::repository;
use crate::requirements::{Requirement, install_missing};

const PYTHON: Requirement = Requirement {
    description: "Python 3.11 or later, with venv",
    debian_packages: &["python3", "python3-venv"],
    is_met: |shell| cmd!(shell, "python3 -m ensurepip --version").quiet().output().is_ok(),
};

pub(crate) const NUMPY: &str = "numpy==2.4.6";
pub(crate) const PYOPENCL: &str = "pyopencl==2026.1.5";
pub(crate) const OPENCV: &str = "opencv-python-headless==5.1.0.95";

/// Returns the interpreter of an environment that has these packages.
pub(crate) fn environment(folder: &Path, packages: &[&str]) -> Result<PathBuf> {
    let (shell, python) = (Shell::new()?, folder.join("bin/python"));
    if !python.exists() {
        install_missing(&shell, &[PYTHON])?;
        cmd!(shell, "python3 -m venv {folder}").run()?;
    }
    let install = cmd!(shell, "{python} -m pip install --quiet --disable-pip-version-check");
    install.args(packages).quiet().run()?;
    Ok(python)
}

/// The pip with which tests install packages into environments of their own.
pub(crate) fn pip() -> Result<PathBuf> {
    // Older ones lack `--python`.
    let python = environment(&repository().join("target/python-wheels"), &["pip>=22.3"])?;
    Ok(python.with_file_name("pip"))
}

/// A folder with the wheels of PyOpenCL and of what it needs. They are downloaded only once.
pub(crate) fn pyopencl_wheels() -> Result<PathBuf> {
    let folder = repository().join("target/python-wheels").join(PYOPENCL.replace("==", "-"));
    if !folder.exists() {
        let (shell, pip, partial) = (Shell::new()?, pip()?, folder.with_extension("partial"));
        let download = cmd!(shell, "{pip} download --quiet --disable-pip-version-check");
        download.args(["--only-binary=:all:", PYOPENCL, NUMPY, "--dest"]).arg(&partial).run()?;
        std::fs::rename(partial, &folder)?;
    }
    Ok(folder)
}

pub(crate) fn lint() -> Result<()> {
    let (shell, folder) = (Shell::new()?, repository().join("target/python-lint"));
    let python = environment(&folder, &["ruff==0.17.8", "mypy==2.5.0", NUMPY, OPENCV])?;
    shell.change_dir(repository());
    let sources = ["test-data/applications", "xtask/python"];
    cmd!(shell, "{python} -m ruff check --no-cache --extend-select ANN {sources...}").run()?;
    cmd!(shell, "{python} -m ruff format --no-cache --check --line-length 100 {sources...}")
        .run()?;
    Ok(cmd!(shell, "{python} -m mypy --strict --cache-dir {folder}/cache {sources...}").run()?)
}
