//! The text form of an argument, as `querk run --arg` takes it. `docs/run.md` has the grammar.

mod element;
mod files;
mod names;
mod npy;
mod outputs;
mod random;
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
pub(crate) use element::{SpecElement, SpecScalar};
pub use files::{ArgumentFiles, Form};
pub use names::{in_order, parameter_names, uses_names};
pub(crate) use outputs::SpecOutput;
use outputs::split_outputs;
use random::Random;
pub use types::{Number, Parameter, check_types, parameters_in};

/// A summary of the grammar, for `--help`.
pub const SPEC_HELP: &str = "\
One --arg for each parameter of the kernel, in order or else as NAME=SPEC:
  int:5  float4:1,2,3,4         a scalar or a vector
  struct:int:1/float2:2,3       a struct, member by member, or struct:file=PATH
  buffer:float:1,2,3            a buffer with these values
  buffer:float:zeros=1024       ... with this many zero elements
  buffer:float:random=1024      ... with random ones; add ,seed=N or ,min=X or ,max=X
  buffer:float:file=PATH        ... with a file's bytes or a .npy array; text=PATH for its numbers
  image2d:4x4:rgba:float        an image of zeros; add :VALUES, :random, :file=PATH or :text=PATH
  sampler:normalized,linear     a sampler
  texture:2x2:r:float:1,2,3,4   a HIP texture; modes go before the values, as in :linear,wrap:
  local:256                     this many bytes of local memory
  same:0                        the buffer or image of argument 0 again, or same:NAME
  null                          a null pointer

A member of a struct may also be a buffer, a texture or null.
End a buffer or image with :print, :save=PATH or :save-text=PATH to choose the outputs,
or with :expect=PATH or :expect-text=PATH to compare it with a file.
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
    /// The files that it is compared with, and their contents, which are as long as its own.
    pub(crate) expected: Vec<(PathBuf, Vec<u8>)>,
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

/// The parameter's position is the seed of random contents that name none, so that two buffers differ.
pub(crate) fn parse(text: &str, position: u64) -> Result<Spec> {
    parse_any(text, position).map_err(|error| within(&format!("--arg {text}"), error))
}

fn within(context: &str, error: RunError) -> RunError {
    match error {
        RunError::Usage(problem) => usage(format!("{context}: {problem}")),
        other => other,
    }
}

fn usage(problem: impl Into<String>) -> RunError {
    RunError::Usage(problem.into())
}

fn split(text: &str) -> (&str, &str) {
    text.split_once(':').unwrap_or((text, ""))
}

