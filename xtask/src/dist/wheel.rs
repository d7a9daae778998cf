//! Packs an installation prefix as a Python wheel.
//!
//! pip puts the prefix's files into its environment's own prefix, where `querk` finds its libraries as
//! it does anywhere else. PyOpenCL's wheels have an ICD loader that reads `pyopencl/.libs` as well as
//! the system's folder. No relative path leads from there to `lib` in every kind of environment, and a
//! wheel cannot hold a link, so `pyopencl` gets a second copy of the driver.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::platform;
use crate::repository;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
const EXECUTABLE: u32 = 0o755;
const READABLE: u32 = 0o644;

/// Gives the wheel's path.
pub(super) fn write(prefix: &Path, output: &Path) -> Result<PathBuf> {
    let (data, info) = (format!("querk-{VERSION}.data"), format!("querk-{VERSION}.dist-info"));
    let (mut wheel, mut binaries) = (Wheel::new(), Vec::new());
    for entry in WalkDir::new(prefix).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_dir() {
            continue;
        }
        let relative = path.strip_prefix(prefix)?;
        let name = match relative.strip_prefix("bin") {
            Ok(program) => format!("{data}/scripts/{}", program.display()),
            Err(_) => format!("{data}/data/{}", relative.display()),
        };
        let is_binary = relative.starts_with("bin") || relative.starts_with("lib");
        wheel.add(&name, if is_binary { EXECUTABLE } else { READABLE }, &fs::read(&path)?)?;
        binaries.extend(is_binary.then_some(path));
    }

    add_for_pyopencl(&mut wheel, &fs::read(prefix.join("lib").join(::querk::driver_name()))?)?;

    let tag = format!("py3-none-{}", platform::tag(&binaries)?);
    for name in LICENCES {
        let text = fs::read(repository().join(name))?;
        wheel.add(&format!("{info}/licenses/{name}"), READABLE, &text)?;
    }
    wheel.add(&format!("{info}/METADATA"), READABLE, metadata()?.as_bytes())?;
    let description = format!(
        "Wheel-Version: 1.0\nGenerator: querk-xtask {VERSION}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    );
    wheel.add(&format!("{info}/WHEEL"), READABLE, description.as_bytes())?;

    let path = output.join(format!("querk-{VERSION}-{tag}.whl"));
    fs::write(&path, wheel.finish(&format!("{info}/RECORD"))?)?;
    Ok(path)
}

/// The driver goes in `pyopencl` itself, because pip removes only folders that it has put a file in. Python
/// would take an empty one that stayed behind for the package.
fn add_for_pyopencl(wheel: &mut Wheel, driver: &[u8]) -> Result<()> {
    // Python would take a name that ends in `.so` for a module.
    let name = format!("{}.{VERSION}", ::querk::driver_name());
    wheel.add(&format!("pyopencl/{name}"), EXECUTABLE, driver)?;
    // The loader gives this to `dlopen`, for which `$ORIGIN` is the loader's own folder.
    wheel.add("pyopencl/.libs/querk.icd", READABLE, format!("$ORIGIN/../{name}\n").as_bytes())
}

fn metadata() -> Result<String> {
    let licence_files = LICENCES.map(|name| format!("License-File: {name}\n")).concat();
    Ok(format!(
        "Metadata-Version: 2.4\n\
         Name: querk\n\
         Version: {VERSION}\n\
         Summary: A GPU kernel compiler that runs OpenCL and CUDA programs on any Vulkan device\n\
         License-Expression: {}\n\
         {licence_files}\
         Description-Content-Type: text/markdown\n\n{}",
        env!("CARGO_PKG_LICENSE"),
        fs::read_to_string(repository().join("README.md"))?
    ))
}

/// A zip file, and the list of its files that becomes its `RECORD`.
struct Wheel {
    zip: ZipWriter<std::io::Cursor<Vec<u8>>>,
    record: csv::Writer<Vec<u8>>,
}

impl Wheel {
    fn new() -> Wheel {
        Wheel { zip: ZipWriter::new(Default::default()), record: csv::Writer::from_writer(vec![]) }
    }

    fn add(&mut self, name: &str, mode: u32, contents: &[u8]) -> Result<()> {
        let hash = format!("sha256={}", URL_SAFE_NO_PAD.encode(Sha256::digest(contents)));
        self.record.write_record([name, &hash, &contents.len().to_string()])?;
        self.zip.start_file(name, file_options(mode))?;
        Ok(self.zip.write_all(contents)?)
    }

    /// The record lists itself too, with no hash or size.
    fn finish(mut self, record_name: &str) -> Result<Vec<u8>> {
        self.record.write_record([record_name, "", ""])?;
        self.zip.start_file(record_name, file_options(READABLE))?;
        self.zip.write_all(&self.record.into_inner()?)?;
        Ok(self.zip.finish()?.into_inner())
    }
}

/// The date is left at zip's earliest, so equal files give equal wheels.
fn file_options(mode: u32) -> SimpleFileOptions {
    SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .unix_permissions(mode)
}
