//! A `build.rs` that compiles each `kernels/NAME.cl` of its package. The package then has the module
//! with `include_bytes!(concat!(env!("OUT_DIR"), "/NAME.spv"))`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use querk_db::{Database, Options, Severity};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const KERNELS: &str = "kernels";

pub fn main() -> Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo has not set OUT_DIR")?);
    let options = Options::from_flags(&["-cl-std=CL1.2", "-Iinclude"], "")?;
    // The kernels share a database, so a header that they share is read once.
    let db = Database::new();
    // This also covers a new kernel, and a new header that hides one in `include`.
    println!("cargo::rerun-if-changed={KERNELS}");
    for entry in fs::read_dir(KERNELS)? {
        let source = entry?.path();
        if source.extension().is_some_and(|extension| extension == "cl") {
            let output = out_dir.join(source.strip_prefix(KERNELS)?).with_extension("spv");
            compile(&db, &source, &options, &output)?;
        }
    }
    Ok(())
}

fn compile(db: &Database, source: &Path, options: &Options, output: &Path) -> Result<()> {
    let unit = db.unit(source, options);
    let compiled = db.compile(unit);
    for file in db.inputs(unit).read {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for diagnostic in &compiled.diagnostics {
        // An error fails the build.
        let level = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        println!("cargo::{level}={diagnostic}");
    }
    if let Some(words) = compiled.output {
        fs::write(output, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())?;
    }
    Ok(())
}
