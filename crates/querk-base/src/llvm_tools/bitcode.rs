//! LLVM bitcode, which LLVM's own `llvm-dis` turns into the text that querk reads.

use std::io::{self, Seek, Write};
use std::process::{Command, Output};

pub(crate) const MAGIC: &[u8] = b"BC\xc0\xde";

/// The text of this bitcode, or why there is none.
pub(crate) fn disassemble(bitcode: &[u8]) -> Result<Vec<u8>, String> {
    let output = run(bitcode).map_err(|error| {
        format!("it is LLVM bitcode, which needs `llvm-dis` on PATH to be read: {error}")
    })?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("`llvm-dis` refused it: {}", String::from_utf8_lossy(&output.stderr).trim()))
    }
}

fn run(bitcode: &[u8]) -> io::Result<Output> {
    // Unlike a pipe, a file needs no thread to feed it while the output is read.
    let mut input = tempfile::tempfile()?;
    input.write_all(bitcode)?;
    input.rewind()?;
    Command::new("llvm-dis").stdin(input).output()
}
