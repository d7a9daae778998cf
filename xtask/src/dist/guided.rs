//! Builds the programs with profile-guided optimisation.
//!
//! The profile comes from the repository's own kernels, so the build needs no download, and the
//! corpus that the result is measured on has had no part in it.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use querk_testkit::{NestKernel, generate, test_data};
use xshell::{Shell, cmd};

use crate::querk::PRODUCT;
use crate::repository;

const TRAINING_FOLDERS: [&str; 5] = ["barriers", "benchmarks", "check", "execute", "hip"];
/// Generated programs are much larger than the kernels in those folders, so a few weigh as much.
const GENERATED: u64 = 20;

/// Returns the path of `querk`, beside which are `querk-clspv` and the OpenCL driver.
pub(super) fn build(shell: &Shell, merger: &Path) -> Result<PathBuf> {
    let scratch = tempfile::tempdir()?;
    let [raw, merged] = ["raw", "querk.profdata"].map(|name| scratch.path().join(name));
    // With the same packages both times, crates get the same features, and so the same symbols.
    let counting = cargo_build(
        shell,
        &format!("-Cprofile-generate={}", raw.display()),
        &[PRODUCT[0], PRODUCT[1], "--bin=querk"],
    )?;
    train(shell, &counting, scratch.path())?;
    cmd!(shell, "{merger} merge --output {merged} {raw}").quiet().run()?;
    cargo_build(shell, &format!("-Cprofile-use={}", merged.display()), &PRODUCT)
}

/// `llvm-profdata` must be of the same LLVM as rustc.
pub(super) fn profile_merger(shell: &Shell) -> Result<PathBuf> {
    let libraries = PathBuf::from(cmd!(shell, "rustc --print target-libdir").read()?);
    let program = libraries.with_file_name("bin").join(format!("llvm-profdata{EXE_SUFFIX}"));
    if !program.exists() {
        let install = cmd!(shell, "rustup component add llvm-tools").run();
        install.context("Rust's llvm-tools are missing, and could not be installed")?;
    }
    Ok(program)
}

/// Builds in a folder of its own, so that `target/release` stays a plain build.
fn cargo_build(shell: &Shell, rustc_flag: &str, selection: &[&str]) -> Result<PathBuf> {
    let (cargo, manifest) = (env!("CARGO"), repository().join("Cargo.toml"));
    let target = repository().join("target/guided");
    // With a target named, the flag does not reach build scripts and macros.
    let host = cmd!(shell, "rustc --print host-tuple").read()?;
    cmd!(shell, "{cargo} build --manifest-path {manifest} --release {selection...}")
        .args(["--target", &host, "--target-dir"])
        .arg(&target)
        .env("CARGO_ENCODED_RUSTFLAGS", rustc_flag)
        .run()?;
    Ok(target.join(host).join("release").join(format!("querk{EXE_SUFFIX}")))
}

fn train(shell: &Shell, querk: &Path, scratch: &Path) -> Result<()> {
    let mut sources = Vec::new();
    for folder in TRAINING_FOLDERS {
        let is_source = |path: &PathBuf| querk_base::has_extension(path, &["cl", "hip"]);
        sources.extend(shell.read_dir(test_data().join(folder))?.into_iter().filter(is_source));
    }
    let generated =
        (0..GENERATED).flat_map(|seed| [generate(seed), NestKernel::new(seed).source()]);
    for (number, text) in generated.enumerate() {
        let path = scratch.join(format!("{number}.cl"));
        shell.write_file(&path, text)?;
        sources.push(path);
    }
    let module = scratch.join("out.spv");
    for source in sources {
        // A file that needs flags of its own is refused, which is as much a part of real use.
        for command in [
            cmd!(shell, "{querk} compile {source} -o {module}"),
            cmd!(shell, "{querk} check {source}"),
            cmd!(shell, "{querk} opt {module} -o {module}"),
        ] {
            command.quiet().ignore_status().output()?;
        }
    }
    Ok(())
}
