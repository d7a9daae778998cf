//! The corpus as SPIR-V from other compilers, which is what `querk opt` is tried on.
//!
//! Modules are kept in `target/corpus-inputs`, under a hash of the compiler's version and flags.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use querk_interface::binary;
use spirv::Op;

use crate::units::{self, Unit, table_rows};
use crate::{bench, packages, querk, repository};

const DEFAULT_ENVIRONMENT: &str = "vulkan1.1";

enum Source {
    Shader { path: &'static str, flags: Vec<String> },
    Kernel(Unit),
}

pub(crate) struct Input {
    /// Unique, though a file may be compiled in several ways.
    pub(crate) name: String,
    /// A value of `spirv-val --target-env`.
    pub(crate) environment: String,
    source: Source,
    corpus: PathBuf,
    cached: PathBuf,
}

/// The shaders of `shaders.tsv` whose name contains `filter`.
pub(crate) fn shaders(filter: &str) -> Result<Vec<Input>> {
    shaders_with(filter, &[])
}

/// The same, with further flags for glslang.
pub(crate) fn shaders_with(filter: &str, more_flags: &[&str]) -> Result<Vec<Input>> {
    let version = version_of("glslangValidator", "conda-forge's glslang")?;
    let rows: Vec<_> = table_rows("shaders.tsv").collect();
    let mut inputs = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let &[package, path, flags, ..] = &row[..] else {
            bail!("shaders.tsv has a malformed row: {row:?}");
        };
        let name = match rows[..number].iter().filter(|earlier| earlier[1] == path).count() {
            0 => path.to_owned(),
            earlier => format!("{path}#{}", earlier + 1),
        };
        if !name.contains(filter) {
            continue;
        }
        let mut flags =
            shlex::split(flags).with_context(|| format!("{name} has badly quoted flags"))?;
        flags.extend(more_flags.iter().map(|&flag| flag.to_owned()));
        let environment = flags.windows(2).find(|pair| pair[0] == "--target-env");
        inputs.push(Input {
            environment: environment.map_or(DEFAULT_ENVIRONMENT, |pair| &pair[1]).to_owned(),
            cached: cache_path(&name, (&version, &flags)),
            corpus: packages::fetch_where(|name| name == package)?,
            source: Source::Shader { path, flags },
            name,
        });
    }
    ensure!(!inputs.is_empty(), "no shader matches");
    Ok(inputs)
}

/// The units whose name contains `filter`, and for which clspv is recorded to give a valid module.
pub(crate) fn kernels(filter: &str) -> Result<Vec<Input>> {
    let mut units = units::all_units()?;
    units.retain(|unit| unit.peer_result == "ok" && unit.name().contains(filter));
    ensure!(!units.is_empty(), "no unit matches");
    let corpus = packages::fetch(&units)?;
    units.into_iter().map(|unit| from_clspv(unit, &corpus)).collect()
}

pub(crate) fn from_clspv(unit: Unit, corpus: &Path) -> Result<Input> {
    let version = version_of("clspv", "clspv")?;
    Ok(Input {
        name: unit.name(),
        environment: DEFAULT_ENVIRONMENT.to_owned(),
        cached: cache_path(&unit.name(), (&version, &unit.flags, unit.peer_mode)),
        corpus: corpus.to_owned(),
        source: Source::Kernel(unit),
    })
}

fn version_of(program: &str, package: &str) -> Result<Vec<u8>> {
    let output = Command::new(program).arg("--version").output();
    Ok(output.with_context(|| format!("cannot run {program}: put {package} on PATH"))?.stdout)
}

fn cache_path(name: &str, key: impl Hash) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    repository().join(format!("target/corpus-inputs/{name}.{:08x}.spv", hasher.finish() as u32))
}

impl Input {
    /// Compiles the source, unless that has been done, and returns the module's file.
    pub(crate) fn module(&self) -> Result<&Path> {
        if self.cached.exists() {
            return Ok(&self.cached);
        }
        let folder = self.cached.parent().context("the cache has no folder")?;
        fs::create_dir_all(folder)?;
        let scratch = tempfile::tempdir_in(folder)?;
        let output = scratch.path().join("module.spv");
        let mut command = match &self.source {
            Source::Shader { path, flags } => {
                let mut command = Command::new("glslangValidator");
                command.arg("-V").args(flags).arg(path).arg("-o").arg(&output);
                command
            }
            Source::Kernel(unit) => bench::clspv(unit, &self.corpus, &output)?,
        };
        querk::finish(command.current_dir(&self.corpus))?;
        fs::rename(output, &self.cached)?;
        Ok(&self.cached)
    }
}

/// The number of instructions from each `OpFunction` to its `OpFunctionEnd`.
pub(crate) fn code_size(words: &[u32]) -> Result<usize> {
    let (mut count, mut is_inside) = (0, false);
    for instruction in binary::instructions(words)? {
        let op = instruction?.op();
        is_inside |= op == Some(Op::Function);
        count += usize::from(is_inside);
        is_inside &= op != Some(Op::FunctionEnd);
    }
    Ok(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_instructions_in_functions_count() {
        let words = querk_testkit::compile_glsl("#version 450\nvoid main() {}", "comp", &[]);
        // The function, its label, its return and its end.
        assert_eq!(code_size(&words.unwrap()).unwrap(), 4);
    }
}
