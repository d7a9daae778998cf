//! Turns the printf buffer into text.
//!
//! The buffer's first word counts the words used after it. A record is a format's id and then
//! its arguments, without padding.

mod conversion;
mod float;
mod stdout;

use querk_interface::reflection::PrintfInfo;

use crate::{Error, Result};
use conversion::PrintfConversion;
pub use stdout::write_to_stdout;

/// What a launch printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    pub text: String,
    /// The buffer filled up, so the end of the text is missing.
    pub overflowed: bool,
}

/// Room that no kernel has written holds no valid id, so it cannot be taken for a record.
pub(crate) fn empty_buffer(size: usize) -> Vec<u8> {
    let mut bytes = vec![0xff; size.max(4)];
    bytes[..4].fill(0);
    bytes
}

/// Makes a used buffer empty again.
pub(crate) fn clear(buffer: &mut [u8]) {
    if let Some((count, room)) = buffer.split_first_chunk_mut() {
        let used = room.len().min(u32::from_le_bytes(std::mem::take(count)) as usize * 4);
        room[..used].fill(0xff);
    }
}

impl Printed {
    /// What a launch on the interpreter printed.
    pub fn of_interpreter(output: &querk_interp::PrintfOutput) -> Result<Printed> {
        let info = |(format, id): (&querk_ir::PrintfFormat, u32)| PrintfInfo {
            id,
            text: format.text.clone(),
            argument_sizes: format.argument_sizes.clone(),
        };
        decode(output.buffer.bytes(), &output.formats.iter().zip(0..).map(info).collect::<Vec<_>>())
    }
}

pub(crate) fn decode(buffer: &[u8], infos: &[PrintfInfo]) -> Result<Printed> {
    let Some((count, room)) = buffer.split_first_chunk() else { return Ok(Printed::default()) };
    let used = u32::from_le_bytes(*count) as usize * 4;
    let mut printed = Printed { text: String::new(), overflowed: used > room.len() };
    let mut records = &room[..used.min(room.len())];
    while !records.is_empty() {
        match next_record(&mut records, infos) {
            Some((info, arguments)) => printed.text += &format(&info.text, &arguments, infos),
            None if printed.overflowed => break,
            None => {
                return Err(Error::Malformed("the printf buffer has a broken record".into()));
            }
        }
    }
    Ok(printed)
}

fn next_record<'a>(
    records: &mut &'a [u8],
    infos: &'a [PrintfInfo],
) -> Option<(&'a PrintfInfo, Vec<&'a [u8]>)> {
    let info = find(records.split_off(..4)?, infos)?;
    let sizes = info.argument_sizes.iter().map(|&size| size as usize);
    let arguments = sizes.map(|size| {
        // Every argument starts on a word.
        records.split_off(..size.next_multiple_of(4))?.get(..size)
    });
    Some((info, arguments.collect::<Option<_>>()?))
}

fn find<'a>(id: &[u8], infos: &'a [PrintfInfo]) -> Option<&'a PrintfInfo> {
    let id = u32::from_le_bytes(*id.first_chunk()?);
    infos.iter().find(|info| info.id == id)
}

/// A specification that is malformed, or has no argument, is printed as it stands.
fn format(template: &str, arguments: &[&[u8]], infos: &[PrintfInfo]) -> String {
    let mut arguments = arguments.iter();
    let mut text = String::new();
    let mut rest = template;
    while let Some((plain, specification)) = rest.split_once('%') {
        text += plain;
        if let Some((conversion, after)) = PrintfConversion::parse(specification)
            && let Some(bytes) = arguments.next()
        {
            let string = find(bytes, infos).map(|info| info.text.as_str());
            text += &conversion.apply(bytes, string);
            rest = after;
        } else {
            text.push('%');
            rest = specification.strip_prefix('%').unwrap_or(specification);
        }
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int(template: &str, value: i32) -> String {
        format(template, &[&value.to_le_bytes()], &[])
    }

    fn double(template: &str, value: f64) -> String {
        format(template, &[&value.to_le_bytes()], &[])
    }

    #[test]
    fn integers_follow_c() {
        let cases = [
            ("%d", -5, "-5"),
            ("%+5d|", 5, "   +5|"),
            ("%-5i|", 5, "5    |"),
            ("% 05d", 5, " 0005"),
            ("%08.3d", -5, "    -005"),
            ("%.0d", 0, ""),
            ("%u", -1, "4294967295"),
            ("%#x", 255, "0xff"),
            ("%#X", 0, "0"),
            ("%#o", 8, "010"),
            ("%hhd", 255, "-1"),
            ("%hx", -1, "ffff"),
            ("%3c", 65, "  A"),
            ("100%% %d %d %y", 1, "100% 1 %d %y"),
        ];
        for (template, value, expected) in cases {
            assert_eq!(int(template, value), expected, "{template}");
        }
        assert_eq!(format("%ld", &[&i64::MIN.to_le_bytes()], &[]), "-9223372036854775808");
    }

    #[test]
    fn floats_follow_c() {
        let cases = [
            ("%f", 1.5, "1.500000"),
            ("%08.2f", -1.005, "-0001.00"),
            ("%#.0f", 2.5, "2."),
            ("%e", 1234.5, "1.234500e+03"),
            ("%.0E", 1e-100, "1E-100"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 0.0001, "0.0001"),
            ("%#g", 0.5, "0.500000"),
            ("%G", 0.0, "0"),
            ("%a", 0.1, "0x1.999999999999ap-4"),
            ("%.1a", 1.96875, "0x2.0p+0"),
            ("%010A", 1.0, "0X00001P+0"),
            ("%a", 0.0, "0x0p+0"),
            ("%06f", f64::NEG_INFINITY, "  -inf"),
            ("%F", f64::NAN, "NAN"),
        ];
        for (template, value, expected) in cases {
            assert_eq!(double(template, value), expected, "{template}");
        }
    }

    #[test]
    fn vector_lanes_are_separated_by_commas() {
        let floats = [1.0f32, 2.0, 3.5].map(f32::to_le_bytes);
        assert_eq!(format("%.1v3hlf", &[floats.as_flattened()], &[]), "1.0,2.0,3.5");
        assert_eq!(format("%#v4hhx", &[&[0xfa, 1, 0, 2]], &[]), "0xfa,0x1,0,0x2");
        assert_eq!(format("%v2hhd", &[&[0xff, 1, 0, 0]], &[]), "-1,1");
        assert_eq!(format("%v2hg", &[&[0, 0x3c, 0, 0xc0]], &[]), "1,-2");
    }

    #[test]
    fn records_are_read_until_the_buffer_is_full() {
        let info = |id, text: &str, sizes: &[u32]| PrintfInfo {
            id,
            text: text.to_owned(),
            argument_sizes: sizes.to_vec(),
        };
        let infos = [info(0, "%.2s=%d;", &[4, 4]), info(1, "abc", &[])];
        let decode = |words: &[u32]| {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            decode(&bytes, &infos).map(|printed| (printed.text, printed.overflowed)).ok()
        };
        assert_eq!(decode(&[4, 1, 0, 1, 7, 0]), Some(("abcab=7;".to_owned(), false)));
        assert_eq!(decode(&[6, 0, 1, 7, 0]), Some(("ab=7;".to_owned(), true)));
        assert_eq!(decode(&[1, 9]), None);
    }
}
