//! Kernels with recorded answers, from `test-data/execute`.
//!
//! A case's first comments give its launch sizes, its flags, and the words that PoCL leaves in
//! `out`. [`run_test_kernel`] describes the kernel and its input.
//!
//! ```c
//! // launch: global=16 local=8
//! // flags: -cl-std=CL1.2
//! // out: 1635630984 120194062 ...
//! ```

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use querk_run::{Arg, Device, Module, NdRange};

use crate::device::{compare, run_test_kernel_by};
use crate::{run_test_kernel, test_data};

#[derive(Clone, Debug)]
pub struct Case {
    /// The file's name without `.cl`.
    pub name: String,
    pub path: PathBuf,
    pub source: String,
    pub flags: Vec<String>,
    pub global_size: u32,
    pub local_size: u32,
    pub expected: Vec<u32>,
}

/// Every case, by name.
pub fn execution_cases() -> Result<Vec<Case>> {
    let folder = test_data().join("execute");
    let mut cases = Vec::new();
    for entry in
        fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "cl") {
            cases.push(Case::load(&path)?);
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(cases)
}

impl Case {
    pub fn load(path: &Path) -> Result<Self> {
        let source = fs::read_to_string(path).map_err(anyhow::Error::from);
        source
            .and_then(|source| Self::parse(path, source))
            .with_context(|| format!("cannot load {}", path.display()))
    }

    fn parse(path: &Path, source: String) -> Result<Self> {
        let field = |name: &str| {
            let prefix = format!("// {name}:");
            let value = source.lines().find_map(|line| line.strip_prefix(&prefix));
            value.map(str::split_whitespace).with_context(|| format!("there is no `{prefix}` line"))
        };
        let size = |key: &str| {
            let size = field("launch")?.find_map(|word| word.strip_prefix(key)?.parse().ok());
            size.with_context(|| format!("the launch has no `{key}NUMBER`"))
        };
        let expected: Vec<u32> = field("out")?.map(str::parse).collect::<Result<_, _>>()?;
        ensure!(!expected.is_empty(), "`out` has no words");
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.to_owned(),
            flags: field("flags")?.map(str::to_owned).collect(),
            global_size: size("global=")?,
            local_size: size("local=")?,
            expected,
            source,
        })
    }

    /// Runs the case's module on another device than the tests' own, and compares `out`.
    pub fn check_on(&self, device: &Device, words: &[u32]) -> Result<()> {
        let launch = |module: &Module, range: &NdRange, args: &mut [Arg]| {
            device.launch(module, "test", range, args)?;
            Ok(())
        };
        let sizes = [self.global_size, self.local_size];
        compare(&run_test_kernel_by(launch, words, sizes, self.expected.len())?, &self.expected)
    }

    /// Validates the case's module, runs it, and compares `out` with the recorded words.
    pub fn check(&self, words: &[u32]) -> Result<()> {
        run_test_kernel(words, self.global_size, self.local_size, self.expected.len())
            .and_then(|actual| compare(&actual, &self.expected))
            .with_context(|| format!("case {}", self.name))
    }
}
