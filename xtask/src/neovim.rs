//! `cargo xtask neovim`: a real editor, with the documented set-up, drives the language server.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::requirements::runs;
use crate::{editors, querk, repository};

/// The first with `vim.lsp.config`.
const OLDEST_VERSION: &str = "0.11";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use this Neovim instead of PATH's or conda-forge's
    #[arg(long, value_name = "PATH")]
    nvim: Option<PathBuf>,
    #[command(flatten)]
    querk: querk::Choice,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    let nvim = match &options.nvim {
        Some(path) => path::absolute(path)?,
        None => find_or_install(&shell)?,
    };
    ensure!(
        is_new_enough(&shell, &nvim),
        "{} is not Neovim {OLDEST_VERSION} or later",
        nvim.display()
    );

    // The set-up starts `querk` from PATH, whatever this binary is called.
    let scratch = tempfile::tempdir()?;
    let programs = shell.create_dir(scratch.path().join("bin"))?;
    let name = format!("querk{}", env::consts::EXE_SUFFIX);
    fs::copy(options.querk.prepare()?.path(), programs.join(name))?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    shell.set_var(
        "PATH",
        env::join_paths([programs].into_iter().chain(env::split_paths(&inherited)))?,
    );
    shell.set_var("XDG_STATE_HOME", scratch.path());
    shell.change_dir(shell.create_dir(scratch.path().join("project"))?);

    let [setup, test] = ["neovim.lua", "neovim_test.lua"].map(|name| editors::folder().join(name));
    cmd!(shell, "{nvim} --clean --headless -u {setup} -l {test}").run().with_context(|| {
        let log = fs::read_to_string(scratch.path().join("nvim/lsp.log")).unwrap_or_default();
        format!("Neovim's log of the server:\n{log}")
    })
}

fn find_or_install(shell: &Shell) -> Result<PathBuf> {
    let prefix = repository().join("target/neovim");
    let installed = prefix.join("bin/nvim");
    let candidates = [PathBuf::from("nvim"), installed.clone()];
    if let Some(nvim) = candidates.into_iter().find(|nvim| is_new_enough(shell, nvim)) {
        return Ok(nvim);
    }
    ensure!(
        runs(shell, "micromamba"),
        "this needs Neovim {OLDEST_VERSION} or later: name it with --nvim, put it on PATH, or \
         install micromamba to have it fetched"
    );
    let package = format!("nvim>={OLDEST_VERSION}");
    cmd!(shell, "micromamba create --yes --quiet --prefix {prefix} --override-channels --channel conda-forge {package}").run()?;
    Ok(installed)
}

fn is_new_enough(shell: &Shell, nvim: &Path) -> bool {
    let exit = format!("execute 'cquit' !has('nvim-{OLDEST_VERSION}')");
    cmd!(shell, "{nvim} --clean --headless -c {exit}").quiet().output().is_ok()
}
