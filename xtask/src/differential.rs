//! `cargo xtask differential`.

use std::fs;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use querk_opt::Pass;
use querk_testkit::{
    NestKernel, Trial, check_cpp_seeds, check_glsl_seeds, check_nest_seeds, check_opencl_seeds,
    check_seeds, check_variant_seeds, generate, generate_cpp, generate_glsl, generated_llvm_ir,
    variant_subject,
};
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::passes::lower;
use crate::querk::{self, Querk, Target};
use crate::with_jobs;

/// The number of seeds between two lines of progress.
const BATCH: u64 = 25;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The number of programs
    #[arg(long, default_value_t = 100)]
    seeds: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// Run GLSL shaders before and after `querk opt`, in these ways or else in all
    #[arg(long, value_name = "TRIAL", num_args = 0..)]
    glsl: Option<Vec<GlslTrial>>,
    /// Run kernels with loop nests on the interpreter, as C and on lavapipe
    #[arg(long, conflicts_with = "glsl")]
    nests: bool,
    /// Launch kernels through the runtime with changing overlap, alignment and sizes, beside the interpreter
    #[arg(long, conflicts_with_all = ["glsl", "nests", "via_clang", "target"])]
    launches: bool,
    /// Run C++ device code on the interpreter, and on the host as clang++ compiles it
    #[arg(long, conflicts_with_all = ["glsl", "nests", "launches", "via_clang", "target"])]
    cpp: bool,
    /// Compile the LLVM IR that clang makes of each program at this level, as in -O2
    #[arg(long, value_name = "LEVEL", conflicts_with = "glsl")]
    via_clang: Option<String>,
    /// The target to compile for; OpenCL's modules run on PoCL
    #[arg(long, value_enum, default_value_t, conflicts_with_all = ["glsl", "nests"])]
    target: Target,
    /// Print the first seed's program, and check nothing
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    querk: querk::Choice,
    /// The number of programs to work on at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum GlslTrial {
    /// At -O
    Speed,
    /// At -Os
    Size,
    /// With a random list of passes
    Passes,
    /// At -O, from the output of spirv-opt -O
    AfterPeer,
}

fn trials<'a>(chosen: &[GlslTrial], passes: &'a [&'a str]) -> Vec<Trial<'a>> {
    let chosen = if chosen.is_empty() { GlslTrial::value_variants() } else { chosen };
    let trial = |chosen: &GlslTrial| match chosen {
        GlslTrial::Speed => Trial::Level("-O"),
        GlslTrial::Size => Trial::Level("-Os"),
        GlslTrial::Passes => Trial::Passes(passes),
        GlslTrial::AfterPeer => Trial::AfterPeer,
    };
    chosen.iter().map(trial).collect()
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if options.print {
        let generate = match options.glsl {
            Some(_) => generate_glsl,
            None if options.nests => |seed| NestKernel::new(seed).source(),
            None if options.launches => variant_subject,
            None if options.cpp => generate_cpp,
            None => generate,
        };
        print!("{}", generate(options.first));
        return Ok(());
    }
    // The compiler and the interpreter run within this program, so it must be optimised itself.
    if options.cpp && cfg!(debug_assertions) {
        return crate::run_optimized();
    }
    let end = options.first.checked_add(options.seeds).context("the last seed exceeds 64 bits")?;
    if options.launches {
        let most = check_variant_seeds(options.first..end, &lower)?;
        println!(
            "All {} seeds agree with the interpreter, in at most {most} variants each.",
            options.seeds
        );
        return Ok(());
    }
    options.target.prepare_driver()?;
    let querk = options.querk.prepare()?;
    let compile = |source: &str, flags: &[&str]| {
        let words = match &options.via_clang {
            Some(level) => generated_llvm_ir(source, level)
                .and_then(|text| compile(&querk, &text, &[flags, &["-x", "ir"]].concat())),
            None => compile(&querk, source, flags),
        };
        words.map_err(|error| format!("{error:#}"))
    };
    let optimize = |words: &[u32], flag: &str| {
        querk.optimize(words, flag).map_err(|error| format!("{error:#}"))
    };
    let passes = Pass::ALL.map(Pass::name);
    let batch_fails = |&start: &u64| {
        let seeds = start..start.saturating_add(BATCH).min(end);
        let result = match &options.glsl {
            Some(chosen) => check_glsl_seeds(seeds.clone(), &trials(chosen, &passes), optimize),
            None if options.nests => check_nest_seeds(seeds.clone(), &lower, compile).map(drop),
            None if options.cpp => check_cpp_seeds(seeds.clone(), &lower, compile),
            None if options.target == Target::Opencl => check_opencl_seeds(seeds.clone(), compile),
            None => check_seeds(seeds.clone(), compile),
        };
        match &result {
            Ok(()) => println!("seeds {seeds:?}: ok"),
            Err(error) => println!("seeds {seeds:?}: failed\n{error:#}"),
        }
        result.is_err()
    };
    let starts = (options.first..end).step_by(BATCH as usize);
    let failed = with_jobs(options.jobs, || starts.par_bridge().filter(batch_fails).count())?;
    ensure!(failed == 0, "{failed} of {} batches of seeds failed", options.seeds.div_ceil(BATCH));
    let verdict = match options.glsl {
        Some(_) => "compute the same before and after",
        None if options.nests => "compute the same on the interpreter, as C and on the device",
        None if options.cpp => "compute the same on the interpreter as on the host",
        None => "agree with the C compiler, at -O0 and at -O",
    };
    println!("All {} seeds {verdict}.", options.seeds);
    Ok(())
}

fn compile(querk: &Querk, source: &str, flags: &[&str]) -> Result<Vec<u32>> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("seed.cl"), folder.path().join("seed.spv"));
    fs::write(&input, source)?;
    querk::finish(querk.compile(flags, &input, &output).arg("-w"))?;
    querk::read_module(&output)
}
