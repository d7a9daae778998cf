//! Operands: names, constants and constant expressions, with the attributes before them.

use querk_ir::{Scalar, Space};

use crate::Result;
use crate::tokens::TokenCursor;
use crate::types::{LlvmTypes, Ty, address_space, starts_type};

pub(crate) const CASTS: [&str; 14] = [
    "trunc",
    "zext",
    "sext",
    "fptrunc",
    "fpext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "ptrtoint",
    "ptrtoaddr",
    "inttoptr",
    "bitcast",
    "addrspacecast",
];
pub(crate) const BINARIES: [&str; 18] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem",
];

pub(crate) struct LlvmOperand<'a> {
    pub(crate) ty: Ty,
    pub(crate) kind: OperandKind<'a>,
    pub(crate) at: TokenCursor<'a>,
}

pub(crate) enum OperandKind<'a> {
    Local(&'a str),
    Global(&'a str),
    /// An integer in two's complement, or the bits of a float.
    Bits(u128),
    Zero,
    Undefined,
    Text(Vec<u8>),
    Members(Vec<LlvmOperand<'a>>),
    Splat(Box<LlvmOperand<'a>>),
    Cast(&'a str, Box<LlvmOperand<'a>>),
    Binary(&'a str, LlvmFlags, Box<[LlvmOperand<'a>; 2]>),
    /// A vector, and the index of one of its lanes.
    Lane(Box<[LlvmOperand<'a>; 2]>),
    Element(LlvmElement<'a>),
}

/// A `getelementptr`.
pub(crate) struct LlvmElement<'a> {
    pub(crate) flags: LlvmFlags,
    pub(crate) pointee: Ty,
    pub(crate) base: Box<LlvmOperand<'a>>,
    pub(crate) indices: Vec<LlvmOperand<'a>>,
}

/// What the words between an instruction's name and its first type say.
#[derive(Clone, Copy, Default)]
pub(crate) struct LlvmFlags {
    pub(crate) no_signed_wrap: bool,
    pub(crate) may_contract: bool,
    pub(crate) may_reassociate: bool,
    /// An `or` whose operands share no bit, or a `zext` of a number that is not negative.
    pub(crate) is_plain_arithmetic: bool,
    pub(crate) is_volatile: bool,
    pub(crate) is_atomic: bool,
    /// Of the pointer through which a function is called.
    pub(crate) space: Option<Space>,
}

impl LlvmFlags {
    /// Skips whatever else stands there too.
    pub(crate) fn read(cursor: &mut TokenCursor<'_>) -> LlvmFlags {
        let mut flags = LlvmFlags::default();
        while cursor.token().is_word() && !starts_type(cursor.peek()) && !cursor.token().starts_line
        {
            let mut at_word = *cursor;
            let word = cursor.take().text;
            match word {
                "nsw" | "inbounds" | "nusw" => flags.no_signed_wrap = true,
                "contract" => flags.may_contract = true,
                "fast" | "reassoc" => flags.may_reassociate = true,
                "disjoint" | "nneg" => flags.is_plain_arithmetic = true,
                "volatile" => flags.is_volatile = true,
                "atomic" => flags.is_atomic = true,
                "align" | "cc" => cursor.skip(),
                "dereferenceable"
                | "dereferenceable_or_null"
                | "range"
                | "nofpclass"
                | "inrange" => cursor.skip(),
                "addrspace" => {
                    flags.space = address_space(&mut at_word).ok();
                    cursor.skip();
                }
                _ => {}
            }
        }
        flags
    }
}

/// Those of a parameter or an argument.
#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) by_value: Option<Ty>,
    pub(crate) align: Option<u32>,
    pub(crate) no_alias: bool,
}

fn starts_operand(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer")
        || matches!(
            word,
            "getelementptr" | "splat" | "icmp" | "fcmp" | "select" | "blockaddress" | "asm"
        )
        || word.starts_with("f0x")
        || CASTS.contains(&word)
        || BINARIES.contains(&word)
}

impl<'a> LlvmTypes<'a> {
    pub(crate) fn attributes(&self, cursor: &mut TokenCursor<'a>) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        while cursor.token().is_word() && !starts_operand(cursor.peek()) {
            match cursor.take().text {
                "align" => attributes.align = Some(alignment(cursor)?),
                "noalias" => attributes.no_alias = true,
                "byval" => {
                    cursor.expect("(")?;
                    attributes.by_value = Some(self.read(cursor)?);
                    cursor.expect(")")?;
                }
                _ if cursor.peek() == "(" => cursor.skip(),
                _ => {}
            }
        }
        Ok(attributes)
    }

    /// A type, and an operand of it.
    pub(crate) fn typed(&self, cursor: &mut TokenCursor<'a>) -> Result<LlvmOperand<'a>> {
        let ty = self.read(cursor)?;
        self.operand(cursor, ty)
    }

    pub(crate) fn operand(&self, cursor: &mut TokenCursor<'a>, ty: Ty) -> Result<LlvmOperand<'a>> {
        let at = *cursor;
        let token = cursor.take();
        let members =
            |cursor: &mut TokenCursor<'a>, close| cursor.list(close, |cursor| self.typed(cursor));
        let kind = match token.text {
            _ if let Some(name) = token.name('%') => OperandKind::Local(name),
            _ if let Some(name) = token.name('@') => OperandKind::Global(name),
            "true" => OperandKind::Bits(1),
            "false" | "null" | "none" | "zeroinitializer" => OperandKind::Zero,
            "undef" | "poison" => OperandKind::Undefined,
            "[" => OperandKind::Members(members(cursor, "]")?),
            "{" => OperandKind::Members(members(cursor, "}")?),
            "<" if cursor.eat("{") => {
                let fields = members(cursor, "}")?;
                cursor.expect(">").map(|()| OperandKind::Members(fields))?
            }
            "<" => OperandKind::Members(members(cursor, ">")?),
            _ if let Some(bytes) = token.bytes() => OperandKind::Text(bytes),
            text if let Ty::Float(scalar) = ty
                && let Some(bits) = float_pattern(text, scalar, cursor) =>
            {
                OperandKind::Bits(bits.into())
            }
            word if token.is_word() => {
                cursor.nested(|cursor| self.expression(word, cursor, &at))?
            }
            text => OperandKind::Bits(
                number(text, &ty).ok_or_else(|| at.error("expected a value of this type"))?,
            ),
        };
        Ok(LlvmOperand { ty, kind, at })
    }

    fn expression(
        &self,
        name: &'a str,
        cursor: &mut TokenCursor<'a>,
        at: &TokenCursor<'a>,
    ) -> Result<OperandKind<'a>> {
        let flags = LlvmFlags::read(cursor);
        cursor.expect("(").map_err(|_| at.error("expected a value"))?;
        let kind = match name {
            "splat" => OperandKind::Splat(Box::new(self.typed(cursor)?)),
            "getelementptr" => OperandKind::Element(self.element(cursor, flags)?),
            _ if CASTS.contains(&name) => {
                let operand = self.typed(cursor)?;
                cursor.expect("to")?;
                self.read(cursor).map(|_| OperandKind::Cast(name, Box::new(operand)))?
            }
            _ if BINARIES.contains(&name) => {
                let left = self.typed(cursor)?;
                cursor.expect(",")?;
                OperandKind::Binary(name, flags, Box::new([left, self.typed(cursor)?]))
            }
            "extractelement" => {
                let vector = self.typed(cursor)?;
                cursor.expect(",")?;
                OperandKind::Lane(Box::new([vector, self.typed(cursor)?]))
            }
            _ => return Err(at.unsupported(format_args!("`{name}` in a constant"))),
        };
        cursor.expect(")").map(|()| kind)
    }

    /// What follows `getelementptr` and its flags.
    pub(crate) fn element(
        &self,
        cursor: &mut TokenCursor<'a>,
        flags: LlvmFlags,
    ) -> Result<LlvmElement<'a>> {
        let pointee = self.read(cursor)?;
        cursor.expect(",")?;
        let (base, mut indices) = (Box::new(self.typed(cursor)?), Vec::new());
        while cursor.peek() == "," && starts_type(cursor.ahead(1).text) {
            cursor.take();
            indices.push(self.typed(cursor)?);
        }
        Ok(LlvmElement { flags, pointee, base, indices })
    }

    /// For each index of a `getelementptr`, the bytes that one step moves by. A member of a struct
    /// is one step of its offset, so its index is left out.
    pub(crate) fn steps<'e>(
        &self,
        element: &'e LlvmElement<'a>,
    ) -> Result<Vec<(u64, Option<&'e LlvmOperand<'a>>)>> {
        let mut ty = &element.pointee;
        let mut steps =
            Vec::from_iter(element.indices.first().map(|first| (self.size(ty), Some(first))));
        for index in element.indices.iter().skip(1) {
            let (step, inner) = match (ty, &index.kind) {
                (Ty::Array(_, inner) | Ty::Vector(_, inner), _) => {
                    ((self.size(inner), Some(index)), &**inner)
                }
                (Ty::Struct(_), &OperandKind::Bits(field))
                    if let Some((offset, inner)) = self.member(ty, field as u64) =>
                {
                    ((offset, None), inner)
                }
                _ => return Err(index.at.error("the type has no such member")),
            };
            steps.push(step);
            ty = inner;
        }
        Ok(steps)
    }
}

pub(crate) fn alignment(cursor: &mut TokenCursor<'_>) -> Result<u32> {
    cursor.read("a power of two", |token| {
        token.text.parse().ok().filter(|align: &u32| align.is_power_of_two())
    })
}

/// The spellings that LLVM 23 has for a float's own bits, and for NaNs with their payloads.
fn float_pattern(text: &str, scalar: Scalar, rest: &mut TokenCursor<'_>) -> Option<u64> {
    let hexadecimal =
        |digits| u64::from_str_radix(digits, 16).ok().filter(|&it| it <= scalar.mask());
    if let Some(digits) = text.strip_prefix("f0x") {
        return hexadecimal(digits);
    }
    let (sign, name) = text.split_at_checked(1).filter(|(sign, _)| matches!(*sign, "+" | "-"))?;
    let infinity = scalar.float_bits(f64::INFINITY);
    let quiet = 1 << (infinity.trailing_zeros() - 1);
    let fraction = match name {
        "qnan" => quiet,
        "nan" | "snan" if rest.peek() == "(" => {
            let payload = hexadecimal(rest.ahead(1).text.strip_prefix("0x")?)? % quiet;
            rest.skip();
            if name == "nan" { quiet | payload } else { payload }
        }
        _ => return None,
    };
    Some(u64::from(sign == "-") << (scalar.bits() - 1) | infinity | fraction)
}

/// In hexadecimal, a `float` is written as the `double` that has its value.
fn number(text: &str, ty: &Ty) -> Option<u128> {
    let &Ty::Float(scalar) = ty else {
        return text
            .parse::<i128>()
            .ok()
            .filter(|_| matches!(ty, Ty::Int(_)))
            .map(|value| value as u128);
    };
    if let Some(half) = text.strip_prefix("0xH") {
        return u16::from_str_radix(half, 16).ok().map(u128::from);
    }
    let value = match text.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None if scalar == Scalar::F32 => text.parse::<f32>().ok()?.into(),
        None => text.parse().ok()?,
    };
    Some(scalar.float_bits(value).into())
}
