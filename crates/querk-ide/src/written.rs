//! A declaration as its author wrote it, with the comment that documents it.

use std::ops::Range;

use querk_base::Span;
use querk_sema::editor::{Meaning, Referent, WrittenKind};
use querk_syntax::editor::FileTokens;
use querk_syntax::{ItemKind, Name, sym};

use crate::analysis::Analysis;
use crate::display::HeadText;
use crate::macros::Define;
use crate::resolve::Named;

pub(crate) struct WrittenDeclaration<'db> {
    tokens: FileTokens<'db>,
    /// Up to its body or its initialiser.
    head: Range<usize>,
    name: usize,
}

impl<'db> Analysis<'db> {
    /// None for what is built in, or is declared by a macro.
    pub(crate) fn written(&self, named: &Named<'db>) -> Option<WrittenDeclaration<'db>> {
        self.written_at(self.definition(named)?, named)
    }

    fn written_at(
        &self,
        Span { file, range }: Span,
        named: &Named<'db>,
    ) -> Option<WrittenDeclaration<'db>> {
        let tokens = self.tokens(file);
        let name = tokens.touching(range.start()).find(|&it| tokens.range(it) == range)?;
        let is_listed = matches!(named.referent, Referent::Local(..))
            || matches!(named.meaning, Meaning::Enumerator { .. });
        let head = start_of(&tokens, name, is_listed)..end_of(&tokens, name, named.meaning);
        Define::around(&tokens, name).is_none().then_some(WrittenDeclaration { tokens, head, name })
    }

    /// In Markdown, the first comment that one of its declarations has.
    pub(crate) fn documentation(&self, named: &Named<'db>) -> String {
        if matches!(
            named.referent,
            Referent::Local(..) | Referent::Label(..) | Referent::Language(_)
        ) {
            return String::new();
        }
        let declaring = self.scope().bindings(named.name).map(|binding| binding.item);
        let declaring = declaring.filter(|item| !item.pragmas(self.db).is_embedded);
        // A member is not among its item's names.
        let classes = self.is_cpp().then(|| self.candidates(named.name, None));
        let classes = classes
            .into_iter()
            .flatten()
            .filter(|it| it.key(self.db).kind == ItemKind::Declaration);
        let mentions = declaring.chain(classes).flat_map(|item| self.mentions_of(item, named.name));
        let declarations =
            mentions.filter(|(it, _)| it.is_declaration && it.referent == named.referent);
        let spans = self.definition(named).into_iter().chain(declarations.map(|(_, it)| it.span));
        let mut comments = spans.filter_map(|span| Some(self.written_at(span, named)?.comment()));
        as_markdown(&comments.find(|comment| !comment.is_empty()).unwrap_or_default())
    }
}

fn nesting(name: Name) -> i32 {
    match name {
        sym::L_PAREN | sym::L_BRACKET | sym::LT => 1,
        sym::R_PAREN | sym::R_BRACKET | sym::GT => -1,
        sym::SHR => -2,
        _ => 0,
    }
}

/// What `is_listed`, as a parameter or an enumerator is, also starts after a comma or a bracket.
fn start_of(tokens: &FileTokens<'_>, name: usize, is_listed: bool) -> usize {
    let mut depth = 0;
    let is_boundary = |&index: &usize| {
        depth -= nesting(tokens.name(index));
        match tokens.name(index) {
            sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE | sym::END_OF_DIRECTIVE => true,
            sym::COLON => depth == 0,
            sym::COMMA => is_listed && depth == 0,
            _ => is_listed && depth < 0,
        }
    };
    (0..name).rev().find(is_boundary).map_or(0, |boundary| boundary + 1)
}

fn end_of(tokens: &FileTokens<'_>, name: usize, meaning: Meaning) -> usize {
    let is_function =
        matches!(meaning, Meaning::Function { .. } | Meaning::Written(WrittenKind::Function));
    // The sign of an operator is part of its name.
    let first = if is_function { parameters_of(tokens, name) } else { name + 1 };
    let mut depth = 0;
    let is_boundary = |&index: &usize| {
        let is_outermost = depth == 0;
        depth += nesting(tokens.name(index));
        match tokens.name(index) {
            sym::SEMICOLON | sym::DIRECTIVE => true,
            sym::L_BRACE | sym::R_BRACE | sym::EQ | sym::COMMA | sym::COLON => is_outermost,
            sym::L_PAREN => is_outermost && !is_function,
            _ => depth < 0,
        }
    };
    (first..tokens.count()).find(is_boundary).unwrap_or(tokens.count())
}

/// The `(` after a function's name.
fn parameters_of(tokens: &FileTokens<'_>, name: usize) -> usize {
    let first = name + if tokens.spelling(name) == "operator" { 2 } else { 1 };
    let mut rest = first..tokens.count();
    rest.find(|&it| matches!(tokens.name(it), sym::L_PAREN | sym::SEMICOLON)).unwrap_or(first)
}

impl WrittenDeclaration<'_> {
    pub(crate) fn text(&self) -> String {
        self.tokens.spell(self.head.clone())
    }

    /// For a function.
    pub(crate) fn head(&self) -> HeadText {
        let open = parameters_of(&self.tokens, self.name).min(self.head.end);
        let (mut parameters, mut start, mut depth) = (Vec::new(), open + 1, 0);
        for index in open + 1..self.head.end {
            let name = self.tokens.name(index);
            depth += nesting(name);
            if depth < 0 || depth == 0 && name == sym::COMMA {
                parameters.push(self.tokens.spell(start..index));
                start = index + 1;
            }
            if depth < 0 {
                break;
            }
        }
        parameters.retain(|it| !it.is_empty() && it != "void");
        HeadText { prefix: self.tokens.spell(self.head.start..open), parameters }
    }

    /// The one just above it, or else one that ends its line.
    fn comment(&self) -> String {
        let (tokens, start) = (&self.tokens, self.head.start);
        let gap = |index: usize| {
            let from = index.checked_sub(1).map_or(0, |it| tokens.range(it).end().into());
            let to = if index < tokens.count() {
                tokens.range(index).start().into()
            } else {
                tokens.text.len()
            };
            tokens.text.get(from..to).unwrap_or_default()
        };
        // The rest of the previous token's line belongs to that token.
        let lines: Vec<&str> =
            gap(start).lines().skip(usize::from(start > 0)).map(str::trim).collect();
        let indentation = usize::from(!gap(start).ends_with('\n') && lines.last() == Some(&""));
        let above = lines[..lines.len() - indentation]
            .rsplit(|line| line.is_empty())
            .next()
            .unwrap_or_default();
        let line_end = || (self.name + 1..tokens.count()).find(|&it| tokens.starts_line(it));
        let beside =
            [gap(line_end().unwrap_or(tokens.count())).lines().next().unwrap_or_default().trim()];
        let lines = if above.is_empty() && tokens.starts_line(start) { &beside } else { above };
        let without_marks = |line: &&str| {
            let line = line.trim_start_matches(['/', '*', '!']).trim_start_matches('<');
            line.trim_end_matches("*/").trim().to_owned()
        };
        lines.iter().map(without_marks).collect::<Vec<_>>().join("\n").trim().to_owned()
    }
}

/// A comment is plain text, so nothing in it may act as markup.
fn as_markdown(text: &str) -> String {
    let mut markdown = String::new();
    for character in text.chars() {
        if "\\`*_[]<>#|~&!+-=".contains(character) {
            markdown.push('\\');
        }
        markdown.push(character);
    }
    markdown
}
