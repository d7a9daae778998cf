//! Kernel arguments, and whether they suit a kernel.

use querk_interface::ImageUse;
use querk_interface::reflection::{ArgumentKind, DescriptorKind, KernelReflection};
use querk_ir::Texel;

use crate::{Image, ImageKind, Module, Result, RunError, Sampler, Texture};

/// A launch leaves its results in the buffers and images.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    /// A scalar, vector or struct, laid out as in OpenCL C.
    Value(Vec<u8>),
    Buffer(Vec<u8>),
    Image(Image),
    /// The buffer or image that is given at this position.
    Same(usize),
    /// A null pointer.
    Null,
    /// This many bytes of `local` memory.
    Local(u32),
    Sampler(Sampler),
    /// A HIP texture's handle.
    Texture(Texture),
    /// A struct that holds the addresses of buffers and the handles of textures, at these offsets.
    Record {
        bytes: Vec<u8>,
        pointers: Vec<(usize, Arg)>,
    },
}

impl Arg {
    pub fn buffer_of_words(words: &[u32]) -> Self {
        Self::Buffer(words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }

    /// The contents of a buffer or image.
    pub fn memory(&self) -> Option<&[u8]> {
        match self {
            Self::Buffer(bytes) | Self::Image(Image { bytes, .. }) => Some(bytes),
            _ => None,
        }
    }

    pub(crate) fn memory_mut(&mut self) -> Option<&mut [u8]> {
        match self {
            Self::Buffer(bytes) | Self::Image(Image { bytes, .. }) => Some(bytes),
            _ => None,
        }
    }

    fn description(&self) -> String {
        match self {
            Self::Value(bytes) | Self::Record { bytes, .. } => {
                format!("a value of {} bytes", bytes.len())
            }
            Self::Buffer(_) | Self::Same(_) => "a buffer".to_owned(),
            Self::Image(image) => format!("an {}", image.kind.name()),
            Self::Null => "null".to_owned(),
            Self::Local(bytes) => format!("{bytes} bytes of local memory"),
            Self::Sampler(_) => "a sampler".to_owned(),
            Self::Texture(_) => "a texture".to_owned(),
        }
    }
}

/// The position of the argument that holds the contents of the one at `position`.
pub(crate) fn owner(args: &[Arg], position: usize) -> usize {
    match args[position] {
        Arg::Same(other) => other,
        _ => position,
    }
}

/// The parameter's name, if reflection has it.
pub(crate) fn name(kernel: &KernelReflection, position: usize) -> Option<&str> {
    let argument = kernel.arguments.iter().find(|argument| argument.ordinal as usize == position);
    Some(&argument?.info.as_ref()?.name)
}

/// After this check, every ordinal in the kernel's reflection has an argument of the right kind.
pub(crate) fn check(module: &Module, kernel: &KernelReflection, args: &[Arg]) -> Result<()> {
    if args.len() != kernel.argument_count as usize {
        let names = (0..kernel.argument_count as usize).map(|at| name(kernel, at).unwrap_or("_"));
        return Err(RunError::Usage(format!(
            "wrong number of arguments for `{}({})`: it takes {} and was given {}",
            kernel.name,
            names.collect::<Vec<_>>().join(", "),
            kernel.argument_count,
            args.len()
        )));
    }
    let complain = |position: usize, problem: String| {
        let name = name(kernel, position).map(|name| format!(" (`{name}`)")).unwrap_or_default();
        RunError::Usage(format!("argument {position}{name} of `{}` {problem}", kernel.name))
    };
    for (position, arg) in args.iter().enumerate() {
        check_alone(arg, args).map_err(|problem| complain(position, problem))?;
    }
    let image_types = module.interface.images_of(&kernel.name);
    for parameter in &kernel.arguments {
        let position = parameter.ordinal as usize;
        let arg = &args[owner(args, position)];
        check_kind(parameter.kind, arg).map_err(|problem| complain(position, problem))?;
        if let (ArgumentKind::Descriptor(_, binding), Arg::Image(image)) = (parameter.kind, arg)
            && let Some(&expected) = image_types.get(&binding)
        {
            check_image(expected, image).map_err(|problem| complain(position, problem))?;
        }
    }
    Ok(())
}

/// Whether the kernel takes an image at this position.
pub(crate) fn takes_image(kernel: &KernelReflection, position: usize) -> bool {
    use DescriptorKind::{SampledImage, StorageImage};
    kernel.arguments.iter().any(|argument| {
        argument.ordinal as usize == position
            && matches!(argument.kind, ArgumentKind::Descriptor(SampledImage | StorageImage, _))
    })
}

pub(crate) fn check_alone(arg: &Arg, args: &[Arg]) -> Result<(), String> {
    match arg {
        Arg::Same(other) if args.get(*other).and_then(Arg::memory).is_none() => {
            Err(format!("refers to argument {other}, which is not a buffer or an image"))
        }
        Arg::Image(image) | Arg::Texture(Texture { image, .. }) => {
            let (used, unused) = image.size.split_at(image.kind.coordinates());
            if used.contains(&0) || unused.iter().any(|&size| size != 1) {
                return Err(format!("is an {} of size {:?}", image.kind.name(), image.size));
            }
            let (given, needed) = (image.bytes.len(), image.byte_count());
            if given as u128 != needed {
                return Err(format!("has {given} bytes, but its size and format need {needed}"));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn check_kind(kind: ArgumentKind, arg: &Arg) -> Result<(), String> {
    use DescriptorKind as D;
    let (expected, fits) = match kind {
        ArgumentKind::Pod(slot) => {
            // A vector of three has the size of four, but reflection may count only three.
            let size = slot.size as usize;
            let fits = matches!(arg, Arg::Value(bytes) | Arg::Record { bytes, .. } if bytes.len() == size || bytes.len() * 3 == size * 4);
            (format!("a value of {size} bytes"), fits)
        }
        ArgumentKind::Pointer(_)
        | ArgumentKind::Descriptor(D::StorageBuffer | D::UniformBuffer, _) => {
            ("a buffer".to_owned(), matches!(arg, Arg::Buffer(_) | Arg::Texture(_) | Arg::Null))
        }
        ArgumentKind::Workgroup { .. } => {
            ("at least 1 byte of local memory".to_owned(), matches!(arg, Arg::Local(1..)))
        }
        ArgumentKind::Descriptor(D::Sampler, _) => {
            ("a sampler".to_owned(), matches!(arg, Arg::Sampler(_)))
        }
        ArgumentKind::Descriptor(D::SampledImage | D::StorageImage, _) => {
            ("an image".to_owned(), matches!(arg, Arg::Image(image) if !is_texel_buffer(image)))
        }
        ArgumentKind::Descriptor(D::UniformTexelBuffer | D::StorageTexelBuffer, _) => (
            "an image1d_buffer".to_owned(),
            matches!(arg, Arg::Image(image) if is_texel_buffer(image)),
        ),
    };
    if fits { Ok(()) } else { Err(format!("must be {expected}, not {}", arg.description())) }
}

fn is_texel_buffer(image: &Image) -> bool {
    image.kind == crate::ImageKind::D1Buffer
}

fn check_image(expected: ImageUse, image: &Image) -> Result<(), String> {
    let kind = ImageKind::from(expected.dim);
    if image.kind != kind {
        return Err(format!("must be an {}, not an {}", kind.name(), image.kind.name()));
    }
    let wanted =
        expected.channels.filter(|&it| expected.is_accessed && it != image.channel_type.texel());
    match wanted {
        Some(Texel::Signed) => Err("must have signed integer channels".to_owned()),
        Some(Texel::Unsigned) => Err("must have unsigned integer channels".to_owned()),
        Some(Texel::Float) => Err("must have float, half, unorm or snorm channels".to_owned()),
        None => Ok(()),
    }
}
