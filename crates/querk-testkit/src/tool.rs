//! Runs an outside program.

use std::io::{ErrorKind, Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// The program's standard output. A failure carries what it printed.
pub(crate) fn run(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let name = command.get_program().to_string_lossy().into_owned();
    // Unlike a pipe, a file cannot block while the program fills its output.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let output = match command.stdin(stdin).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`{name}` is not on PATH: run `cargo xtask test`, which installs it")
        }
        result => result.with_context(|| format!("cannot run `{name}`"))?,
    };
    // glslang complains on its standard output.
    let log = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
    let complaint = String::from_utf8_lossy(log);
    ensure!(output.status.success(), "{name}: {} ({})", complaint.trim_end(), output.status);
    Ok(output.stdout)
}
