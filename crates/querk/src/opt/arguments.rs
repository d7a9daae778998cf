//! The command line of `querk opt`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use querk_base::Options;
use querk_opt::Pass;
use querk_spirv::binary::Version;

use super::flags::Requests;
use crate::Failure;

#[derive(Args)]
#[command(after_help = Options::LEVEL_FLAGS.help() + CONFIG_HELP)]
pub(crate) struct OptArgs {
    /// A SPIR-V module, or - for standard input
    #[arg(value_name = "IN", default_value = "-")]
    pub(super) input: PathBuf,
    /// The output file, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: PathBuf,
    /// Run only these passes, in this order
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_pass)]
    pub(super) passes: Vec<Pass>,
    /// Imply no level, and let -O and -Os remove an HLSL module's unused inputs and bindings
    #[arg(long)]
    pub(super) as_spirv_opt: bool,
    /// Print each function's IR after this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = parse_pass)]
    pub(super) print_after: Vec<Pass>,
    /// Print the module before each step, and at the end
    #[arg(long)]
    pub(super) print_all: bool,
    /// Verify the IR after each pass, and read the module back after each step
    #[arg(long)]
    pub(super) validate_after_all: bool,
    /// Refuse a module that is too new for this environment, such as vulkan1.2
    #[arg(long, value_name = "ENV", value_parser = parse_environment)]
    pub(super) target_env: Option<Version>,
    /// Fail if the result's bound on ids is over this
    #[arg(long, value_name = "N")]
    pub(super) max_id_bound: Option<u32>,
    /// Remove no variable that has a binding
    #[arg(long)]
    pub(super) preserve_bindings: bool,
    /// Remove no input or output, from the module or from an entry point
    #[arg(long)]
    pub(super) preserve_interface: bool,
    /// Print where the time went
    #[arg(long, visible_alias = "time-report")]
    pub(super) time: bool,
    #[command(flatten)]
    pub(super) requests: Requests,
}

const CONFIG_HELP: &str =
    "\n\n-Oconfig=FILE reads more flags from a file, in which # starts a comment.";

/// Turns `spirv-opt ARGS` into `querk opt ARGS`, and puts each `-Oconfig` file's flags in its place.
pub(crate) fn expand(mut args: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let program = args.first().and_then(|path| Path::new(path).file_stem());
    if program.is_some_and(|name| name == "spirv-opt") {
        args.splice(..1, ["querk", "opt", "--as-spirv-opt"].map(OsString::from));
    }
    let command = args.iter().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if command.is_none_or(|name| name != "opt") {
        return Ok(args);
    }
    let mut expanded = Vec::new();
    for word in args {
        match word.to_str().and_then(|word| word.strip_prefix("-Oconfig=")) {
            Some(path) => expanded.extend(read_config(path)?),
            None => expanded.push(word),
        }
    }
    Ok(expanded)
}

fn read_config(path: &str) -> Result<impl Iterator<Item = OsString> + use<>, Failure> {
    let unusable = |reason: &str| Failure::Input(format!("cannot read `{path}`: {reason}"));
    let text = std::fs::read_to_string(path).map_err(|error| unusable(&error.to_string()))?;
    let text = querk_base::without_byte_order_mark(&text).replace('\r', "\n");
    let words = shlex::split(&text).ok_or_else(|| unusable("a quote is not closed"))?;
    if words.iter().any(|word| word.starts_with("-Oconfig=")) {
        return Err(unusable("`-Oconfig` may not be used within such a file"));
    }
    Ok(words.into_iter().map(OsString::from))
}

/// The latest version of SPIR-V that an environment takes, as SPIRV-Tools names them.
fn parse_environment(name: &str) -> Result<Version, String> {
    let minor = match name.trim_end_matches("embedded") {
        "vulkan1.0" | "opencl1.2" | "opencl2.0" | "opencl2.1" => 0,
        "opengl4.0" | "opengl4.1" | "opengl4.2" | "opengl4.3" | "opengl4.5" => 0,
        "opencl2.2" => 2,
        "vulkan1.1" => 3,
        "vulkan1.1spv1.4" => 4,
        "vulkan1.2" => 5,
        "vulkan1.3" | "vulkan1.4" => 6,
        _ => match name.as_bytes() {
            [b's', b'p', b'v', b'1', b'.', minor @ b'0'..=b'6'] => minor - b'0',
            _ => return Err("expected a name such as vulkan1.2, spv1.4 or opencl2.2".to_owned()),
        },
    };
    Ok(Version { major: 1, minor })
}

fn parse_pass(name: &str) -> Result<Pass, String> {
    Pass::from_name(name)
        .ok_or_else(|| format!("expected one of {}", Pass::ALL.map(Pass::name).join(", ")))
}
