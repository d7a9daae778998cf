//! `cargo xtask lint-editors` and `cargo xtask vscode`.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::repository;
use crate::requirements::{Requirement, install_missing, runs};

const NPM: Requirement = Requirement {
    description: "Node.js and npm",
    debian_packages: &["nodejs", "npm"],
    is_met: |shell| runs(shell, "npm"),
};

const LUACHECK: Requirement = Requirement {
    description: "luacheck",
    debian_packages: &["lua-check"],
    is_met: |shell| runs(shell, "luacheck"),
};

pub(crate) fn folder() -> PathBuf {
    repository().join("crates/querk-lsp/editors")
}

pub(crate) fn lint() -> Result<()> {
    let shell = Shell::new()?;
    install_missing(&shell, &[NPM, LUACHECK])?;
    shell.change_dir(folder());
    cmd!(shell, "luacheck neovim.lua neovim_test.lua").run()?;
    enter_extension(&shell)?;
    Ok(cmd!(shell, "npm run lint").run()?)
}

pub(crate) fn package_vscode() -> Result<()> {
    let shell = Shell::new()?;
    install_missing(&shell, &[NPM])?;
    enter_extension(&shell)?;
    let package = shell.create_dir(repository().join("target"))?.join("querk.vsix");
    Ok(cmd!(shell, "npm run package -- --out {package}").run()?)
}

/// Goes to the extension's folder, and installs its dependencies there.
fn enter_extension(shell: &Shell) -> Result<()> {
    shell.change_dir(folder().join("vscode"));
    Ok(cmd!(shell, "npm install --no-audit --no-fund --prefer-offline").run()?)
}
