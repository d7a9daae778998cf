//! Tasks for developing querk, run as `cargo xtask`. This crate is internal to querk.

mod applications;
mod apt;
mod bench;
mod bench_editor;
mod cases;
mod conformance;
mod corpus;
mod differential;
mod dist;
mod driver;
mod editors;
mod gpu;
mod install;
mod modules;
mod nabu;
mod neovim;
mod packages;
mod passes;
mod pocl;
mod polly;
mod prefix;
mod python;
mod querk;
mod races;
mod requirements;
mod shader_races;
mod shaders;
mod swiftshader;
mod test;
mod units;
mod verdicts;
mod warps;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Tasks for developing querk")]
enum Task {
    /// Compile a folder of kernels; the same as `querk build`
    #[command(disable_help_flag = true)]
    Compile {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Install what the tests need, then run them all
    Test(test::Options),
    /// Compile real applications' kernels, validate them and create their pipelines
    Corpus(corpus::Options),
    /// Compile nabu's CUDA kernels for both targets, run one, and measure the time beside clang's
    Nabu(nabu::Options),
    /// Optimise real shaders, and check that they stay valid and keep their interface
    Shaders(shaders::Options),
    /// Delete each barrier of real compute shaders, and see whether querk finds the races
    ShaderRaces(shader_races::Options),
    /// Measure querk's time and memory on the corpus, beside the clspv or spirv-opt on PATH
    Bench(bench::Options),
    /// Measure the language server's time and memory for an edit, beside clangd
    BenchEditor(bench_editor::Options),
    /// Compare querk with the host's C compiler on generated programs, or shaders before and after `opt`
    Differential(differential::Options),
    /// Run generated kernels on the interpreter, before and after each pass
    Passes(passes::Options),
    /// Run generated warp-level kernels on the interpreter, and on lavapipe or SwiftShader
    Warps(warps::Options),
    /// Compare querk's errors with clang's, on mutated kernels
    Verdicts(verdicts::Options),
    /// Delete barriers, and count the races that querk finds of those that Oclgrind confirms
    Races(races::Options),
    /// Check that querk models every loop of the affine benchmarks that Polly models
    Polly(polly::Options),
    /// Check querk against the OpenCL C specification, on lavapipe
    Conformance(conformance::Options),
    /// Run real OpenCL applications through `querk exec`, and judge them beside PoCL
    Applications(applications::Options),
    /// Run the execution cases, generated kernels and the benchmarks on every Vulkan device
    Gpu(gpu::Options),
    /// Run the execution cases on SwiftShader, and name those that it lacks features for
    Swiftshader(swiftshader::Options),
    /// Install the programs and the OpenCL driver, with shell completions, man pages and the manual
    Install(install::Options),
    /// Make an archive and a wheel of the programs and the driver, with shell completions, man pages and the manual
    Dist(dist::Options),
    /// Check the editors' set-up code with tsc, eslint and luacheck
    LintEditors,
    /// Check the Python in test-data and xtask with ruff and mypy
    LintPython,
    /// Package the VS Code extension as target/querk.vsix
    Vscode,
    /// Drive the language server from headless Neovim
    Neovim(neovim::Options),
    /// Create a module's pipelines, in a process that the driver is free to crash
    #[command(hide = true)]
    Pipelines { module: PathBuf },
    /// Run the execution cases on the test device, for `gpu`
    #[command(hide = true)]
    Cases(querk::Choice),
    /// Be the OpenCL host program of `bench --drivers`
    #[command(hide = true)]
    OpenclKernels(bench::kernels::Options),
    /// Have RADV compile a module, for `bench --gpu-code`
    #[command(hide = true)]
    Radv(bench::gpu_code::radv::Options),
    /// Run nabu's `rotate` from this module, and compare it with the reference
    #[command(hide = true)]
    NabuRotation { module: PathBuf },
    /// Be the OpenCL host program of `bench --hosts` or `bench --rounds`
    #[command(hide = true)]
    OpenclHost { work: bench::launches::Work },
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Compile { args } => {
            return ::querk::main(["querk", "build"].map(OsString::from).into_iter().chain(args))
                .into();
        }
        Task::Test(options) => test::run(&options),
        Task::Corpus(options) => corpus::run(&options),
        Task::Nabu(options) => nabu::run(&options),
        Task::ShaderRaces(options) => shader_races::run(&options),
        Task::Shaders(options) => shaders::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::BenchEditor(options) => bench_editor::run(&options),
        Task::Differential(options) => differential::run(&options),
        Task::Passes(options) => passes::run(&options),
        Task::Warps(options) => warps::run(&options),
        Task::Verdicts(options) => verdicts::run(&options),
        Task::Races(options) => races::run(&options),
        Task::Polly(options) => polly::run(&options),
        Task::Conformance(options) => conformance::run(&options),
        Task::Applications(options) => applications::run(&options),
        Task::Swiftshader(options) => swiftshader::run(&options),
        Task::Install(options) => install::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::LintEditors => editors::lint(),
        Task::LintPython => python::lint(),
        Task::Vscode => editors::package_vscode(),
        Task::Neovim(options) => neovim::run(&options),
        Task::Pipelines { module } => corpus::create_pipelines(&module),
        Task::Gpu(options) => gpu::run(&options),
        Task::Cases(choice) => cases::on_test_device(&choice),
        Task::OpenclKernels(options) => bench::kernels::run(&options),
        Task::Radv(options) => bench::gpu_code::radv::run(&options),
        Task::NabuRotation { module } => nabu::rotation::check(&module),
        Task::OpenclHost { work } => bench::launches::run(work),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the repository")
}

/// Cargo put this program in the target folder, wherever that is configured to be.
fn target_folder() -> Result<PathBuf> {
    let xtask = std::env::current_exe()?;
    Ok(xtask.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}

/// Runs `work` with rayon limited to this many threads.
fn with_jobs<T: Send>(jobs: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
    Ok(pool.context("cannot start threads")?.install(work))
}

/// Starts this program again with the same arguments, in an optimised build. That is for tasks which
/// run the compiler within their own process.
fn run_optimized() -> Result<()> {
    let (shell, cargo) = (xshell::Shell::new()?, env!("CARGO"));
    shell.change_dir(repository());
    let command = xshell::cmd!(shell, "{cargo} run --quiet --profile profiling --package xtask --");
    Ok(command.args(std::env::args_os().skip(1)).run()?)
}
