//! Literal numbers as text that assembles to the same bits.

use half::f16;
use spirv::Op;

use crate::binary::{Error, Instruction, Operands};

/// With the width in bits, from 1 to 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NumberType {
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

impl NumberType {
    pub(super) fn declared_by(instruction: &Instruction) -> Option<Self> {
        match (instruction.op()?, instruction.operands) {
            (Op::TypeInt, &[_, width @ 1..=64, 0]) => Some(Self::Unsigned(width)),
            (Op::TypeInt, &[_, width @ 1..=64, _]) => Some(Self::Signed(width)),
            (Op::TypeFloat, &[_, width @ (16 | 32 | 64)]) => Some(Self::Float(width)),
            _ => None,
        }
    }

    /// The name of the type in OpenCL C.
    pub(super) fn name(self) -> String {
        match self {
            Self::Unsigned(width) => format!("u{}", Self::Signed(width).name()),
            Self::Signed(8) => "char".to_owned(),
            Self::Signed(16) => "short".to_owned(),
            Self::Signed(32) => "int".to_owned(),
            Self::Signed(64) => "long".to_owned(),
            Self::Signed(width) => format!("int{width}"),
            Self::Float(16) => "half".to_owned(),
            Self::Float(32) => "float".to_owned(),
            Self::Float(_) => "double".to_owned(),
        }
    }

    pub(super) fn read(self, operands: &mut Operands) -> Result<String, Error> {
        let (Self::Unsigned(width) | Self::Signed(width) | Self::Float(width)) = self;
        let mut bits = u64::from(operands.word()?);
        if width > 32 {
            bits |= u64::from(operands.word()?) << 32;
        }
        Ok(match self {
            Self::Unsigned(_) => bits.to_string(),
            Self::Signed(_) => ((bits << (64 - width)) as i64 >> (64 - width)).to_string(),
            Self::Float(_) => float(bits, width),
        })
    }
}

fn float(bits: u64, width: u32) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let decimal = match width {
        // The assembler rounds a decimal half towards zero, so give it the exact value.
        16 if f16::from_bits(bits as u16).is_finite() => {
            format!("{:?}", f16::from_bits(bits as u16).to_f64())
        }
        32 if single.is_normal() || single == 0.0 => format!("{single:?}"),
        64 if double.is_normal() || double == 0.0 => format!("{double:?}"),
        _ => return hexadecimal_float(bits, width),
    };
    decimal.strip_suffix(".0").unwrap_or(&decimal).to_owned()
}

/// For subnormals, and for infinities and NaNs, whose exponent is one above the largest.
fn hexadecimal_float(bits: u64, width: u32) -> String {
    let (fraction_bits, bias): (u32, i64) = match width {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    let sign = if bits >> (width - 1) & 1 == 1 { "-" } else { "" };
    let mut exponent = ((bits >> fraction_bits) as i64 & (2 * bias + 1)) - bias;
    let mut fraction = bits << (64 - fraction_bits);
    if exponent == -bias && fraction != 0 {
        let zeros = fraction.leading_zeros();
        exponent -= i64::from(zeros);
        fraction = fraction << zeros << 1;
    }
    let digits = format!(".{fraction:016x}");
    format!("{sign}0x1{}p{exponent:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}
