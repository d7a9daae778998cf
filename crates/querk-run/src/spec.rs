//! The text form of an argument, as `querk run --arg` takes it. `docs/run.md` has the grammar.

mod element;
mod files;
mod npy;
mod record;
#[cfg(test)]
mod tests;
mod texture;
mod types;

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{
    Addressing, Arg, ChannelOrder, ChannelType, Image, ImageKind, Result, RunError, Sampler,
};
pub(crate) use element::SpecElement;
use element::SpecScalar;
pub use files::{ArgumentFiles, Form};
pub use types::{Number, Parameter, check_types, parameters_in};

/// A summary of the grammar, for `--help`.
pub const SPEC_HELP: &str = "\
One --arg for each parameter of the kernel, in order:
  int:5  float4:1,2,3,4         a scalar or a vector
  struct:int:1/float2:2,3       a struct, member by member, or struct:file=PATH
  buffer:float:1,2,3            a buffer with these values
  buffer:float:zeros=1024       ... with this many zero elements
  buffer:float:file=PATH        ... with a file's bytes or a .npy array; text=PATH for its numbers
  image2d:4x4:rgba:float        an image of zeros; add :VALUES, :file=PATH or :text=PATH
  sampler:normalized,linear     a sampler
  texture:2x2:r:float:1,2,3,4   a HIP texture; modes go before the values, as in :linear,wrap:
  local:256                     this many bytes of local memory
  same:0                        the buffer or image of argument 0 again
  null                          a null pointer

A member of a struct may also be a buffer, a texture or null.
End a buffer or image with :print, :save=PATH or :save-text=PATH to choose the outputs.
If none is chosen, those that start as zeros or that the kernel changes are printed.";

#[derive(Debug, PartialEq)]
pub(crate) struct Spec {
    pub(crate) arg: Arg,
    /// For buffers and images.
    pub(crate) memory: Option<MemorySpec>,
    /// For a struct, what each of its pointers points at.
    pub(crate) pointees: Vec<Spec>,
}

impl From<Arg> for Spec {
    fn from(arg: Arg) -> Spec {
        Spec { arg, memory: None, pointees: Vec::new() }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct MemorySpec {
    pub(crate) element: SpecElement,
    /// No contents were given, so it is probably there to be written.
    pub(crate) blank: bool,
    pub(crate) outputs: Vec<SpecOutput>,
    /// As an array of NumPy's, whose last axis may be the lanes of the elements.
    shape: Vec<u64>,
}

impl MemorySpec {
    /// What `:save=` writes to `path` for these contents.
    pub(crate) fn saved<'a>(&self, path: &Path, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        match npy::is_named(path) {
            true => npy::write(self.element, &self.shape, bytes).into(),
            false => bytes.into(),
        }
    }
}

struct BufferContents {
    bytes: Vec<u8>,
    /// If they come from a `.npy` file.
    shape: Option<Vec<u64>>,
}

