//! clang's errors and warnings, as querk's.

use std::path::Path;

use crate::{Code, Db, Diagnostic, Location, Related, SourceFile, Span, Unit};

use super::{folder_of, span_at};

/// What follows a message's place. A note has no code.
const LEVELS: [(&str, Option<Code>); 4] = [
    (": fatal error: ", Some(Code::ClangError)),
    (": error: ", Some(Code::ClangError)),
    (": warning: ", Some(Code::ClangWarning)),
    (": note: ", None),
];

pub(super) fn read(db: &dyn Db, unit: Unit, text: &str) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for (place, code, message) in text.lines().filter_map(split) {
        match (code, span_of(db, place), diagnostics.last_mut()) {
            (Some(code), span, _) => {
                let location = span.map_or(Location::start_of(unit.root(db)), Location::from);
                depend_on_missing_header(db, unit, location.span.file, message);
                diagnostics.push(Diagnostic::new(code, message, location));
            }
            (None, Some(span), Some(last)) => add_note(db, last, span, message),
            (None, ..) => {}
        }
    }
    diagnostics
}

fn split(line: &str) -> Option<(&str, Option<Code>, &str)> {
    let cuts = LEVELS.iter().filter_map(|&(level, code)| {
        line.split_once(level).map(|(place, message)| (place, code, message))
    });
    cuts.min_by_key(|(place, ..)| place.len())
}

fn span_of(db: &dyn Db, place: &str) -> Option<Span> {
    let (rest, column) = place.rsplit_once(':')?;
    let (path, line) = rest.rsplit_once(':')?;
    span_at(db, path, line.parse().ok()?, column.parse().ok()?)
}

/// A fault within querk's headers is shown at the user's code that led there.
fn add_note(db: &dyn Db, diagnostic: &mut Diagnostic, span: Span, label: &str) {
    let own = diagnostic.location.span;
    let related = if own.file.is_embedded(db) && !span.file.is_embedded(db) {
        diagnostic.location = span.into();
        Related { span: own, label: "within querk's headers".to_owned() }
    } else {
        Related { span, label: label.to_owned() }
    };
    diagnostic.related.push(related);
}

/// So that creating the header has the unit compiled again.
fn depend_on_missing_header(db: &dyn Db, unit: Unit, includer: SourceFile, message: &str) {
    let name = message.strip_prefix('\'').and_then(|it| it.strip_suffix("' file not found"));
    let Some(name) = name else { return };
    let searched = unit.language(db).include_dirs.iter().map(Path::new);
    for folder in searched.chain([folder_of(includer.path(db))]) {
        SourceFile::open(db, &folder.join(name)).contents(db);
    }
}
