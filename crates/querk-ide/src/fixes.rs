//! Quick fixes, for the few mistakes whose remedy is certain.

use querk_base::{Code, Diagnostic, Span, TextRange};
use querk_db::{Database, Unit};
use querk_syntax::editor::FileTokens;
use querk_syntax::{Class, sym};

use crate::analysis::Analysis;
use crate::macros::end_of_use;
use crate::symbols::SymbolKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub span: Span,
    pub replacement: String,
}

/// The diagnostic must be from the files as they are now.
pub fn fixes(db: &Database, unit: Unit, diagnostic: &querk_db::Diagnostic) -> Vec<Fix> {
    let analysis = Analysis::new(db, unit);
    let Diagnostic { code, message, location, .. } = diagnostic.details();
    let tokens = analysis.tokens(location.span.file);
    let Some(last) = tokens.count_before(location.span.range.end()).checked_sub(1) else {
        return Vec::new();
    };
    let is_from_macro = !location.expansions.is_empty();
    let fix = match code {
        Code::Syntax if message.starts_with("expected `;` after") => {
            missing_semicolon(&tokens, if is_from_macro { end_of_use(&tokens, last) } else { last })
        }
        _ if is_from_macro => None,
        // A missing label is reported at the whole `goto` statement.
        Code::UndeclaredName if tokens.name(last) == sym::SEMICOLON => {
            analysis.misspelling(&tokens, last.saturating_sub(1), message)
        }
        Code::UndeclaredName | Code::UnknownMember => analysis.misspelling(&tokens, last, message),
        Code::DoublePromotion => float_suffix(&tokens, last),
        _ => None,
    };
    Vec::from_iter(fix)
}

fn insert_after(tokens: &FileTokens<'_>, index: usize, title: String, text: &str) -> Fix {
    let span = Span { file: tokens.file, range: TextRange::empty(tokens.range(index).end()) };
    Fix { title, span, replacement: text.to_owned() }
}

/// In the middle of a line, an operator or a comma is as likely to be missing.
fn missing_semicolon(tokens: &FileTokens<'_>, last: usize) -> Option<Fix> {
    let next = tokens.name(last + 1);
    let ends_line = tokens.starts_line(last + 1) || matches!(next, sym::R_BRACE | sym::END);
    let starts_statement =
        next.class() == Class::Word || matches!(next, sym::R_BRACE | sym::END | sym::DIRECTIVE);
    (ends_line && starts_statement)
        .then(|| insert_after(tokens, last, "Insert `;`".to_owned(), ";"))
}

fn float_suffix(tokens: &FileTokens<'_>, index: usize) -> Option<Fix> {
    let literal = tokens.name(index);
    let has_suffix = !literal.as_str().ends_with(|last: char| last.is_ascii_digit() || last == '.');
    (literal.class() == Class::Number && !has_suffix)
        .then(|| insert_after(tokens, index, format!("Change to `{literal}f`"), "f"))
}

impl<'db> Analysis<'db> {
    fn misspelling(&self, tokens: &FileTokens<'db>, index: usize, message: &str) -> Option<Fix> {
        let word = tokens.name(index).as_str();
        if !tokens.name(index).is_identifier() || !message.contains(&format!("`{word}`")) {
            return None;
        }
        // Any short name is near many others.
        let limit = (word.chars().count() / 3).min(2);
        let distance = |label: &str| match label.eq_ignore_ascii_case(word) {
            true => 0,
            false => strsim::osa_distance(label, word),
        };
        let is_near = |label: &str| {
            label != word && label.len().abs_diff(word.len()) <= limit && distance(label) <= limit
        };

        let is_type = message.starts_with("unknown type");
        let is_called = tokens.name(index + 1) == sym::L_PAREN;
        let mut candidates = self.candidates_at(tokens, index, &is_near);
        candidates.retain(|candidate| match candidate.kind {
            SymbolKind::Macro | SymbolKind::Field | SymbolKind::Label => true,
            SymbolKind::Type | SymbolKind::Typedef | SymbolKind::Keyword => is_type,
            SymbolKind::Kernel | SymbolKind::Function | SymbolKind::Builtin => is_called,
            _ => !is_type && !is_called,
        });
        let nearest = &candidates.iter().min_by_key(|candidate| distance(&candidate.label))?.label;
        let is_rival = |label: &String| label != nearest && distance(label) == distance(nearest);
        if candidates.iter().any(|candidate| is_rival(&candidate.label)) {
            return None;
        }
        let span = tokens.token(index).span(self.db);
        Some(Fix { title: format!("Change to `{nearest}`"), span, replacement: nearest.clone() })
    }
}
