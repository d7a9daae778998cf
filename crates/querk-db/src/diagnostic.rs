//! Diagnostics as plain data.

use std::fmt;
use std::path::PathBuf;

use querk_base::{Db, Style};

use crate::Database;

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// There is no output.
    Error,
    /// The output is as usual.
    Warning,
    /// Advice on speed, given only with [`Options::with_hints`](crate::Options::with_hints).
    Hint,
    /// A verdict, given only with [`Options::with_proofs`](crate::Options::with_proofs).
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "hint",
            Severity::Note => "note",
        })
    }
}

/// Something that is wrong, and where. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops compilation.
    pub severity: Severity,
    /// A stable name for the kind of fault, such as `undeclared-name`.
    pub code: &'static str,
    /// For people. The wording may change.
    pub message: String,
    /// For text that came from a macro, the file that uses the macro.
    pub file: PathBuf,
    /// Counted from 1.
    pub line: u32,
    /// Counted in characters from 1.
    pub column: u32,
    details: querk_base::Diagnostic,
}

impl Diagnostic {
    pub(crate) fn new(db: &dyn Db, details: querk_base::Diagnostic) -> Diagnostic {
        let span = details.location.span;
        let position = span.file.line_column(db, span.range.start());
        Diagnostic {
            severity: match details.severity {
                querk_base::Severity::Error => Severity::Error,
                querk_base::Severity::Warning => Severity::Warning,
                querk_base::Severity::Hint => Severity::Hint,
                querk_base::Severity::Note => Severity::Note,
            },
            code: details.code.name(),
            message: details.message.clone(),
            file: span.file.path(db).to_owned(),
            line: position.line,
            column: position.column,
            details,
        }
    }

    /// The message with its source lines, and the macros and includes that led there. Call it
    /// before the next edit to `db`, since it quotes the files as they are now.
    pub fn render(&self, db: &Database, colored: bool) -> String {
        let style = if colored { Style::Colored } else { Style::Plain };
        db.read(|compiler| self.details.render(compiler.base(), style))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { severity, code, message, file, line, column, .. } = self;
        write!(f, "{}:{line}:{column}: {severity}[{code}]: {message}", file.display())
    }
}
