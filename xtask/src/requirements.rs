//! The programs that a task needs, installed if they are missing.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::apt;

pub(crate) struct Requirement {
    pub(crate) description: &'static str,
    pub(crate) debian_packages: &'static [&'static str],
    pub(crate) is_met: fn(&Shell) -> bool,
}

pub(crate) const OPENCL_LOADER: Requirement = Requirement {
    description: "an OpenCL ICD loader (libOpenCL.so.1)",
    debian_packages: &["ocl-icd-libopencl1"],
    is_met: |_| has_library("libOpenCL.so.1"),
};

pub(crate) const PROCPS: Requirement = Requirement {
    description: "pgrep and kill",
    debian_packages: &["procps"],
    is_met: |shell| cmd!(shell, "pgrep -P 1").quiet().ignore_status().output().is_ok(),
};

pub(crate) const ROCPRIM: Requirement = Requirement {
    description: "rocPRIM's headers",
    debian_packages: &["librocprim-dev"],
    is_met: |_| Path::new("/usr/include/rocprim/rocprim.hpp").exists(),
};

pub(crate) fn install_missing(shell: &Shell, requirements: &[Requirement]) -> Result<()> {
    let find_missing =
        || requirements.iter().filter(|need| !(need.is_met)(shell)).collect::<Vec<_>>();
    let describe = |needs: &[&Requirement]| {
        needs.iter().map(|need| need.description).collect::<Vec<_>>().join("; ")
    };
    let missing = find_missing();
    if missing.is_empty() {
        return Ok(());
    }
    let advice = format!("install what this task needs: {}", describe(&missing));
    ensure!(apt::is_available(shell), "there is no apt-get here, so please {advice}");
    let packages: Vec<&str> =
        missing.iter().flat_map(|need| need.debian_packages).copied().collect();
    apt::update(shell)
        .and_then(|()| apt::install(shell, &packages))
        .with_context(|| format!("could not {advice}"))?;
    let missing = find_missing();
    ensure!(
        missing.is_empty(),
        "installed, but still not found: {}; check PATH and VK_ICD_FILENAMES",
        describe(&missing)
    );
    Ok(())
}

pub(crate) fn runs(shell: &Shell, program: &str) -> bool {
    cmd!(shell, "{program} --version").quiet().output().is_ok()
}

pub(crate) fn has_library(name: &str) -> bool {
    dlopen2::raw::Library::open(name).is_ok()
}
