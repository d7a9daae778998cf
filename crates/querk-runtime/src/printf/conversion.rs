//! One conversion specification: `%[flags][width][.precision][vN][length]letter`.

use half::f16;

use super::float;

#[derive(Default)]
pub(super) struct PrintfConversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    lanes: Option<usize>,
    /// The bytes in a lane, if a length modifier gives them.
    length: Option<usize>,
    letter: char,
}

impl<'a> PrintfConversion<'a> {
    /// Parses the text after a `%`, and returns what follows the specification too.
    pub(super) fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let mut rest = text.trim_start_matches(['-', '+', ' ', '#', '0']);
        let mut conversion = Self { flags: &text[..text.len() - rest.len()], ..Self::default() };
        conversion.width = number(&mut rest)?;
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            conversion.precision = Some(number(&mut rest)?);
        }
        if let Some(after) = rest.strip_prefix('v') {
            rest = after;
            conversion.lanes = Some(number(&mut rest).filter(|n| [2, 3, 4, 8, 16].contains(n))?);
        }
        for (modifier, size) in [("hh", 1), ("hl", 4), ("h", 2), ("ll", 8), ("l", 8)] {
            if let Some(after) = rest.strip_prefix(modifier) {
                (conversion.length, rest) = (Some(size), after);
                break;
            }
        }
        conversion.letter = rest.chars().next().filter(|&c| "diouxXfFeEgGaAcsp".contains(c))?;
        Some((conversion, &rest[1..]))
    }

    /// `string` is the text that the argument names, if it is a string's id.
    pub(super) fn apply(&self, bytes: &[u8], string: Option<&str>) -> String {
        match (self.letter, self.lanes) {
            ('s', _) => {
                let characters = string.unwrap_or("(null)").chars();
                let text: String = characters.take(self.precision.unwrap_or(usize::MAX)).collect();
                self.pad("", &text, false)
            }
            ('c', _) => self.pad("", &char::from(unsigned(bytes) as u8).to_string(), false),
            ('p', _) => self.pad("0x", &format!("{:x}", unsigned(bytes)), false),
            // A scalar float has been promoted, whatever the modifier says.
            (_, None) if self.is_float() => self.lane(bytes),
            (_, None) => self.lane(&bytes[..bytes.len().min(self.length.unwrap_or(4))]),
            (_, Some(lanes)) => {
                let stored = if lanes == 3 && !bytes.len().is_multiple_of(3) { 4 } else { lanes };
                let size = (bytes.len() / stored).min(self.length.unwrap_or(8)).max(1);
                let texts: Vec<_> = bytes.chunks(size).take(lanes).map(|b| self.lane(b)).collect();
                texts.join(",")
            }
        }
    }

    fn is_float(&self) -> bool {
        "fFeEgGaA".contains(self.letter)
    }

    fn lane(&self, bytes: &[u8]) -> String {
        let text = if self.is_float() { self.float(bytes) } else { self.integer(bytes) };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    fn integer(&self, bytes: &[u8]) -> String {
        let (sign, magnitude) = match self.letter {
            'd' | 'i' => (self.sign(signed(bytes) < 0), signed(bytes).unsigned_abs()),
            _ => ("", unsigned(bytes)),
        };
        let digits = match self.letter {
            _ if magnitude == 0 => String::new(),
            'o' => format!("{magnitude:o}"),
            'x' | 'X' => format!("{magnitude:x}"),
            _ => magnitude.to_string(),
        };
        let digits = format!("{digits:0>0$}", self.precision.unwrap_or(1));
        let prefix = match self.letter {
            'x' | 'X' if self.flags.contains('#') && magnitude != 0 => "0x",
            'o' if self.flags.contains('#') && !digits.starts_with('0') => "0",
            _ => sign,
        };
        self.pad(prefix, &digits, self.precision.is_none())
    }

    fn float(&self, bytes: &[u8]) -> String {
        let bits = unsigned(bytes);
        let value = match bytes.len() {
            2 => f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        };
        let sign = self.sign(value.is_sign_negative());
        if !value.is_finite() {
            return self.pad(sign, if value.is_nan() { "nan" } else { "inf" }, false);
        }
        let (value, keep_point) = (value.abs(), self.flags.contains('#'));
        let precision = self.precision.unwrap_or(6);
        let (radix, digits) = match self.letter.to_ascii_lowercase() {
            'f' => ("", float::fixed(value, precision, keep_point)),
            'e' => ("", float::scientific(value, precision, keep_point)),
            'g' => ("", float::general(value, precision, keep_point)),
            _ => ("0x", float::hexadecimal(value, self.precision, keep_point)),
        };
        self.pad(&format!("{sign}{radix}"), &digits, true)
    }

    fn sign(&self, negative: bool) -> &'static str {
        if negative {
            return "-";
        }
        ["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or("")
    }

    fn pad(&self, prefix: &str, body: &str, may_use_zeros: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        if self.flags.contains('-') {
            format!("{prefix}{body}{}", " ".repeat(missing))
        } else if self.flags.contains('0') && may_use_zeros {
            format!("{prefix}{}{body}", "0".repeat(missing))
        } else {
            format!("{}{prefix}{body}", " ".repeat(missing))
        }
    }
}

/// No digits mean 0. `None` is for a number too large to be a width or a precision.
fn number(text: &mut &str) -> Option<usize> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    *text = rest;
    if digits.is_empty() { Some(0) } else { digits.parse::<i16>().ok().map(|n| n as usize) }
}

fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn signed(bytes: &[u8]) -> i64 {
    let spare = 64 - 8 * bytes.len().clamp(1, 8);
    (unsigned(bytes) << spare) as i64 >> spare
}
