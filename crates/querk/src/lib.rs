//! The commands `querk` and `querk-clspv`. They are a library only so that they can share code,
//! and `cargo xtask compile` can call it.
//!
//! Internal to querk: the API may change in any release. To embed the compiler, use `querk-db`.

mod batch;
mod build;
mod cc;
mod check;
mod cli;
pub mod clspv;
mod compile;
mod depfile;
mod devices;
mod exec;
mod explain;
mod installation;
mod opt;
mod output;
mod run;
mod run_checks;
mod timing;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use querk_queries::threads;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::Command;
pub use crate::cli::definition;
pub use crate::installation::{driver_name, runtime_name};
use crate::output::report;

/// Why a command did not succeed.
#[derive(Debug, PartialEq, thiserror::Error)]
enum Failure {
    /// The input has errors, which have been shown.
    #[error("the input has errors")]
    Reported,
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Usage(String),
    /// A rendered diagnostic about `querk.toml`.
    #[error("{0}")]
    Config(String),
    /// A program that querk ran has ended with this status.
    #[error("the program failed")]
    Status(u8),
}

impl Failure {
    fn report(&self) {
        match self {
            Failure::Reported | Failure::Status(_) => {}
            Failure::Config(diagnostic) => report(&format!("{diagnostic}\n")),
            Failure::Input(_) | Failure::Usage(_) => report(&format!("error: {self}")),
        }
    }
}

/// Runs a command line, which starts with the program's name, and gives the exit status.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let args: Vec<OsString> = args.into_iter().collect();
    let result = match cc::recognize(&args) {
        Some((persona, args)) => run_command(|| cc::cc(persona, args)),
        None => opt::expand(args).and_then(cli::parse).and_then(|(command, flags)| match command {
            // It compiles nothing, and the program would inherit the raised limit on the stack.
            Command::Exec(_) => execute(command, flags),
            _ => run_command(|| execute(command, flags)),
        }),
    };
    let Err(failure) = result else { return 0 };
    failure.report();
    match failure {
        Failure::Usage(_) => 2,
        Failure::Status(status) => status,
        _ => 1,
    }
}

/// Runs `work` with logging set up, on a stack that is deep enough for any input. A panic there has
/// already printed its message.
fn run_command<E: From<Failure> + Send>(
    work: impl FnOnce() -> Result<(), E> + Send,
) -> Result<(), E> {
    // A new thread takes over this one's log, so that must be there first.
    start_logging()?;
    let guarded = || catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Failure::Reported.into()));
    if threads::deepen_main_stack() {
        return guarded();
    }
    threads::on_deep_stack(guarded)
        .map_err(|error| Failure::Input(format!("cannot start a thread: {error}")))?
}

fn execute(command: Command, flags: Vec<String>) -> Result<(), Failure> {
    match command {
        Command::Compile(args) => compile::compile(&args, &flags),
        Command::Build(args) => build::build(&args, &flags),
        Command::Check(args) => check::check(&args, &flags),
        Command::Explain { code } => explain::explain(code.as_deref(), &flags),
        Command::Opt(args) => opt::opt(&args, &flags),
        Command::Run(args) => run::run(args, &flags),
        Command::Exec(args) => exec::exec(&args, &flags),
        Command::Cc => Err(Failure::Usage("the flags of `querk cc` go after `cc`".to_owned())),
        Command::Devices => devices::devices(&flags),
        Command::Lsp { .. } => serve(&flags),
    }
}

fn serve(flags: &[String]) -> Result<(), Failure> {
    if let Some(flag) = flags.first() {
        return Err(Failure::Usage(format!(
            "the server takes its flags from querk.toml, not `{flag}`"
        )));
    }
    match querk_lsp::serve(std::io::BufReader::new(std::io::stdin()), std::io::stdout()) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Failure::Input("the editor left without `shutdown`".to_owned())),
        Err(error) => Err(Failure::Input(format!("cannot start the server: {error}"))),
    }
}

fn start_logging() -> Result<(), Failure> {
    let Ok(filter) = std::env::var("QUERK_LOG") else { return Ok(()) };
    let filter: Targets =
        filter.parse().map_err(|error| Failure::Usage(format!("QUERK_LOG: {error}")))?;
    let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry().with(log.with_filter(filter)).init();
    Ok(())
}

/// A database that is never dropped: the process is about to end, and freeing takes time.
fn database() -> std::mem::ManuallyDrop<querk_queries::Compiler> {
    std::mem::ManuallyDrop::new(querk_queries::Compiler::new())
}

fn options(flags: &[String]) -> Result<querk_base::Options, Failure> {
    querk_base::Options::from_flags(flags, "").map_err(|error| Failure::Usage(error.to_string()))
}

/// A module that is given as input is of its own flavour, which `--target` must not contradict.
fn check_flavour(file: &Path, words: &[u32], flags: &[String]) -> Result<(), Failure> {
    let is_for_opencl = querk_interface::is_for_opencl(words);
    let own = if is_for_opencl { "--target=opencl" } else { "--target=vulkan" };
    let [own_first, own_last] = [[&[own.to_owned()], flags], [flags, &[own.to_owned()]]];
    if options(&own_first.concat())? == options(&own_last.concat())? {
        return Ok(());
    }
    let (own, other) = if is_for_opencl { ("OpenCL", "Vulkan") } else { ("Vulkan", "OpenCL") };
    Err(Failure::Input(format!(
        "{}: the module is for {own}, and querk cannot turn it into one for {other}",
        file.display()
    )))
}
