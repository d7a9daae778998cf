//! The values of `arg_in` and `arg_out`.

use anyhow::{Context, Result, bail, ensure};
use querk_run::{Addressing, Arg, ChannelOrder, ChannelType, Image, ImageKind, Sampler};

use super::element::{Element, parse_type};

/// piglit gives a `local` buffer this size, whatever length it declares. Some tests rely on that, and
/// others on the declared length, so they get the greater.
const HANDLE_BYTES: u32 = 8;
/// Fills what a test leaves uninitialised, so that a missing store cannot pass for a zero.
const UNWRITTEN: u8 = 0xa5;

pub(super) struct Argument {
    pub(super) index: usize,
    form: Form,
    data: Option<Data>,
}

enum Form {
    Value,
    Buffer,
    /// Without its contents.
    Image(Image),
    Sampler(Sampler),
    /// With its size.
    Null(u32),
}

struct Data {
    element: Element,
    /// None for a slot that is neither set nor checked, such as the fourth of three lanes.
    slots: Vec<Option<u64>>,
    tolerance: f64,
}

fn size_of_type(name: &str) -> Result<u32> {
    let (element, lanes) = parse_type(name)?;
    Ok((element.bytes * lanes.next_power_of_two()) as u32)
}

/// The word after `key`.
fn property<'a>(words: &[&'a str], key: &str) -> Result<&'a str> {
    let pair = words.windows(2).find(|pair| pair[0] == key);
    Ok(pair.with_context(|| format!("`{key}` is missing"))?[1])
}

impl Argument {
    pub(super) fn parse(text: &str) -> Result<Argument> {
        let words: Vec<&str> = text
            .split(|c: char| c.is_whitespace() || "[]".contains(c))
            .filter(|it| !it.is_empty())
            .collect();
        let is_null = words.last().is_some_and(|last| last.eq_ignore_ascii_case("null"));
        let (form, data) = match *words.get(1..).unwrap_or_default() {
            ["buffer", ty, count, _] if is_null => {
                (Form::Null((size_of_type(ty)? * count.parse::<u32>()?).max(HANDLE_BYTES)), None)
            }
            ["buffer", ty, count, ref rest @ ..] => {
                (Form::Buffer, Some(Data::parse(ty, count.parse()?, rest)?))
            }
            ["image", ty, ref rest @ ..] => {
                let image = image(rest)?;
                let texels = image.size.iter().product::<u32>() as usize;
                (Form::Image(image), Some(Data::parse(ty, texels, rest)?))
            }
            ["sampler", ref rest @ ..] => (Form::Sampler(sampler(rest)?), None),
            [ty, _] if is_null => (Form::Null(size_of_type(ty)?), None),
            [ty, ref rest @ ..] => (Form::Value, Some(Data::parse(ty, 1, rest)?)),
            [] => bail!("malformed argument: {text}"),
        };
        Ok(Argument { index: words[0].parse()?, form, data })
    }

    /// What the kernel is given. An output starts without its expected values.
    pub(super) fn initial(&self, is_input: bool, is_local: bool) -> Arg {
        let bytes = self.data.as_ref().map(|data| data.bytes(is_input)).unwrap_or_default();
        match self.form {
            Form::Value => Arg::Value(bytes),
            Form::Buffer => Arg::Buffer(bytes),
            Form::Image(ref image) => Arg::Image(Image { bytes, ..image.clone() }),
            Form::Sampler(sampler) => Arg::Sampler(sampler),
            Form::Null(size) if is_local => Arg::Local(size),
            Form::Null(_) => Arg::Null,
        }
    }

    /// Compares an output with what the kernel left.
    pub(super) fn check(&self, result: &Arg) -> Result<()> {
        let (Data { element, slots, tolerance }, memory) =
            self.data.as_ref().zip(result.memory()).context("an output has no contents")?;
        ensure!(
            memory.len() == slots.len() * element.bytes,
            "an input and its output differ in size"
        );
        for (position, (bytes, expected)) in memory.chunks(element.bytes).zip(slots).enumerate() {
            let actual = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            if let Some(expected) = expected.filter(|&it| !element.is_close(actual, it, *tolerance))
            {
                let [actual, expected] = [actual, expected].map(|bits| element.show(bits));
                bail!(
                    "argument {}[{position}] is {actual}, not {expected} within {tolerance}",
                    self.index
                );
            }
        }
        Ok(())
    }
}

