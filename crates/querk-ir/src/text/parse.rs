//! Text to IR. Functions go through the builder, so they come out folded and without dead code.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::print::is_word_char;
use super::spelling::{op_named, type_named};
use crate::{
    Builder, Cases, Function, Global, Inlining, Label, Op, PrintfFormat, Program, Relocation,
    Scalar, Signature, Space, Symbol, Type, Unroll, Value, Values,
};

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

/// Reads globals and functions. The text must be well typed. Comments start with `;`.
pub fn parse(text: &str) -> Result<Program> {
    let mut tokens = Tokens::new(text);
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

#[derive(Clone, Copy)]
struct Tokens<'a> {
    rest: &'a str,
    line: usize,
    /// The line of the last token that was taken.
    taken_line: usize,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str) -> Self {
        let mut tokens = Tokens { rest: text, line: 1, taken_line: 1 };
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
    fn peek(&self) -> &'a str {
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

    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        self.taken_line = self.line;
        self.skip_space();
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.take().is_empty()
    }

    fn read<T>(&mut self, what: &str, convert: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let (line, token) = (self.line, self.take());
        convert(token).ok_or_else(|| ParseError {
            line,
            message: format!("expected {what}, found `{token}`"),
        })
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.read(&format!("`{token}`"), |found| (found == token).then_some(()))
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.read("a number", |token| token.parse().ok())
    }

    fn ty(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.read("a type", type_named)
    }

    fn string(&mut self) -> Result<String> {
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

    fn symbol(&mut self) -> Result<Symbol> {
        self.expect("@")?;
        Ok(if self.peek().starts_with('"') { self.string()?.into() } else { self.take().into() })
    }

    fn attributes(&mut self) -> Result<Vec<&'a str>> {
        let mut attributes = Vec::new();
        if self.eat("[") {
            while !self.eat("]") {
                attributes.push(self.read("an attribute", |it| (!it.is_empty()).then_some(it))?);
            }
        }
        Ok(attributes)
    }

    fn skip_braces(&mut self) -> Result<()> {
        while !self.eat("{") {
            self.read("`{`", |token| (!token.is_empty()).then_some(()))?;
        }
        let mut depth = 1;
        while depth > 0 {
            depth += self.read("`}`", |token| match token {
                "" => None,
                _ => Some(i32::from(token == "{") - i32::from(token == "}")),
            })?;
        }
        Ok(())
    }

    /// The name of the exit label of the construct that starts here.
    fn exit_ahead(mut self) -> Result<&'a str> {
        self.skip_braces()?;
        while matches!(self.peek(), "else" | "continuing") {
            self.skip_braces()?;
        }
        Ok(self.peek())
    }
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
    let mut builder = Builder::new(Signature { name, result, inlining, pointer_bytes });
    let values = params.into_iter().map(|(name, ty)| (name, builder.param(ty))).collect();
    let mut parser = BodyParser { tokens, builder, values, labels: FxHashMap::default() };
    parser.region(None)?;
    Ok(parser.builder.finish())
}

/// A label with its parameters, and their initial values if the text gives any.
struct LabelText<'a> {
    name: &'a str,
    params: Vec<(&'a str, Type)>,
    initial: Values,
}

struct BodyParser<'a, 't> {
    tokens: &'t mut Tokens<'a>,
    builder: Builder,
    values: FxHashMap<&'a str, Value>,
    labels: FxHashMap<&'a str, Label>,
}

