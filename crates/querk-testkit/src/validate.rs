//! The SPIRV-Tools programs and the glslang on PATH.

use std::fs;
use std::process::Command;

use anyhow::Result;
use querk_spirv::binary;

use crate::tool;

/// The environment of querk's default target.
const DEFAULT_ENVIRONMENT: &str = "vulkan1.1";

/// Has `spirv-val` check a module for Vulkan 1.1, or for the first that takes its version.
pub fn validate(words: &[u32]) -> Result<()> {
    let environment = match binary::Header::parse(words)?.version.minor {
        ..=3 => DEFAULT_ENVIRONMENT,
        4 | 5 => "vulkan1.2",
        _ => "vulkan1.3",
    };
    validate_for(words, environment)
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
