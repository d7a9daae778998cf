//! Text to preprocessing tokens. Lexing never fails: what is wrong becomes a token of its own, and
//! is an error only if it survives the preprocessor.

mod edits;
pub(crate) mod wrapper;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr2, memchr2_iter, memmem};
use querk_base::{Db, SourceFile, TextRange};

use crate::name::{Interner, Name, NameTable, starts_word, sym};
use crate::token::Token;

type Tokens = Arc<Vec<Token>>;

/// Where a file's tokens stand.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Positions {
    /// In the text without its line splices.
    ranges: edits::TokenRanges,
    splices: Vec<Splice>,
}

#[derive(Debug, PartialEq, Eq)]
struct Splice {
    /// An offset in the text without splices.
    at: u32,
    /// The bytes that this splice and all earlier ones took out.
    removed: u32,
}

impl Positions {
    pub(crate) fn range(&self, index: usize) -> TextRange {
        let Some(&Range { start, end }) = self.ranges.get(index) else {
            return TextRange::default();
        };
        let original = |offset| original_offset(&self.splices, offset);
        TextRange::new(original(start).into(), (original(end.max(start + 1) - 1) + 1).into())
    }
}

/// Where a byte of the text without splices stands in the file.
fn original_offset(splices: &[Splice], offset: u32) -> u32 {
    let before = splices.partition_point(|splice| splice.at <= offset);
    offset + splices[..before].last().map_or(0, |splice| splice.removed)
}

/// A file's tokens and nothing else, so that an edit to a comment stops here. A directive is
/// bracketed by `DIRECTIVE` (its `#`) and `END_OF_DIRECTIVE`.
#[salsa::tracked(returns(deref))]
pub(crate) fn tokens(db: &dyn Db, file: SourceFile) -> Tokens {
    if is_buffer(db, file) {
        buffer(db, file).0.clone()
    } else {
        lex_file(db, &wrapper::code(db, file)).into()
    }
}

/// The file's tokens as C++17 reads them, if it has trigraphs, which that language has dropped. They
/// stand where [`tokens`] do. So a file in which a trigraph joins lines or is part of the syntax
/// has none, and is read as C would read it.
#[salsa::tracked(returns(as_deref))]
pub(crate) fn without_trigraphs(db: &dyn Db, file: SourceFile) -> Option<Vec<Token>> {
    memmem::find(file.text(db).as_bytes(), b"??")?;
    let own = lex_text(db, &splice(file.text(db), |_| None).0);
    (own.len() == tokens(db, file).len()).then_some(own)
}

fn lex_file(db: &dyn Db, text: &str) -> Vec<Token> {
    lex_text(db, &remove_splices(text).0)
}

fn lex_text(db: &dyn Db, text: &str) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(text.len() / 2);
    lex(db, text, FRESH_LINE, |token, _| tokens.push(token));
    tokens.shrink_to_fit();
    tokens
}

pub(crate) fn positions(db: &dyn Db, file: SourceFile) -> &Positions {
    if is_buffer(db, file) { &buffer(db, file).1 } else { relexed(db, file) }
}

/// Lexes the file a second time, which most files are spared: only a diagnostic asks.
#[salsa::tracked]
fn relexed(db: &dyn Db, file: SourceFile) -> Positions {
    let code = wrapper::code(db, file);
    let (text, splices) = remove_splices(&code);
    let mut ranges = Vec::new();
    lex_unnamed(&text, |_, range| ranges.push(range.start as u32..range.end as u32));
    Positions { ranges: ranges.into(), splices }
}

fn is_buffer(db: &dyn Db, file: SourceFile) -> bool {
    file.head(db).is_some()
}

/// An editor wants positions after nearly every edit, so its buffers get both in one pass.
#[salsa::tracked(no_eq)]
fn buffer(db: &dyn Db, file: SourceFile) -> (Tokens, Positions) {
    let code = wrapper::code(db, file);
    let (text, splices) = remove_splices(&code);
    let (tokens, ranges) = edits::lex_buffer(db, &text);
    (tokens, Positions { ranges, splices })
}

/// The directives that come before the file's first other token.
#[salsa::tracked(returns(deref))]
pub(crate) fn leading_directives(db: &dyn Db, file: SourceFile) -> Vec<Token> {
    match file.head(db) {
        Some(head) => directives_at_start(&lex_file(db, head)).to_vec(),
        None => directives_at_start(tokens(db, file)).to_vec(),
    }
}

fn directives_at_start(tokens: &[Token]) -> &[Token] {
    let lines = tokens.split_inclusive(|token| token.name() == sym::END_OF_DIRECTIVE);
    &tokens[..lines.take_while(|line| line[0].name() == sym::DIRECTIVE).map(<[Token]>::len).sum()]
}

