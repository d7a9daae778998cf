//! Installs PoCL from conda-forge. Debian's is too old to take SPIR-V.

use anyhow::{Context, Result, ensure};
use querk_testkit::{pocl_loader, pocl_prefix};
use xshell::{Shell, cmd};

use crate::requirements::runs;

const PACKAGES: [&str; 3] = ["pocl-cpu=7.1", "llvm-spirv-19", "ocl-icd"];

pub(crate) fn install_if_missing(shell: &Shell) -> Result<()> {
    let prefix = pocl_prefix();
    if pocl_loader().exists() && prefix.join("etc/OpenCL/vendors/pocl.icd").exists() {
        return Ok(());
    }
    let advice = format!(
        "make a conda environment with {} from conda-forge, and set QUERK_POCL to its folder",
        PACKAGES.join(", ")
    );
    ensure!(runs(shell, "micromamba"), "there is no micromamba here, so please {advice}");
    cmd!(shell, "micromamba create --yes --quiet --prefix {prefix} --override-channels --channel conda-forge {PACKAGES...}")
        .run()
        .with_context(|| format!("could not install PoCL, so please {advice}"))
}
