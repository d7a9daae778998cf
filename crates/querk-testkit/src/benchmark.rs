//! The programs in `test-data/benchmarks`, whose first comments say how to run them.
//!
//! ```c
//! // model: affine
//! // tolerance: 1e-6
//! // launch: scale global=64,64 local=32,8 floats:4096 words:64 float:1.5 int:64
//! ```
//!
//! [`KernelLaunch`] describes the arguments.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{KernelLaunch, test_data};

pub struct Benchmark {
    /// The file's name without `.cl`.
    pub name: String,
    pub path: PathBuf,
    pub source: String,
    /// Its bounds, conditions and subscripts are all affine.
    pub is_affine: bool,
    /// How far two compilers' floats may differ; relative above 1. Without it, no bit may.
    pub tolerance: Option<f32>,
    /// One for each kernel. Each has inputs of its own.
    pub launches: Vec<KernelLaunch>,
}

/// The benchmarks whose name contains `filter`, by name.
pub fn benchmarks(filter: &str) -> Result<Vec<Benchmark>> {
    let folder = test_data().join("benchmarks");
    let entries = fs::read_dir(&folder);
    let mut benchmarks = Vec::new();
    for entry in entries.with_context(|| format!("cannot list {}", folder.display()))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(name) = name.strip_suffix(".cl").filter(|name| name.contains(filter)) {
            let benchmark = Benchmark::load(name, &path);
            benchmarks.push(benchmark.with_context(|| format!("cannot load {}", path.display()))?);
        }
    }
    ensure!(!benchmarks.is_empty(), "no benchmark's name contains `{filter}`");
    benchmarks.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(benchmarks)
}

impl Benchmark {
    fn load(name: &str, path: &Path) -> Result<Self> {
        let source = fs::read_to_string(path)?;
        let fields = |prefix: &'static str| {
            source.lines().filter_map(move |line| Some(line.strip_prefix(prefix)?.trim()))
        };
        let launches = KernelLaunch::all_in(&source)?;
        let is_affine = fields("// model:").any(|model| model == "affine");
        let tolerance = fields("// tolerance:").next().map(str::parse).transpose()?;
        Ok(Self { name: name.into(), path: path.into(), source, is_affine, tolerance, launches })
    }
}
