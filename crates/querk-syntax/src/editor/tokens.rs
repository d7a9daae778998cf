//! A file's tokens as they are written, before any preprocessing.

use std::ops::Range;

use querk_base::{Db, SourceFile, Span, TextRange, TextSize};

use crate::lexer::{Positions, lex_fragment, positions, tokens};
use crate::name::{Name, sym};
use crate::token::Token;

/// A token of a file, by its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileToken {
    pub file: SourceFile,
    pub index: usize,
}

impl FileToken {
    pub fn name(self, db: &dyn Db) -> Name {
        tokens(db, self.file).get(self.index).map_or(sym::END, |token| token.name())
    }

    pub fn span(self, db: &dyn Db) -> Span {
        Span { file: self.file, range: FileTokens::new(db, self.file).range(self.index) }
    }
}

/// A directive is bracketed by [`sym::DIRECTIVE`], which is its `#`, and
/// [`sym::END_OF_DIRECTIVE`], which is empty.
#[derive(Clone, Copy)]
pub struct FileTokens<'db> {
    pub db: &'db dyn Db,
    pub file: SourceFile,
    pub text: &'db str,
    tokens: &'db [Token],
    positions: &'db Positions,
}

impl<'db> FileTokens<'db> {
    pub fn new(db: &'db dyn Db, file: SourceFile) -> Self {
        let (tokens, positions) = (tokens(db, file), positions(db, file));
        FileTokens { db, file, text: file.text(db), tokens, positions }
    }

    pub fn count(&self) -> usize {
        self.tokens.len()
    }

    pub fn token(&self, index: usize) -> FileToken {
        FileToken { file: self.file, index }
    }

    /// [`sym::END`] for an index past the last token.
    pub fn name(&self, index: usize) -> Name {
        self.tokens.get(index).map_or(sym::END, |token| token.name())
    }

    pub fn spelling(&self, index: usize) -> &'db str {
        self.name(index).text(self.db)
    }

    /// The name of the token before `index`, or [`sym::END`] at the start of the file.
    pub fn name_before(&self, index: usize) -> Name {
        index.checked_sub(1).map_or(sym::END, |before| self.name(before))
    }

    pub fn range(&self, index: usize) -> TextRange {
        let range = self.positions.range(index);
        match self.name(index) {
            sym::END_OF_DIRECTIVE => TextRange::empty(range.start().min(TextSize::of(self.text))),
            _ => range,
        }
    }

    pub fn follows_space(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.has(Token::SPACE))
    }

    pub fn starts_line(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.has(Token::LINE_START))
    }

    /// How many tokens start before `offset`.
    pub fn count_before(&self, offset: TextSize) -> usize {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = low.midpoint(high);
            if self.range(middle).start() < offset {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    /// The tokens that hold or touch `offset`, the one on the right first.
    pub fn touching(&self, offset: TextSize) -> impl Iterator<Item = usize> {
        let next = self.count_before(offset);
        let candidates = [(next < self.count()).then_some(next), next.checked_sub(1)];
        let candidates = candidates.into_iter().flatten();
        candidates.filter(move |&index| self.range(index).contains_inclusive(offset))
    }

    /// The tokens of the directive that holds `index`, from its keyword to its last operand.
    pub fn directive_around(&self, index: usize) -> Option<Range<usize>> {
        let start = self.tokens.get(..=index)?.iter().rposition(|it| it.has(Token::LINE_START))?;
        if self.name(start) != sym::DIRECTIVE {
            return None;
        }
        let end = (start..self.count()).find(|&it| self.name(it) == sym::END_OF_DIRECTIVE)?;
        Some(start + 1..end)
    }

    /// The tokens on one line, with a space wherever the source has white space or a comment.
    pub fn spell(&self, indices: Range<usize>) -> String {
        let mut text = String::new();
        for index in indices {
            if self.follows_space(index) && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.spelling(index));
        }
        text
    }
}

/// The token that `text` is, unless it is more or less than one.
pub fn single_token(db: &dyn Db, text: &str) -> Option<Name> {
    match lex_fragment(db, text)[..] {
        [token] if token.name().text(db) == text => Some(token.name()),
        _ => None,
    }
}
