//! Quick fixes, for the few mistakes whose remedy is certain.

use querk_base::{Code, Diagnostic, MissingBarrier, Span, TextRange, Unit};
use querk_queries::Compiler;
use querk_syntax::editor::FileTokens;
use querk_syntax::{TokenClass, sym};

use crate::analysis::Analysis;
use crate::macros::end_of_use;
use crate::symbols::SourceSymbolKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub span: Span,
    pub replacement: String,
}

/// The diagnostic must be from the files as they are now.
pub fn fixes(db: &Compiler, unit: Unit, diagnostic: &querk_base::Diagnostic) -> Vec<Fix> {
    let analysis = Analysis::new(db, unit);
    let Diagnostic { code, message, location, missing_barrier, .. } = diagnostic;
    if let Some(barrier) = missing_barrier {
        return Vec::from_iter(insert_barrier(&analysis, unit, barrier));
    }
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
    let starts_statement = next.class() == TokenClass::Word
        || matches!(next, sym::R_BRACE | sym::END | sym::DIRECTIVE);
    (ends_line && starts_statement)
        .then(|| insert_after(tokens, last, "Insert `;`".to_owned(), ";"))
}

/// The first token of the statement in a block that holds the token at `index`.
fn statement_start(tokens: &FileTokens<'_>, index: usize) -> Option<usize> {
    let (mut start, mut depth) = (index, 0);
    for at in (0..index).rev() {
        if tokens.directive_around(at).is_some() {
            continue;
        }
        match tokens.name(at) {
            sym::R_PAREN => depth += 1,
            sym::L_PAREN => depth = 0.max(depth - 1),
            // The token may be in the head of a `for`, which has semicolons of its own.
            sym::SEMICOLON if depth > 0 || is_within_parentheses(tokens, at) => {}
            sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE if depth == 0 => return Some(start),
            _ => {}
        }
        start = at;
    }
    None
}

fn is_within_parentheses(tokens: &FileTokens<'_>, index: usize) -> bool {
    let names = (0..index).rev().map(|at| tokens.name(at));
    let mut depth = 0;
    names.take_while(|&name| name != sym::L_BRACE && name != sym::R_BRACE).any(|name| {
        depth += i32::from(name == sym::R_PAREN) - i32::from(name == sym::L_PAREN);
        depth < 0
    })
}

fn insert_barrier(analysis: &Analysis<'_>, unit: Unit, barrier: &MissingBarrier) -> Option<Fix> {
    let &MissingBarrier { after, before, fence } = barrier;
    let (file, tokens) = (before.file, analysis.tokens(before.file));
    let start = statement_start(&tokens, tokens.touching(before.range.start()).last()?)?;
    let offset = tokens.range(start).start();
    // An initialiser's brace begins no statement, and `else` or a label must not lose its own.
    let is_initializer = tokens.name_before(start) == sym::L_BRACE
        && tokens.name_before(start - 1).text(analysis.db) == "=";
    let is_continuation = ["else", "case", "default"].contains(&tokens.spelling(start));
    (!is_initializer && !is_continuation && after.file == file && after.range.start() < offset)
        .then_some(())?;

    // CUDA's barrier orders both shared and global memory, so it takes no fence.
    let call = match unit.is_hip(analysis.db) {
        true => "__syncthreads()".to_owned(),
        false => format!("barrier({fence})"),
    };
    let text = file.text(analysis.db);
    let line_start = text[..offset.into()].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let indent = &text[line_start..offset.into()];
    let replacement = match indent.trim().is_empty() {
        true if text[..line_start].ends_with("\r\n") => format!("{call};\r\n{indent}"),
        true => format!("{call};\n{indent}"),
        false => format!("{call}; "),
    };
    let span = Span { file, range: TextRange::empty(offset) };
    Some(Fix { title: format!("Insert `{call}`"), span, replacement })
}

fn float_suffix(tokens: &FileTokens<'_>, index: usize) -> Option<Fix> {
    let literal = tokens.name(index);
    let has_suffix =
        !literal.text(tokens.db).ends_with(|last: char| last.is_ascii_digit() || last == '.');
    (literal.class() == TokenClass::Number && !has_suffix).then(|| {
        insert_after(tokens, index, format!("Change to `{}f`", literal.text(tokens.db)), "f")
    })
}

impl<'db> Analysis<'db> {
    fn misspelling(&self, tokens: &FileTokens<'db>, index: usize, message: &str) -> Option<Fix> {
        let word = tokens.spelling(index);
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
            SourceSymbolKind::Macro | SourceSymbolKind::Field | SourceSymbolKind::Label => true,
            SourceSymbolKind::Type | SourceSymbolKind::Typedef | SourceSymbolKind::Keyword => {
                is_type
            }
            SourceSymbolKind::Kernel | SourceSymbolKind::Function | SourceSymbolKind::Builtin => {
                is_called
            }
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
