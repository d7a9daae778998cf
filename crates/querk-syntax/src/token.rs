//! A token as the preprocessor sees it: a name and a few flags in 32 bits.

use querk_base::Db;

use crate::location::Loc;
use crate::name::{NAME_BITS, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token(u32);

impl Token {
    /// White space or a comment comes before the token.
    pub(crate) const SPACE: u32 = 1 << NAME_BITS;
    pub(crate) const LINE_START: u32 = 2 << NAME_BITS;
    /// Not even white space comes before it on its line.
    pub(crate) const COLUMN_ZERO: u32 = 4 << NAME_BITS;
    /// It named a macro during that macro's own expansion, and so never expands.
    pub(crate) const PAINTED: u32 = 8 << NAME_BITS;
    const LAYOUT: u32 = Token::SPACE | Token::LINE_START | Token::COLUMN_ZERO;

    pub(crate) fn new(name: Name, flags: u32) -> Token {
        Token(name.to_bits() | flags)
    }

    pub(crate) fn name(self) -> Name {
        Name::from_bits(self.0 & ((1 << NAME_BITS) - 1))
    }

    pub(crate) fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    pub(crate) fn with(self, flags: u32) -> Token {
        Token(self.0 | flags)
    }

    pub(crate) fn layout(self) -> u32 {
        self.0 & Token::LAYOUT
    }

    pub(crate) fn with_layout(self, layout: u32) -> Token {
        Token(self.0 & !Token::LAYOUT | layout)
    }
}

/// A token, and how it got to where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lexeme {
    pub(crate) token: Token,
    pub(crate) loc: Loc,
}

impl Lexeme {
    pub(crate) fn new(name: Name, loc: Loc) -> Lexeme {
        Lexeme { token: Token::new(name, 0), loc }
    }

    pub(crate) fn name(self) -> Name {
        self.token.name()
    }
}

/// The tokens as text, with one space wherever the source had any.
pub(crate) fn spell(db: &dyn Db, lexemes: &[Lexeme]) -> String {
    let mut text = String::new();
    for lexeme in lexemes {
        if lexeme.token.has(Token::SPACE) && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(lexeme.name().text(db));
    }
    text
}
