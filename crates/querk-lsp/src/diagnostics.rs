//! A unit's diagnostics as one of its documents shows them.

use querk_base::{Code, Diagnostic, Severity, SourceFile, Span, TextRange};
use querk_db::Unit;
use serde_json::{Value, json};

use crate::snapshot::View;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;
const HINT: u8 = 4;
/// The tag for code that an editor may fade out.
const UNNECESSARY: u8 = 1;

/// A document's diagnostics come in two waves, so that a large kernel does not slow each keystroke.
#[derive(Clone, Default)]
pub(crate) struct Waves {
    first: Vec<Value>,
    /// What only a look at the whole of a large kernel finds.
    pub(crate) second: Vec<Value>,
    /// `second` is from an earlier version.
    pub(crate) is_provisional: bool,
}

impl Waves {
    /// With `earlier`, the second wave is not made, and those stand in for it.
    pub(crate) fn of(
        view: &View<'_>,
        unit: Unit,
        file: SourceFile,
        earlier: Option<Vec<Value>>,
    ) -> Waves {
        let (quick, has_more) = view.db.check_quickly(unit);
        let first = of_document(view, unit, file, &quick);
        let is_provisional = has_more && earlier.is_some();
        let mut second = match earlier {
            _ if !has_more => Vec::new(),
            Some(earlier) => earlier,
            None => of_document(view, unit, file, &view.db.check(unit)),
        };
        second.retain(|diagnostic| !first.contains(diagnostic));
        Waves { first, second, is_provisional }
    }

    pub(crate) fn all(&self) -> Vec<Value> {
        [&self.first[..], &self.second].concat()
    }
}

/// Those in `file` itself, and on each `#include` the first error that it brings in.
fn of_document(
    view: &View<'_>,
    unit: Unit,
    file: SourceFile,
    diagnostics: &[querk_db::Diagnostic],
) -> Vec<Value> {
    let (db, inner) = view.db.internals(unit);
    let start_of_root =
        (inner.root(db) == file).then_some(Span { file, range: TextRange::default() });
    let mut blamed = Vec::new();
    let mut shown = Vec::new();
    for diagnostic in diagnostics.iter().map(querk_db::Diagnostic::details) {
        let include =
            diagnostic.location.includes.iter().copied().find(|include| include.file == file);
        if diagnostic.location.span.file == file {
            shown.push(to_protocol(view, diagnostic));
        } else if let Some(include) = include.or(start_of_root)
            && diagnostic.is_error()
            && !blamed.contains(&include)
        {
            blamed.push(include);
            let message = format!("in an included file: {}", diagnostic.message);
            let echo = Diagnostic {
                message,
                location: include.into(),
                related: Vec::new(),
                ..*diagnostic
            };
            shown.push(to_protocol(
                view,
                &echo.with_related(diagnostic.location.span, "the error is here"),
            ));
        }
    }
    shown.dedup();
    shown
}

pub(crate) fn to_protocol(view: &View<'_>, diagnostic: &Diagnostic) -> Value {
    let expansions = diagnostic.location.expansions.iter();
    let expansions = expansions
        .filter_map(|it| Some((it.span?, format!("in expansion of macro `{}`", it.macro_name))));
    let related = diagnostic.related.iter().map(|it| (it.span, it.label.clone())).chain(expansions);
    let related: Vec<Value> = related
        .map(|(span, message)| json!({ "location": view.location(span), "message": message }))
        .collect();
    json!({
        "range": view.range(diagnostic.location.span),
        "severity": match diagnostic.severity {
            Severity::Error => ERROR,
            Severity::Warning => WARNING,
            Severity::Note => INFORMATION,
            Severity::Hint => HINT,
        },
        "code": diagnostic.code.name(),
        "source": "querk",
        "message": diagnostic.message,
        "relatedInformation": related,
        "tags": matches!(diagnostic.code, Code::UnusedVariable | Code::RedundantBarrier).then_some(UNNECESSARY).as_slice(),
    })
}
