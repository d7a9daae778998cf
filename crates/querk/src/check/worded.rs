//! A diagnostic in the form in which it will be printed.
//!
//! It is worded as soon as its file has been checked, so that the database that holds the file's text
//! can be dropped while other files are still to come.

use std::path::{Path, PathBuf};

use querk_base::{Code, Db, Diagnostic, Severity, Style, TextRange};
use serde::Serialize;

use super::sarif::SarifResult;
use crate::cli::CheckFormat;

pub(super) struct Worded {
    pub(super) identity: Identity,
    pub(super) text: Text,
}

/// Equal for two reports of one fault, whichever database made each.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    path: PathBuf,
    range: TextRange,
    pub(super) severity: Severity,
    code: Code,
    message: String,
}

pub(super) enum Text {
    Human(String),
    Json(String),
    Sarif(SarifResult),
}

impl Worded {
    /// Files under `base` are named from there.
    pub(super) fn new(
        db: &dyn Db,
        diagnostic: Diagnostic,
        format: CheckFormat,
        style: Style,
        base: &Path,
    ) -> Worded {
        let text = match format {
            CheckFormat::Human => Text::Human(diagnostic.render_within(db, style, base)),
            CheckFormat::Json => Text::Json(json_line(db, &diagnostic, base)),
            CheckFormat::Sarif => Text::Sarif(SarifResult::new(db, &diagnostic, base)),
        };
        let Diagnostic { severity, code, message, location, .. } = diagnostic;
        let (path, range) = (location.span.file.path(db).to_owned(), location.span.range);
        Worded { identity: Identity { path, range, severity, code, message }, text }
    }
}

#[derive(Serialize)]
struct JsonLine<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    severity: &'a str,
    code: &'a str,
    message: &'a str,
}

fn json_line(db: &dyn Db, diagnostic: &Diagnostic, base: &Path) -> String {
    let span = diagnostic.location.span;
    let position = span.file.line_column(db, span.range.start());
    let line = JsonLine {
        file: &span.path_within(db, base).to_string_lossy(),
        line: position.line,
        column: position.column,
        severity: &diagnostic.severity.to_string(),
        code: diagnostic.code.name(),
        message: &diagnostic.message,
    };
    serde_json::to_string(&line).expect("it has only strings and numbers")
}