impl<'a> BodyParser<'a, '_> {
    /// If the region ends by jumping to `onward`, returns the values that it sends there.
    fn region(&mut self, onward: Option<&str>) -> Result<Option<Values>> {
        self.tokens.expect("{")?;
        let mut sent = None;
        while !self.tokens.eat("}") {
            if matches!(self.tokens.peek(), "block" | "if" | "switch" | "loop") {
                self.construct()?;
            } else if !self.tokens.eat("jump") {
                self.inst()?;
            } else if Some(self.tokens.peek()) == onward {
                self.tokens.take();
                sent = Some(self.enclosed_operands("(", ")")?);
            } else {
                let label = self.tokens.read("a label", |name| self.labels.get(name).copied())?;
                let values = self.enclosed_operands("(", ")")?;
                self.builder.jump(label, &values);
            }
        }
        Ok(sent)
    }

    fn inst(&mut self) -> Result<()> {
        let mut result = ("", Type::Void);
        if self.tokens.peek().starts_with('%') {
            result = (self.tokens.take(), self.tokens.ty()?);
            self.tokens.expect("=")?;
        }
        let (line, name) = (self.tokens.line, self.tokens.take());
        let attributes = self.tokens.attributes()?;
        let (op, args) = match name {
            "call" | "element" => {
                let symbol = self.builder.intern_symbol(&self.tokens.symbol()?);
                let op = if name == "call" { Op::Call(symbol) } else { Op::Element(symbol) };
                (op, self.enclosed_operands("(", ")")?)
            }
            "format_id" => (Op::FormatId(self.format()?), Values::new()),
            "return" => (Op::Return, self.operands()?),
            "unreachable" => (Op::Unreachable, Values::new()),
            _ => {
                let unknown =
                    || ParseError { line, message: format!("unknown operation `{name}`") };
                (op_named(name, &attributes).ok_or_else(unknown)?, self.operands()?)
            }
        };
        match op {
            Op::Return => self.builder.ret(args.first().copied()),
            Op::Unreachable => self.builder.unreachable(),
            _ => _ = self.values.insert(result.0, self.builder.inst(op, result.1, &args)),
        }
        Ok(())
    }

    fn format(&mut self) -> Result<crate::FormatId> {
        let mut format = PrintfFormat { text: self.tokens.string()?, argument_sizes: Vec::new() };
        while self.tokens.eat(",") {
            format.argument_sizes.push(self.tokens.number()?);
        }
        Ok(self.builder.intern_format(&format))
    }

    /// The operands on the rest of the line.
    fn operands(&mut self) -> Result<Values> {
        let mut operands = Values::new();
        let mut has_more = self.tokens.line == self.tokens.taken_line && self.tokens.peek() != "}";
        while has_more {
            operands.push(self.operand()?);
            has_more = self.tokens.eat(",");
        }
        Ok(operands)
    }

    fn enclosed_operands(&mut self, open: &str, close: &str) -> Result<Values> {
        let mut operands = Values::new();
        if self.tokens.eat(open) {
            while !self.tokens.eat(close) {
                operands.push(self.operand()?);
                self.tokens.eat(",");
            }
        }
        Ok(operands)
    }

    fn operand(&mut self) -> Result<Value> {
        match self.tokens.peek() {
            "<" => {
                let lanes = self.enclosed_operands("<", ">")?;
                Ok(self.builder.vector(&lanes))
            }
            "(" => {
                let (members, ty) = (self.enclosed_operands("(", ")")?, self.tokens.ty()?);
                Ok(self.builder.compose(ty, &members))
            }
            "@" => {
                let (name, ty) = (self.tokens.symbol()?, self.tokens.ty()?);
                Ok(self.builder.global(&name, ty))
            }
            name if name.starts_with('%') => {
                self.tokens.read("a defined value", |name| self.values.get(name).copied())
            }
            _ => {
                let mut literal = *self.tokens;
                self.tokens.take();
                let ty = self.tokens.ty()?;
                if literal.eat("undef") {
                    return Ok(self.builder.undef(ty));
                }
                Ok(self.builder.int(ty, literal.read("a constant", |text| constant(text, ty))?))
            }
        }
    }

    fn label(&mut self) -> Result<LabelText<'a>> {
        let name = self.tokens.read("a label", |name| name.starts_with('^').then_some(name))?;
        let mut label = LabelText { name, params: Vec::new(), initial: Values::new() };
        if self.tokens.eat("(") {
            while !self.tokens.eat(")") {
                label.params.push((self.tokens.take(), self.tokens.ty()?));
                if self.tokens.eat("=") {
                    label.initial.push(self.operand()?);
                }
                self.tokens.eat(",");
            }
        }
        Ok(label)
    }

    /// `values` is empty if the label cannot be reached.
    fn bind(&mut self, label: &LabelText<'a>, values: &[Value]) {
        for (at, &(name, ty)) in label.params.iter().enumerate() {
            let value = values.get(at).copied().unwrap_or_else(|| self.builder.undef(ty));
            self.values.insert(name, value);
        }
    }

    fn construct(&mut self) -> Result<()> {
        let exit = self.tokens.exit_ahead()?;
        match self.tokens.take() {
            "block" => {
                self.labels.insert(exit, self.builder.begin_block());
                self.region(None)?;
            }
            "if" => {
                let condition = self.operand()?;
                self.labels.insert(exit, self.builder.begin_if(condition));
                self.region(None)?;
                if self.tokens.eat("else") {
                    self.builder.begin_else();
                    self.region(None)?;
                }
            }
            "switch" => self.switch(exit)?,
            _ => self.repeated(exit)?,
        }
        let (label, results) = (self.label()?, self.builder.end());
        self.bind(&label, &results);
        Ok(())
    }

    fn switch(&mut self, exit: &'a str) -> Result<()> {
        let selector = self.operand()?;
        self.tokens.expect("{")?;
        let mut arms = Vec::new();
        while !self.tokens.eat("}") {
            let mut cases = Cases::new();
            while self.tokens.eat("case") || self.tokens.eat(",") {
                cases.push(self.tokens.number()?);
            }
            if cases.is_empty() {
                self.tokens.expect("default")?;
            }
            let label = self.tokens.peek().starts_with('^').then(|| self.label()).transpose()?;
            arms.push((cases, label, *self.tokens));
            self.tokens.skip_braces()?;
        }
        let end = *self.tokens;
        let cases = arms.iter().map(|(cases, ..)| cases.clone());
        self.labels.insert(exit, self.builder.begin_switch(selector, cases));
        for (at, (_, label, body)) in arms.iter().enumerate() {
            let params = self.builder.begin_arm(label.as_ref().map_or(&[], |it| &it.initial));
            if let Some(label) = label {
                self.bind(label, &params);
            }
            *self.tokens = *body;
            let onward = arms.get(at + 1).and_then(|(_, label, _)| Some(label.as_ref()?.name));
            if let Some(values) = self.region(onward)? {
                self.builder.fall_through(&values);
            }
        }
        *self.tokens = end;
        Ok(())
    }

    fn repeated(&mut self, exit: &'a str) -> Result<()> {
        let unroll = match *self.tokens.attributes()? {
            ["nounroll"] => Unroll::Never,
            ["unroll", count] if let Ok(count) = count.parse() => Unroll::By(count),
            ["unroll"] => Unroll::Fully,
            _ => Unroll::Unspecified,
        };
        let head = self.label()?;
        let mut ahead = *self.tokens;
        ahead.skip_braces()?;
        ahead.expect("continuing")?;
        let (labels, params) = self.builder.begin_loop(&head.initial, unroll);
        self.labels.extend([(exit, labels.exit), (ahead.peek(), labels.next)]);
        self.bind(&head, &params);
        self.region(None)?;
        self.tokens.expect("continuing")?;
        let (next, values) = (self.label()?, self.builder.begin_continuing());
        self.bind(&next, &values);
        if let Some(values) = self.region(Some(head.name))? {
            self.builder.repeat(&values);
        }
        Ok(())
    }
}

fn constant(text: &str, ty: Type) -> Option<u64> {
    match (text, ty) {
        ("null" | "false", _) => Some(0),
        ("true", _) => Some(1),
        _ if let Some(hex) = text.strip_prefix("0x") => u64::from_str_radix(hex, 16).ok(),
        (_, Type::Num(Scalar::F32, _)) => Some(text.parse::<f32>().ok()?.to_bits().into()),
        (_, Type::Num(scalar, _)) if scalar.is_float() => {
            Some(scalar.float_bits(text.parse().ok()?))
        }
        _ => text.parse::<i128>().ok().map(|value| value as u64),
    }
}
