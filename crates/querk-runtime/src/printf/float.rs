//! C's four notations for a finite, non-negative float. `keep_point` is the `#` flag.

pub(super) fn fixed(value: f64, precision: usize, keep_point: bool) -> String {
    format!("{value:.precision$}{}", point(precision == 0 && keep_point))
}

pub(super) fn scientific(value: f64, precision: usize, keep_point: bool) -> String {
    let (mantissa, exponent) = split_decimal(value, precision);
    format!("{mantissa}{}e{exponent:+03}", point(precision == 0 && keep_point))
}

pub(super) fn general(value: f64, precision: usize, keep_point: bool) -> String {
    let decimals = precision.max(1) - 1;
    let (_, exponent) = split_decimal(value, decimals);
    let text = match decimals.checked_add_signed(-exponent) {
        Some(decimals) if exponent >= -4 => fixed(value, decimals, keep_point),
        _ => scientific(value, decimals, keep_point),
    };
    if keep_point || !text.contains('.') {
        return text;
    }
    let (mantissa, suffix) = text.split_at(text.find('e').unwrap_or(text.len()));
    format!("{}{suffix}", mantissa.trim_end_matches('0').trim_end_matches('.'))
}

/// Without the leading `0x`. With no precision, the text is exact.
pub(super) fn hexadecimal(value: f64, precision: Option<usize>, keep_point: bool) -> String {
    const FRACTION_BITS: usize = 52;
    const FRACTION_MASK: u64 = (1 << FRACTION_BITS) - 1;
    let biased = (value.to_bits() >> FRACTION_BITS) as i64;
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let mut significand = value.to_bits() & FRACTION_MASK | u64::from(biased != 0) << FRACTION_BITS;
    if let Some(kept @ ..13) = precision {
        // Round to nearest, with ties to even.
        let dropped = FRACTION_BITS - 4 * kept;
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
        significand = significand >> dropped << dropped;
    }
    let digits = format!("{:013x}", significand & FRACTION_MASK);
    let digits = format!("{:0<1$}", digits.trim_end_matches('0'), precision.unwrap_or(0));
    let point = point(!digits.is_empty() || keep_point);
    format!("{}{point}{digits}p{exponent:+}", significand >> FRACTION_BITS)
}

/// The mantissa and the exponent of ten, after rounding to this many decimals.
fn split_decimal(value: f64, decimals: usize) -> (String, isize) {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').expect("the value is finite");
    (mantissa.to_owned(), exponent.parse().expect("Rust prints a decimal exponent"))
}

fn point(wanted: bool) -> &'static str {
    if wanted { "." } else { "" }
}
