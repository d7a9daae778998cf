//! Declares the formats of `read_write` images, for a device that cannot read them otherwise.

use std::collections::BTreeMap;

use querk_interface::ImageUse;
use querk_interface::binary::{self, HEADER_WORDS, push};
use querk_interface::reflection::Binding;
use spirv::{Capability, ImageFormat as F, Op};

use crate::{ChannelOrder, ChannelType, ImageFormat, PhysicalDevice, Result};

/// The position of the format among the words of an `OpTypeImage`.
const FORMAT_WORD: usize = 8;

/// By the id of the type.
pub(crate) type DeclaredFormats = BTreeMap<u32, F>;

/// The formats to declare for a launch that binds these images to a kernel that has these `types`.
pub(crate) fn formats_to_declare(
    adapter: &PhysicalDevice,
    types: &BTreeMap<Binding, ImageUse>,
    images: impl Iterator<Item = (Binding, ImageFormat)>,
) -> Result<DeclaredFormats> {
    let mut formats = DeclaredFormats::new();
    for (binding, format) in images.filter(|_| !adapter.support.reads_any_format) {
        if let Some(ty) = types.get(&binding)
            && types.values().any(|other| other.id == ty.id && other.is_read_back)
        {
            let format = format_of(format).filter(|_| ty.is_accessed);
            if format.is_none_or(|format| *formats.entry(ty.id).or_insert(format) != format) {
                return Err(adapter.description.unsupported(
                    "reading a `read_write` image that is BGRA, or whose format differs from that \
                     of another writable image of its kind",
                ));
            }
        }
    }
    Ok(formats)
}

pub(crate) fn with_formats(module: &[u32], formats: &DeclaredFormats) -> Result<Vec<u32>> {
    let mut words = module.to_vec();
    for instruction in binary::instructions(module)?.flatten() {
        if let (Some(Op::TypeImage), [id, _, _, _, _, _, _, _format, ..]) =
            (instruction.op(), instruction.operands)
            && let Some(&format) = formats.get(id)
        {
            words[instruction.offset + FORMAT_WORD] = format as u32;
        }
    }
    let mut capability = Vec::new();
    push(&mut capability, Op::Capability, &[Capability::StorageImageExtendedFormats as u32]);
    words.splice(HEADER_WORDS..HEADER_WORDS, capability);
    Ok(words)
}

#[rustfmt::skip]
fn format_of(image: ImageFormat) -> Option<F> {
    let [r, rg, rgba] = match image.channel_type {
        ChannelType::Snorm8 => [F::R8Snorm, F::Rg8Snorm, F::Rgba8Snorm],
        ChannelType::Unorm8 => [F::R8, F::Rg8, F::Rgba8],
        ChannelType::Char => [F::R8i, F::Rg8i, F::Rgba8i],
        ChannelType::Uchar => [F::R8ui, F::Rg8ui, F::Rgba8ui],
        ChannelType::Snorm16 => [F::R16Snorm, F::Rg16Snorm, F::Rgba16Snorm],
        ChannelType::Unorm16 => [F::R16, F::Rg16, F::Rgba16],
        ChannelType::Short => [F::R16i, F::Rg16i, F::Rgba16i],
        ChannelType::Ushort => [F::R16ui, F::Rg16ui, F::Rgba16ui],
        ChannelType::Half => [F::R16f, F::Rg16f, F::Rgba16f],
        ChannelType::Int => [F::R32i, F::Rg32i, F::Rgba32i],
        ChannelType::Uint => [F::R32ui, F::Rg32ui, F::Rgba32ui],
        ChannelType::Float => [F::R32f, F::Rg32f, F::Rgba32f],
    };
    match image.order {
        ChannelOrder::R => Some(r),
        ChannelOrder::Rg => Some(rg),
        ChannelOrder::Rgba => Some(rgba),
        ChannelOrder::Bgra => None,
    }
}
