//! A cursor over the text, which is copied to look ahead.

use rustc_hash::FxHashMap;

use super::{ParseError, Result};
use crate::text::print::is_word_char;
use crate::text::spelling::type_named;
use crate::{Symbol, Type};

/// Bounds the parser's recursion.
const MAX_NESTING: usize = 4_000;

/// From the text that is left after each `{` to that left at its `}`, both by length, and the line
/// there. Each construct looks ahead past its regions, which would otherwise be read at each depth.
type Closings = FxHashMap<usize, (usize, usize)>;

pub(super) fn closings(text: &str) -> Result<Closings> {
    let (none, mut closings, mut open) = (Closings::default(), Closings::default(), Vec::new());
    let mut tokens = Tokens::new(text, &none);
    loop {
        let here = (tokens.rest.len(), tokens.line);
        match tokens.take() {
            "" => return Ok(closings),
            "{" | "(" | "<" => open.push(tokens.rest.len()),
            "}" => closings.extend(open.pop().map(|start| (start, here))),
            ")" | ">" => _ = open.pop(),
            _ => {}
        }
        tokens.require(open.len() <= MAX_NESTING, "the text is nested too deep")?;
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    rest: &'a str,
    closings: &'a Closings,
    pub(super) line: usize,
    /// The line of the last token that was taken.
    pub(super) taken_line: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str, closings: &'a Closings) -> Self {
        let mut tokens = Tokens { rest: text, closings, line: 1, taken_line: 1 };
        tokens.skip_space();
        tokens
    }

    fn skip_space(&mut self) {
        loop {
            let trimmed = self.rest.trim_start();
            self.line += self.rest[..self.rest.len() - trimmed.len()].matches('\n').count();
            self.rest = trimmed;
            if !self.rest.starts_with(';') {
                return;
            }
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    /// Empty at the end of the text.
    pub(super) fn peek(&self) -> &'a str {
        let rest = self.rest;
        let length = match rest.chars().next() {
            None => 0,
            Some('"') => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            Some('-') if rest.starts_with("->") => 2,
            Some(first) if is_word_char(first) || first == '%' || first == '^' => {
                rest.len() - rest[1..].trim_start_matches(is_word_char).len()
            }
            Some(other) => other.len_utf8(),
        };
        &rest[..length]
    }

    pub(super) fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        self.taken_line = self.line;
        self.skip_space();
        token
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.take().is_empty()
    }

    pub(super) fn read<T>(
        &mut self,
        what: &str,
        convert: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T> {
        let (line, token) = (self.line, self.take());
        convert(token).ok_or_else(|| ParseError {
            line,
            message: format!("expected {what}, found `{token}`"),
        })
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        self.read(&format!("`{token}`"), |found| (found == token).then_some(()))
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.read("a number", |token| token.parse().ok())
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.read("a type", |name| type_named(name).filter(|&ty| ty != Type::Void))
    }

    pub(super) fn string(&mut self) -> Result<String> {
        self.read("a string", |token| {
            let mut pieces = token.strip_prefix('"')?.strip_suffix('"')?.split('\\');
            let mut text = pieces.next()?.to_string();
            for piece in pieces {
                let (code, rest) = piece.split_once(';')?;
                text.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
                text += rest;
            }
            Some(text)
        })
    }

    pub(super) fn symbol(&mut self) -> Result<Symbol> {
        self.expect("@")?;
        Ok(match self.peek().starts_with('"') {
            true => Symbol::from_spelling(&self.string()?),
            false => Symbol::from_spelling(self.take()),
        })
    }

    pub(super) fn attributes(&mut self) -> Result<Vec<&'a str>> {
        let mut attributes = Vec::new();
        if self.eat("[") {
            while !self.eat("]") {
                attributes.push(self.read("an attribute", |it| (!it.is_empty()).then_some(it))?);
            }
        }
        Ok(attributes)
    }

    pub(super) fn skip_braces(&mut self) -> Result<()> {
        while !self.eat("{") {
            self.read("`{`", |token| (!token.is_empty()).then_some(()))?;
        }
        let closing = self.closings.get(&self.rest.len());
        let &(left, line) = closing.ok_or_else(|| self.error("this `{` is never closed"))?;
        (self.rest, self.line) = (&self.rest[self.rest.len() - left..], line);
        self.expect("}")
    }

    /// Where the exit label of the construct that starts here is.
    pub(super) fn exit_ahead(mut self) -> Result<Tokens<'a>> {
        self.skip_braces()?;
        while matches!(self.peek(), "else" | "continuing") {
            self.skip_braces()?;
        }
        Ok(self)
    }

    pub(super) fn require(&self, holds: bool, message: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }

    /// It is at the last token that was taken.
    fn error(&self, message: &str) -> ParseError {
        ParseError { line: self.taken_line, message: message.into() }
    }
}
