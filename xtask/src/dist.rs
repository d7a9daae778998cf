//! `cargo xtask dist`: an archive that is laid out as an installation prefix.

mod guided;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap_complete::Shell as Completed;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use xshell::{Shell, cmd};

use crate::repository;

const COMPLETIONS: [(Completed, &str); 3] = [
    (Completed::Bash, "share/bash-completion/completions/querk"),
    (Completed::Fish, "share/fish/vendor_completions.d/querk.fish"),
    (Completed::Zsh, "share/zsh/site-functions/_querk"),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Pack this binary, and the querk-clspv beside it, instead of building them
    #[arg(long, value_name = "PATH")]
    querk: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    let querk = options.querk.clone().map_or_else(|| guided::build(&shell), Ok)?;
    let name = format!("querk-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let (staging, prefix) = (staging.path(), staging.path().join(&name));

    let programs = shell.create_dir(prefix.join("bin"))?;
    shell.copy_file(&querk, programs.join(format!("querk{EXE_SUFFIX}")))?;
    shell.copy_file(querk.with_file_name(format!("querk-clspv{EXE_SUFFIX}")), &programs)?;
    write_completions(&shell, &prefix)?;
    write_man_pages(&shell, &prefix)?;
    copy_manual(&shell, &prefix)?;

    let archive =
        shell.create_dir(repository().join("target/dist"))?.join(format!("{name}.tar.gz"));
    cmd!(shell, "tar -czf {archive} -C {staging} {name}").quiet().run()?;
    println!("{}", archive.display());
    Ok(())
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
