//! A unit's diagnostics as one of its documents shows them.

use std::collections::HashSet;
use std::sync::Arc;

use gen_lsp_types::{self as lsp, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag};
use querk_base::{Code, Diagnostic, Severity, SourceFile, Span, TextRange, Unit};

use crate::missing_defines;
use crate::snapshot::View;

/// A document's diagnostics come in two waves. The first is cheap enough for each keystroke, and the
/// second waits for a pause in the typing.
pub(crate) struct Waves {
    first: Vec<lsp::Diagnostic>,
    pub(crate) second: SecondWave,
    /// `second` is from an earlier version.
    pub(crate) is_provisional: bool,
}

/// What the target refuses, and what only the code of the large kernels shows.
#[derive(Clone)]
pub(crate) struct SecondWave {
    kernels: Vec<String>,
    diagnostics: Arc<[lsp::Diagnostic]>,
}

impl Waves {
    /// If `earlier` is given, only the first wave is made, and `earlier` serves as the second.
    pub(crate) fn of(
        view: &View<'_>,
        unit: Unit,
        file: SourceFile,
        earlier: Option<SecondWave>,
    ) -> Waves {
        let known_large = earlier.as_ref().map_or(&[][..], |it| &it.kernels);
        let (quick, kernels) = view.db.check_quickly(unit, known_large);
        let first = of_document(view, unit, file, &quick);
        let is_provisional = earlier.is_some();
        let diagnostics = match earlier {
            Some(earlier) => earlier.diagnostics,
            None => {
                let all = of_document(view, unit, file, &view.db.check(unit));
                without(&all, &first).into()
            }
        };
        Waves { first, second: SecondWave { kernels, diagnostics }, is_provisional }
    }

    pub(crate) fn into_all(mut self) -> Vec<lsp::Diagnostic> {
        let later = without(&self.second.diagnostics, &self.first);
        self.first.extend(later);
        self.first
    }
}

fn without(all: &[lsp::Diagnostic], known: &[lsp::Diagnostic]) -> Vec<lsp::Diagnostic> {
    let known: HashSet<_> = known.iter().collect();
    all.iter().filter(|diagnostic| !known.contains(diagnostic)).cloned().collect()
}

/// Those in `file` itself, and on each `#include` the first error that it brings in.
fn of_document(
    view: &View<'_>,
    unit: Unit,
    file: SourceFile,
    diagnostics: &[querk_base::Diagnostic],
) -> Vec<lsp::Diagnostic> {
    let db = view.db.base();
    let start_of_root =
        (unit.root(db) == file).then_some(Span { file, range: TextRange::default() });
    let mut blamed = Vec::new();
    let mut shown = Vec::new();
    let summary = missing_defines::summary(db, unit, file, diagnostics);
    for diagnostic in summary.as_ref().map_or(diagnostics, std::slice::from_ref) {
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

pub(crate) fn to_protocol(view: &View<'_>, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let expansions = diagnostic.location.expansions.iter();
    let expansions = expansions
        .filter_map(|it| Some((it.span?, format!("in expansion of macro `{}`", it.macro_name))));
    let related = diagnostic.related.iter().map(|it| (it.span, it.label.clone())).chain(expansions);
    let related = related.map(|(span, message)| DiagnosticRelatedInformation {
        location: view.location(span),
        message,
    });
    // An editor may fade such code out.
    let is_needless = matches!(diagnostic.code, Code::UnusedVariable | Code::RedundantBarrier);
    lsp::Diagnostic {
        range: view.range(diagnostic.location.span),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
            Severity::Hint => DiagnosticSeverity::Hint,
        }),
        code: Some(diagnostic.code.name().to_owned().into()),
        source: Some("querk".to_owned()),
        message: diagnostic.message.clone().into(),
        related_information: Some(related.collect()),
        tags: Some(is_needless.then_some(DiagnosticTag::Unnecessary).into_iter().collect()),
        ..lsp::Diagnostic::default()
    }
}
