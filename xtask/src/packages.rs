//! Downloads the corpus. Packages are only unpacked: nothing in them is installed or run.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

use crate::units::{Unit, table_rows};
use crate::{apt, repository};

struct Package<'a> {
    name: &'a str,
    source: Source<'a>,
    /// The part of the package to keep.
    folder: &'a str,
    empty_header: Option<&'a str>,
}

enum Source<'a> {
    Debian,
    Crate { version: &'a str },
    Wheel { version: &'a str },
}

/// Unpacks the packages that these units read, unless they are there, and returns their folder.
pub(crate) fn fetch(units: &[Unit]) -> Result<PathBuf> {
    fetch_where(|name| units.iter().any(|unit| unit.files().any(|file| file.starts_with(name))))
}

/// Unpacks one package, unless it is there, and returns its own folder.
pub(crate) fn fetch_package(wanted: &str) -> Result<PathBuf> {
    Ok(fetch_where(|name| name == wanted)?.join(wanted))
}

/// Unpacks the whole of a Debian package that is not in the corpus, and returns its folder.
pub(crate) fn fetch_debian(name: &str) -> Result<PathBuf> {
    let folder = repository().join("target/packages");
    if !folder.join(name).exists() {
        let package = Package { name, source: Source::Debian, folder: "", empty_header: None };
        unpack(&package, &folder).with_context(|| format!("cannot fetch {name}"))?;
    }
    Ok(folder.join(name))
}

/// Unpacks the packages with such names, unless they are there, and returns their folder.
pub(crate) fn fetch_where(is_needed: impl Fn(&str) -> bool) -> Result<PathBuf> {
    let corpus = repository().join("target/corpus");
    for row in table_rows("packages.tsv") {
        let (name, folder, empty_header) = match row[..] {
            [name, folder] => (name, folder, None),
            [name, folder, header] => (name, folder, Some(header)),
            _ => bail!("packages.tsv has a malformed row: {row:?}"),
        };
        let (name, source) = match (name.split_once('@'), name.split_once("==")) {
            (Some((name, version)), _) => (name, Source::Crate { version }),
            (_, Some((name, version))) => (name, Source::Wheel { version }),
            _ => (name, Source::Debian),
        };
        let package = Package { name, source, folder, empty_header };
        if is_needed(package.name) && !corpus.join(package.name).exists() {
            unpack(&package, &corpus).with_context(|| format!("cannot fetch {}", package.name))?;
        }
    }
    Ok(corpus)
}

/// The package's folder appears only once it is complete.
fn unpack(package: &Package, corpus: &Path) -> Result<()> {
    let shell = Shell::new()?;
    fs::create_dir_all(corpus)?;
    let scratch = tempfile::tempdir_in(corpus)?;
    shell.change_dir(scratch.path());
    let tree = match package.source {
        Source::Debian => unpack_debian(&shell, package.name)?,
        Source::Crate { version } => unpack_crate(&shell, package.name, version)?,
        Source::Wheel { version } => unpack_wheel(&shell, package.name, version)?,
    };
    let kept = scratch.path().join(tree).join(package.folder);
    ensure!(kept.is_dir(), "the package has no folder {}", package.folder);
    if let Some(header) = package.empty_header {
        shell.write_file(kept.join(header), "")?;
    }
    Ok(fs::rename(kept, corpus.join(package.name))?)
}

/// Returns the folder that it makes, as do the two after it.
fn unpack_debian(shell: &Shell, name: &str) -> Result<String> {
    ensure!(apt::is_available(shell), "the corpus comes from Debian, and there is no apt-get here");
    let download = cmd!(shell, "apt-get download --quiet {name}");
    if download.run().is_err() {
        // The package lists may be missing or stale.
        apt::update(shell)?;
        download.run()?;
    }
    let archive = shell.read_dir(".")?.pop().context("apt-get downloaded nothing")?;
    cmd!(shell, "dpkg-deb --extract {archive} {name}").quiet().run()?;
    Ok(name.to_owned())
}

fn unpack_crate(shell: &Shell, name: &str, version: &str) -> Result<String> {
    // To describe a crate, Cargo downloads it to its cache, and none of its dependencies.
    let cargo = env!("CARGO");
    cmd!(shell, "{cargo} info {name}@{version}").ignore_stdout().run()?;
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home =
        home.or_else(|| Some(env::home_dir()?.join(".cargo"))).context("Cargo has no home")?;
    let registries = shell.read_dir(home.join("registry/cache"))?;
    let mut archives = registries.iter().map(|it| it.join(format!("{name}-{version}.crate")));
    let archive = archives.find(|it| it.exists()).context("the crate is not in Cargo's cache")?;
    cmd!(shell, "tar --extract --gzip --file {archive}").quiet().run()?;
    Ok(format!("{name}-{version}"))
}

fn unpack_wheel(shell: &Shell, name: &str, version: &str) -> Result<String> {
    cmd!(shell, "python3 -m pip download --quiet --no-deps --only-binary=:all: {name}=={version}")
        .run()
        .context("this needs Python 3 with pip")?;
    let archive = shell.read_dir(".")?.pop().context("pip downloaded nothing")?;
    cmd!(shell, "python3 -m zipfile --extract {archive} {name}").quiet().run()?;
    Ok(name.to_owned())
}
