//! The command line. Compiler flags keep their usual single-dash spelling, which clap cannot
//! express, so they are set aside before it sees the rest.

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, ValueEnum};
use querk_base::{LaunchSize, Options};

use crate::Failure;
use crate::depfile::Depfile;
use crate::opt::OptArgs;

#[derive(Parser)]
#[command(name = "querk", version, about = "Compiles OpenCL C, HIP and LLVM IR kernels to SPIR-V")]
#[command(defer = true)]
pub(crate) enum Command {
    /// Compile kernel files
    Compile(CompileArgs),
    /// Compile a folder of kernel files in parallel, as its querk.toml says
    Build(BuildArgs),
    /// Report errors, races and barrier mistakes, and write no module
    Check(CheckArgs),
    /// Describe a diagnostic's code, or list the codes
    Explain {
        /// As in a diagnostic's brackets, such as undeclared-name
        code: Option<String>,
    },
    /// Optimise any SPIR-V module, with the flags of spirv-opt
    #[command(version, args_override_self = true)]
    Opt(OptArgs),
    /// Compile a kernel and launch it on a Vulkan or OpenCL device
    Run(RunArgs),
    /// Run a program with querk as its OpenCL driver
    Exec(ExecArgs),
    /// Build a CUDA or HIP program, with the flags of nvcc or hipcc
    #[command(override_help = querk_cc::HELP)]
    Cc,
    /// List the Vulkan devices, and what each lacks
    Devices,
    /// Serve an editor, with the language server protocol on standard input and output
    Lsp {
        /// Accepted because some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

#[derive(Args)]
pub(crate) struct CompileArgs {
    /// OpenCL C (.cl), HIP (.hip, .cu), LLVM IR (.ll, .bc) or SPIR-V (.spv)
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// The output file (- for standard output), or a folder for several inputs
    /// [default: NAME.spv, or standard output for text]
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    pub(crate) emit: Emit,
    /// Print where the time went
    #[arg(long)]
    pub(crate) time: bool,
    /// Print what was done to loop nests, and what could not be done
    #[arg(long)]
    pub(crate) remarks: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Emit {
    /// A SPIR-V module
    #[default]
    Spv,
    /// SPIR-V assembly
    Spvasm,
    /// The preprocessed source
    Pp,
    /// The syntax trees
    Ast,
    /// Each kernel's optimised IR
    Ir,
    /// Each function's loops, with their counters and trip counts
    Loops,
    /// Each function's polyhedral model and dependences
    Scops,
    /// The kernels' arguments and bindings
    Reflection,
    /// The same, as JSON
    ReflectionJson,
}

#[derive(Args)]
pub(crate) struct BuildArgs {
    /// The project's folder
    #[arg(default_value = ".")]
    pub(crate) dir: PathBuf,
    /// Where the modules go [default: querk.toml's out-dir, or DIR/querk-out]
    #[arg(long, value_name = "DIR")]
    pub(crate) out_dir: Option<PathBuf>,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Keep running, and rebuild what each edit touches
    #[arg(long)]
    pub(crate) watch: bool,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Kernel files, or folders of them
    #[arg(required = true, value_name = "FILE")]
    pub(crate) paths: Vec<PathBuf>,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: CheckFormat,
    /// The number of work-items [default: querk.toml's, or what each kernel suggests]
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub(crate) global_size: Option<LaunchSize>,
    /// The size of a work-group, for kernels without reqd_work_group_size
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub(crate) local_size: Option<LaunchSize>,
    /// Also say whether each kernel is proven race-free, and list what is undecided
    #[arg(long)]
    pub(crate) strict: bool,
    /// Also give hints on speed
    #[arg(long)]
    pub(crate) hints: bool,
    /// Print how long each kernel takes to check for races
    #[arg(long)]
    pub(crate) time: bool,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum CheckFormat {
    /// With source lines, on standard error
    #[default]
    Human,
    /// One JSON object a line
    Json,
    /// A SARIF 2.1.0 log
    Sarif,
}

#[derive(Args)]
pub(crate) struct RunArgs {
    /// A kernel file, or a compiled .spv module
    pub(crate) file: PathBuf,
    /// The kernel's name
    pub(crate) kernel: String,
    /// The number of work-items
    #[arg(long, required = true, value_name = "X[,Y[,Z]]", value_delimiter = ',')]
    pub(crate) global_size: Vec<u32>,
    /// The size of a work-group
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',')]
    pub(crate) local_size: Vec<u32>,
    /// One for each of the kernel's parameters, in order or as NAME=SPEC; see --help
    #[arg(long = "arg", value_name = "SPEC", long_help = querk_run::SPEC_HELP)]
    pub(crate) args: Vec<String>,
    /// A device's number, or part of its name
    #[arg(long)]
    pub(crate) device: Option<String>,
    /// Run on the interpreter, and report races and bad accesses
    #[arg(long, conflicts_with = "device")]
    pub(crate) check: bool,
    /// Print how long the kernel takes on the device; the outputs are still those of one launch
    #[arg(long, conflicts_with = "check")]
    pub(crate) time: bool,
    /// The number of launches that --time measures
    #[arg(long, value_name = "N", default_value = "10", requires = "time")]
    pub(crate) repeat: NonZeroU32,
    /// The number of launches before those
    #[arg(long, value_name = "N", default_value = "1", requires = "time")]
    pub(crate) warmup: NonZeroU32,
    /// How far a float may be from what :expect= gives
    #[arg(long, value_name = "X", value_parser = crate::run::parse_tolerance)]
    pub(crate) atol: Option<f64>,
    /// How much further, as a fraction of the expected number
    #[arg(long, value_name = "X", value_parser = crate::run::parse_tolerance)]
    pub(crate) rtol: Option<f64>,
    /// Also accept a float that is within this many units in the last place
    #[arg(long, value_name = "N")]
    pub(crate) ulp: Option<u64>,
}

#[derive(Args)]
pub(crate) struct ExecArgs {
    /// A device's number, or part of its name
    #[arg(long)]
    pub(crate) device: Option<String>,
    /// Run its kernels on the interpreter, and report races and bad accesses
    #[arg(long, conflicts_with = "device")]
    pub(crate) check: bool,
    /// Note its sources, flags and launches under .querk, for `querk check` and the editor
    #[arg(long)]
    pub(crate) record: bool,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    pub(crate) command: Vec<OsString>,
}

/// The command line with all its help, from which man pages and shell completions are made too.
pub fn definition() -> clap::Command {
    // `-h` has the main flags, and `--help` has them all.
    let with_flags = |command: clap::Command, more: &str| {
        let [main, all] = [Options::MAIN_FLAGS, Options::FLAGS].map(|it| it.help() + "\n\n" + more);
        command.after_help(main).after_long_help(all)
    };
    Command::command().mut_subcommands(|command| match command.get_name() {
        "compile" => with_flags(command, &Depfile::FLAGS.help()),
        "build" | "check" | "run" => with_flags(command, ""),
        _ => command,
    })
}

/// Whether a word that clap might take for one of its own is a compiler flag.
fn is_flag(word: &OsString) -> bool {
    word.to_str().is_some_and(|word| Options::FLAGS.has(word))
}

fn takes_next_word(flag: &str) -> bool {
    Options::FLAGS.takes_next_word(flag) || Depfile::FLAGS.takes_next_word(flag)
}

pub(crate) fn as_text(word: OsString) -> Result<String, Failure> {
    word.into_string().map_err(|word| Failure::Usage(format!("{word:?} is not valid UTF-8")))
}

/// The command, and its compiler flags. Exits if clap rejects the rest, or was asked for help.
pub(crate) fn parse(args: Vec<OsString>) -> Result<(Command, Vec<String>), Failure> {
    let (mut own, mut flags) = (Vec::new(), Vec::new());
    let mut args = args.into_iter();
    while let Some(word) = args.next() {
        match word.as_encoded_bytes() {
            b"--" => own.extend([word].into_iter().chain(args.by_ref())),
            [b'-', letter, ..] if !b"-ojhV".contains(letter) || is_flag(&word) => {
                let flag = as_text(word)?;
                let value = takes_next_word(&flag).then(|| args.next()).flatten();
                flags.push(flag);
                flags.extend(value.map(as_text).transpose()?);
            }
            _ => own.push(word),
        }
    }
    // To clap a request for help is an error too. Only then is the help on flags worth writing.
    let command = Command::try_parse_from(&own).unwrap_or_else(|error| {
        definition().try_get_matches_from(&own).err().unwrap_or(error).exit()
    });
    Ok((command, flags))
}
