//! Finds the conversions in a format.

use std::ops::Range;

/// A conversion that takes an argument. The layout is read only as far as `%s` has one.
pub(super) struct Specification {
    /// From the `%` to the letter.
    pub(super) range: Range<usize>,
    pub(super) letter: char,
    pub(super) is_left_aligned: bool,
    pub(super) width: u32,
    pub(super) precision: Option<u32>,
}

/// With `l` for the lengths that only C has: `ll`, `z`, `j` and `t`.
pub(super) fn with_opencl_lengths(format: &str) -> String {
    let (mut text, mut start) = (String::new(), 0);
    for Specification { range, .. } in specifications(format) {
        text += &format[start..range.start];
        start = range.end;
        text += &format[range].replace("ll", "l").replace(['z', 'j', 't'], "l");
    }
    text + &format[start..]
}

pub(super) fn specifications(format: &str) -> impl Iterator<Item = Specification> {
    let mut characters = format.char_indices();
    let all = std::iter::from_fn(move || {
        let (start, _) = characters.find(|&(_, character)| character == '%')?;
        let (end, letter) = characters.find(|&(_, it)| "%diouxXfFeEgGaAcsp".contains(it))?;
        let layout = &format[start + 1..end];
        let mut numbers = layout
            .trim_start_matches(['-', '+', ' ', '#'])
            .split('.')
            .map(|digits| digits.parse().unwrap_or(0));
        Some(Specification {
            range: start..end + 1,
            letter,
            is_left_aligned: layout.contains('-'),
            width: numbers.next().unwrap_or(0),
            precision: numbers.next(),
        })
    });
    all.filter(|specification| specification.letter != '%')
}