impl Data {
    fn parse(ty: &str, count: usize, words: &[&str]) -> Result<Data> {
        let (element, lanes) = parse_type(ty)?;
        let tolerance = property(words, "tolerance").unwrap_or("0").parse()?;
        let end = words.iter().position(|word| matches!(*word, "tolerance" | "image_type"));
        let numbers = match words[..end.unwrap_or(words.len())] {
            [word] if word.eq_ignore_ascii_case("random") => &[],
            [word, ref rest @ ..] if word.eq_ignore_ascii_case("repeat") => rest,
            ref all => {
                ensure!(
                    all.len() == count * lanes,
                    "{} numbers do not fill {ty}[{count}]",
                    all.len()
                );
                all
            }
        };
        let numbers = numbers.iter().map(|text| element.parse(text)).collect::<Result<Vec<_>>>()?;
        let (mut numbers, room) = (numbers.into_iter().cycle(), lanes.next_power_of_two());
        let slots =
            (0..count * room).map(|slot| if slot % room < lanes { numbers.next() } else { None });
        Ok(Data { element, slots: slots.collect(), tolerance })
    }

    fn bytes(&self, has_values: bool) -> Vec<u8> {
        let slots = self
            .slots
            .iter()
            .map(|slot| slot.filter(|_| has_values).map_or([UNWRITTEN; 8], u64::to_le_bytes));
        slots.flat_map(|bytes| bytes.into_iter().take(self.element.bytes)).collect()
    }
}

fn image(words: &[&str]) -> Result<Image> {
    let order = match property(words, "image_channel_order")? {
        "R" => ChannelOrder::R,
        "RG" => ChannelOrder::Rg,
        "RGBA" => ChannelOrder::Rgba,
        other => bail!("unknown channel order {other}"),
    };
    let channel_type = match property(words, "image_channel_data_type")? {
        "FLOAT" => ChannelType::Float,
        "SIGNED_INT8" => ChannelType::Char,
        "UNSIGNED_INT8" => ChannelType::Uchar,
        other => bail!("unknown channel type {other}"),
    };
    let size =
        [property(words, "image_width")?.parse()?, property(words, "image_height")?.parse()?, 1];
    Ok(Image { kind: ImageKind::D2, size, order, channel_type, bytes: Vec::new() })
}

fn sampler(words: &[&str]) -> Result<Sampler> {
    let addressing = match property(words, "addressing_mode")?.to_ascii_lowercase().as_str() {
        "none" => Addressing::None,
        "clamp_to_edge" => Addressing::ClampToEdge,
        "clamp" => Addressing::Clamp,
        "repeat" => Addressing::Repeat,
        "mirrored_repeat" => Addressing::MirroredRepeat,
        other => bail!("unknown addressing mode {other}"),
    };
    Ok(Sampler {
        normalized: matches!(property(words, "normalized_coords")?, "1" | "true"),
        addressing,
        linear: property(words, "filter_mode")?.eq_ignore_ascii_case("linear"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_lanes_take_four_slots_and_the_last_is_not_checked() {
        let argument = Argument::parse("1 buffer uchar3[2] repeat 1 2 tolerance 1").unwrap();
        let input = vec![1, 2, 1, UNWRITTEN, 2, 1, 2, UNWRITTEN];
        assert_eq!(argument.initial(true, false), Arg::Buffer(input));
        assert!(argument.check(&Arg::Buffer(vec![2, 2, 1, 9, 2, 1, 2, 9])).is_ok());
        assert!(argument.check(&Arg::Buffer(vec![3, 2, 1, 9, 2, 1, 2, 9])).is_err());
        assert!(argument.check(&argument.initial(false, false)).is_err());
    }
}
