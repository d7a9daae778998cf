//! Text to IR. Functions go through the builder, so they come out folded and without dead code.
//!
//! The builder trusts its caller, so all that it assumes is checked here first.

mod body;
mod layouts;
mod tokens;

use std::fmt;
use std::sync::Arc;

use self::tokens::Tokens;
use super::spelling::type_named;
use crate::{Function, Global, Inlining, Program, Relocation, Signature, Space, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Result<T> = std::result::Result<T, ParseError>;

/// Reads globals and functions. Each function passes the verifier. Comments start with `;`.
pub fn parse(text: &str) -> Result<Program> {
    let closings = tokens::closings(text)?;
    let mut tokens = Tokens::new(text, &closings);
    let mut program = Program::default();
    while !tokens.peek().is_empty() {
        if tokens.eat("global") {
            let name = tokens.symbol()?;
            program.globals.insert(name, Arc::new(global(&mut tokens)?));
        } else {
            let function = function(&mut tokens)?;
            program.functions.insert(function.name().clone(), Arc::new(function));
        }
    }
    Ok(program)
}

fn global(tokens: &mut Tokens<'_>) -> Result<Global> {
    tokens.expect(":")?;
    let space = tokens.read("an address space", Space::from_name)?;
    let mut field = |name: &str| {
        tokens.expect(",")?;
        tokens.expect(name)?;
        tokens.number()
    };
    let (size, align) = (field("size")?, field("align")?);
    let mut global = Global { space, size, align, bytes: None, relocations: Vec::new() };
    if tokens.eat("=") {
        global.bytes = Some(tokens.read("bytes in hexadecimal", |token| {
            let hex = token.trim_matches('"');
            let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
            (0..hex.len()).step_by(2).map(byte).collect()
        })?);
    }
    while tokens.eat(",") {
        tokens.expect("at")?;
        let (offset, target, addend) = (tokens.number()?, tokens.symbol()?, tokens.number()?);
        global.relocations.push(Relocation { offset, target, addend });
    }
    Ok(global)
}

fn function(tokens: &mut Tokens<'_>) -> Result<Function> {
    tokens.expect("fn")?;
    let name = tokens.symbol()?;
    tokens.expect("(")?;
    let mut params = Vec::new();
    while !tokens.eat(")") {
        params.push((tokens.take(), tokens.ty()?));
        tokens.eat(",");
    }
    let result = if tokens.eat("->") { tokens.read("a type", type_named)? } else { Type::Void };
    let inlining = Inlining::from_name(tokens.peek()).inspect(|_| _ = tokens.take());
    let inlining = inlining.unwrap_or(Inlining::Auto);
    let pointer_bytes = if tokens.eat("ptr64") { 8 } else { 4 };
    body::parse(tokens, Signature { name, result, inlining, pointer_bytes }, &params)
}
