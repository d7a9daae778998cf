//! Debian's package manager.

use anyhow::Result;
use xshell::{Shell, cmd};

pub(crate) fn is_available(shell: &Shell) -> bool {
    cmd!(shell, "apt-get --version").quiet().output().is_ok()
}

pub(crate) fn update(shell: &Shell) -> Result<()> {
    as_root(shell, &["update"])
}

pub(crate) fn install(shell: &Shell, packages: &[&str]) -> Result<()> {
    as_root(shell, &[&["install", "--yes", "--no-install-recommends"], packages].concat())
}

fn as_root(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let command = match cmd!(shell, "id -u").read()?.as_str() {
        "0" => cmd!(shell, "apt-get"),
        _ => cmd!(shell, "sudo apt-get"),
    };
    Ok(command.args(arguments).env("DEBIAN_FRONTEND", "noninteractive").run()?)
}
