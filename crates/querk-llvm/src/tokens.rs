//! Cuts the text into tokens, and walks over them.

use crate::{LlvmError, Result};

/// Types and constants are read recursively.
const MAX_DEPTH: u32 = 500;

#[derive(Clone, Copy)]
pub(crate) struct LlvmToken<'a> {
    /// With its sigil or its quotes.
    pub(crate) text: &'a str,
    pub(crate) offset: u32,
    pub(crate) starts_line: bool,
}

impl<'a> LlvmToken<'a> {
    /// The name after this sigil, without quotes.
    pub(crate) fn name(self, sigil: char) -> Option<&'a str> {
        self.text.strip_prefix(sigil).map(|name| name.trim_matches('"'))
    }

    pub(crate) fn is_word(self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && !self.text.ends_with('"')
    }

    /// The bytes of a string, whatever letter or sigil stands before its quotes.
    pub(crate) fn bytes(self) -> Option<Vec<u8>> {
        let mut rest = self.text.split_once('"')?.1.strip_suffix('"')?.as_bytes();
        let mut bytes = Vec::with_capacity(rest.len());
        loop {
            let (byte, after) = match *rest {
                [] => return Some(bytes),
                [b'\\', b'\\', ref after @ ..] => (b'\\', after),
                [b'\\', high, low, ref after @ ..] => {
                    let digit = |digit: u8| char::from(digit).to_digit(16);
                    ((digit(high)? * 16 + digit(low)?) as u8, after)
                }
                [byte, ref after @ ..] => (byte, after),
            };
            bytes.push(byte);
            rest = after;
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-$._+".contains(&byte)
}

/// The last token is empty, and marks the end.
pub(crate) fn split(text: &str) -> Result<Vec<LlvmToken<'_>>> {
    let (bytes, mut tokens) = (text.as_bytes(), Vec::with_capacity(text.len() / 5));
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut starts_line = true;
    let run = |from: usize, holds: fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|&&byte| holds(byte)).count()
    };
    while let Some(&first) = bytes.get(at) {
        let fault = |message: &str| LlvmError {
            offset: at as u32,
            message: message.into(),
            is_unsupported: false,
        };
        let end = match first {
            b';' => {
                at = run(at, |byte| byte != b'\n' && byte != b'\r');
                continue;
            }
            b'/' if let Some(comment) = text[at..].strip_prefix("/*") => {
                at += comment.find("*/").ok_or_else(|| fault("the comment has no end"))?
                    + "/**/".len();
                continue;
            }
            _ if first.is_ascii_whitespace() => {
                starts_line |= first == b'\n' || first == b'\r';
                at += 1;
                continue;
            }
            _ if first == b'"' || b"%@!c".contains(&first) && bytes.get(at + 1) == Some(&b'"') => {
                let close = run(at + 1 + usize::from(first != b'"'), |byte| byte != b'"');
                (close < bytes.len())
                    .then_some(close + 1)
                    .ok_or_else(|| fault("the string has no end"))?
            }
            _ if is_name_byte(first) || b"%@!#".contains(&first) => run(at + 1, is_name_byte),
            _ if first.is_ascii_punctuation() => at + 1,
            _ => return Err(fault("this is not LLVM IR text")),
        };
        tokens.push(LlvmToken { text: &text[at..end], offset: at as u32, starts_line });
        (at, starts_line) = (end, false);
    }
    tokens.push(LlvmToken { text: "", offset: text.len() as u32, starts_line: true });
    Ok(tokens)
}

#[derive(Clone, Copy)]
pub(crate) struct TokenCursor<'a> {
    tokens: &'a [LlvmToken<'a>],
    pub(crate) position: usize,
    depth: u32,
}

impl<'a> TokenCursor<'a> {
    pub(crate) fn new(tokens: &'a [LlvmToken<'a>]) -> TokenCursor<'a> {
        TokenCursor { tokens, position: 0, depth: 0 }
    }

    /// A cursor at another's place, for reading that is nested in this one's.
    pub(crate) fn moved_to(self, other: &TokenCursor<'a>) -> TokenCursor<'a> {
        TokenCursor { position: other.position, depth: (self.depth + 1).min(MAX_DEPTH), ..self }
    }

    pub(crate) fn ahead(&self, distance: usize) -> LlvmToken<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub(crate) fn token(&self) -> LlvmToken<'a> {
        self.ahead(0)
    }

    pub(crate) fn peek(&self) -> &'a str {
        self.token().text
    }

    pub(crate) fn take(&mut self) -> LlvmToken<'a> {
        let token = self.token();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        token
    }

    pub(crate) fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && !self.take().text.is_empty()
    }

    pub(crate) fn read<T>(
        &mut self,
        what: &str,
        convert: impl FnOnce(LlvmToken<'a>) -> Option<T>,
    ) -> Result<T> {
        let value = convert(self.token()).ok_or_else(|| self.error(format!("expected {what}")))?;
        self.take();
        Ok(value)
    }

    pub(crate) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.error(format!("expected `{text}`"))) }
    }

    pub(crate) fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.read("a number", |token| token.text.parse().ok())
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> LlvmError {
        LlvmError { offset: self.token().offset, message: message.into(), is_unsupported: false }
    }

    pub(crate) fn unsupported(&self, what: impl std::fmt::Display) -> LlvmError {
        LlvmError { is_unsupported: true, ..self.error(format!("{what} is not supported")) }
    }

    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.unsupported(format_args!("nesting more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Items between commas, up to and including `close`.
    pub(crate) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.nested(&mut item)?);
        }
        Ok(items)
    }

    /// Skips one token, or all up to the bracket that closes it.
    pub(crate) fn skip(&mut self) {
        let mut open = 0usize;
        loop {
            match self.take().text {
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" => open = open.saturating_sub(1),
                "" => return,
                _ => {}
            }
            if open == 0 {
                return;
            }
        }
    }

    /// Skips to the next line that starts outside any bracket.
    pub(crate) fn skip_line(&mut self) {
        self.skip();
        while !self.token().starts_line {
            self.skip();
        }
    }

    /// A cursor just past the first `text` in what is left of this line, outside any bracket.
    pub(crate) fn after_on_line(mut self, text: &str) -> Option<TokenCursor<'a>> {
        while !self.token().starts_line {
            if self.eat(text) {
                return Some(self);
            }
            self.skip();
        }
        None
    }

    /// The tokens from here to a later cursor.
    pub(crate) fn until(&self, end: &TokenCursor<'a>) -> &'a [LlvmToken<'a>] {
        &self.tokens[self.position..end.position]
    }
}
