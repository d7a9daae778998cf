//! The SPIRV-Tools programs and the glslang on PATH.

use std::fs;
use std::process::Command;

use anyhow::Result;
use querk_interface::{binary, is_for_opencl};
use spirv::{Capability, Op};

use crate::tool;

/// The environment of querk's default target.
const DEFAULT_ENVIRONMENT: &str = "vulkan1.1";

/// Has `spirv-val` check a module for Vulkan 1.1, or for the first that takes its version. One of the
/// Kernel flavour is checked for OpenCL.
pub fn validate(words: &[u32]) -> Result<()> {
    if is_for_opencl(words) {
        return validate_for(words, opencl_environment(words)?);
    }
    let environment = match binary::Header::parse(words)?.version.minor {
        ..=3 => DEFAULT_ENVIRONMENT,
        4 | 5 => "vulkan1.2",
        _ => "vulkan1.3",
    };
    validate_for(words, environment)
}

/// `spirv-val` knows OpenCL only up to 2.2, and none of its extensions.
fn opencl_environment(words: &[u32]) -> Result<&'static str> {
    let of_extensions = [Capability::Float16, Capability::Int64Atomics].map(|it| it as u32);
    let mut capabilities =
        binary::instructions(words)?.flatten().filter(|it| it.op() == Some(Op::Capability));
    let is_extended =
        capabilities.any(|it| it.operands.iter().any(|it| of_extensions.contains(it)));
    let is_newer = binary::Header::parse(words)?.version.minor > 2;
    Ok(if is_extended || is_newer { "spv1.4" } else { "opencl2.2" })
}

/// `environment` is a value of `spirv-val --target-env`.
pub fn validate_for(words: &[u32], environment: &str) -> Result<()> {
    let bytes = binary::bytes_from_words(words);
    tool::run(Command::new("spirv-val").args(["--target-env", environment, "-"]), &bytes)?;
    Ok(())
}

pub fn validator_version() -> Result<String> {
    let output = tool::run(Command::new("spirv-val").arg("--version"), &[])?;
    Ok(String::from_utf8_lossy(&output).lines().next().unwrap_or_default().to_owned())
}

/// Has `spirv-as` assemble a module for Vulkan 1.1.
pub fn assemble(text: &str) -> Result<Vec<u32>> {
    let arguments = ["--target-env", DEFAULT_ENVIRONMENT, "-", "-o", "-"];
    let bytes = tool::run(Command::new("spirv-as").args(arguments), text.as_bytes())?;
    Ok(binary::words_from_bytes(&bytes)?)
}

/// What `spirv-opt -O` makes of a module.
pub fn peer_optimize(words: &[u32], environment: &str) -> Result<Vec<u32>> {
    let mut command = Command::new("spirv-opt");
    command.arg(format!("--target-env={environment}")).args(["-O", "-", "-o", "-"]);
    Ok(binary::words_from_bytes(&tool::run(&mut command, &binary::bytes_from_words(words))?)?)
}

/// Has `glslangValidator` compile a shader, without optimising it. `stage` is such as `comp`.
pub fn compile_glsl(source: &str, stage: &str, flags: &[&str]) -> Result<Vec<u32>> {
    let output = tempfile::NamedTempFile::new()?;
    let mut command = Command::new("glslangValidator");
    command.args(["--stdin", "-V", "-S", stage]).args(flags).arg("-o").arg(output.path());
    tool::run(&mut command, source.as_bytes())?;
    Ok(binary::words_from_bytes(&fs::read(output.path())?)?)
}
