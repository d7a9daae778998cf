//! OpenCL C's scalar and vector types, between text and bytes.

use std::fmt;
use std::ops::Range;

use half::f16;

/// With the size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpecScalar {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

const SCALARS: [(&str, SpecScalar); 11] = [
    ("char", SpecScalar::Signed(1)),
    ("uchar", SpecScalar::Unsigned(1)),
    ("short", SpecScalar::Signed(2)),
    ("ushort", SpecScalar::Unsigned(2)),
    ("int", SpecScalar::Signed(4)),
    ("uint", SpecScalar::Unsigned(4)),
    ("long", SpecScalar::Signed(8)),
    ("ulong", SpecScalar::Unsigned(8)),
    ("half", SpecScalar::Float(2)),
    ("float", SpecScalar::Float(4)),
    ("double", SpecScalar::Float(8)),
];

impl SpecScalar {
    pub(crate) fn size(self) -> usize {
        let (Self::Signed(size) | Self::Unsigned(size) | Self::Float(size)) = self;
        size
    }

    /// The values of an integer type. `None` for a float.
    pub(super) fn integers(self) -> Option<Range<i128>> {
        let bits = 8 * self.size();
        match self {
            Self::Signed(_) => Some(-(1 << (bits - 1))..1 << (bits - 1)),
            Self::Unsigned(_) => Some(0..1 << bits),
            Self::Float(_) => None,
        }
    }

    /// The value of an integer of this type, whose bits are the low ones.
    pub(crate) fn integer(self, bits: u64) -> i128 {
        let spare = 64 - 8 * self.size();
        match self {
            Self::Signed(_) => ((bits << spare) as i64 >> spare).into(),
            _ => (bits << spare >> spare).into(),
        }
    }

    /// The same for a float.
    pub(crate) fn float(self, bits: u64) -> f64 {
        match self.size() {
            2 => f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The value's bits, or `None` if the text is no value of this type.
    pub(super) fn parse(self, text: &str) -> Option<u64> {
        let bits = 8 * self.size();
        let Some(range) = self.integers() else { return parse_float(text, self.size()) };
        // Hexadecimal gives the bits, so it may set a signed type's top one.
        let value = match text.strip_prefix("0x") {
            Some(digits) => {
                i128::from_str_radix(digits, 16).ok().filter(|value| value >> bits == 0)
            }
            None => text.parse::<i128>().ok().filter(|value| range.contains(value)),
        };
        Some(value? as u64)
    }

    pub(crate) fn format(self, bits: u64) -> String {
        let float = match self {
            Self::Signed(_) | Self::Unsigned(_) => return self.integer(bits).to_string(),
            Self::Float(2) => format!("{:?}", f16::from_bits(bits as u16).to_f32()),
            Self::Float(4) => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Float(_) => format!("{:?}", f64::from_bits(bits)),
        };
        float.strip_suffix(".0").unwrap_or(&float).to_owned()
    }
}

/// A finite number that the type can only hold as infinity is out of range.
fn parse_float(text: &str, size: usize) -> Option<u64> {
    // People copy literals such as `1.5f` from their source.
    let text = text.strip_suffix('f').filter(|rest| rest.parse::<f64>().is_ok()).unwrap_or(text);
    let double: f64 = text.parse().ok()?;
    let (bits, infinite) = match size {
        2 => (f16::from_f64(double).to_bits().into(), f16::from_f64(double).is_infinite()),
        4 => {
            let single: f32 = text.parse().ok()?;
            (single.to_bits().into(), single.is_infinite())
        }
        _ => (double.to_bits(), double.is_infinite()),
    };
    (!infinite || !text.contains(|c: char| c.is_ascii_digit())).then_some(bits)
}

impl fmt::Display for SpecScalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = SCALARS.iter().find(|(_, scalar)| scalar == self);
        f.write_str(entry.map_or("number", |(name, _)| name))
    }
}

/// A scalar, if it has one lane, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SpecElement {
    pub(crate) scalar: SpecScalar,
    pub(crate) lanes: usize,
}

impl SpecElement {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[stem.len()..] {
            "" => 1,
            digits => digits.parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))?,
        };
        let (_, scalar) = SCALARS.into_iter().find(|&(known, _)| known == stem)?;
        Some(Self { scalar, lanes })
    }

    /// In bytes. Three lanes take the room of four.
    pub(crate) fn size(self) -> usize {
        self.scalar.size() * self.lanes.next_power_of_two()
    }

    /// The bits of each lane of each element, without the padding.
    pub(crate) fn lanes_of(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let elements = bytes.chunks(self.size());
        elements.flat_map(move |it| it.chunks(self.scalar.size()).take(self.lanes)).map(|lane| {
            let mut padded = [0; 8];
            padded[..lane.len()].copy_from_slice(lane);
            u64::from_le_bytes(padded)
        })
    }

    /// One element. A single number fills every lane.
    pub(crate) fn parse_one(self, text: &str) -> Result<Vec<u8>, String> {
        let mut values = self.values(text)?;
        if let [value] = values[..] {
            values.resize(self.lanes, value);
        }
        match (self.lanes, values.len()) {
            (lanes, given) if lanes == given => Ok(self.encode(&values)),
            (1, given) => {
                Err(format!("expected 1 value, found {given}; for a buffer, start with `buffer:`"))
            }
            (lanes, given) => Err(format!("expected 1 or {lanes} values, found {given}")),
        }
    }

    /// One element or more.
    pub(crate) fn parse_many(self, text: &str) -> Result<Vec<u8>, String> {
        let values = self.values(text)?;
        match values.len() {
            0 => Err("there are no values".to_owned()),
            given if given.is_multiple_of(self.lanes) => Ok(self.encode(&values)),
            given => Err(format!("{given} values do not fill whole vectors of {}", self.lanes)),
        }
    }

    /// Text that [`Self::parse_many`] reads back, with `per_line` elements on a line.
    pub(crate) fn format(self, bytes: &[u8], per_line: usize) -> Vec<String> {
        let element = |bytes: &[u8]| {
            let lanes = self.lanes_of(bytes);
            let text = lanes.map(|lane| self.scalar.format(lane)).collect::<Vec<_>>().join(",");
            if self.lanes == 1 { text } else { format!("({text})") }
        };
        let line =
            |bytes: &[u8]| bytes.chunks(self.size()).map(element).collect::<Vec<_>>().join(" ");
        bytes.chunks(self.size().saturating_mul(per_line)).map(line).collect()
    }

    fn values(self, text: &str) -> Result<Vec<u64>, String> {
        let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '(' | ')');
        let has_lines = text.contains('\n');
        let mut values = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            for word in line.split(is_separator).filter(|word| !word.is_empty()) {
                values.push(self.scalar.parse(word).ok_or_else(|| {
                    let place = if has_lines { format!("line {number}: ") } else { String::new() };
                    format!("{place}`{word}` is not a value of type {}", self.scalar)
                })?);
            }
        }
        Ok(values)
    }

    fn encode(self, values: &[u64]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for element in values.chunks(self.lanes) {
            for value in element {
                bytes.extend(&value.to_le_bytes()[..self.scalar.size()]);
            }
            bytes.resize(bytes.len().next_multiple_of(self.size()), 0);
        }
        bytes
    }
}
