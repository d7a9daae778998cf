//! What the fuzz targets share. `docs/testing.md` says how to run them.

mod mutate;
mod stack;

use std::sync::Mutex;

use querk_base::{Code, Diagnostic, Options, Style, Unit};
use querk_queries::Compiler;

pub use self::mutate::{mutate_module, mutate_text};
pub use self::stack::on_large_stack;

/// A database spares each input the headers and the library, but it only grows.
const INPUTS_PER_DATABASE: usize = 200;

/// The flags that between them reach each back end.
pub const BACK_ENDS: &[&[&str]] = &[
    &["-cl-std=CL3.0"],
    &["-O0", "-cl-std=CL1.2"],
    &["-arch=spir64", "-physical-storage-buffers", "-cl-std=CL2.0"],
    &["--target=opencl", "-cl-std=CL3.0"],
];

struct Kept {
    db: Compiler,
    /// One for each list of flags.
    units: Vec<Unit>,
    inputs: usize,
}

/// Makes `bytes` the text of the file `name`, and gives `work` its unit. The input's length picks
/// the flags, so that any source file is a seed.
pub fn with_source(name: &str, flags: &[&[&str]], bytes: &[u8], work: fn(&Compiler, Unit)) {
    static KEPT: Mutex<Option<Kept>> = Mutex::new(None);

    let text = String::from_utf8_lossy(bytes);
    if names_other_folder(&text) {
        return;
    }
    let open = || {
        let db = Compiler::new();
        let unit = |flags| db.unit(name, &Options::from_flags(flags, "").expect("valid flags"));
        Kept { units: flags.iter().copied().map(unit).collect(), db, inputs: 0 }
    };
    on_large_stack(bytes, || {
        let mut slot = KEPT.lock().expect("a panic ends the process");
        let mut kept =
            slot.take().filter(|it| it.inputs < INPUTS_PER_DATABASE).unwrap_or_else(open);
        kept.db.set_text(name, text);
        work(&kept.db, kept.units[bytes.len() % flags.len()]);
        kept.inputs += 1;
        *slot = Some(kept);
    });
}

/// An `#include` of such a path would make the outcome depend on the machine.
pub fn names_other_folder(text: &str) -> bool {
    text.contains("include") && ["\"/", "</", "../"].iter().any(|start| text.contains(start))
}

/// Gives a stored object or program the checksum of its body, or every mutant would stop there.
/// `start` is what its first line has before the checksum.
pub fn with_checksum(start: &str, body: &str) -> String {
    format!("{start} {:08x}\n{body}", crc32fast::hash(body.as_bytes()))
}

pub fn compile_and_check(db: &Compiler, unit: Unit) {
    assert_no_fault(db, &db.compile(unit).diagnostics);
    assert_no_fault(db, &db.check(unit));
}

/// The database turns a panic into a diagnostic, which the fuzzer must see as a crash.
pub fn assert_no_fault(db: &Compiler, diagnostics: &[Diagnostic]) {
    if let Some(fault) = diagnostics.iter().find(|it| it.code == Code::InternalError) {
        panic!("{}", fault.message);
    }
    // Rendering is slow, and tests that a location lies within its file.
    for diagnostic in diagnostics.first().into_iter().chain(diagnostics.last()) {
        diagnostic.render(db.base(), Style::Plain);
    }
}
