//! Comments such as `// querk: allow(data-race)`.

use querk_base::{Db, Diagnostic, Span};

const MARK: &str = "querk: allow(";

/// Whether one of its places has such a comment on its line, or alone on the line before.
pub(super) fn is_allowed(db: &dyn Db, diagnostic: &Diagnostic) -> bool {
    let in_macros = diagnostic.location.expansions.iter().filter_map(|it| it.span);
    let related = diagnostic.related.iter().map(|related| related.span);
    let mut places = std::iter::once(diagnostic.location.span).chain(in_macros).chain(related);
    places.any(|span| allows(db, span, diagnostic.code.name()))
}

fn allows(db: &dyn Db, span: Span, code: &str) -> bool {
    let number = span.file.line_column(db, span.range.start()).line;
    let is_comment = |line: &&str| ["//", "/*"].iter().any(|it| line.trim_start().starts_with(it));
    let before = span.file.line(db, number - 1).filter(is_comment);
    let mut lists = span.file.line(db, number).into_iter().chain(before).filter_map(|line| {
        let (ahead, rest) = line.split_once(MARK)?;
        rest.split_once(')').filter(|_| ahead.contains("//") || ahead.contains("/*"))
    });
    lists.any(|(codes, _)| codes.split(',').any(|listed| listed.trim() == code))
}