fn parse_any(text: &str, seed: u64) -> Result<Spec> {
    let (head, rest) = split(text);
    if let Some(kind) = ImageKind::ALL.into_iter().find(|kind| kind.name() == head) {
        return image(kind, rest, seed);
    }
    let arg = match head {
        "buffer" => return buffer(rest, seed),
        "null" if rest.is_empty() => Arg::Null,
        "same" => Arg::Same(count(rest, "an argument's position")? as usize),
        "local" => Arg::Local(count(rest, "a number of bytes")?),
        "sampler" => Arg::Sampler(sampler(rest)?),
        "struct" => return record::parse(rest, seed),
        "texture" => Arg::Texture(texture::parse(rest, seed)?),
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

fn buffer(text: &str, seed: u64) -> Result<Spec> {
    let (text, outputs) = split_outputs(text)?;
    let (name, source) = split(text);
    let element = element(name)?;
    let zero_elements = |count: u32| zeros(u128::from(count) * element.size() as u128);
    let zero_count = source.strip_prefix("zeros=");
    let BufferContents { bytes, shape } = match zero_count {
        Some(text) => zero_elements(count(text, "a number of elements")?)?.into(),
        None if source.is_empty() => {
            return Err(usage(
                "expected values, zeros=COUNT, random=COUNT, file=PATH or text=PATH after the type",
            ));
        }
        None if random::is_requested(source) => {
            let random = Random::parse(element.scalar, source, seed)?;
            let uncounted = || usage("a buffer needs a number of elements, as in random=1024");
            let mut bytes = zero_elements(random.count.ok_or_else(uncounted)?)?;
            random.fill(element, &mut bytes);
            bytes.into()
        }
        None => contents(element, source)?,
    };
    if bytes.is_empty() {
        return Err(usage("a buffer cannot be empty; use `null` for no buffer"));
    }
    let shape =
        shape.unwrap_or_else(|| npy::shape(element, [(bytes.len() / element.size()) as u64]));
    let expected = expectations(element, &outputs, bytes.len(), |_| Ok(()))?;
    let memory = MemorySpec { element, blank: zero_count.is_some(), outputs, expected, shape };
    Ok(Spec { memory: Some(memory), ..Arg::Buffer(bytes).into() })
}

fn image(kind: ImageKind, text: &str, seed: u64) -> Result<Spec> {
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
    let given = if blank {
        zeros(image.byte_count())?.into()
    } else if random::is_requested(source) {
        let random = Random::parse(scalar, source, seed)?;
        if random.count.is_some() {
            return Err(usage("an image has its own size, so `random` takes no count"));
        }
        let mut bytes = zeros(image.byte_count())?;
        random.fill(element, &mut bytes);
        bytes.into()
    } else {
        contents(element, source)?
    };
    image.bytes = given.bytes;
    if image.bytes.len() as u128 != image.byte_count() {
        let given = image.bytes.len() / element.size();
        let needed = image.byte_count() / element.size() as u128;
        return Err(usage(format!("the image has {needed} texels, but {given} were given")));
    }
    let own = npy::shape(element, size[..kind.coordinates()].iter().rev().map(|&it| it.into()));
    let check_shape = |shape: &[u64]| match shape.len() == own.len() && shape != own {
        true => {
            Err(usage(format!("the array has the shape {shape:?}, but the image's is {own:?}")))
        }
        false => Ok(()),
    };
    let shape = given.shape.unwrap_or_else(|| own.clone());
    check_shape(&shape)?;
    let expected = expectations(element, &outputs, image.bytes.len(), check_shape)?;
    Ok(Spec {
        memory: Some(MemorySpec { element, blank, outputs, expected, shape }),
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

fn contents(element: SpecElement, source: &str) -> Result<BufferContents> {
    match files::source(source) {
        Some((path, form)) => file_contents(element, Path::new(path), form),
        None => Ok(element.parse_many(source).map_err(usage)?.into()),
    }
}

fn file_contents(element: SpecElement, path: &Path, form: Form) -> Result<BufferContents> {
    if form == Form::Text {
        let text = fs::read_to_string(path).map_err(|error| read_error(path, error))?;
        return Ok(element.parse_many(text.trim_start_matches('\u{feff}')).map_err(usage)?.into());
    }
    let bytes = read(path)?;
    if npy::is_array(path, &bytes) {
        return npy::read(element, &bytes).map_err(usage);
    }
    if !bytes.len().is_multiple_of(element.size()) {
        let (length, size) = (bytes.len(), element.size());
        return Err(usage(format!("the file's {length} bytes are not a multiple of {size}")));
    }
    Ok(bytes.into())
}

/// Reads the files with which an output of `length` bytes will be compared. One that does not suit
/// is thus found before the launch.
fn expectations(
    element: SpecElement,
    outputs: &[SpecOutput],
    length: usize,
    check_shape: impl Fn(&[u64]) -> Result<()>,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let read = |path: &Path, form| {
        let BufferContents { bytes, shape } = file_contents(element, path, form)?;
        if bytes.len() != length {
            let [given, needed] = [bytes.len(), length].map(|it| it / element.size());
            return Err(usage(format!("it has {given} elements, but the output has {needed}")));
        }
        shape.as_deref().map_or(Ok(()), &check_shape).map(|()| bytes)
    };
    let mut expected = Vec::new();
    for output in outputs {
        if let SpecOutput::Expect(path, form) = output {
            let context = format!("cannot compare with `{}`", path.display());
            expected.push((path.clone(), read(path, *form).map_err(|it| within(&context, it))?));
        }
    }
    Ok(expected)
}

fn zeros(size: u128) -> Result<Vec<u8>> {
    // Vulkan gives the largest range of a buffer as 32 bits.
    match u32::try_from(size) {
        Ok(size) => Ok(vec![0; size as usize]),
        Err(_) => Err(usage(format!("{size} bytes are more than one argument can hold"))),
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| read_error(path, error))
}

fn read_error(path: &Path, error: std::io::Error) -> RunError {
    RunError::File { action: "read", path: path.to_owned(), error }
}
