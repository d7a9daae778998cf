//! Downloads the corpus. Packages are only unpacked: nothing in them is installed or run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

use crate::units::{Unit, table_rows};
use crate::{apt, repository};

struct Package<'a> {
    name: &'a str,
    /// The part of the package to keep.
    folder: &'a str,
    empty_header: Option<&'a str>,
}

/// Unpacks the packages that these units read, unless they are there, and returns their folder.
pub(crate) fn fetch(units: &[Unit]) -> Result<PathBuf> {
    fetch_where(|name| units.iter().any(|unit| unit.files().any(|file| file.starts_with(name))))
}

/// Unpacks one package, unless it is there, and returns its own folder.
pub(crate) fn fetch_package(wanted: &str) -> Result<PathBuf> {
    Ok(fetch_where(|name| name == wanted)?.join(wanted))
}

fn fetch_where(is_needed: impl Fn(&str) -> bool) -> Result<PathBuf> {
    let corpus = repository().join("target/corpus");
    for row in table_rows(include_str!("../../test-data/corpus/packages.tsv")) {
        let package = match row[..] {
            [name, folder] => Package { name, folder, empty_header: None },
            [name, folder, header] => Package { name, folder, empty_header: Some(header) },
            _ => bail!("packages.tsv has a malformed row: {row:?}"),
        };
        if is_needed(package.name) && !corpus.join(package.name).exists() {
            unpack(&package, &corpus).with_context(|| format!("cannot fetch {}", package.name))?;
        }
    }
    Ok(corpus)
}

/// The package's folder appears only once it is complete.
fn unpack(package: &Package, corpus: &Path) -> Result<()> {
    let shell = Shell::new()?;
    ensure!(
        apt::is_available(&shell),
        "the corpus comes from Debian, and there is no apt-get here"
    );
    fs::create_dir_all(corpus)?;
    let scratch = tempfile::tempdir_in(corpus)?;
    shell.change_dir(scratch.path());
    let name = package.name;
    let download = cmd!(shell, "apt-get download --quiet {name}");
    if download.run().is_err() {
        // The package lists may be missing or stale.
        apt::update(&shell)?;
        download.run()?;
    }
    let archive = shell.read_dir(".")?.pop().context("apt-get downloaded nothing")?;
    cmd!(shell, "dpkg-deb --extract {archive} tree").quiet().run()?;
    let kept = scratch.path().join("tree").join(package.folder);
    ensure!(kept.is_dir(), "the package has no folder {}", package.folder);
    if let Some(header) = package.empty_header {
        shell.write_file(kept.join(header), "")?;
    }
    Ok(fs::rename(kept, corpus.join(name))?)
}
