//! LLVM bitcode, which LLVM's own `llvm-dis` turns into the text that querk reads.

use std::path::Path;
use std::process::{Command, Stdio};

pub(crate) const MAGIC: &[u8] = b"BC\xc0\xde";

/// The text of the bitcode in this file, or why there is none.
pub(crate) fn disassemble(path: &Path) -> Result<Vec<u8>, String> {
    let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
    let output = Command::new("llvm-dis").stdin(Stdio::from(file)).output().map_err(|error| {
        format!("it is LLVM bitcode, which needs `llvm-dis` on PATH to be read: {error}")
    })?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("`llvm-dis` refused it: {}", String::from_utf8_lossy(&output.stderr).trim()))
    }
}
