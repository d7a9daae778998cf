//! Diagnostics as text for a terminal.

use std::path::Path;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::files::line_starts;
use crate::{Db, Diagnostic, Severity, Span};

/// A longer trail of macros shows only its two ends.
const MAX_EXPANSIONS_SHOWN: usize = 6;
const MAX_INCLUDES_SHOWN: usize = 8;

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
        let mut main = show(Group::with_title(title), self.location.span, true);
        for &include in self.location.includes.iter().take(MAX_INCLUDES_SHOWN) {
            let text = format!("included from {}", include.position_within(db, folder));
            main = main.element(Level::NOTE.message(text));
        }

        let mut groups = vec![main];
        let note = |text: String| Group::with_title(Level::NOTE.primary_title(text));
        let expansions = &self.location.expansions;
        let half = MAX_EXPANSIONS_SHOWN / 2;
        let hidden = half..expansions.len().saturating_sub(half);
        for (index, expansion) in expansions.iter().enumerate() {
            if !hidden.contains(&index) {
                let group = note(format!("in expansion of macro `{}`", expansion.macro_name));
                groups.push(match expansion.span {
                    Some(span) => show(group, span, false),
                    None => group,
                });
            } else if index == hidden.start {
                groups.push(note(format!("and of {} more macros", hidden.len())));
            }
        }
        for related in &self.related {
            groups.push(show(note(related.label.clone()), related.span, false));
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
) -> Group<'a> {
    let path = span.path_within(db, folder).to_string_lossy();
    let text = span.file.text(db);
    if text.is_empty() {
        return group.element(Origin::path(path));
    }
    let line = span.file.line_column(db, span.range.start()).line as usize;
    let line_start = line_starts(db, span.file)[line - 1] as usize;
    let source = span.file.line(db, line as u32).unwrap_or_default();
    let within = |offset: usize| source.floor_char_boundary(offset.saturating_sub(line_start));
    let range = within(span.range.start().into())..within(span.range.end().into());
    let kind = if primary { AnnotationKind::Primary } else { AnnotationKind::Context };
    let snippet: Snippet<'_, Annotation<'_>> = Snippet::source(source).line_start(line).path(path);
    group.element(snippet.annotation(kind.span(range)))
}
