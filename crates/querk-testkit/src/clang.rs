//! The clang on PATH, as a source of LLVM IR.

use std::process::Command;

use anyhow::Result;

use crate::tool;

/// Both the program and its Debian package.
pub const CLANG: &str = "clang-19";

/// The IR text for OpenCL C source. `flags` must name a `--target`.
pub fn llvm_ir(source: &str, flags: &[&str]) -> Result<String> {
    let mut command = Command::new(CLANG);
    command.args(["-x", "cl", "-S", "-emit-llvm", "-w"]).args(flags).args(["-", "-o", "-"]);
    Ok(String::from_utf8(tool::run(&mut command, source.as_bytes())?)?)
}

/// The IR text for a generated program. Those overflow signed integers and pun types.
pub fn generated_llvm_ir(program: &str, level: &str) -> Result<String> {
    llvm_ir(program, &["--target=spir64", "-fwrapv", "-fno-strict-aliasing", &format!("-O{level}")])
}
