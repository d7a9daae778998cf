//! The platform tag of a wheel for Linux, from what its binaries ask of the dynamic linker.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object};

/// A `manylinux` wheel may count on these, and on the dynamic linker itself.
const SYSTEM_LIBRARIES: [&str; 7] = [
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
];

/// The minor version of the oldest glibc that Rust supports.
const OLDEST_GLIBC: u32 = 17;

/// What some binaries need, taken together.
#[derive(Default)]
struct Needs {
    libraries: Vec<String>,
    /// Of symbols, such as `GLIBC_2.34`.
    versions: Vec<String>,
}

/// The binaries must all be for one architecture.
pub(super) fn tag(binaries: &[PathBuf]) -> Result<String> {
    let (mut needs, mut architecture) = (Needs::default(), "");
    for path in binaries {
        let read = fs::read(path).map_err(Into::into).and_then(|bytes| needs.add(&bytes));
        architecture = read.with_context(|| format!("cannot put {} in a wheel", path.display()))?;
    }
    Ok(format!("{}_{architecture}", needs.system()))
}

impl Needs {
    /// Gives the binary's architecture, as Python names it.
    fn add(&mut self, binary: &[u8]) -> Result<&'static str> {
        let file = ElfFile64::<Endianness>::parse(binary)?;
        let (endian, sections) = (file.endian(), file.elf_section_table());
        for library in file.import_libraries()? {
            self.libraries.push(String::from_utf8_lossy(library?.name()).into_owned());
        }
        if let Some((mut libraries, names)) = sections.gnu_verneed(endian, binary)? {
            let names = sections.strings(endian, binary, names)?;
            while let Some((_, mut versions)) = libraries.next()? {
                while let Some(version) = versions.next()? {
                    let name = version.name(endian, names)?;
                    self.versions.push(String::from_utf8_lossy(name).into_owned());
                }
            }
        }
        Ok(match (file.architecture(), endian) {
            (Architecture::X86_64, _) => "x86_64",
            (Architecture::Aarch64, Endianness::Little) => "aarch64",
            (Architecture::PowerPc64, Endianness::Little) => "ppc64le",
            (Architecture::Riscv64, _) => "riscv64",
            (other, _) => bail!("no tag is known for its architecture, {other:?}"),
        })
    }

    /// Plain `linux` promises nothing. pip installs such a wheel, and PyPI does not take it.
    fn system(&self) -> String {
        let is_everywhere = |name: &String| {
            SYSTEM_LIBRARIES.contains(&name.as_str())
                || ["ld-linux", "ld64.so"].iter().any(|linker| name.starts_with(linker))
        };
        let minors = self.versions.iter().filter_map(|it| it.strip_prefix("GLIBC_"));
        let minors: Option<Vec<u32>> = minors.map(glibc_minor).collect();
        match minors.and_then(|it| it.into_iter().max()) {
            Some(newest) if self.libraries.iter().all(is_everywhere) => {
                format!("manylinux_2_{}", newest.max(OLDEST_GLIBC))
            }
            _ => "linux".to_owned(),
        }
    }
}

/// None for a name that stands for no known release, such as `PRIVATE`.
fn glibc_minor(version: &str) -> Option<u32> {
    match version {
        // A linker asks for this when it packs relocations.
        "ABI_DT_RELR" => Some(36),
        _ => version.strip_prefix("2.")?.split('.').next()?.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_promises_no_more_than_the_binaries_allow() {
        let system = |libraries: &str, versions: &str| {
            let [libraries, versions] =
                [libraries, versions].map(|it| it.split(' ').map(str::to_owned).collect());
            Needs { libraries, versions }.system()
        };
        let glibc = "libc.so.6 libgcc_s.so.1 ld-linux-x86-64.so.2";
        assert_eq!(system(glibc, "GLIBC_2.9 GLIBC_2.34 GCC_4.2.0 GLIBC_2.3.4"), "manylinux_2_34");
        assert_eq!(system(glibc, "GLIBC_2.2.5"), "manylinux_2_17");
        assert_eq!(system(glibc, "GLIBC_2.34 GLIBC_ABI_DT_RELR"), "manylinux_2_36");
        assert_eq!(system(glibc, "GLIBC_2.34 GLIBC_PRIVATE"), "linux");
        assert_eq!(system("libc.so.6 libvulkan.so.1", "GLIBC_2.34"), "linux");
        assert_eq!(system("libc.musl-x86_64.so.1", "GCC_3.0"), "linux");
    }
}
