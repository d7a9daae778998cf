//! Diagnostics as text for a terminal.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::lines::line_starts;
use crate::{Db, Diagnostic, Severity, Span};

/// A longer trail of macros shows only its two ends.
const MAX_EXPANSIONS_SHOWN: usize = 6;
const MAX_INCLUDES_SHOWN: usize = 8;
/// In bytes. The renderer shortens a long line itself, but reads all of it for each diagnostic.
const LONGEST_WHOLE_LINE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Colored,
}

impl Diagnostic {
    /// The message with its source lines, without a final newline.
    pub fn render(&self, db: &dyn Db, style: Style) -> String {
        self.render_within(db, style, Path::new(""))
    }

    /// As [`Diagnostic::render`], with the files under `folder` named from there.
    pub fn render_within(&self, db: &dyn Db, style: Style, folder: &Path) -> String {
        let show = |group, span, primary| show(db, folder, group, span, primary);
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Hint => Level::HELP.with_name("hint"),
            Severity::Note => Level::NOTE,
        };
        let title = level.primary_title(&self.message).id(self.code.name());
        let mut groups = show(Group::with_title(title), self.location.span, true);
        let includes = self.location.includes.iter().take(MAX_INCLUDES_SHOWN).map(|include| {
            Level::NOTE.message(format!("included from {}", include.position_within(db, folder)))
        });
        let with_source = groups.pop().expect("a span is shown as a group or two");
        groups.push(with_source.elements(includes));

        let note = |text: String| Group::with_title(Level::NOTE.primary_title(text));
        let expansions = &self.location.expansions;
        let half = MAX_EXPANSIONS_SHOWN / 2;
        let hidden = half..expansions.len().saturating_sub(half);
        for (index, expansion) in expansions.iter().enumerate() {
            if !hidden.contains(&index) {
                let group = note(format!("in expansion of macro `{}`", expansion.macro_name));
                groups.extend(match expansion.span {
                    Some(span) => show(group, span, false),
                    None => vec![group],
                });
            } else if index == hidden.start {
                groups.push(note(format!("and of {} more macros", hidden.len())));
            }
        }
        for related in &self.related {
            groups.extend(show(note(related.label.clone()), related.span, false));
        }

        match style {
            Style::Plain => Renderer::plain().render(&groups),
            Style::Colored => Renderer::styled().render(&groups),
        }
    }

    /// One line: `file:line:column: severity[code]: message`.
    pub fn render_short(&self, db: &dyn Db) -> String {
        let position = self.location.span.position(db);
        format!("{position}: {}[{}]: {}", self.severity, self.code, self.message)
    }
}

impl Span {
    /// `file:line:column` of the span's start.
    pub fn position(self, db: &dyn Db) -> String {
        self.position_within(db, Path::new(""))
    }

    /// The span's file, named from `folder` if it is under that.
    pub fn path_within<'db>(self, db: &'db dyn Db, folder: &Path) -> &'db Path {
        let path = self.file.path(db);
        path.strip_prefix(folder).unwrap_or(path)
    }

    fn position_within(self, db: &dyn Db, folder: &Path) -> String {
        let start = self.file.line_column(db, self.range.start());
        format!("{}:{}:{}", self.path_within(db, folder).display(), start.line, start.column)
    }
}

/// Adds the first line of `span`. Handing over that line alone keeps line endings, and spans that
/// are stale or inside a character, away from the renderer.
fn show<'a>(
    db: &'a dyn Db,
    folder: &Path,
    group: Group<'a>,
    span: Span,
    primary: bool,
) -> Vec<Group<'a>> {
    let path = span.path_within(db, folder).to_string_lossy();
    let text = span.file.text(db);
    if text.is_empty() {
        return vec![group.element(Origin::path(path))];
    }
    let position = span.file.line_column(db, span.range.start());
    let line = position.line as usize;
    let line_start = line_starts(db, span.file)[line - 1] as usize;
    let source = span.file.line(db, position.line).unwrap_or_default();
    let within = |offset: usize| source.floor_char_boundary(offset.saturating_sub(line_start));
    let range = within(span.range.start().into())..within(span.range.end().into());
    let kind = if primary { AnnotationKind::Primary } else { AnnotationKind::Context };
    if source.len() <= LONGEST_WHOLE_LINE {
        let snippet = Snippet::source(source).line_start(line).path(path);
        return vec![group.element(snippet.annotation(kind.span(range)))];
    }
    let (excerpt, range) = excerpt(source, range);
    let origin = Origin::path(path).line(line).char_column(position.column as usize);
    let snippet = Snippet::source(excerpt).line_start(line);
    // The excerpt is in a group of its own, or the renderer would work out a column for it too.
    let level = if primary { Level::ERROR } else { Level::NOTE };
    let quote = Group::with_level(level).element(snippet.annotation(kind.span(range)));
    vec![group.element(origin), quote]
}

/// The part of a long line around the start of `range`, and the range within that.
fn excerpt(line: &str, range: Range<usize>) -> (String, Range<usize>) {
    /// With as much on either side, the excerpt fits the renderer's 140 columns.
    const CONTEXT: usize = 60;
    let start = line.floor_char_boundary(range.start.saturating_sub(CONTEXT));
    let end = line.ceil_char_boundary(range.start + CONTEXT);
    let [before, after] =
        [start > 0, end < line.len()].map(|is_cut| if is_cut { "..." } else { "" });
    let moved = |offset: usize| offset.min(end) - start + before.len();
    (format!("{before}{}{after}", &line[start..end]), moved(range.start)..moved(range.end))
}