impl From<Vec<u8>> for BufferContents {
    fn from(bytes: Vec<u8>) -> BufferContents {
        BufferContents { bytes, shape: None }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum SpecOutput {
    Print,
    Save(PathBuf),
    SaveText(PathBuf),
}

pub(crate) fn parse(text: &str) -> Result<Spec> {
    parse_any(text).map_err(|error| match error {
        RunError::Usage(problem) => RunError::Usage(format!("--arg {text}: {problem}")),
        other => other,
    })
}

fn usage(problem: impl Into<String>) -> RunError {
    RunError::Usage(problem.into())
}

fn split(text: &str) -> (&str, &str) {
    text.split_once(':').unwrap_or((text, ""))
}

fn parse_any(text: &str) -> Result<Spec> {
    let (head, rest) = split(text);
    if let Some(kind) = ImageKind::ALL.into_iter().find(|kind| kind.name() == head) {
        return image(kind, rest);
    }
    let arg = match head {
        "buffer" => return buffer(rest),
        "null" if rest.is_empty() => Arg::Null,
        "same" => Arg::Same(count(rest, "an argument's position")? as usize),
        "local" => Arg::Local(count(rest, "a number of bytes")?),
        "sampler" => Arg::Sampler(sampler(rest)?),
        "struct" => return record::parse(rest),
        "texture" => Arg::Texture(texture::parse(rest)?),
        _ => match SpecElement::from_name(head) {
            Some(element) => Arg::Value(element.parse_one(rest).map_err(usage)?),
            None => return Err(usage(format!("`{head}` is no kind of argument\n{SPEC_HELP}"))),
        },
    };
    Ok(arg.into())
}

fn count(text: &str, what: &str) -> Result<u32> {
    text.parse().map_err(|_| usage(format!("expected {what}, found `{text}`")))
}

fn element(name: &str) -> Result<SpecElement> {
    SpecElement::from_name(name)
        .ok_or_else(|| usage(format!("expected a type such as int or float4, found `{name}`")))
}

fn sampler(text: &str) -> Result<Sampler> {
    let mut sampler = Sampler::default();
    for word in text.split(',').filter(|word| !word.is_empty()) {
        match word {
            "normalized" => sampler.normalized = true,
            "unnormalized" => sampler.normalized = false,
            "linear" => sampler.linear = true,
            "nearest" => sampler.linear = false,
            "none" => sampler.addressing = Addressing::None,
            "clamp" => sampler.addressing = Addressing::Clamp,
            "clamp_to_edge" => sampler.addressing = Addressing::ClampToEdge,
            "repeat" => sampler.addressing = Addressing::Repeat,
            "mirrored_repeat" => sampler.addressing = Addressing::MirroredRepeat,
            _ => {
                return Err(usage(format!(
                    "`{word}` is not normalized, unnormalized, linear, nearest, none, clamp, \
                     clamp_to_edge, repeat or mirrored_repeat"
                )));
            }
        }
    }
    let repeats = matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
    if repeats && !sampler.normalized {
        return Err(usage("a sampler that repeats must be normalized"));
    }
    Ok(sampler)
}

fn buffer(text: &str) -> Result<Spec> {
    let (text, outputs) = split_outputs(text)?;
    let (name, source) = split(text);
    let element = element(name)?;
    let zero_count = source.strip_prefix("zeros=");
    let BufferContents { bytes, shape } = match zero_count {
        Some(text) => {
            zeros(u128::from(count(text, "a number of elements")?) * element.size() as u128)?.into()
        }
        None if source.is_empty() => {
            return Err(usage(
                "expected values, zeros=COUNT, file=PATH or text=PATH after the type",
            ));
        }
        None => contents(element, source)?,
    };
    if bytes.is_empty() {
        return Err(usage("a buffer cannot be empty; use `null` for no buffer"));
    }
    let shape =
        shape.unwrap_or_else(|| npy::shape(element, [(bytes.len() / element.size()) as u64]));
    let memory = MemorySpec { element, blank: zero_count.is_some(), outputs, shape };
    Ok(Spec { memory: Some(memory), ..Arg::Buffer(bytes).into() })
}

fn image(kind: ImageKind, text: &str) -> Result<Spec> {
    let (text, outputs) = split_outputs(text)?;
    let (size, text) = split(text);
    let (order, text) = split(text);
    let (channel_type, source) = split(text);
    let size = image_size(kind, size)?;
    let order = channel_order(order)?;
    let (channel_type, scalar) = self::channel_type(channel_type)?;
    let element = SpecElement { scalar, lanes: order.channels() };
    let mut image = Image { kind, size, order, channel_type, bytes: Vec::new() };
    let blank = source.is_empty();
    let given = if blank { zeros(image.byte_count())?.into() } else { contents(element, source)? };
    image.bytes = given.bytes;
    if image.bytes.len() as u128 != image.byte_count() {
        let given = image.bytes.len() / element.size();
        let needed = image.byte_count() / element.size() as u128;
        return Err(usage(format!("the image has {needed} texels, but {given} were given")));
    }
    let own = npy::shape(element, size[..kind.coordinates()].iter().rev().map(|&it| it.into()));
    let shape = given.shape.unwrap_or_else(|| own.clone());
    if shape.len() == own.len() && shape != own {
        return Err(usage(format!(
            "the array has the shape {shape:?}, but the image's is {own:?}"
        )));
    }
    Ok(Spec {
        memory: Some(MemorySpec { element, blank, outputs, shape }),
        ..Arg::Image(image).into()
    })
}

fn image_size(kind: ImageKind, text: &str) -> Result<[u32; 3]> {
    let numbers: Option<Vec<u32>> =
        text.split('x').map(|number| number.parse().ok().filter(|&size| size > 0)).collect();
    let Some(numbers) = numbers.filter(|numbers| numbers.len() == kind.coordinates()) else {
        let example = ["8", "4", "2"][..kind.coordinates()].join("x");
        return Err(usage(format!("expected a size such as {example}, found `{text}`")));
    };
    let mut size = [1; 3];
    size[..numbers.len()].copy_from_slice(&numbers);
    Ok(size)
}

fn channel_order(name: &str) -> Result<ChannelOrder> {
    match name {
        "r" => Ok(ChannelOrder::R),
        "rg" => Ok(ChannelOrder::Rg),
        "rgba" => Ok(ChannelOrder::Rgba),
        "bgra" => Ok(ChannelOrder::Bgra),
        _ => Err(usage(format!("expected r, rg, rgba or bgra, found `{name}`"))),
    }
}

/// With the type in which a channel is stored, and so is written and printed.
fn channel_type(name: &str) -> Result<(ChannelType, SpecScalar)> {
    const TYPES: [(&str, ChannelType, SpecScalar); 12] = [
        ("float", ChannelType::Float, SpecScalar::Float(4)),
        ("half", ChannelType::Half, SpecScalar::Float(2)),
        ("unorm8", ChannelType::Unorm8, SpecScalar::Unsigned(1)),
        ("unorm16", ChannelType::Unorm16, SpecScalar::Unsigned(2)),
        ("snorm8", ChannelType::Snorm8, SpecScalar::Signed(1)),
        ("snorm16", ChannelType::Snorm16, SpecScalar::Signed(2)),
        ("char", ChannelType::Char, SpecScalar::Signed(1)),
        ("uchar", ChannelType::Uchar, SpecScalar::Unsigned(1)),
        ("short", ChannelType::Short, SpecScalar::Signed(2)),
        ("ushort", ChannelType::Ushort, SpecScalar::Unsigned(2)),
        ("int", ChannelType::Int, SpecScalar::Signed(4)),
        ("uint", ChannelType::Uint, SpecScalar::Unsigned(4)),
    ];
    match TYPES.into_iter().find(|&(known, ..)| known == name) {
        Some((_, channel_type, scalar)) => Ok((channel_type, scalar)),
        None => {
            let known = TYPES.map(|(known, ..)| known).join(", ");
            Err(usage(format!("expected a channel type ({known}), found `{name}`")))
        }
    }
}

/// Cuts the outputs off the end. Only their own words count, so a path may hold colons.
fn split_outputs(mut text: &str) -> Result<(&str, Vec<SpecOutput>)> {
    let mut outputs = Vec::new();
    loop {
        let last_save = [":save=", ":save-text="].iter().filter_map(|word| text.rfind(word)).max();
        if let Some(before) = text.strip_suffix(":print") {
            outputs.push(SpecOutput::Print);
            text = before;
        } else if let Some(start) = last_save {
            outputs.push(match text[start..].split_once('=').unwrap_or_default() {
                (_, "") => return Err(usage("expected a path after `=`")),
                (":save", path) => SpecOutput::Save(path.into()),
                (_, path) => SpecOutput::SaveText(path.into()),
            });
            text = &text[..start];
        } else {
            outputs.reverse();
            return Ok((text, outputs));
        }
    }
}

fn contents(element: SpecElement, source: &str) -> Result<BufferContents> {
    let bytes = match files::source(source) {
        Some((path, Form::Bytes)) => {
            let bytes = read(path)?;
            if npy::is_array(path, &bytes) {
                return npy::read(element, &bytes).map_err(usage);
            } else if !bytes.len().is_multiple_of(element.size()) {
                let (length, size) = (bytes.len(), element.size());
                return Err(usage(format!(
                    "the file's {length} bytes are not a multiple of {size}"
                )));
            }
            bytes
        }
        Some((path, Form::Text)) => {
            let text = fs::read_to_string(path).map_err(|error| read_error(path, error))?;
            element.parse_many(text.trim_start_matches('\u{feff}')).map_err(usage)?
        }
        None => element.parse_many(source).map_err(usage)?,
    };
    Ok(bytes.into())
}

fn zeros(size: u128) -> Result<Vec<u8>> {
    // Vulkan gives the largest range of a buffer as 32 bits.
    match u32::try_from(size) {
        Ok(size) => Ok(vec![0; size as usize]),
        Err(_) => Err(usage(format!("{size} bytes are more than one argument can hold"))),
    }
}

fn read(path: &str) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| read_error(path, error))
}

fn read_error(path: &str, error: std::io::Error) -> RunError {
    RunError::File { action: "read", path: Path::new(path).to_owned(), error }
}
