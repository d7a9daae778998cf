//! The values of number, character and string literals. An error is the text of a message.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberLiteral {
    Integer(Integer),
    Float(Float),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub value: u64,
    pub is_decimal: bool,
    pub has_unsigned_suffix: bool,
    /// How often the suffix has `l`.
    pub longs: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Float {
    pub double: f64,
    /// Rounded from the digits, since rounding `double` again can be off by one bit.
    pub single: f32,
    /// A double whose nearest half is also the nearest to the digits.
    pub half: f64,
    pub suffix: Option<FloatSuffix>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatSuffix {
    Half,
    Float,
    Long,
}

pub fn number(text: &str) -> Result<NumberLiteral, String> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let is_digit = |byte: &u8| byte.is_ascii_digit() || (radix == 16 && byte.is_ascii_hexdigit());
    let (digits, rest) = digits.split_at(digits.bytes().take_while(is_digit).count());
    let invalid = || format!("`{text}` is not a valid number");
    if matches!(rest.as_bytes(), [b'.' | b'e' | b'E' | b'p' | b'P', ..]) {
        return float(text, radix == 16).map(NumberLiteral::Float).ok_or_else(invalid);
    }

    let radix = if radix == 10 && digits.starts_with('0') { 8 } else { radix };
    let length = rest.strip_prefix(['u', 'U']).or_else(|| rest.strip_suffix(['u', 'U']));
    let longs = match length.unwrap_or(rest) {
        "" => 0,
        "l" | "L" => 1,
        "ll" | "LL" => 2,
        _ => return Err(invalid()),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => format!("`{text}` does not fit in 64 bits"),
        _ => invalid(),
    })?;
    let has_unsigned_suffix = length.is_some();
    Ok(NumberLiteral::Integer(Integer {
        value,
        is_decimal: radix == 10,
        has_unsigned_suffix,
        longs,
    }))
}

fn float(text: &str, is_hex: bool) -> Option<Float> {
    let suffix = match text.as_bytes().last()? {
        b'f' | b'F' => Some(FloatSuffix::Float),
        b'h' | b'H' => Some(FloatSuffix::Half),
        b'l' | b'L' => Some(FloatSuffix::Long),
        _ => None,
    };
    let text = &text[..text.len() - usize::from(suffix.is_some())];
    if is_hex {
        let exact = hex_float(&text[2..])?;
        let (double, half) = (exact.rounded(53, -1074), exact.rounded(11, -24));
        return Some(Float { double, single: exact.rounded(24, -149) as f32, half, suffix });
    }
    let double = text.parse().ok()?;
    Some(Float { double, single: text.parse().ok()?, half: off_the_tie(double, text), suffix })
}

/// `double` is the nearest to the decimal `text`, and may lie midway between two halves when the
/// text does not. It then moves one step towards the text, so that it rounds the same way.
fn off_the_tie(double: f64, text: &str) -> f64 {
    // A tie has 12 significant bits at most, and so its decimal digits end early too.
    if double == 0.0 || !double.is_finite() || double.to_bits().trailing_zeros() < 53 - 12 {
        return double;
    }
    let significant = |text: &str| {
        let digits = text.split(['e', 'E']).next().unwrap_or_default().replace('.', "");
        digits.trim_matches('0').to_owned()
    };
    match significant(text).cmp(&significant(&format!("{double:.40e}"))) {
        Ordering::Less => double.next_down(),
        Ordering::Equal => double,
        Ordering::Greater => double.next_up(),
    }
}

/// The number `mantissa * 2^exponent`.
#[derive(Clone, Copy)]
struct Binary {
    mantissa: u64,
    exponent: i64,
}

impl Binary {
    /// To the nearest number, or the even one, that has `precision` bits and is a multiple of
    /// `2^least_exponent`.
    fn rounded(self, precision: i64, least_exponent: i64) -> f64 {
        let len = i64::from(u64::BITS - self.mantissa.leading_zeros());
        let dropped = (len - precision).max(least_exponent - self.exponent).max(0);
        let (whole, unit) = (u128::from(self.mantissa), 1u128 << dropped.min(65));
        let (kept, twice_the_rest) = (whole / unit, 2 * (whole % unit));
        let rounds_up = twice_the_rest > unit || (twice_the_rest == unit && kept % 2 == 1);
        let exponent = self.exponent + dropped;
        // Two factors, since the whole power of two may be out of range when the product is not.
        let power =
            |exponent: i64| f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52);
        (kept + u128::from(rounds_up)) as f64 * power(exponent / 2) * power(exponent - exponent / 2)
    }
}

fn hex_float(text: &str) -> Option<Binary> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits that do not fit still break a tie in rounding.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(Binary { mantissa, exponent })
}

/// The value of a character literal, which has type `int`.
pub fn character(text: &str) -> Result<i32, String> {
    match unescape(text)?[..] {
        [] => Err("a character literal cannot be empty".to_owned()),
        [byte] => Ok(i32::from(byte as i8)),
        _ if !text.is_ascii() => Err(format!("{text} does not fit in a `char`")),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes between the quotes of a string or character literal.
pub fn unescape(text: &str) -> Result<Vec<u8>, String> {
    let mut rest = &text.as_bytes()[1..text.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    let out_of_range = || format!("an escape sequence in {text} is out of range");
    loop {
        match rest {
            [] => return Ok(bytes),
            [b'\\', kind @ (b'x' | b'0'..=b'7'), ..] => {
                let (radix, skip, most) =
                    if *kind == b'x' { (16, 2, usize::MAX) } else { (8, 1, 3) };
                rest = &rest[skip..];
                let value = take_digits(&mut rest, radix, most).and_then(|v| u8::try_from(v).ok());
                bytes.push(value.ok_or_else(out_of_range)?);
            }
            [b'\\', kind @ (b'u' | b'U'), tail @ ..] => {
                rest = tail;
                let value = take_digits(&mut rest, 16, if *kind == b'u' { 4 } else { 8 });
                let character = value.and_then(char::from_u32).ok_or_else(out_of_range)?;
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
            [b'\\', escaped, tail @ ..] => {
                bytes.push(match escaped {
                    b'a' => 0x07,
                    b'b' => 0x08,
                    b'e' => 0x1b,
                    b'f' => 0x0c,
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'v' => 0x0b,
                    other => *other,
                });
                rest = tail;
            }
            [byte, tail @ ..] => {
                bytes.push(*byte);
                rest = tail;
            }
        }
    }
}

fn take_digits(rest: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let len = rest.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let digits = rest.split_off(..len)?;
    u32::from_str_radix(std::str::from_utf8(digits).ok()?, radix).ok()
}
