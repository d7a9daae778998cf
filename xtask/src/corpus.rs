//! `cargo xtask corpus`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use querk_run::Module;
use querk_testkit::{CLANG, pocl, validate, validator_version, vulkan_device};
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::querk::{self, Querk, Target};
use crate::units::{self, Selection, Unit};
use crate::{packages, repository, with_jobs};

/// How much of a failure's message the report shows.
const MESSAGE_LINES: usize = 12;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    querk: querk::Choice,
    /// Compile the LLVM IR that clang makes of each unit at this level, as in -O2
    #[arg(long, value_name = "LEVEL")]
    via_clang: Option<String>,
    /// Stop after validation
    #[arg(long)]
    no_pipelines: bool,
    /// The number of units to work on at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
}

pub(crate) struct Failure {
    /// One word for the table.
    pub(crate) verdict: &'static str,
    pub(crate) error: anyhow::Error,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let units = options.selection.units()?;
    println!("validator: {}", validator_version()?);
    if !options.no_pipelines {
        println!("driver: {}", driver(options.selection.target)?);
    }
    let corpus = packages::fetch(&units)?;
    let querk = options.querk.prepare()?;
    let modules = repository().join("target/corpus-modules");

    let width = units::name_width(&units);
    println!("\n{:width$}  kernels  {:8}  clspv", "unit", "querk");
    let check_and_print = |unit: &Unit| {
        let output = modules.join(&unit.path).with_extension("spv");
        let failure = check(options, &querk, unit, &corpus, &output).err();
        let verdict = failure.as_ref().map_or("ok", |failure| failure.verdict);
        println!("{:width$}  {:7}  {verdict:8}  {}", unit.name(), unit.kernels, unit.peer_result);
        Some((unit.name(), failure?))
    };
    let mut failures: Vec<_> = with_jobs(options.jobs, || {
        units.iter().par_bridge().filter_map(check_and_print).collect()
    })?;

    print_failures(&mut failures);
    let (total, passed) = (units.len(), units.len() - failures.len());
    let peer_passed = units.iter().filter(|unit| unit.peer_result == "ok").count();
    println!("\nquerk: {passed} of {total} ok. clspv, as recorded: {peer_passed} of {total} ok.");
    println!("The modules are in {}.", modules.display());
    ensure!(failures.is_empty(), "{} of {total} units failed", failures.len());
    Ok(())
}

fn driver(target: Target) -> Result<String> {
    target.prepare_driver()?;
    if target == Target::Opencl {
        return Ok(pocl()?.version());
    }
    let device = vulkan_device()?;
    Ok(device.driver().unwrap_or(device.name()).to_owned())
}

pub(crate) fn print_failures(failures: &mut [(String, Failure)]) {
    failures.sort_by(|a, b| a.0.cmp(&b.0));
    for (name, Failure { verdict, error }) in failures {
        println!("\n{name}: {verdict}");
        for line in format!("{error:#}").lines().take(MESSAGE_LINES) {
            println!("    {line}");
        }
    }
}

fn check(
    options: &Options,
    querk: &Querk,
    unit: &Unit,
    corpus: &Path,
    output: &Path,
) -> Result<(), Failure> {
    let fail = |verdict| move |error| Failure { verdict, error };
    let compile = || {
        fs::create_dir_all(output.parent().context("the output has no folder")?)?;
        // A module from an earlier run must not pass for this one's.
        if output.exists() {
            fs::remove_file(output)?;
        }
        let mut source = unit.path.clone();
        if let Some(level) = &options.via_clang {
            source = output.with_extension("ll");
            let mut clang = Command::new(CLANG);
            // At -O0, clang otherwise leaves out the body of an `inline` function.
            clang.args((level == "0").then_some("-fgnu89-inline"));
            clang.args(["--target=spir64", "-S", "-emit-llvm", "-w", &format!("-O{level}")]);
            querk::finish(
                clang.args(&unit.flags).arg(&unit.path).arg("-o").arg(&source).current_dir(corpus),
            )?;
        }
        let mut command = querk.compile(&options.selection.querk_flags(unit), &source, output);
        querk::finish(command.arg("-w").current_dir(corpus))?;
        querk::read_module(output)
    };
    let words = compile().map_err(fail("error"))?;
    validate(&words).map_err(fail("invalid"))?;
    check_kernel_count(&words, unit.kernels).map_err(fail("kernels"))?;
    if !options.no_pipelines {
        create_pipelines_in_child(output).map_err(fail("pipeline"))?;
    }
    Ok(())
}

pub(crate) fn check_kernel_count(words: &[u32], expected: usize) -> Result<()> {
    let found = Module::new(words)?.reflection().kernels.len();
    ensure!(found == expected, "reflection lists {found} kernels, not {expected}");
    Ok(())
}

pub(crate) fn create_pipelines_in_child(module: &Path) -> Result<()> {
    let output = Command::new(env::current_exe()?).arg("pipelines").arg(module).output()?;
    if output.status.success() {
        return Ok(());
    }
    let started = String::from_utf8_lossy(&output.stdout);
    let kernel = started.lines().last().unwrap_or("(none)");
    Err(anyhow!("kernel {kernel}, {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))
}

/// Prints each kernel's name first, so that the last name is the one that failed.
pub(crate) fn create_pipelines(path: &Path) -> Result<()> {
    let words = querk::read_module(path)?;
    let module = Module::new(&words)?;
    if module.is_for_opencl() {
        return Ok(pocl()?.create_kernels(&module)?);
    }
    let device = vulkan_device()?;
    for kernel in &module.reflection().kernels {
        println!("{}", kernel.name);
        device.create_pipeline(&module, &kernel.name)?;
    }
    Ok(())
}