/// The length of a [`SourceFile::head`]. It ends with the letter that starts the first other token,
/// which nothing after it can turn into a comment or a directive.
pub fn find_head(text: &str, previous: Option<&str>) -> Option<usize> {
    if let Some(head) = previous.filter(|head| text.starts_with(head)) {
        return Some(head.len());
    }
    let (joined, splices) = remove_splices(text);
    let (mut in_directive, mut first_other) = (false, None);
    lex_unnamed(&joined, |token, range| match token.name() {
        sym::DIRECTIVE => in_directive = true,
        sym::END_OF_DIRECTIVE => in_directive = false,
        _ if in_directive => {}
        _ => first_other = first_other.or(Some(range.start as u32)),
    });
    let start = original_offset(&splices, first_other?) as usize;
    let is_letter = text[start..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    is_letter.then_some(start + 1)
}

/// Lexes text that stands in the middle of a line, such as the result of `##`.
pub(crate) fn lex_fragment(db: &dyn Db, text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    lex(db, text, 0, |token, _| tokens.push(token));
    tokens
}

/// Hands each token to `emit`, with its place in `text`. `flags` are those of the first. The table
/// of names is locked meanwhile, so `emit` must not intern.
fn lex(db: &dyn Db, text: &str, flags: u32, emit: impl FnMut(Token, Range<usize>)) {
    let interner = Some(NameTable::of(db).interner());
    Lexer { text, position: 0, flags, in_directive: false, emit, interner }.run();
}

/// Like [`lex`], for a caller that wants only the places. Words and literals have no name, which
/// saves half the time.
fn lex_unnamed(text: &str, emit: impl FnMut(Token, Range<usize>)) {
    Lexer { text, position: 0, flags: FRESH_LINE, in_directive: false, emit, interner: None }.run();
}

/// Replaces trigraphs, and joins each line that ends in a backslash to the next.
fn remove_splices(text: &str) -> (Cow<'_, str>, Vec<Splice>) {
    splice(text, trigraph)
}

fn splice(text: &str, trigraph: impl Fn(u8) -> Option<char>) -> (Cow<'_, str>, Vec<Splice>) {
    let bytes = text.as_bytes();
    let mut joined = String::new();
    let mut splices = Vec::new();
    let mut copied = 0;
    for start in memchr2_iter(b'\\', b'?', bytes) {
        let (character, len) = match bytes[start..] {
            [b'\\', ..] => ('\\', 1),
            [b'?', b'?', last, ..] if let Some(character) = trigraph(last) => (character, 3),
            _ => continue,
        };
        let line_end = if character == '\\' { line_end_len(&bytes[start + len..]) } else { None };
        if len == 1 && line_end.is_none() {
            continue;
        }
        joined.reserve(text.len() - copied);
        joined.push_str(&text[copied..start]);
        if line_end.is_none() {
            joined.push(character);
        }
        copied = start + len + line_end.unwrap_or(0);
        splices.push(Splice { at: joined.len() as u32, removed: (copied - joined.len()) as u32 });
    }
    if splices.is_empty() {
        return (Cow::Borrowed(text), splices);
    }
    joined.push_str(&text[copied..]);
    (Cow::Owned(joined), splices)
}

/// The character that `??` and `last` stand for.
fn trigraph(last: u8) -> Option<char> {
    let position = b"=/'()!<>-".iter().position(|&known| known == last)?;
    Some(b"#\\^[]|{}~"[position].into())
}

/// The length of the blanks and the line break that `rest` starts with, if it does.
fn line_end_len(rest: &[u8]) -> Option<usize> {
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 2),
        [b'\r' | b'\n', ..] => Some(blanks + 1),
        _ => None,
    }
}

const FRESH_LINE: u32 = Token::LINE_START | Token::COLUMN_ZERO | Token::SPACE;

static CONTINUES_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

struct Lexer<'a, F> {
    text: &'a str,
    position: usize,
    /// The flags of the next token.
    flags: u32,
    in_directive: bool,
    emit: F,
    /// Without one, words and literals get no name.
    interner: Option<Interner<'a>>,
}

