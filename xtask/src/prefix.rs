//! The files of an installation, which `install` and `dist` both lay out.

mod clspv_page;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap_complete::Shell as Completed;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use xshell::Shell;

use crate::repository;

/// Loaders look only in the system's `/etc`, so this registers nothing until it is copied there.
pub(crate) const ICD_FILE: &str = "etc/OpenCL/vendors/querk.icd";

const COMPLETIONS: [(Completed, &str); 3] = [
    (Completed::Bash, "share/bash-completion/completions/querk"),
    (Completed::Fish, "share/fish/vendor_completions.d/querk.fish"),
    (Completed::Zsh, "share/zsh/site-functions/_querk"),
];

/// `querk` has the other binaries beside it. `driver` is what the loader will give to `dlopen`.
pub(crate) fn fill(shell: &Shell, prefix: &Path, querk: &Path, driver: &Path) -> Result<()> {
    let binaries = [
        (querk.to_owned(), format!("bin/querk{EXE_SUFFIX}")),
        (
            querk.with_file_name(format!("querk-clspv{EXE_SUFFIX}")),
            format!("bin/querk-clspv{EXE_SUFFIX}"),
        ),
        (querk.with_file_name(::querk::driver_name()), format!("lib/{}", ::querk::driver_name())),
        (querk.with_file_name(::querk::runtime_name()), format!("lib/{}", ::querk::runtime_name())),
    ];
    for (source, _) in &binaries {
        ensure!(source.is_file(), "there is no file {}", source.display());
    }
    for (source, name) in binaries {
        let path = prefix.join(name);
        replace(&source, &path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    shell.write_file(
        prefix.join(ICD_FILE),
        [driver.as_os_str().as_encoded_bytes(), b"\n"].concat(),
    )?;
    write_completions(shell, prefix)?;
    write_man_pages(shell, prefix)?;
    copy_manual(shell, prefix)
}

/// To write into a library would crash the programs that have loaded it, so a new file takes its name.
fn replace(source: &Path, path: &Path) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let copy = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(source, &copy)?;
    Ok(copy.persist(path)?)
}

fn write_completions(shell: &Shell, prefix: &Path) -> Result<()> {
    for (completed, path) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(completed, &mut ::querk::definition(), "querk", &mut script);
        shell.write_file(prefix.join(path), script)?;
    }
    Ok(())
}

fn write_man_pages(shell: &Shell, prefix: &Path) -> Result<()> {
    let mut querk = ::querk::definition().disable_help_subcommand(true);
    querk.build();
    for command in querk.get_subcommands().chain([&querk]) {
        // clap_mangen would run the lines of these tables together.
        let tables = command.get_after_long_help().or(command.get_after_help());
        let tables = tables.map(ToString::to_string);
        let man = Man::new(command.clone().after_help(None::<&str>).after_long_help(None::<&str>))
            .source(format!("querk {}", env!("CARGO_PKG_VERSION")));
        let mut page = Vec::new();
        man.render(&mut page)?;
        if let Some(tables) = tables {
            let mut section = Roff::new();
            section.control("SH", ["FLAGS"]).control("nf", []).text([roman(tables)]);
            section.control("fi", []).to_writer(&mut page)?;
        }
        shell.write_file(prefix.join("share/man/man1").join(man.get_filename()), page)?;
    }
    shell.write_file(prefix.join("share/man/man1/querk-clspv.1"), clspv_page::render())?;
    Ok(())
}

fn copy_manual(shell: &Shell, prefix: &Path) -> Result<()> {
    let pages = shell.create_dir(prefix.join("share/doc/querk/docs"))?;
    for page in shell.read_dir(repository().join("docs"))? {
        shell.copy_file(page, &pages)?;
    }
    for name in ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        shell.copy_file(repository().join(name), prefix.join("share/doc/querk"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use xshell::cmd;

    use super::*;

    #[test]
    fn bash_completes_an_option() {
        let (shell, prefix) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
        write_completions(&shell, prefix.path()).unwrap();
        let script = prefix.path().join(COMPLETIONS[0].1);
        let typed = r#". "$0"; COMP_WORDS=(querk build --wa); COMP_CWORD=2
            _querk querk --wa build; echo "${COMPREPLY[@]}""#;
        assert_eq!(cmd!(shell, "bash -c {typed} {script}").read().unwrap(), "--watch");
    }

    #[test]
    fn a_commands_man_page_has_the_flags_that_clap_does_not_know() {
        let (shell, prefix) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
        write_man_pages(&shell, prefix.path()).unwrap();
        shell.change_dir(prefix.path().join("share/man/man1"));
        assert!(shell.read_file("querk.1").unwrap().contains("querk\\-compile(1)"));
        assert!(shell.read_file("querk-compile.1").unwrap().contains("\n  \\-MF FILE"));
    }
}
