//! Reading binary input, and writing results and messages.

mod destination;

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use querk_base::{Diagnostic, Style};
use querk_queries::Compiler;

use self::destination::Destination;
pub(crate) use self::destination::{MAX_LINKS, Replaced, collide};
use crate::Failure;

/// Prints a line to standard error. If that is closed, there is nobody to tell.
pub(crate) fn report(message: &str) {
    // In one piece, since standard error has no buffer.
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub(crate) fn report_diagnostics(db: &Compiler, diagnostics: &[Diagnostic]) {
    report_rendered(&rendered(db, diagnostics, is_colored()));
}

pub(crate) fn rendered(db: &Compiler, diagnostics: &[Diagnostic], colored: bool) -> Vec<String> {
    diagnostics.iter().map(|diagnostic| diagnostic.render(db.base(), style(colored))).collect()
}

pub(crate) fn report_rendered(diagnostics: &[String]) {
    for diagnostic in diagnostics {
        report(&format!("{diagnostic}\n"));
    }
}

pub(crate) fn style(is_colored: bool) -> Style {
    if is_colored { Style::Colored } else { Style::Plain }
}

pub(crate) fn is_colored() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Input(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// `-` is standard input.
pub(crate) fn read_input(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut piped = Vec::new();
    let bytes = match path == "-" {
        true => io::stdin().read_to_end(&mut piped).map(|_| piped),
        false => fs::read(path),
    };
    bytes.map_err(|error| Failure::Input(format!("cannot read `{}`: {error}", path.display())))
}

/// `-` is standard output.
pub(crate) fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if path == "-" { print(bytes) } else { write_file(path, bytes) }
}

/// Gives `path` these contents, or leaves it as it was. Missing folders are created.
pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    replace(path, bytes)
        .map_err(|error| Failure::Input(format!("cannot write `{}`: {error}", path.display())))
}

/// What an earlier run left at `path`, if that is a file. Reading a pipe would wait for ever.
pub(crate) fn read_previous(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}

/// As [`write_file`], but a file with these contents keeps its date. Returns whether it wrote.
pub(crate) fn update_file(path: &Path, bytes: &[u8]) -> Result<bool, Failure> {
    let is_current = holds(path, bytes).unwrap_or(false);
    if !is_current {
        write_file(path, bytes)?;
    }
    Ok(!is_current)
}

/// Reads no further than the first difference.
fn holds(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    const STEP: usize = 16 << 10;
    let existing = fs::metadata(path)?;
    if !existing.is_file() || existing.len() != bytes.len() as u64 {
        return Ok(false);
    }
    let (mut file, mut buffer) = (fs::File::open(path)?, vec![0; STEP]);
    for part in bytes.chunks(STEP) {
        file.read_exact(&mut buffer[..part.len()])?;
        if buffer[..part.len()] != *part {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = &match Destination::of(path)? {
        // The caller has chosen whether to truncate or append, and may write more after us.
        Destination::Descriptor(1) => {
            return io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
        }
        Destination::Descriptor(2) => return io::stderr().write_all(bytes),
        Destination::Descriptor(_) => {
            return fs::File::options().append(true).open(path)?.write_all(bytes);
        }
        Destination::Path(path) => path,
    };
    // Renaming over a device or a pipe would destroy it.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().unwrap_or(path);
    let create = |name: &Path| match fs::File::create_new(name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| fs::File::create_new(name))
        }
        created => created,
    };
    let mut temporary = tempfile::Builder::new().prefix(".querk").make_in(folder, create)?;
    temporary.as_file_mut().write_all(bytes)?;
    temporary.persist(path).map(drop).map_err(|failed| failed.error)
}