impl<F: FnMut(Token, Range<usize>)> Lexer<'_, F> {
    fn run(mut self) {
        let bytes = self.text.as_bytes();
        self.position = bytes.len() - self.text.trim_start_matches('\u{feff}').len();
        while let Some(&byte) = bytes.get(self.position) {
            let rest = &bytes[self.position..];
            match byte {
                // 0x1a is the end-of-file mark of old editors.
                b' ' | b'\t' | 0x0b | 0x0c | 0x1a => {
                    self.skip(1 + rest[1..].iter().take_while(|&&byte| byte == b' ').count());
                }
                b'\n' | b'\r' => {
                    self.end_line();
                    self.position += 1;
                }
                b'R' if rest.get(1) == Some(&b'"')
                    && let Some((literal, len)) = raw_string(&self.text[self.position..]) =>
                {
                    self.push_as(&literal, len);
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => self.push_spelled(self.word_len()),
                b'0'..=b'9' => self.push_spelled(number_len(rest)),
                b'.' if rest.get(1).is_some_and(u8::is_ascii_digit) => {
                    self.push_spelled(number_len(rest));
                }
                b'"' | b'\'' => self.push_spelled(quoted_len(rest).unwrap_or(1)),
                b'/' if rest.get(1) == Some(&b'/') => {
                    self.skip(memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
                }
                b'/' if rest.get(1) == Some(&b'*') => match memmem::find(&rest[2..], b"*/") {
                    Some(len) => self.skip(len + 4),
                    None => {
                        self.end_line();
                        self.push(sym::OPEN_COMMENT, 2);
                        self.skip(rest.len() - 2);
                    }
                },
                _ => match punctuator(rest) {
                    Some((sym::HASH, len)) if self.flags & Token::LINE_START != 0 => {
                        self.in_directive = true;
                        self.push(sym::DIRECTIVE, len);
                    }
                    Some((name, len)) => self.push(name, len),
                    None => match unusual_start(&self.text[self.position..]) {
                        (len, true) => self.skip(len),
                        (len, false) => self.push_spelled(len),
                    },
                },
            }
        }
        self.end_line();
    }

    #[inline]
    fn word_len(&self) -> usize {
        let rest = &self.text.as_bytes()[self.position..];
        let mut len = 1;
        while rest.get(len).is_some_and(|&byte| CONTINUES_WORD[usize::from(byte)]) {
            len += 1;
        }
        match rest.get(len) {
            Some(128..) => unicode_word_len(&self.text[self.position..]),
            _ => len,
        }
    }

    #[inline]
    fn skip(&mut self, len: usize) {
        self.position += len;
        self.flags = self.flags & !Token::COLUMN_ZERO | Token::SPACE;
    }

    #[inline]
    fn end_line(&mut self) {
        if self.in_directive {
            self.in_directive = false;
            self.flags = 0;
            self.push(sym::END_OF_DIRECTIVE, 0);
        }
        self.flags = FRESH_LINE;
    }

    #[inline]
    fn push_spelled(&mut self, len: usize) {
        self.push_as(&self.text[self.position..][..len], len);
    }

    /// Takes `len` bytes as the token that is spelled `spelling`.
    #[inline]
    fn push_as(&mut self, spelling: &str, len: usize) {
        let name = self.interner.as_mut().map_or(sym::EMPTY, |interner| interner.intern(spelling));
        self.push(name, len);
    }

    #[inline]
    fn push(&mut self, name: Name, len: usize) {
        (self.emit)(Token::new(name, self.flags), self.position..self.position + len);
        self.position += len;
        self.flags = 0;
    }
}

/// The length of the blank or the token that `text` starts with, and whether it is a blank.
#[cold]
fn unusual_start(text: &str) -> (usize, bool) {
    let character = text.chars().next().unwrap_or_default();
    match starts_word(character) {
        true => (unicode_word_len(text), false),
        false => (character.len_utf8(), character.is_whitespace() || character == '\u{feff}'),
    }
}

#[cold]
fn unicode_word_len(text: &str) -> usize {
    text.find(|next: char| !starts_word(next) && !next.is_ascii_digit()).unwrap_or(text.len())
}

/// If `text` starts with a raw string of C++, the plain literal that means the same, and the raw
/// one's length. One that is never closed is a stray quote that takes up all the rest.
#[cold]
fn raw_string(text: &str) -> Option<(String, usize)> {
    const MAX_DELIMITER: usize = 16;
    let rest = text.strip_prefix("R\"")?;
    let is_delimiter = |byte: &u8| byte.is_ascii_graphic() && !b"()\\\"".contains(byte);
    let (delimiter, rest) =
        rest.split_at(rest.bytes().take(MAX_DELIMITER).take_while(is_delimiter).count());
    let Some((contents, after)) = rest.strip_prefix('(')?.split_once(&format!("){delimiter}\""))
    else {
        return Some(("\"".to_owned(), text.len()));
    };
    let escaped = contents.replace('\\', "\\\\").replace('"', "\\\"");
    let escaped = escaped.replace("\r\n", "\n").replace(['\n', '\r'], "\\n");
    Some((format!("\"{escaped}\""), text.len() - after.len()))
}

/// A preprocessing number, which is wider than a valid literal: `1e+`, `0x1.p-3h` and `1..2` fit.
#[inline]
fn number_len(bytes: &[u8]) -> usize {
    let mut len = 1;
    while let Some(&byte) = bytes.get(len) {
        let goes_on = match byte {
            _ if CONTINUES_WORD[usize::from(byte)] => true,
            b'+' | b'-' => matches!(bytes[len - 1], b'e' | b'E' | b'p' | b'P'),
            b'\'' => bytes.get(len + 1).is_some_and(u8::is_ascii_hexdigit),
            _ => byte == b'.',
        };
        if !goes_on {
            break;
        }
        len += 1;
    }
    len
}

/// The length of a string or character literal that is closed on its line.
fn quoted_len(bytes: &[u8]) -> Option<usize> {
    let mut len = 1;
    loop {
        match *bytes.get(len)? {
            b'\n' | b'\r' => return None,
            b'\\' if !matches!(bytes.get(len + 1), Some(b'\n' | b'\r')) => len += 2,
            byte if byte == bytes[0] => return Some(len + 1),
            _ => len += 1,
        }
    }
}

#[inline]
fn punctuator(bytes: &[u8]) -> Option<(Name, usize)> {
    let at = |index: usize| bytes.get(index).copied().unwrap_or(0);
    Some(match (at(0), at(1)) {
        (b'(', _) => (sym::L_PAREN, 1),
        (b')', _) => (sym::R_PAREN, 1),
        (b'[', _) => (sym::L_BRACKET, 1),
        (b']', _) => (sym::R_BRACKET, 1),
        (b'{', _) => (sym::L_BRACE, 1),
        (b'}', _) => (sym::R_BRACE, 1),
        (b',', _) => (sym::COMMA, 1),
        (b';', _) => (sym::SEMICOLON, 1),
        (b'?', _) => (sym::QUESTION, 1),
        (b'~', _) => (sym::TILDE, 1),
        (b':', b'>') => (sym::R_BRACKET, 2),
        (b':', b':') => (sym::COLON_COLON, 2),
        (b':', _) => (sym::COLON, 1),
        (b'.', b'.') if at(2) == b'.' => (sym::ELLIPSIS, 3),
        (b'.', _) => (sym::DOT, 1),
        (b'#', b'#') => (sym::HASH_HASH, 2),
        (b'#', _) => (sym::HASH, 1),
        (b'+', b'+') => (sym::PLUS_PLUS, 2),
        (b'+', b'=') => (sym::PLUS_EQ, 2),
        (b'+', _) => (sym::PLUS, 1),
        (b'-', b'-') => (sym::MINUS_MINUS, 2),
        (b'-', b'=') => (sym::MINUS_EQ, 2),
        (b'-', b'>') => (sym::ARROW, 2),
        (b'-', _) => (sym::MINUS, 1),
        (b'*', b'=') => (sym::STAR_EQ, 2),
        (b'*', _) => (sym::STAR, 1),
        (b'/', b'=') => (sym::SLASH_EQ, 2),
        (b'/', _) => (sym::SLASH, 1),
        (b'%', b'=') => (sym::PERCENT_EQ, 2),
        (b'%', b'>') => (sym::R_BRACE, 2),
        (b'%', b':') if (at(2), at(3)) == (b'%', b':') => (sym::HASH_HASH, 4),
        (b'%', b':') => (sym::HASH, 2),
        (b'%', _) => (sym::PERCENT, 1),
        (b'&', b'&') => (sym::AMP_AMP, 2),
        (b'&', b'=') => (sym::AMP_EQ, 2),
        (b'&', _) => (sym::AMP, 1),
        (b'|', b'|') => (sym::PIPE_PIPE, 2),
        (b'|', b'=') => (sym::PIPE_EQ, 2),
        (b'|', _) => (sym::PIPE, 1),
        (b'^', b'=') => (sym::CARET_EQ, 2),
        (b'^', _) => (sym::CARET, 1),
        (b'!', b'=') => (sym::NE, 2),
        (b'!', _) => (sym::BANG, 1),
        (b'=', b'=') => (sym::EQ_EQ, 2),
        (b'=', _) => (sym::EQ, 1),
        (b'<', b'<') if at(2) == b'=' => (sym::SHL_EQ, 3),
        (b'<', b'<') => (sym::SHL, 2),
        (b'<', b'=') => (sym::LE, 2),
        (b'<', b':') if at(2) != b':' || at(3) == b'>' => (sym::L_BRACKET, 2),
        (b'<', b'%') => (sym::L_BRACE, 2),
        (b'<', _) => (sym::LT, 1),
        (b'>', b'>') if at(2) == b'=' => (sym::SHR_EQ, 3),
        (b'>', b'>') => (sym::SHR, 2),
        (b'>', b'=') => (sym::GE, 2),
        (b'>', _) => (sym::GT, 1),
        _ => return None,
    })
}
