//! Cuts the text of inline PTX into statements, and those into their parts.

use querk_ir::{Scalar, Type};

use crate::types::Ty;

/// As in `@!p add.cc.u32 $0, $1, 1`.
pub(super) struct Statement<'p> {
    pub(super) guard: Option<PtxOperand<'p>>,
    pub(super) name: &'p str,
    /// What follows the name's dots, with the types.
    pub(super) modifiers: Vec<&'p str>,
    pub(super) operands: Vec<PtxOperand<'p>>,
}

pub(super) enum PtxOperand<'p> {
    Register(&'p str),
    /// `!p`
    Negated(&'p str),
    Integer(u64),
    Float(f64),
    /// `0f3F800000`
    Bits(u64, Type),
    /// `[$1+4]`
    Address(&'p str, i64),
    /// `{a, b}`, or `a|p`
    List(Vec<PtxOperand<'p>>),
}

#[derive(Clone, Copy)]
pub(super) struct PtxType {
    pub(super) ty: Type,
    pub(super) is_signed: bool,
}

pub(super) fn without_comments(text: &str) -> String {
    text.lines().map(|line| line.split("//").next().unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// The braces around statements only limit where a register's name is known, so they are dropped.
pub(super) fn statements(text: &str) -> impl Iterator<Item = &str> {
    let is_filler = |letter: char| letter.is_whitespace() || "{}".contains(letter);
    text.split(';')
        .map(move |it| it.trim_start_matches(is_filler).trim_end())
        .filter(|it| !it.is_empty())
}

impl<'p> Statement<'p> {
    pub(super) fn read(mut text: &'p str) -> Option<Statement<'p>> {
        let mut guard = None;
        if let Some(guarded) = text.strip_prefix('@') {
            let (predicate, rest) = guarded.split_once(char::is_whitespace)?;
            (guard, text) = (Some(PtxOperand::read(predicate)?), rest.trim_start());
        }
        let declared = text.strip_prefix(".reg").and_then(|it| it.trim_start().strip_prefix('.'));
        let text = declared.unwrap_or(text);
        let (head, rest) = text.split_at(
            text.find(|it: char| it.is_whitespace() || "{[".contains(it)).unwrap_or(text.len()),
        );
        let mut words = head.split('.');
        let name = if declared.is_some() { ".reg" } else { words.next()? };
        Some(Statement { guard, name, modifiers: words.collect(), operands: operands(rest)? })
    }

    pub(super) fn types(&self) -> impl Iterator<Item = PtxType> {
        self.modifiers.iter().filter_map(|it| PtxType::named(it))
    }

    /// Of its sources, if it has two types.
    pub(super) fn ty(&self) -> Option<PtxType> {
        PtxType::named(self.modifiers.last()?)
    }

    pub(super) fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// Whether it has nothing but types and some of these, so that no modifier goes unheeded.
    pub(super) fn has_only(&self, known: &str) -> bool {
        let is_known =
            |it: &&str| PtxType::named(it).is_some() || known.split(' ').any(|known| known == *it);
        self.modifiers.iter().all(is_known)
    }
}

fn operands(text: &str) -> Option<Vec<PtxOperand<'_>>> {
    let mut is_in_list = false;
    let separates = |letter| {
        is_in_list = letter == '{' || is_in_list && letter != '}';
        letter == ',' && !is_in_list
    };
    text.split(separates).map(str::trim).filter(|it| !it.is_empty()).map(PtxOperand::read).collect()
}

fn integer(text: &str) -> Option<u64> {
    let text = text.trim().trim_end_matches('U');
    match text.split_at_checked(2) {
        _ if let Some(size) = text.strip_prefix('-') => integer(size).map(u64::wrapping_neg),
        Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16).ok(),
        Some(("0b" | "0B", digits)) => u64::from_str_radix(digits, 2).ok(),
        _ => u64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

impl<'p> PtxOperand<'p> {
    fn read(text: &'p str) -> Option<PtxOperand<'p>> {
        let within = |open, close| text.strip_prefix(open)?.strip_suffix(close);
        let plain = |text: &'p str| PtxOperand::single(text.trim());
        if let Some(address) = within('[', ']') {
            let (base, offset) = address.split_once('+').unwrap_or((address, "0"));
            return Some(PtxOperand::Address(base.trim(), integer(offset)? as i64));
        }
        match within('{', '}') {
            Some(list) => list.split(',').map(plain).collect::<Option<_>>().map(PtxOperand::List),
            None if text.contains('|') => {
                text.split('|').map(plain).collect::<Option<_>>().map(PtxOperand::List)
            }
            None => plain(text),
        }
    }

    fn single(text: &'p str) -> Option<PtxOperand<'p>> {
        let bits = |digits, ty| Some(PtxOperand::Bits(u64::from_str_radix(digits, 16).ok()?, ty));
        match text.split_at_checked(2) {
            Some(("0f" | "0F", digits)) if digits.len() == 8 => bits(digits, Type::F32),
            Some(("0d" | "0D", digits)) => bits(digits, Type::F64),
            _ if let Some(name) = text.strip_prefix('!') => Some(PtxOperand::Negated(name)),
            _ if !text.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                Some(PtxOperand::Register(text))
            }
            _ if text.contains('.') => text.parse().ok().map(PtxOperand::Float),
            _ => integer(text).map(PtxOperand::Integer),
        }
    }

    pub(super) fn register(&self) -> Option<&'p str> {
        if let PtxOperand::Register(name) = *self { Some(name) } else { None }
    }
}

impl PtxType {
    fn named(name: &str) -> Option<PtxType> {
        let ty = match name.split_at_checked(1)? {
            ("p", "red") => Type::BOOL,
            ("f", "16") => Type::Num(Scalar::F16, 1),
            ("f", "32") => Type::F32,
            ("f", "64") => Type::F64,
            ("b" | "u" | "s", bits @ ("8" | "16" | "32" | "64")) => {
                Type::int(bits.parse::<u32>().ok()? / 8)
            }
            _ => return None,
        };
        Some(PtxType { ty, is_signed: name.starts_with('s') })
    }

    pub(super) fn bits(self) -> u64 {
        self.ty.scalar().bits().into()
    }

    pub(super) fn in_llvm(self) -> Ty {
        if self.ty.is_float() {
            Ty::Float(self.ty.scalar())
        } else {
            Ty::Int(self.ty.scalar().bits())
        }
    }
}
