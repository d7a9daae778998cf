//! The programs in `test-data/benchmarks`, whose first comments say how to run them.
//!
//! ```c
//! // model: affine
//! // tolerance: 1e-6
//! // launch: scale global=64,64 local=32,8 floats:4096 words:64 float:1.5 int:64
//! ```
//!
//! `floats:N` is a buffer of seeded numbers from 0 to 1, and `words:N` one of seeded bits.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use querk_run::{Arg, NdRange};

use crate::test_data;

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
    pub launches: Vec<BenchmarkLaunch>,
}

pub struct BenchmarkLaunch {
    pub kernel: String,
    pub range: NdRange,
    pub args: Vec<Arg>,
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
        let launches: Vec<_> = fields("// launch:").map(parse_launch).collect::<Result<_>>()?;
        ensure!(!launches.is_empty(), "there is no `// launch:` line");
        let is_affine = fields("// model:").any(|model| model == "affine");
        let tolerance = fields("// tolerance:").next().map(str::parse).transpose()?;
        Ok(Self { name: name.into(), path: path.into(), source, is_affine, tolerance, launches })
    }
}

fn parse_launch(line: &str) -> Result<BenchmarkLaunch> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [kernel, global, local, args @ ..] = &words[..] else {
        bail!("a launch needs a kernel, a global size and a local size");
    };
    let sizes = |word: &str, key: &str| -> Result<Vec<u32>> {
        let list = word.strip_prefix(key).with_context(|| format!("`{word}` is not `{key}`"))?;
        Ok(list.split(',').map(str::parse).collect::<Result<_, _>>()?)
    };
    let range = NdRange {
        global_size: sizes(global, "global=")?,
        local_size: sizes(local, "local=")?,
        ..NdRange::default()
    };
    let mut random = fastrand::Rng::with_seed(0);
    let args = args.iter().map(|arg| parse_arg(arg, &mut random)).collect::<Result<_>>()?;
    Ok(BenchmarkLaunch { kernel: (*kernel).to_owned(), range, args })
}

fn parse_arg(text: &str, random: &mut fastrand::Rng) -> Result<Arg> {
    let buffer = |count: &str, word: &mut dyn FnMut() -> u32| -> Result<Arg> {
        Ok(Arg::buffer_of_words(&(0..count.parse::<u32>()?).map(|_| word()).collect::<Vec<_>>()))
    };
    match text.split_once(':') {
        Some(("int", value)) => Ok(Arg::Value(value.parse::<i32>()?.to_le_bytes().into())),
        Some(("float", value)) => Ok(Arg::Value(value.parse::<f32>()?.to_le_bytes().into())),
        Some(("floats", count)) => buffer(count, &mut || random.f32().to_bits()),
        Some(("words", count)) => buffer(count, &mut || random.u32(..)),
        _ => bail!("`{text}` is not an argument"),
    }
}
